//! Stream compaction. A scan of how many elements are kept says where each goes.

use super::look_back::{self, Prefix, Sweep, Tree};
use super::runs::along_run;
use super::shape::{Shape, Tiling, place_in_group};
use super::slots::{COUNT_SIZE, Counts};
use super::tile::{clamped, load, part};
use super::{Scalar, host, nothing, submit, temporary};
use crate::{
    Cell, Closure, CommandGroup, Data, Input, NdItem, Output, QueueOrGroup, Result, closure,
    function, kernel, local,
};

/// The most elements for each member.
const DEPTH: usize = 27;

/// Copies the elements for which `predicate` holds to the start of `output`, in their order, and
/// returns how many there are.
///
/// The rest of `output` keeps its values. `output` may be shorter than `input`, provided that it
/// has room for what is selected.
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
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
///
/// If `output` turns out to be too short, reading it or the count gives `KernelFault`.
pub fn select<T: Data>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    predicate: impl Closure<(T,), Output = bool>,
) -> Result<Scalar<usize>> {
    let list =
        |group: &mut _| compact::<T, false>(group, input, output, &mut nothing(on)?, by(predicate));
    submit(on, "select", list).map(|(_, count)| count)
}

/// Splits `input` in two. The elements for which `predicate` holds go to the start of `output`, and
/// the others to the start of `rest`.
///
/// Both parts keep their order. It returns the number of elements that went to `output`.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let input = DeviceArray::from_slice(&q, &[5, 12, 7, 30, 1])?;
/// let (mut even, mut odd) = (DeviceArray::zeroed(&q, 2)?, DeviceArray::zeroed(&q, 3)?);
/// let is_even = closure!(|x: i32| x % 2 == 0);
/// let count = usm::algorithms::partition(&q, &input, &mut even, &mut odd, is_even)?;
/// assert_eq!((count.get()?, even.to_vec()?, odd.to_vec()?), (2, vec![12, 30], vec![5, 7, 1]));
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
///
/// Whatever reads the result gets `KernelFault` if `output` or `rest` turns out to be too short.
pub fn partition<T: Data>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    rest: &mut (impl Output<T> + ?Sized),
    predicate: impl Closure<(T,), Output = bool>,
) -> Result<Scalar<usize>> {
    let list = |group: &mut _| compact::<T, true>(group, input, output, rest, by(predicate));
    submit(on, "partition", list).map(|(_, count)| count)
}

/// Copies `input` to the start of `output` without its consecutive repeats, and returns how many
/// elements are left.
///
/// As with [`Vec::dedup`], the first of each run of equal elements is kept. Sort the input first to
/// remove every repeat. The rest of `output` keeps its values.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let input = DeviceArray::from_slice(&q, b"aabccca")?;
/// let mut output = DeviceArray::zeroed(&q, 7)?;
/// let count = usm::algorithms::unique(&q, &input, &mut output)?;
/// assert_eq!(output.slice(..count.get()?).to_vec()?, b"abca");
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
///
/// Whatever reads the result gets `KernelFault` if `output` turns out to be too short.
pub fn unique<T: Data + PartialEq>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
) -> Result<Scalar<usize>> {
    let list =
        |group: &mut _| compact::<T, false>(group, input, output, &mut nothing(on)?, if_new());
    submit(on, "unique", list).map(|(_, count)| count)
}

// A rule says whether to keep an element. It is given the one before it too, if there is one.

fn by<T: Data, P: Closure<(T,), Output = bool>>(
    predicate: P,
) -> impl Closure<(Option<T>, T), Output = bool> {
    closure!(|_: Option<T>, element: T| predicate.call((element,)))
}

fn if_new<T: Data + PartialEq>() -> impl Closure<(Option<T>, T), Output = bool> {
    closure!(|previous: Option<T>, element: T| previous.is_none_or(|own| own != element))
}

fn compact<T: Data, const PARTITIONS: bool>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    rest: &mut (impl Output<T> + ?Sized),
    rule: impl Closure<(Option<T>, T), Output = bool>,
) -> Result<Scalar<usize>> {
    if host::suits(group) {
        return host::select::compact::<T, PARTITIONS>(group, input, output, rest, rule)
            .map(Scalar);
    }
    let tiling = Tiling {
        element: size_of::<T>() + size_of::<u16>(),
        member: size_of::<usize>(),
        depth: DEPTH,
    };
    let shape = Shape::tiled(&group.queue, tiling);
    let sweep = Sweep { shape, len: input.len(), size: COUNT_SIZE, is_in_place: false };
    let mut count = temporary(group, 1)?;
    sweep.run(group, &mut |group, range, launch| {
        let tree = launch.tree();
        let (tile, order, slots) = (local(shape.span), local(shape.span), local(sweep.slots()));
        let call = compact_tiles::<T, _, PARTITIONS>(
            input, rule, tree, tile, order, slots, output, rest, &mut count,
        );
        group.launch(range, call.replacing(&["count"]))
    })?;
    Ok(Scalar(count))
}

/// `order` gets the places in the tile of the elements that are kept, and then of the others.
#[kernel(resident_groups = 5)]
async fn compact_tiles<T: Data, R, const PARTITIONS: bool>(
    item: NdItem,
    input: &[T],
    rule: R,
    tree: Tree<'_>,
    tile: &[Cell<T>],
    order: &[Cell<u16>],
    slots: &[Cell<usize>],
    output: &[Cell<T>],
    rest: &[Cell<T>],
    count: &[Cell<usize>],
) where
    R: Closure<(Option<T>, T), Output = bool>,
{
    let (slots, span) = (Counts(slots), tile.len());
    let keeps = |start: usize, at: usize| {
        let previous = match tile.get(at.wrapping_sub(1)) {
            Some(cell) => Some(cell.get()),
            None => input.get(start.wrapping_sub(1)).copied(),
        };
        rule.call((previous, tile[at].get()))
    };
    // A run that is short enough remembers the rule's answers, as a bit each.
    let (answers, depth) = (std::cell::Cell::new(0u32), span / item.local_size()[0]);
    let bit = |at: usize| 1u32.wrapping_shl((at - place_in_group(item) * depth) as u32);
    let total = |start: usize, len: usize| {
        let (mut kept, mut bits) = (0, 0);
        along_run(item, len, span, |at| {
            if keeps(start, at) {
                (kept, bits) = (kept + 1u32, bits | bit(at));
            }
        });
        answers.set(bits);
        Some(kept as usize)
    };
    let fill = |start: usize| load(item, input, start, tile);
    let list = |prefix: &Prefix<usize>| {
        let (mut kept, own) = (prefix.runs.unwrap_or(0) as u32, prefix.own.unwrap_or(0));
        along_run(item, prefix.len, span, |at| {
            let is_kept = if depth <= u32::BITS as usize {
                answers.get() & bit(at) != 0
            } else {
                keeps(prefix.start, at)
            };
            if is_kept || PARTITIONS {
                let place = if is_kept { kept } else { (own + at) as u32 - kept };
                clamped(order, place as usize).set(at as u16);
            }
            kept += is_kept as u32;
        });
    };
    let found = look_back::scan(item, tree, slots, [input.len(), span], fill, total, list).await;
    let Some(prefix) = found else { return };

    let (earlier, own) = (prefix.tiles.unwrap_or(0), prefix.own.unwrap_or(0).min(span));
    emit(item, tile, part(order, 0, own), output, earlier);
    if PARTITIONS {
        emit(item, tile, part(order, own, prefix.len - own), rest, prefix.start - earlier);
    }

    if place_in_group(item) == 0 && prefix.start + prefix.len == input.len() {
        // With the `min`, neither check is left in a launch whose outputs are as long as its input.
        let (all, len) = (earlier + own, input.len());
        assert!(all.min(len) <= output.len(), "`output` is too short for all that is kept");
        let others = len.saturating_sub(all).min(len);
        assert!(
            !PARTITIONS || others <= rest.len(),
            "`rest` is too short for all that is not kept"
        );
        count[0].set(all);
    }
}

/// Writes some elements of a tile side by side, as far as there is room from `start` on.
#[function]
fn emit<T: Data>(
    item: NdItem,
    tile: &[Cell<T>],
    order: &[Cell<u16>],
    to: &[Cell<T>],
    start: usize,
) {
    let to = part(to, start, order.len());
    for at in (place_in_group(item)..to.len()).step_by(item.local_size()[0]) {
        to[at].set(clamped(tile, order[at].get() as usize).get());
    }
}
