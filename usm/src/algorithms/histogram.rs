//! Histograms. Each work-group counts in local memory, and adds its counts to the totals.

use super::shape::{Shape, place_in_group};
use super::{submit, temporary};
use crate::{
    AtomicNumber, Cell, Closure, Data, Input, Int, Item, NdItem, Number, Output, QueueOrGroup,
    Result, function, kernel, local,
};

/// How many bins a work-group counts in local memory. Any others go straight to the totals.
const NEAR_BINS: usize = 4096;

/// The elements of each member of a work-group, and of a member who is alone.
const DEPTHS: [usize; 2] = [128, 1 << 16];

/// A total's low and high word. Not every device has atomics of 64 bits.
type Total = [u32; 2];

/// Sets each element of `counts` to the number of elements for which `bin` gives its index.
///
/// A bin out of bounds is a `KernelFault`, and so is a count that its type cannot hold.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let ages = DeviceArray::from_slice(&q, &[4u8, 31, 38, 17, 90])?;
/// let mut decades = DeviceArray::<u32>::zeroed(&q, 5)?;
/// let bin = closure!(|age: u8| (age as usize / 10).min(4));
/// usm::algorithms::histogram(&q, &ages, &mut decades, bin)?;
/// assert_eq!(decades.to_vec()?, [1, 1, 0, 2, 1]);
/// # Ok::<(), usm::Error>(())
/// ```
pub fn histogram<T: Data, C: Int, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    counts: &mut (impl Output<C> + ?Sized),
    bin: impl Closure<(T,), Output = usize>,
) -> Result<Q::Submitted> {
    let near = NEAR_BINS.min(on.__queue().device().local_memory() / 8);
    let shape = Shape::new(on.__queue().device(), DEPTHS, &|_| 4 * near);
    let (bins, range) = (counts.len(), shape.range(input.len()));
    let (event, ()) = submit(on, "histogram", |group| {
        let mut totals = temporary(group, bins)?;
        group
            .launch(range, count_for_histogram(input, shape.span, bin, local(near), &mut totals))?;
        group.launch(bins, store_counts(&totals, counts))
    })?;
    Ok(event)
}

/// Adds one to a count in local memory.
#[function]
pub(super) fn increment<T: Int + AtomicNumber>(item: NdItem, count: &Cell<T>) {
    if item.local_size()[0] == 1 {
        count.set(count.get() + T::ONE);
    } else {
        count.fetch_add(T::ONE);
    }
}

#[function]
fn add_to(total: &Cell<Total>, count: u32) {
    if total[0].fetch_add(count).overflowing_add(count).1 {
        total[1].fetch_add(1);
    }
}

#[kernel]
async fn count_for_histogram<T: Data, F: Closure<(T,), Output = usize>>(
    item: NdItem,
    input: &[T],
    span: usize,
    bin: F,
    near: &[Cell<u32>],
    totals: &[Cell<Total>],
) {
    let (member, [width]) = (place_in_group(item), item.local_size());
    let near = &near[..near.len().min(totals.len())];
    for index in (member..near.len()).step_by(width) {
        near[index].set(0);
    }
    item.barrier().await;

    let start = item.group_id()[0] * span;
    for at in (start + member..input.len().min(start + span)).step_by(width) {
        let index = bin.call((input[at],));
        match near.get(index) {
            Some(count) => increment(item, count),
            None => add_to(&totals[index], 1),
        }
    }
    item.barrier().await;

    for index in (member..near.len()).step_by(width) {
        let count = near[index].get();
        if count != 0 {
            add_to(&totals[index], count);
        }
    }
}

#[kernel]
fn store_counts<C: Int>(item: Item, totals: &[Total], counts: &mut C) {
    let [low, high] = totals[item.id()[0]];
    let total = (high as u64) << 32 | low as u64;
    assert!(total <= u64::cast(C::MAX), "a count of `histogram` is too large for its type");
    *counts = C::cast(total);
}
