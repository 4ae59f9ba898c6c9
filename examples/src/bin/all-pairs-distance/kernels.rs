//! Three ways for a work-group to add up the distance of its pair of instances.
//!
//! `data` has a row for each instance, with four attributes in an element.

use usm::prelude::*;

pub(crate) const GROUP: usize = 128;

#[function]
fn differences(a: Vec4<u8>, b: Vec4<u8>) -> u32 {
    u32::from(a.x != b.x) + u32::from(a.y != b.y) + u32::from(a.z != b.z) + u32::from(a.w != b.w)
}

/// The distance of this work-group's pair.
#[function]
fn own_distance(item: NdItem<2>, distances: &[Cell<u32>]) -> &Cell<u32> {
    let ([a, b], [_, instances]) = (item.group_id(), item.group_count());
    &distances[a * instances + b]
}

/// Each work-item adds to the result as it goes. The distances have to start at zero.
#[kernel]
pub(crate) fn with_atomics(item: NdItem<2>, data: Grid<'_, Vec4<u8>, 2>, distances: &[Cell<u32>]) {
    let ([a, b], [_, own]) = (item.group_id(), item.local_id());
    let distance = own_distance(item, distances);
    for i in (own..data.shape()[1]).step_by(GROUP) {
        distance.fetch_add(differences(data[[a, i]], data[[b, i]]));
    }
}

/// Each work-item has a total in local memory, and the first adds those up.
#[kernel]
pub(crate) async fn with_local_memory(
    item: NdItem<2>,
    data: Grid<'_, Vec4<u8>, 2>,
    distances: &[Cell<u32>],
) {
    let totals = local![u32; GROUP];
    let ([a, b], [_, own]) = (item.group_id(), item.local_id());
    totals[own].set(0);
    for i in (own..data.shape()[1]).step_by(GROUP) {
        totals[own].set(totals[own].get() + differences(data[[a, i]], data[[b, i]]));
    }
    item.barrier().await;

    if own == 0 {
        own_distance(item, distances).set(totals.iter().map(|total| total.get()).sum());
    }
}

/// Each work-item has a total of its own, and the work-group reduces them.
#[kernel]
pub(crate) async fn with_reduction(
    item: NdItem<2>,
    data: Grid<'_, Vec4<u8>, 2>,
    distances: &[Cell<u32>],
) {
    let ([a, b], [_, own]) = (item.group_id(), item.local_id());
    let mut total = 0;
    for i in (own..data.shape()[1]).step_by(GROUP) {
        total += differences(data[[a, i]], data[[b, i]]);
    }
    let distance = item.reduce(total, Combine::Add).await;
    if own == 0 {
        own_distance(item, distances).set(distance);
    }
}
