//! Ranges of every shape, and those that cannot run.

use usm::Result;
use usm::prelude::*;

use crate::support::{expect_error, increment, output_of, sized};

cases! {
    every_item_knows_its_place,
    nd_items_know_their_groups,
    a_range_with_more_groups_than_one_launch_takes,
    a_range_of_more_than_four_billion_items,
    an_empty_range_runs_nothing,
    impossible_ranges_are_refused,
}

#[kernel]
fn place<const D: usize>(item: Item<D>, out: &mut [[usize; D]; 2]) {
    *out = [item.id(), item.size()];
}

#[kernel]
fn group_place(item: NdItem<2>, out: &mut [[usize; 2]; 6]) {
    *out = [
        item.global_id(),
        item.global_size(),
        item.local_id(),
        item.local_size(),
        item.group_id(),
        item.group_count(),
    ];
}

fn every_item_knows_its_place(q: &Queue) -> Result<()> {
    let line = output_of!(q, 1009, 1009, |out| place::<1>(out));
    assert_eq!(line, (0..1009).map(|i| [[i], [1009]]).collect::<Vec<_>>());
    let plane = output_of!(q, [3..40, 5..72], 37 * 67, |out| place::<2>(out));
    assert_eq!(
        plane,
        (0..37 * 67).map(|i| [[3 + i / 67, 5 + i % 67], [37, 67]]).collect::<Vec<_>>()
    );
    let volume = output_of!(q, [131, 3, 2], 786, |out| place::<3>(out));
    assert_eq!(
        volume,
        (0..786).map(|i| [[i / 6, i / 2 % 3, i % 2], [131, 3, 2]]).collect::<Vec<_>>()
    );
    Ok(())
}

fn nd_items_know_their_groups(q: &Queue) -> Result<()> {
    let places = output_of!(q, NdRange::covering([7, 10], [2, 4]), 70, |out| group_place(out));
    let expected = (0..70)
        .map(|i| [i / 10, i % 10])
        .map(|[y, x]| [[y, x], [7, 10], [y % 2, x % 4], [2, 4], [y / 2, x / 4], [4, 3]]);
    assert_eq!(places, expected.collect::<Vec<_>>());
    Ok(())
}

fn a_range_with_more_groups_than_one_launch_takes(q: &Queue) -> Result<()> {
    let rows = sized(140_001, 2100);
    let places = output_of!(q, NdRange::new([rows, 1], [1, 1]), rows, |out| group_place(out));
    assert!(
        places
            .iter()
            .enumerate()
            .all(|(y, place)| place[0] == [y, 0] && place[4] == [y, 0] && place[5] == [rows, 1])
    );
    Ok(())
}

fn a_range_of_more_than_four_billion_items(q: &Queue) -> Result<()> {
    const EDGE: usize = 1 << 32;

    #[kernel]
    fn mark(item: Item, marks: &[Cell<u32>]) {
        if let Some(mark) = marks.get(item.id()[0].wrapping_sub(EDGE - 1)) {
            mark.fetch_add(1);
        }
    }

    assert_eq!(output_of!(q, EDGE + 3, 5, |out| mark(out)), [1, 1, 1, 1, 0]);
    Ok(())
}

fn an_empty_range_runs_nothing(q: &Queue) -> Result<()> {
    let mut a = DeviceArray::from_slice(q, &[1; 6])?;
    q.launch([1..1, 0..3], increment(&mut a.grid_mut([2, 3])))?.wait()?;
    q.launch([usize::MAX, usize::MAX, 0], increment(&mut a.slice_mut(..0)))?.wait()?;
    assert_eq!(a.to_vec()?, [1; 6]);
    Ok(())
}

fn impossible_ranges_are_refused(q: &Queue) -> Result<()> {
    #[kernel]
    fn with_local(_item: NdItem, tile: &[Cell<u32>]) {
        tile[0].set(1);
    }

    #[kernel]
    async fn never_waits(x: &mut u32) {
        *x = 1;
    }

    let refused = |result, words: &[&str]| expect_error(result, ErrorKind::InvalidArgument, words);
    let (mut a, mut places) = (DeviceArray::<u32>::zeroed(q, 8)?, DeviceArray::zeroed(q, 8)?);
    let (most, local_bytes) = (q.device().max_group_size(), q.device().local_memory());
    refused(q.launch(NdRange::new([8], [3]), increment(&mut a)), &["[3]", "[8]", "covering"]);
    refused(q.launch(NdRange::new([8], [0]), increment(&mut a)), &["empty"]);
    refused(q.launch(NdRange::covering([8], [most + 1]), increment(&mut a)), &[&most.to_string()]);
    refused(q.launch([1 << 40, 1 << 40], increment(&mut a)), &["2^62"]);
    refused(q.launch(8, place::<2>(&mut places)), &["2-dimensional", "`Item<1>`"]);
    refused(q.launch(8, with_local(local(1))), &["NdRange"]);
    refused(q.launch(8, never_waits(&mut a)), &["NdRange"]);
    for len in [local_bytes / 4 + 1, usize::MAX] {
        refused(
            q.launch(NdRange::new([8], [8]), with_local(local(len))),
            &[&local_bytes.to_string(), "local memory"],
        );
    }
    refused(q.launch([0..2, 1..5], increment(&mut a.grid_mut([2, 4]))), &["[2, 4]", "[2, 5]"]);
    refused(q.launch([2, 3], increment(&mut a.grid_mut([2, 3]))), &["8 elements", "[2, 3]"]);
    refused(q.launch(4, increment(&mut a.grid_mut([2, 4]))), &["[2, 4]"]);
    assert_eq!(a.to_vec()?, [0; 8]);
    Ok(())
}
