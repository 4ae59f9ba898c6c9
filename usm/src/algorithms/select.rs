//! Stream compaction: count in each tile, scan the counts, and copy.

use super::runs::load;
use super::scan::scan;
use super::shape::{Pass, Shape, place_in_group};
use super::sum::{add, span_totals};
use super::{Scalar, submit, temporary};
use crate::{
    Cell, Closure, Combine, Data, Input, NdItem, Output, QueueOrGroup, Result, closure, kernel,
    local,
};

/// Copies the elements for which `predicate` holds to the start of `output`, in order, and returns
/// their number. The rest of `output` keeps its values.
///
/// `output` may be shorter than `input`. If it is too short for what is selected, that is a
/// `KernelFault`, which both it and the number report.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let input = DeviceArray::from_slice(&q, &[5, 12, 7, 30])?;
/// let (mut output, limit) = (DeviceArray::zeroed(&q, 4)?, 10);
/// let count = usm::algorithms::select(&q, &input, &mut output, closure!(|x| x > limit))?;
/// assert_eq!(output.slice(..count.get()?).to_vec()?, [12, 30]);
/// # Ok::<(), usm::Error>(())
/// ```
pub fn select<T: Data>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    predicate: impl Closure<(T,), Output = bool>,
) -> Result<Scalar<usize>> {
    let shape = Shape::tiled::<T>(on.__queue().device());
    let (_, count) = submit(on, "select", |group| {
        let counts =
            span_totals(group, shape, (input, input), one_if(predicate), add(), Pass::Alone)?;
        let mut ends = temporary(group, counts.len())?;
        scan(group, &counts, &mut ends, None, add())?;

        let (mut count, tile) = (temporary(group, 1)?, local(shape.span));
        let call = select_tiles(input, &ends, predicate, tile, output, &mut count);
        group.launch(shape.range(input.len()), call).map(|()| count)
    })?;
    Ok(Scalar(count))
}

fn one_if<T: Data, P: Closure<(T,), Output = bool>>(
    predicate: P,
) -> impl Closure<(usize, T, T), Output = usize> {
    closure!(|_: usize, element: T, _: T| predicate.call((element,)) as usize)
}

/// `ends` has the number of elements that are selected up to the end of each tile.
#[kernel]
async fn select_tiles<T: Data, P: Closure<(T,), Output = bool>>(
    item: NdItem,
    input: &[T],
    ends: &[usize],
    predicate: P,
    tile: &[Cell<T>],
    output: &[Cell<T>],
    count: &[Cell<usize>],
) {
    let (member, [width], [group]) = (place_in_group(item), item.local_size(), item.group_id());
    let (_, len) = load(item, input, tile).await;
    let depth = tile.len() / width;
    let mut own = 0u32;
    for step in 0..depth {
        let at = member * depth + step;
        own += (at < len && predicate.call((tile[at].get(),))) as u32;
    }

    let earlier = item.exclusive_scan(own, Combine::Add).await;
    let mut next = earlier as usize + if group == 0 { 0 } else { ends[group - 1] };
    for step in 0..depth {
        let at = member * depth + step;
        if at < len && predicate.call((tile[at].get(),)) {
            if let Some(slot) = output.get(next) {
                slot.set(tile[at].get());
            }
            next += 1;
        }
    }
    if member == 0 && group + 1 == ends.len() {
        assert!(ends[group] <= output.len(), "`output` is too short for all that `select` keeps");
        count[0].set(ends[group]);
    }
}
