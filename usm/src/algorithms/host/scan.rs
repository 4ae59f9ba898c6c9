//! Scans. One launch totals the tiles, and the next scans each from the total of those before it.

use crate::algorithms::scan::no_init;
use crate::algorithms::tile::part;
use crate::algorithms::{nothing, temporary};
use crate::{
    Cell, Closure, CommandGroup, Data, DeviceArray, Input, Item, Output, Result, function, kernel,
};

/// The elements of a tile.
pub(super) const TILE: usize = 1 << 12;

/// Each tile adds up so many totals for itself, in less time than a launch would take to scan them.
const FEW: usize = 32;

/// Makes the totals of tiles into what [`before`] reads.
pub(super) fn accumulate<T: Data>(
    group: &mut CommandGroup,
    totals: &mut DeviceArray<T>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<()> {
    if totals.len() > FEW { scan_in_place(group, totals, no_init(), op) } else { Ok(()) }
}

/// The total of the tiles before one.
#[function]
pub(super) fn before<T: Data, F: Closure<(T, T), Output = T>>(
    totals: &[T],
    tile: usize,
    op: F,
) -> Option<T> {
    let first = if totals.len() > FEW { tile.saturating_sub(1) } else { 0 };
    totals[first..tile].iter().copied().reduce(|a, b| op.call((a, b)))
}

/// The total of each tile but the last, for [`before`].
fn totals<T: Data>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    op: impl Closure<(T, T), Output = T>,
) -> Result<DeviceArray<T>> {
    let mut totals = temporary(group, input.len().saturating_sub(1) / TILE)?;
    if !totals.is_empty() {
        group.launch(totals.len(), total_tile(input, op, &mut totals))?;
    }
    accumulate(group, &mut totals, op).map(|()| totals)
}

pub(in crate::algorithms) fn scan<T: Data>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    init: impl Closure<(bool,), Output = Option<T>>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<()> {
    let totals = totals(group, input, op)?;
    let call = scan_tile::<T, _, _, false>(input, init, op, &totals, output);
    group.launch(totals.len() + 1, call.replacing(&["output"]))
}

pub(in crate::algorithms) fn scan_in_place<T: Data>(
    group: &mut CommandGroup,
    array: &mut (impl Output<T> + ?Sized),
    init: impl Closure<(bool,), Output = Option<T>>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<()> {
    let (totals, none) = (totals(group, &*array, op)?, nothing(group)?);
    group.launch(totals.len() + 1, scan_tile::<T, _, _, true>(&none, init, op, &totals, array))
}

#[kernel]
fn total_tile<T: Data, F: Closure<(T, T), Output = T>>(
    item: Item,
    input: &[T],
    op: F,
    total: &mut T,
) {
    let tile = &input[item.id()[0] * TILE..][..TILE];
    *total = tile[1..].iter().fold(tile[0], |total, next| op.call((total, *next)));
}

#[kernel]
fn scan_tile<T: Data, I, F, const IN_PLACE: bool>(
    item: Item,
    input: &[T],
    init: I,
    op: F,
    totals: &[T],
    output: &[Cell<T>],
) where
    I: Closure<(bool,), Output = Option<T>>,
    F: Closure<(T, T), Output = T>,
{
    let ([tile], init) = (item.id(), init.call((true,)));
    let output = part(output, tile * TILE, TILE);
    let input = if IN_PLACE { input } else { &input[tile * TILE..][..output.len()] };
    let element = |at: usize| if IN_PLACE { output[at].get() } else { input[at] };
    let (first, mut total) = match (init, before(totals, tile, op)) {
        (Some(init), Some(earlier)) => (0, op.call((init, earlier))),
        (Some(total), None) | (None, Some(total)) => (0, total),
        (None, None) if output.is_empty() => return,
        (None, None) => {
            output[0].set(element(0));
            (1, element(0))
        }
    };
    #[expect(clippy::needless_range_loop, reason = "`element` needs the index too")]
    for at in first..output.len() {
        let next = op.call((total, element(at)));
        output[at].set(if init.is_some() { total } else { next });
        total = next;
    }
}
