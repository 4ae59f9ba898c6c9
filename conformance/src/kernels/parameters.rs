//! Every kind of parameter, on every kind of array.

use usm::Result;
use usm::kind::Kind;
use usm::prelude::*;

use crate::support::{expect_error, output_of, ramp, sized};

cases! {
    elements_slices_and_cells<Kind>,
    grids_and_chunks<Kind>,
    a_single_task,
    reductions<Kind>,
    a_struct_of_parameters<Kind>,
    stored_pointers<Kind> if Addresses,
    a_kernel_that_may_not_store_keeps_old_values<Kind>,
    reductions_over_every_sort_of_range,
    float_reductions_repeat_bit_for_bit,
    padding_has_no_element,
    short_kernels_touch_only_their_elements,
    a_short_kernel_with_a_large_table_runs_over_any_range,
    local_memory_counts_even_if_it_is_not_used,
    neighbouring_vectors_are_each_stored_in_their_place,
}

fn elements_slices_and_cells<K: Kind>(q: &Queue) -> Result<()> {
    #[kernel]
    fn gather(by: i8, index: &u32, table: &[u32], counts: &[Cell<u32>], out: &mut u32) {
        *out += table[table.len() - 1 - *index as usize].wrapping_add_signed(by.into());
        counts[*index as usize % 2].fetch_add(1);
    }

    let (indices, mut counts) =
        (Array::<_, K>::from_slice(q, &ramp(9))?, Array::<_, K>::zeroed(q, 2)?);
    let mut out = Array::<_, K>::from_slice(q, &[100; 5])?;
    q.launch(5, gather(-1, &indices.slice(..5), &indices, &mut counts, &mut out))?;
    assert_eq!((out.to_vec()?, counts.to_vec()?), (vec![107, 106, 105, 104, 103], vec![3, 2]));
    Ok(())
}

/// A GPU gives a thread several of these work-items, where the arrays are aligned for that.
fn short_kernels_touch_only_their_elements(q: &Queue) -> Result<()> {
    #[kernel]
    fn mix<T: Number>(item: Item, step: T, byte: &u8, kept: &mut T, stored: &mut u16) {
        assert!(*byte != 255);
        if *byte % 3 != 1 {
            *kept += step;
        }
        *stored = (item.id()[0] + item.size()[0]) as u16;
    }

    #[kernel]
    fn larger(a: &u32, b: &u32, out: &mut u32) {
        *out = *if *a > *b { a } else { b };
    }

    fn try_with<T: Number + From<u8>>(q: &Queue) -> Result<()> {
        let (enough, room) = (enough(q), enough(q) + 2100);
        let bytes = Vec::from_iter((0..room).map(|i| (i % 251) as u8));
        let mut input = DeviceArray::from_slice(q, &bytes)?;
        for (start, len) in [(0, 1), (16, 3), (16, 4), (32, 1023), (0, 1024), (16, 2050), (1, 1029)]
        {
            let len = enough + len;
            let mut kept = SharedArray::from_slice(q, &vec![T::from(1); room])?;
            let mut stored = DeviceArray::from_slice(q, &vec![7; room])?;
            let part = || start..start + len;
            let (mut left, mut right) = (kept.slice_mut(part()), stored.slice_mut(part()));
            let ids = 5..5 + len;
            q.launch([ids], mix(T::from(2), &input.slice(part()), &mut left, &mut right))?;
            for (i, (kept, stored)) in kept.to_vec()?.into_iter().zip(stored.to_vec()?).enumerate()
            {
                let expected = match part().contains(&i) {
                    true => (if bytes[i] % 3 == 1 { 1 } else { 3 }, (5 + i - start + len) as u16),
                    false => (1, 7),
                };
                assert!((kept, stored) == (T::from(expected.0), expected.1), "{i} of {:?}", part());
            }
        }
        q.fill(&mut input.slice_mut(1030..1031), 255)?;
        let (mut kept, mut stored) = (DeviceArray::zeroed(q, room)?, DeviceArray::zeroed(q, room)?);
        let faulted = q.launch(room, mix(T::from(2), &input, &mut kept, &mut stored))?.wait();
        let item = if q.device().backend() == "cuda" { "work-item [1030]" } else { "" };
        expect_error(faulted, ErrorKind::KernelFault, &[item]);
        Ok(())
    }

    /// The shortest range over which a GPU gives a thread several work-items.
    fn enough(q: &Queue) -> usize {
        256 * q.device().compute_units()
    }

    let len = enough(q) + 9;
    let (up, fives) =
        (DeviceArray::from_slice(q, &ramp(len))?, DeviceArray::from_slice(q, &vec![5; len])?);
    let mut out = DeviceArray::zeroed(q, len)?;
    q.launch(len, larger(&up, &fives, &mut out))?;
    assert!(out.to_vec()?.into_iter().eq((0..len as u32).map(|i| i.max(5))));
    try_with::<u8>(q).and(try_with::<f32>(q)).and(try_with::<u64>(q))
}

fn grids_and_chunks<K: Kind>(q: &Queue) -> Result<()> {
    #[kernel]
    fn turn(item: Item<3>, whole: Grid<'_, u32, 3>, own: &u32, out: &mut u32) {
        let [z, y, x] = item.id();
        *out = 100 * whole[[whole.shape()[0] - 1 - z, y, x]] + *own;
    }

    #[kernel]
    fn reverse(row: &mut [u32]) {
        for i in 0..row.len() / 2 {
            row.swap(i, row.len() - 1 - i);
        }
    }

    let (input, mut out) =
        (Array::<_, K>::from_slice(q, &ramp(12))?, Array::<_, K>::zeroed(q, 12)?);
    let shape = [2, 2, 3];
    q.launch(
        [0..2, 1..2, 1..3],
        turn(&input.grid(shape), &input.grid(shape), &mut out.grid_mut(shape)),
    )?;
    q.launch([2, 2], reverse(&mut out.chunks_mut(3)))?;
    assert_eq!(out.to_vec()?, [0, 0, 0, 1105, 1004, 0, 0, 0, 0, 511, 410, 0]);
    expect_error(
        q.launch(2, reverse(&mut out.chunks_mut(5))),
        ErrorKind::InvalidArgument,
        &["12 elements", "chunk of 5"],
    );
    Ok(())
}

fn a_single_task(q: &Queue) -> Result<()> {
    #[kernel]
    fn fibonacci(all: &mut [u64]) {
        for i in 0..all.len() {
            all[i] = if i < 2 { 1 } else { all[i - 1] + all[i - 2] };
        }
    }

    assert_eq!(
        output_of!(q, 1, 8, |out| fibonacci(&mut out.chunks_mut(8))),
        [1, 1, 2, 3, 5, 8, 13, 21]
    );
    Ok(())
}

#[kernel]
fn summarise<T: Number>(
    x: &T,
    mut sums: Sum<'_, [T; 2]>,
    mut least: Min<'_, T>,
    mut greatest: Max<'_, T>,
) {
    sums.add([*x, T::ONE]);
    least.update(*x);
    greatest.update(*x);
}

fn summary<T: Number, K: Kind>(q: &Queue, values: &[T]) -> Result<[T; 4]> {
    let (input, mut results) =
        (Array::<T, K>::from_slice(q, values)?, Array::<T, K>::from_slice(q, &[T::ONE; 4])?);
    let (sums, extremes) = results.split_at_mut(2);
    let (mut least, mut greatest) = extremes.split_at_mut(1);
    q.launch(values.len(), summarise(&input, &mut sums.cast_mut()?, &mut least, &mut greatest))?;
    Ok(results.to_vec()?.try_into().unwrap())
}

fn reductions<K: Kind>(q: &Queue) -> Result<()> {
    let len = sized(1_000_003, 2003);
    let values: Vec<i64> = (0..len).map(|i| (i * 7919) % 2001 - 1000).collect();
    assert_eq!(summary::<_, K>(q, &values)?, [values.iter().sum(), len, -1000, 1000]);
    assert_eq!(summary::<u8, K>(q, &[200; 300])?, [(200 * 300 % 256) as u8, 44, 200, 200]);
    assert_eq!(summary::<f32, K>(q, &[-2.5, 4.0, 0.25])?, [1.75, 3.0, -2.5, 4.0]);
    assert_eq!(summary::<f32, K>(q, &[])?, [0.0, 0.0, f32::INFINITY, f32::NEG_INFINITY]);
    Ok(())
}

fn reductions_over_every_sort_of_range(q: &Queue) -> Result<()> {
    #[kernel]
    fn of_ids(item: Item<3>, mut total: Sum<'_, usize>) {
        let [z, y, x] = item.id();
        total.add(z * 1_000_000 + y * 1000 + x);
    }

    #[kernel]
    async fn of_neighbours(item: NdItem, mut total: Sum<'_, usize>) {
        let (tile, [i]) = (local![usize; 4], item.local_id());
        tile[i].set(item.global_id()[0]);
        item.barrier().await;
        total.add(tile[(i + 1) % 4].get());
    }

    let (rows, len) = sized((300, 40_000), (4, 9000));
    let expected = (2..9).flat_map(|z| {
        (1..rows).flat_map(move |y| (5..77).map(move |x| z * 1_000_000 + y * 1000 + x))
    });
    assert_eq!(output_of!(q, [2..9, 1..rows, 5..77], 1, |out| of_ids(out)), [expected.sum()]);
    assert_eq!(
        output_of!(q, NdRange::new([len], [4]), 1, |out| of_neighbours(out)),
        [len * (len - 1) / 2]
    );
    assert_eq!(output_of!(q, [1 << 40, 1 << 40, 0], 1, |out| of_ids(out)), [0]);
    expect_error(
        q.launch([1; 3], of_ids(&mut DeviceArray::zeroed(q, 2)?)),
        ErrorKind::InvalidArgument,
        &["exactly one"],
    );
    Ok(())
}

fn float_reductions_repeat_bit_for_bit(q: &Queue) -> Result<()> {
    let values: Vec<f32> = (1..sized(700_000, 2000)).map(|i| 1.0 / i as f32).collect();
    let first = summary::<_, usm::kind::Device>(q, &values)?;
    assert!(
        (f64::from(first[0]) - values.iter().copied().map(f64::from).sum::<f64>()).abs() < 1e-3
    );
    for _ in 0..3 {
        assert_eq!(summary::<_, usm::kind::Device>(q, &values)?, first);
    }
    Ok(())
}

#[derive(Args)]
struct Field<'a, T: Number> {
    scale: T,
    values: &'a [T],
    table: Grid<'a, T, 2>,
}

#[function]
impl<T: Number> Field<'_, T> {
    fn at(&self, i: usize) -> T {
        self.scale * self.values[i] + self.table[[1, i]]
    }
}

#[derive(Args)]
struct Step<'a> {
    field: Field<'a, u32>,
    own: &'a mut u32,
    total: Sum<'a, u32>,
}

fn a_struct_of_parameters<K: Kind>(q: &Queue) -> Result<()> {
    #[kernel]
    fn advance(item: Item, mut step: Step<'_>) {
        *step.own = step.field.at(item.id()[0]);
        step.total.add(*step.own);
    }

    let (input, mut own, mut total) = (
        Array::<_, K>::from_slice(q, &ramp(6))?,
        Array::<_, K>::zeroed(q, 3)?,
        Array::<_, K>::zeroed(q, 1)?,
    );
    let field = FieldArgs { scale: 10, values: &input, table: &input.grid([2, 3]) };
    q.launch(3, advance(StepArgs { field, own: &mut own, total: &mut total }))?;
    assert_eq!((own.to_vec()?, total.to_vec()?), (vec![3, 14, 25], vec![42]));
    Ok(())
}

#[expect(unsafe_code, reason = "following a pointer is unsafe")]
fn stored_pointers<K: Kind>(q: &Queue) -> Result<()> {
    #[derive(Clone, Copy, Data)]
    #[repr(C)]
    struct Node {
        next: Ptr<Self>,
        weights: Ptr<u32>,
        visits: u64,
    }

    #[kernel]
    fn walk(item: Item, first: Ptr<Node>, out: &mut u32) {
        let mut at = first;
        while !at.is_null() {
            // SAFETY: the command declares both arrays, and each work-item has its own weights.
            unsafe {
                let weight = at.as_cell().weights.get().add(item.id()[0]);
                *out += weight.read();
                weight.write(0);
                at = at.read().next;
            }
        }
    }

    let (mut weights, mut nodes) =
        (Array::<u32, K>::from_slice(q, &[1, 2, 10, 20])?, Array::<Node, K>::zeroed(q, 2)?);
    let (first, second) = (nodes.ptr(q.device())?, nodes.slice(1..).ptr(q.device())?);
    let base = weights.ptr(q.device())?;
    q.upload(
        &[
            Node { next: second, weights: base, visits: 0 },
            Node { next: Ptr::NULL, weights: base.add(2), visits: 0 },
        ],
        &mut nodes,
    )?;

    let (mut out, gate) = (DeviceArray::zeroed(q, 2)?, Gate::new());
    q.command()
        .after(&gate.event())
        .reads(&nodes)
        .writes(&mut weights)
        .launch(2, walk(first, &mut out))?;
    drop(nodes);
    q.fill(&mut Array::<u64, K>::zeroed(q, 6)?, 0)?.wait()?;
    gate.open();
    assert_eq!((weights.to_vec()?, out.to_vec()?), (vec![0; 4], vec![11, 22]));
    Ok(())
}

/// The runtime leaves out a zero fill or a migration only if every element is stored first.
fn a_kernel_that_may_not_store_keeps_old_values<K: Kind>(q: &Queue) -> Result<()> {
    #[kernel]
    fn partly(
        n: &u32,
        after_return: &mut u32,
        in_a_loop: &mut u32,
        one_part: &mut [u32; 2],
        read_first: &mut u32,
    ) {
        *read_first = *read_first / 2 + 1;
        one_part[0] = 1;
        for _ in 0..*n {
            *in_a_loop = 1;
        }
        if *n == 0 {
            return;
        }
        *after_return = 1;
    }

    let old = || Array::<u32, K>::from_slice(q, &[8, 8]);
    let (n, mut a, mut b, mut d) = (DeviceArray::from_slice(q, &[0, 1])?, old()?, old()?, old()?);
    let mut c = Array::<_, K>::from_slice(q, &[[8; 2]; 2])?;
    q.launch(2, partly(&n, &mut a, &mut b, &mut c, &mut d))?;
    assert_eq!([a.to_vec()?, b.to_vec()?, d.to_vec()?], [[8, 1], [8, 1], [5, 5]]);
    assert_eq!(c.to_vec()?, [[1, 8]; 2]);
    Ok(())
}

fn padding_has_no_element(q: &Queue) -> Result<()> {
    #[kernel]
    async fn count(item: NdItem<2>, input: Option<&u32>, row: &mut [u32], out: Option<&mut u32>) {
        let present =
            item.reduce(input.copied().unwrap_or(0) + 100 * row.len() as u32, Combine::Add).await;
        if let Some(out) = out {
            *out = present;
        }
    }

    #[kernel]
    async fn insist(item: NdItem, _out: &mut u32) {
        item.barrier().await;
    }

    let (ones, mut rows) = (DeviceArray::from_slice(q, &[1; 9])?, DeviceArray::zeroed(q, 9)?);
    let counts = output_of!(q, NdRange::covering([3, 3], [2, 2]), 9, |out| count(
        &ones,
        &mut rows.chunks_mut(1),
        out
    ));
    assert_eq!(counts, [4, 4, 2, 4, 4, 2, 2, 2, 1].map(|n| 101 * n));
    expect_error(
        q.launch(NdRange::covering([9], [4]), insist(&mut rows)),
        ErrorKind::InvalidArgument,
        &["`_out`", "Option"],
    );
    Ok(())
}

fn a_short_kernel_with_a_large_table_runs_over_any_range(q: &Queue) -> Result<()> {
    const THREES: [u32; 4096] = [3; 4096];

    #[kernel]
    fn look_up(item: Item, out: &mut u32) {
        *out = THREES[item.id()[0] % 4096];
    }

    let len = q.device().compute_units() * 256;
    assert_eq!(output_of!(q, len, len, |out| look_up(out)), vec![3; len]);
    Ok(())
}

fn local_memory_counts_even_if_it_is_not_used(q: &Queue) -> Result<()> {
    #[kernel]
    fn measure(_: NdItem, scratch: &[Cell<u8>], len: &mut usize) {
        *len = scratch.len();
    }

    let mut len = DeviceArray::zeroed(q, 1)?;
    let launched = q.launch(NdRange::new([1], [1]), measure(local(1 << 46), &mut len));
    expect_error(launched, ErrorKind::InvalidArgument, &["local memory"]);
    Ok(())
}

fn neighbouring_vectors_are_each_stored_in_their_place(q: &Queue) -> Result<()> {
    #[kernel]
    fn store(item: Item, words: &[Cell<Vec4<u32>>], bytes: &[Cell<Vec4<u8>>]) {
        let ([i], mut value) = (item.id(), item.id()[0] as u32);
        for nth in 0..4 {
            value *= 5;
            words[4 * i + nth].set(Vec4::new(value, value + 1, value >> 8, !value));
        }
        bytes[i].set(Vec4::new(i as u8, 1, 2, 3));
    }

    let (mut words, mut bytes) = (DeviceArray::zeroed(q, 28)?, DeviceArray::zeroed(q, 8)?);
    q.launch(7, store(&mut words, &mut bytes))?;
    let values = (0..28).map(|at| at / 4 * 5u32.pow(at % 4 + 1));
    assert_eq!(words.to_vec()?, Vec::from_iter(values.map(|x| Vec4::new(x, x + 1, x >> 8, !x))));
    let stored = (0..7).map(|i| Vec4::new(i, 1, 2, 3));
    assert_eq!(bytes.to_vec()?, Vec::from_iter(stored.chain([Vec4::new(0, 0, 0, 0)])));
    Ok(())
}
