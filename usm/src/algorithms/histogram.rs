//! Histograms. Each work-group counts in local memory, and adds its counts to the totals.

use super::shape::{Shape, place_in_group};
use super::tile::part;
use super::{clear, cleared, host, run, temporary};
use crate::array::Recast;
use crate::{
    Cell, Closure, CommandGroup, Data, Input, Int, NdItem, Number, Output, QueueOrGroup, Result,
    function, kernel, local,
};

/// The most bins that a work-group counts in local memory, which the kernels call `near`. Any others go
/// straight to the totals.
const NEAR_BINS: usize = 4096;

/// How many loads a work-item can have under way at once.
const BATCH: usize = 16;

/// The most batches that a member of a work-group takes, and the elements that a work-group of one
/// member takes.
const BATCHES: usize = 16;
const ALONE: usize = 1 << 16;

/// A span grows beyond one batch only while each multiprocessor still gets this many spans.
const SPANS: usize = 16;

/// A total's low and high word. Not every device has atomics of 64 bits.
pub(super) type Total = [u32; 2];

/// Counts how many elements of `input` fall into each bin.
///
/// `bin` maps an element to an index into `counts`. The old values of `counts` are replaced, and
/// not added to. No element is skipped, so give outliers a bin of their own.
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
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
///
/// Whatever reads the result gets `KernelFault` if a bin is out of bounds, or if a count is too
/// large for the type of `counts`.
pub fn histogram<T: Data, C: Int, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    counts: &mut (impl Output<C> + ?Sized),
    bin: impl Closure<(T,), Output = usize>,
) -> Result<Q::Submitted> {
    run(on, "histogram", |group| {
        if host::suits(group) {
            return host::histogram::histogram(group, input, counts, bin);
        }
        let (len, bins) = (input.len(), counts.len());
        // Each length of local memory compiles the kernel, so there are few.
        let near = NEAR_BINS.min(group.queue.device().local_memory() / 8);
        let near = if bins <= near / 16 { near / 16 } else { near };
        let shape = counting_shape(group, len, near);
        if len <= shape.span && bins <= near {
            let mut totals = temporary(group, bins)?;
            let call = count_and_store(input, bin, local(near), &mut totals, counts);
            return group.launch(shape.range(1), call.replacing(&["totals", "counts"]));
        }
        let (range, span) = (shape.range(len), shape.span);
        if size_of::<C>() >= 4 && len <= usize::cast(C::MAX) {
            // No count can overflow, so they are the totals themselves.
            group.launch(bins, clear(counts))?;
            if let Some(mut totals) = Recast::<[u32; 1]>::of(counts) {
                return group.launch(range, count_bins(input, span, bin, local(near), &mut totals));
            } else if let Some(mut totals) = Recast::<Total>::of(counts) {
                return group.launch(range, count_bins(input, span, bin, local(near), &mut totals));
            }
        }
        let mut words = cleared::<u32>(group, 2 * bins)?;
        let mut totals = words.cast_mut::<Total>()?;
        group.launch(range, count_bins(input, span, bin, local(near), &mut totals))?;
        group.launch(bins, store_counts(&totals, counts))
    })
}

/// The work-groups of [`count_span`], for `len` elements and so many bins in local memory.
pub(super) fn counting_shape(group: &CommandGroup, len: usize, near: usize) -> Shape {
    let device = group.queue.device();
    let least = Shape::new(device, [BATCH, ALONE], &|_| 4 * near);
    let batches = len / (least.span * SPANS * device.compute_units().max(1));
    Shape::new(device, [BATCH * batches.clamp(1, BATCHES), ALONE], &|_| 4 * near)
}

/// Adds one to a count in local memory.
#[function]
fn increment(item: NdItem, count: &Cell<u32>) {
    if item.local_size()[0] == 1 {
        count.set(count.get() + 1);
    } else {
        count.fetch_add(1);
    }
}

#[function]
fn add_to<const WORDS: usize>(total: &Cell<[u32; WORDS]>, count: u32) {
    if total[0].fetch_add(count).overflowing_add(count).1 && WORDS > 1 {
        total[WORDS - 1].fetch_add(1);
    }
}

#[function]
pub(super) fn total_of([low, high]: Total) -> u64 {
    (high as u64) << 32 | low as u64
}

/// Counts this work-group's span of `input`, first in the bins of `near` and then in `totals`.
///
/// Each element is counted `ways` times, which the radix sort uses to count all of a key's digits
/// at once. `bin` is given an index, the element there and a number below `ways`. It returns the
/// total to add to, or `None` to skip the element.
#[function]
pub(super) async fn count_span<T: Data, const WORDS: usize>(
    item: NdItem,
    input: &[T],
    [span, ways]: [usize; 2],
    near: &[Cell<u32>],
    totals: &[Cell<[u32; WORDS]>],
    bin: impl Fn(usize, T, usize) -> Option<usize>,
) {
    let (member, [width]) = (place_in_group(item), item.local_size());
    let near = &near[..near.len().min(totals.len())];
    for index in (member..near.len()).step_by(width) {
        near[index].set(0);
    }
    item.barrier().await;

    let count = |at: usize, element: T| {
        for way in 0..ways {
            match bin(at, element, way) {
                Some(index) if index < near.len() => increment(item, &near[index]),
                Some(index) => add_to(&totals[index], 1),
                None => {}
            }
        }
    };
    let (start, size) = (item.group_id()[0] * span, BATCH * width);
    for first in (start..input.len().min(start + span)).step_by(size) {
        let batch = part(input, first, size);
        if size_of::<T>() <= 16 && width > 1 && batch.len() >= size {
            // All the loads are under way before the first count waits for one.
            let loaded: [T; BATCH] = std::array::from_fn(|step| batch[step * width + member]);
            for (step, element) in loaded.into_iter().enumerate() {
                count(first + step * width + member, element);
            }
        } else {
            for at in (member..batch.len()).step_by(width) {
                count(first + at, batch[at]);
            }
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

#[function]
pub(super) fn narrow<C: Int>(total: u64) -> C {
    assert!(total <= u64::cast(C::MAX), "a count of `histogram` is too large for its type");
    C::cast(total)
}

#[kernel]
async fn count_bins<T: Data, F: Closure<(T,), Output = usize>, const WORDS: usize>(
    item: NdItem,
    input: &[T],
    span: usize,
    bin: F,
    near: &[Cell<u32>],
    totals: &[Cell<[u32; WORDS]>],
) {
    count_span(item, input, [span, 1], near, totals, |_, x, _| Some(bin.call((x,)))).await;
}

#[kernel]
fn store_counts<C: Int>(totals: &Total, counts: &mut C) {
    *counts = narrow(total_of(*totals));
}

/// All of a small histogram, in one work-group.
#[kernel]
async fn count_and_store<T: Data, C: Int, F: Closure<(T,), Output = usize>>(
    item: NdItem,
    input: &[T],
    bin: F,
    near: &[Cell<u32>],
    totals: &[Cell<Total>],
    counts: &[Cell<C>],
) {
    for index in item.strided(totals.len()) {
        totals[index].set([0, 0]);
    }
    count_span(item, input, [input.len(), 1], near, totals, |_, x, _| Some(bin.call((x,)))).await;
    item.barrier().await;
    for index in item.strided(totals.len()) {
        counts[index].set(narrow(total_of(totals[index].get())));
    }
}
