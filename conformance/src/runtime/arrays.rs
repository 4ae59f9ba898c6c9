//! Making arrays, borrowing parts of them, and reaching them from the host.

use usm::Result;
use usm::kind::{HostVisible, Kind};
use usm::prelude::*;

use crate::support::{add, expect_error, increment, ramp};

cases! {
    reused_memory_reads_as_zero<Kind>,
    an_array_keeps_what_it_was_made_from<Kind>,
    every_operation_takes_an_empty_array<Kind>,
    slices_touch_only_their_range<Kind>,
    casts_check_size_and_alignment<Kind>,
    alignment_is_as_asked<Kind> if Addresses,
    an_impossible_size_is_out_of_memory<Kind>,
    guards_and_kernels_take_turns<HostVisible>,
    a_guard_on_one_half_leaves_the_other_to_kernels<HostVisible>,
    a_forgotten_guard_keeps_its_writes<HostVisible>,
    kernels_read_an_array_under_a_read_guard<HostVisible>,
}

fn reused_memory_reads_as_zero<K: Kind>(q: &Queue) -> Result<()> {
    for round in 0..6 {
        let mut a = Array::<u32, K>::zeroed(q, 5003)?;
        // The zeros are needed by a kernel, by the host, or only in part.
        let mut expected = vec![0; 5003];
        if round % 3 == 1 {
            q.launch(5003, increment(&mut a))?;
            expected.fill(1);
        } else if round % 3 == 2 {
            q.fill(&mut a.slice_mut(10..20), 5)?;
            expected[10..20].fill(5);
        }
        assert_eq!(a.to_vec()?, expected);
        q.fill(&mut a, u32::MAX)?;
        if round < 3 {
            q.wait()?;
        }
    }
    Ok(())
}

fn an_array_keeps_what_it_was_made_from<K: Kind>(q: &Queue) -> Result<()> {
    let mut data = ramp(1001);
    let a = Array::<u32, K>::from_slice(q, &data)?;
    data.fill(0);
    assert_eq!((a.len(), a.is_empty(), a.device()), (1001, false, q.device()));
    assert_eq!(a.to_vec()?, ramp(1001));
    Ok(())
}

fn every_operation_takes_an_empty_array<K: Kind>(q: &Queue) -> Result<()> {
    #[kernel]
    fn count(values: &[u32], cells: &[Cell<u32>], total: &mut usize) {
        *total = 7 + values.len() + cells.len();
    }

    let (a, mut b) = (Array::<u32, K>::from_slice(q, &[])?, Array::<u32, K>::zeroed(q, 0)?);
    let events = [
        q.copy(&a, &mut b)?,
        q.fill(&mut b, 1)?,
        q.upload(&[], &mut b)?,
        q.prefetch(&a)?,
        q.launch(0, add(&a, &mut b))?,
    ];
    events.iter().try_for_each(Event::wait)?;
    q.download(&b, &mut [])?;
    assert!(b.is_empty() && b.to_vec()?.is_empty());

    let mut total = DeviceArray::zeroed(q, 1)?;
    q.launch(1, count(&a, &mut b, &mut total))?;
    assert_eq!(total.to_vec()?, [7]);
    Ok(())
}

fn slices_touch_only_their_range<K: Kind>(q: &Queue) -> Result<()> {
    let mut a = Array::<u32, K>::from_slice(q, &ramp(10))?;
    let (mut low, mut high) = a.split_at_mut(4);
    q.launch(2, add(&low.reborrow().slice(1..=2), &mut high.reborrow().slice_mut(4..)))?;
    q.fill(&mut low.slice_mut(..1), 50)?;
    q.upload(&[60], &mut high.slice_mut(1..3).slice_mut(1..))?;
    assert_eq!(a.to_vec()?, [50, 1, 2, 3, 4, 5, 60, 7, 9, 11]);
    assert_eq!(a.slice(5..).slice(..2).to_vec()?, [5, 60]);
    assert!(a.slice(10..).is_empty());
    Ok(())
}

fn casts_check_size_and_alignment<K: Kind>(q: &Queue) -> Result<()> {
    let mut bytes = Array::<u8, K>::zeroed(q, 12)?;
    q.launch(2, increment(&mut bytes.slice_mut(4..).cast_mut::<u32>()?))?;
    assert_eq!(bytes.cast::<[u32; 3]>()?.to_vec()?, [[0, 1, 1]]);
    expect_error(bytes.cast::<u64>(), ErrorKind::InvalidArgument, &["12 bytes", "8"]);
    expect_error(
        bytes.slice_mut(1..5).cast_mut::<u32>(),
        ErrorKind::InvalidArgument,
        &["alignment, 4"],
    );
    Ok(())
}

fn alignment_is_as_asked<K: Kind>(q: &Queue) -> Result<()> {
    for alignment in [1, 512, 1 << 16] {
        let mut a = Array::<u32, K>::zeroed_aligned(q, 100, alignment)?;
        q.launch(100, increment(&mut a))?;
        assert_eq!(a.ptr(q.device())?.addr() % alignment.max(128), 0);
        assert_eq!(a.to_vec()?, [1; 100]);
    }
    expect_error(Array::<u32, K>::zeroed_aligned(q, 1, 24), ErrorKind::InvalidArgument, &["24"]);
    Ok(())
}

fn an_impossible_size_is_out_of_memory<K: Kind>(q: &Queue) -> Result<()> {
    expect_error(
        Array::<u64, K>::zeroed(q, usize::MAX / 4),
        ErrorKind::OutOfMemory,
        &["overflows"],
    );
    expect_error(
        Array::<u8, K>::zeroed(q, usize::MAX),
        ErrorKind::OutOfMemory,
        &[q.device().name()],
    );
    expect_error(Array::<u8, K>::zeroed_aligned(q, 1, 1 << 62), ErrorKind::OutOfMemory, &[]);
    Ok(())
}

fn guards_and_kernels_take_turns<K: HostVisible>(q: &Queue) -> Result<()> {
    let (mut a, mut expected) = (Array::<u32, K>::zeroed(q, 3000)?, vec![0; 3000]);
    for turn in 0..5 {
        let (start, end) = (turn * 500, turn * 500 + 700);
        a.slice_mut(start..end).write()?.iter_mut().for_each(|x| *x += 100);
        q.launch(2000, increment(&mut a.slice_mut(1000..)))?;
        expected[start..end].iter_mut().for_each(|x| *x += 100);
        expected[1000..].iter_mut().for_each(|x| *x += 1);
        assert_eq!(*a.slice(900..1100).read()?, expected[900..1100]);
    }
    assert_eq!(*a.read()?, expected);
    Ok(())
}

fn a_guard_on_one_half_leaves_the_other_to_kernels<K: HostVisible>(q: &Queue) -> Result<()> {
    let mut a = Array::<u32, K>::zeroed(q, 2001)?;
    let (left, mut right) = a.split_at_mut(1001);
    let mut guard = left.write()?;
    guard.fill(9);
    q.launch(1000, increment(&mut right))?;
    assert_eq!(*right.read()?, [1; 1000]);
    guard[1000] += 1;
    drop(guard);
    q.launch(2001, increment(&mut a))?;
    assert_eq!(a.slice(999..1002).to_vec()?, [10, 11, 2]);
    Ok(())
}

fn a_forgotten_guard_keeps_its_writes<K: HostVisible>(q: &Queue) -> Result<()> {
    let mut a = Array::<u32, K>::zeroed(q, 4)?;
    q.launch(4, increment(&mut a))?;
    let mut guard = a.write()?;
    guard[2] = 40;
    std::mem::forget(guard);
    q.launch(4, increment(&mut a))?;
    std::mem::forget(a.read()?);
    q.launch(4, increment(&mut a))?;
    assert_eq!(a.to_vec()?, [3, 3, 42, 3]);
    Ok(())
}

fn kernels_read_an_array_under_a_read_guard<K: HostVisible>(q: &Queue) -> Result<()> {
    let (a, mut b) = (Array::<u32, K>::from_slice(q, &ramp(500))?, DeviceArray::zeroed(q, 500)?);
    let guard = a.read()?;
    q.launch(500, add(&a, &mut b))?;
    assert_eq!(b.to_vec()?, *guard);
    Ok(())
}
