//! Atomics on global and local memory, and on parts of a cell.

use std::sync::atomic::Ordering;

use usm::Result;
use usm::prelude::*;

use crate::support::{output_of, sized};

cases! {
    on_32_bits,
    on_64_bits if Atomics64,
    on_f64 if F64,
    adding_keeps_subnormals if ExactF32,
    on_local_memory,
    on_one_field_of_a_struct,
    release_and_acquire_pass_on_plain_writes if Fences,
    a_racing_index_stays_in_bounds,
}

const N: usize = 1000;

#[kernel]
fn arithmetic<T: AtomicNumber>(item: Item, cells: &[Cell<T>], before: &mut [T; 2]) {
    let own = T::cast(item.id()[0] as i32 - 100);
    before[0] = cells[0].fetch_add(T::ONE);
    cells[1].fetch_sub(T::cast(2));
    cells[2].fetch_min(own);
    cells[3].fetch_max(own);
    before[1] = cells[4].swap(own);
    let mut seen = T::ZERO;
    while let Err(actual) = cells[5].compare_exchange(seen, seen + T::cast(3)) {
        seen = actual;
    }
}

fn check_arithmetic<T: AtomicNumber>(q: &Queue) -> Result<()> {
    let (start, own): (T, Vec<T>) =
        (T::cast(5000), (0..N as i32).map(|i| T::cast(i - 100)).collect());
    let mut cells = DeviceArray::from_slice(q, &[start; 6])?;
    let before = output_of!(q, N, N, |out| arithmetic(&mut cells, out));
    let cells = cells.to_vec()?;
    let (least, greatest) = own.iter().fold((start, start), |(a, b), &x| (a.min(x), b.max(x)));
    assert_eq!(
        [cells[0], cells[1], cells[2], cells[3], cells[5]],
        [T::cast(6000), T::cast(3000), least, greatest, T::cast(8000)]
    );

    let sorted = |mut values: Vec<T>| {
        values.sort_by(|a, b| a.partial_cmp(b).unwrap());
        values
    };
    // Each old value is seen exactly once.
    assert_eq!(
        sorted(before.iter().map(|old| old[0]).collect()),
        (5000..6000).map(T::cast).collect::<Vec<_>>()
    );
    assert_eq!(
        sorted(before.iter().map(|old| old[1]).chain([cells[4]]).collect()),
        sorted([own, vec![start]].concat())
    );
    Ok(())
}

#[kernel]
fn bitwise<T: AtomicNumber + Int>(item: Item, cells: &[Cell<T>]) {
    let bit = T::ONE << item.id()[0] as u32;
    cells[0].fetch_or(bit);
    cells[1].fetch_and(!bit);
    cells[2].fetch_xor(bit | T::ONE);
    cells[3].fetch_nand(!T::ZERO);
}

fn check_integer<T: AtomicNumber + Int>(q: &Queue) -> Result<()> {
    let mut cells = DeviceArray::from_slice(q, &[T::ZERO, !T::ZERO, T::ZERO, T::ONE])?;
    q.launch(T::BITS as usize - 1, bitwise(&mut cells))?;
    let top = T::ONE << (T::BITS - 1);
    assert_eq!(cells.to_vec()?, [!top, top, !top, !T::ONE]);
    check_arithmetic::<T>(q)
}

fn on_32_bits(q: &Queue) -> Result<()> {
    check_integer::<u32>(q)
        .and_then(|()| check_integer::<i32>(q))
        .and_then(|()| check_arithmetic::<f32>(q))
}

fn on_64_bits(q: &Queue) -> Result<()> {
    check_integer::<u64>(q).and_then(|()| check_integer::<i64>(q))
}

fn on_f64(q: &Queue) -> Result<()> {
    check_arithmetic::<f64>(q)
}

fn on_local_memory(q: &Queue) -> Result<()> {
    #[kernel]
    async fn tally(item: NdItem, out: &mut [f32; 2]) {
        let (counts, weight, [i]) = (local![u32; 3], local![f32; 1], item.local_id());
        if i < 3 {
            counts[i].set(0);
            weight[0].set(0.0);
        }
        item.barrier().await;
        counts[i % 3].atomic(Ordering::Relaxed, Scope::WorkGroup).fetch_add(1);
        weight[0].fetch_add(0.5);
        item.barrier().await;
        *out = [counts[i % 3].get() as f32, weight[0].get()];
    }

    let expected = (0..128).map(|i| [if i % 64 % 3 == 0 { 22.0 } else { 21.0 }, 32.0]);
    assert_eq!(
        output_of!(q, NdRange::new([128], [64]), 128, |out| tally(out)),
        expected.collect::<Vec<_>>()
    );
    Ok(())
}

fn on_one_field_of_a_struct(q: &Queue) -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Data)]
    #[repr(C)]
    struct Slot {
        key: u32,
        hits: [u32; 2],
    }

    #[kernel]
    fn insert(item: Item, table: &[Cell<Slot>]) {
        let key = item.id()[0] as u32 % 5 + 1;
        for slot in table {
            let owner = match slot.key.compare_exchange(0, key) {
                Ok(_) => key,
                Err(other) => other,
            };
            if owner == key {
                slot.hits[item.id()[0] % 2].fetch_add(1);
                return;
            }
        }
    }

    let mut table = output_of!(q, N, 6, |out| insert(out));
    table.sort_by_key(|slot| slot.key);
    assert_eq!(
        table,
        [0, 1, 2, 3, 4, 5].map(|key| Slot { key, hits: [if key == 0 { 0 } else { 100 }; 2] })
    );
    Ok(())
}

fn release_and_acquire_pass_on_plain_writes(q: &Queue) -> Result<()> {
    /// The last work-item to arrive adds up what all have written.
    #[kernel]
    fn last_adds_up(item: NdItem, parts: &[Cell<u32>], state: &[Cell<u32>]) {
        let [i] = item.global_id();
        parts[i].set(i as u32);
        if state[0].atomic(Ordering::AcqRel, Scope::Device).fetch_add(1) as usize == parts.len() - 1
        {
            item.fence(Scope::Device);
            let mut sum = 0;
            for part in parts {
                sum += part.atomic(Ordering::Acquire, Scope::Device).load();
            }
            state[1].atomic(Ordering::SeqCst, Scope::Device).store(sum);
        }
    }

    let mut parts = DeviceArray::zeroed(q, 4096)?;
    assert_eq!(
        output_of!(q, NdRange::new([4096], [32]), 2, |out| last_adds_up(&mut parts, out)),
        [4096, 4096 * 4095 / 2]
    );
    Ok(())
}

fn a_racing_index_stays_in_bounds(q: &Queue) -> Result<()> {
    #[kernel]
    fn race(item: Item, index: &[Cell<usize>], values: &[Cell<u32>]) {
        // Where work-items run in step, the last of each batch wins, so the period is odd.
        index[0].set(item.id()[0] % 7);
        if let Some(value) = values.get(index[0].get()) {
            value.set(1);
        }
    }

    let (mut index, mut values) = (DeviceArray::zeroed(q, 1)?, DeviceArray::zeroed(q, 8)?);
    // The small form is for a race detector, so it has nobody to race with.
    q.launch(sized(1 << 20, 1), race(&mut index, &mut values.slice_mut(..4)))?;
    let values = values.to_vec()?;
    assert!(values[..4].contains(&1) && values[4..] == [0; 4], "{values:?}");
    Ok(())
}

fn adding_keeps_subnormals(q: &Queue) -> Result<()> {
    #[kernel]
    fn add_each(terms: [f32; 3], cells: &[Cell<f32>]) {
        for i in 0..3 {
            cells[i].fetch_add(terms[i]);
        }
    }

    let least = f32::from_bits(1);
    let mut cells = DeviceArray::from_slice(q, &[least; 3])?;
    q.launch(N, add_each([least, 0.0, 1.0], &mut cells))?;
    assert_eq!(cells.cast::<u32>()?.to_vec()?, [N as u32 + 1, 1, (N as f32).to_bits()]);
    Ok(())
}
