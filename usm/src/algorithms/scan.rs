//! Scans. Each work-group scans a tile in local memory, from the total of the tiles before it.

use super::bulky::{self, is_bulky};
use super::look_back::{self, Sweep, Tree};
use super::runs::{along_run, total_run};
use super::shape::{Shape, Tiling};
use super::slots::{Plain, join, join_any};
use super::tile::{copy, load, part};
use super::{expect_equal, host, nothing, run};
use crate::{
    Cell, Closure, CommandGroup, Data, Input, NdItem, Output, QueueOrGroup, Result, closure,
    kernel, local,
};

/// The most elements for each member. The longer a tile is, the less its wait counts.
const DEPTH: usize = 31;

/// Computes running totals: `output[i]` is all of `input[..=i]`, combined by `op`.
///
/// `op` has to be associative, but it need not be commutative.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let heights = DeviceArray::from_slice(&q, &[1.0, 3.0, 2.0, 5.0])?;
/// let mut records = DeviceArray::zeroed(&q, 4)?;
/// usm::algorithms::inclusive_scan(&q, &heights, &mut records, closure!(f32::max))?;
/// assert_eq!(records.to_vec()?, [1.0, 3.0, 3.0, 5.0]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `input` and `output` differ in length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn inclusive_scan<T: Data, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    expect_equal("inclusive_scan", ("input", input.len()), ("output", output.len()))?;
    run(on, "inclusive_scan", |group| scan(group, input, output, no_init(), op))
}

/// Computes running totals that leave out the element itself: `output[i]` is `init` and all of
/// `input[..i]`, combined by `op`.
///
/// So `output[0]` is `init`. `op` has to be associative, but it need not be commutative.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let lengths = DeviceArray::from_slice(&q, &[2u32, 0, 3, 1])?;
/// let mut starts = DeviceArray::zeroed(&q, 4)?;
/// usm::algorithms::exclusive_scan(&q, &lengths, &mut starts, 0, closure!(|a, b| a + b))?;
/// assert_eq!(starts.to_vec()?, [0, 2, 2, 5]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `input` and `output` differ in length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn exclusive_scan<T: Data, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    init: T,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    expect_equal("exclusive_scan", ("input", input.len()), ("output", output.len()))?;
    run(on, "exclusive_scan", |group| scan(group, input, output, init_of(init), op))
}

/// Replaces each element by the running total that [`inclusive_scan`] would give for it.
///
/// It needs no second array, but it reads the elements twice.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[2, 0, 3, 1])?;
/// usm::algorithms::inclusive_scan_in_place(&q, &mut a, closure!(|a, b| a + b))?;
/// assert_eq!(a.to_vec()?, [2, 2, 5, 6]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
pub fn inclusive_scan_in_place<T: Data, Q: QueueOrGroup>(
    on: &Q,
    array: &mut (impl Output<T> + ?Sized),
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    run(on, "inclusive_scan_in_place", |group| scan_in_place(group, array, no_init(), op))
}

/// Replaces each element by the running total that [`exclusive_scan`] would give for it.
///
/// It needs no second array, but it reads the elements twice.
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
pub fn exclusive_scan_in_place<T: Data, Q: QueueOrGroup>(
    on: &Q,
    array: &mut (impl Output<T> + ?Sized),
    init: T,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    run(on, "exclusive_scan_in_place", |group| scan_in_place(group, array, init_of(init), op))
}

// A kernel cannot take an `Option`, so a closure gives it the `init` of an exclusive scan.

pub(super) fn init_of<T: Data>(init: T) -> impl Closure<(bool,), Output = Option<T>> {
    closure!(|_: bool| Some(init))
}

pub(super) fn no_init<T: Data>() -> impl Closure<(bool,), Output = Option<T>> {
    closure!(|_: bool| None::<T>)
}

fn sweep<T>(group: &CommandGroup, len: usize, is_in_place: bool) -> Sweep {
    let size = size_of::<T>();
    let shape = Shape::tiled(&group.queue, Tiling { element: size, member: size, depth: DEPTH });
    Sweep { shape, len, size, is_in_place }
}

fn scan<T: Data>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    init: impl Closure<(bool,), Output = Option<T>>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<()> {
    if const { is_bulky::<T>() } {
        return group.copy(input, output).and_then(|()| bulky::scan(group, output, init, op));
    }
    if host::suits(group) {
        return host::scan::scan(group, input, output, init, op);
    }
    let sweep = sweep::<T>(group, input.len(), false);
    sweep.run(group, &mut |group, range, launch| {
        let tree = launch.tree();
        let (tile, slots) = (local(sweep.shape.span), local(sweep.slots()));
        let call = scan_tiles::<T, _, _, false>(input, init, op, tree, tile, slots, output);
        group.launch(range, call.replacing(&["output"]))
    })
}

pub(super) fn scan_in_place<T: Data>(
    group: &mut CommandGroup,
    array: &mut (impl Output<T> + ?Sized),
    init: impl Closure<(bool,), Output = Option<T>>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<()> {
    if const { is_bulky::<T>() } {
        return bulky::scan(group, array, init, op);
    }
    if host::suits(group) {
        return host::scan::scan_in_place(group, array, init, op);
    }
    let (sweep, none) = (sweep::<T>(group, array.len(), true), nothing(group)?);
    sweep.run(group, &mut |group, range, launch| {
        let tree = launch.tree();
        let (tile, slots) = (local(sweep.shape.span), local(sweep.slots()));
        group.launch(range, scan_tiles::<T, _, _, true>(&none, init, op, tree, tile, slots, array))
    })
}

#[kernel(resident_groups = 6)]
async fn scan_tiles<T: Data, I, F, const IN_PLACE: bool>(
    item: NdItem,
    input: &[T],
    init: I,
    op: F,
    tree: Tree<'_>,
    tile: &[Cell<T>],
    slots: &[Cell<T>],
    output: &[Cell<T>],
) where
    I: Closure<(bool,), Output = Option<T>>,
    F: Closure<(T, T), Output = T>,
{
    let (slots, span, init) = (Plain { cells: slots, op }, tile.len(), init.call((true,)));
    let fill = |start: usize| match IN_PLACE {
        true => copy(item, part(output, start, span), tile, span),
        false => load(item, input, start, tile),
    };
    let total = |_: usize, len: usize| total_run(item, slots, tile, len);
    let found = look_back::scan(item, tree, slots, [output.len(), span], fill, total, |_| ()).await;
    let Some(prefix) = found else { return };

    let mut total = join_any(slots, join_any(slots, init, prefix.tiles), prefix.runs);
    along_run(item, prefix.len, span, |at| {
        let next = join(slots, total, tile[at].get());
        tile[at].set(if init.is_some() { total.unwrap_or(next) } else { next });
        total = Some(next);
    });
    item.barrier().await;
    copy(item, tile, part(output, prefix.start, span), span);
}
