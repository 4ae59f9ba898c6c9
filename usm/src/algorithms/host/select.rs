//! Stream compaction. One launch counts what each tile keeps, and the next puts that in its place.

use super::scan::{TILE, accumulate, before};
use crate::algorithms::sum::add;
use crate::algorithms::temporary;
use crate::algorithms::tile::part;
use crate::{
    Cell, Closure, CommandGroup, Data, DeviceArray, Input, Item, Output, Result, function, kernel,
};

/// Returns how many are kept.
pub(in crate::algorithms) fn compact<T: Data, const PARTITIONS: bool>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    rest: &mut (impl Output<T> + ?Sized),
    rule: impl Closure<(Option<T>, T), Output = bool>,
) -> Result<DeviceArray<usize>> {
    let tiles = input.len().div_ceil(TILE).max(1);
    let (mut counts, mut count) = (temporary(group, tiles)?, temporary(group, 1)?);
    group.launch(tiles, count_tile(input, rule, &mut counts))?;
    accumulate(group, &mut counts, add())?;
    let call =
        place_tile::<T, _, _, PARTITIONS>(input, rule, add(), &counts, output, rest, &mut count);
    group.launch(tiles, call.replacing(&["count"])).map(|()| count)
}

/// The element before a tile, if there is one.
#[function]
fn previous<T: Data>(input: &[T], tile: usize) -> Option<T> {
    input.get((tile * TILE).wrapping_sub(1)).copied()
}

#[kernel]
fn count_tile<T: Data, R: Closure<(Option<T>, T), Output = bool>>(
    item: Item,
    input: &[T],
    rule: R,
    count: &mut usize,
) {
    let [tile] = item.id();
    let (own, mut kept) = (part(input, tile * TILE, TILE), 0u32);
    if let [first, others @ ..] = own {
        kept = rule.call((previous(input, tile), *first)) as u32;
        for (before, element) in own.iter().zip(others) {
            kept += rule.call((Some(*before), *element)) as u32;
        }
    }
    *count = kept as usize;
}

/// Fills `to` with the elements for which `keeps` holds. Each is stored, and only one that is kept is not
/// overwritten. So there is no branch to guess wrong.
#[function]
fn fill<T: Data>(
    to: &[Cell<T>],
    from: &[T],
    mut previous: Option<T>,
    keeps: impl Fn(Option<T>, T) -> bool,
) {
    let mut next = 0;
    for &element in from {
        let Some(cell) = to.get(next) else { break };
        cell.set(element);
        next += keeps(previous, element) as usize;
        previous = Some(element);
    }
}

#[kernel]
fn place_tile<T: Data, R, F, const PARTITIONS: bool>(
    item: Item,
    input: &[T],
    rule: R,
    add: F,
    counts: &[usize],
    output: &[Cell<T>],
    rest: &[Cell<T>],
    count: &[Cell<usize>],
) where
    R: Closure<(Option<T>, T), Output = bool>,
    F: Closure<(usize, usize), Output = usize>,
{
    let [tile] = item.id();
    let (own, previous) = (part(input, tile * TILE, TILE), previous(input, tile));
    let (start, end) =
        (before(counts, tile, add).unwrap_or(0), before(counts, tile + 1, add).unwrap_or(0));
    fill(part(output, start, end - start), own, previous, |before, own| rule.call((before, own)));
    if PARTITIONS {
        let rest = part(rest, tile * TILE - start, own.len() - (end - start));
        fill(rest, own, previous, |before, own| !rule.call((before, own)));
    }
    if tile + 1 == counts.len() {
        assert!(end <= output.len(), "`output` is too short for all that is kept");
        assert!(
            !PARTITIONS || input.len() - end <= rest.len(),
            "`rest` is too short for all that is not kept"
        );
        count[0].set(end);
    }
}
