//! A merge of many tiles. One launch finds the split at each tile's start, and the next writes the tiles.

use super::path::{segment_of, split, steps_for};
use super::within::{Pair, Room, merge_pairs};
use crate::algorithms::tile::{copy, part, side_by_side};
use crate::{Cell, Closure, Data, Int, Item, NdItem, function, kernel, kernel_type};

/// The two sides that a tile of the result comes from.
#[kernel_type]
struct Sides<'a, T> {
    left: &'a [T],
    right: &'a [T],
    /// Only the left side's elements from the first of these, and the right side's below the second,
    /// may pass each other.
    free: [usize; 2],
    /// Where the tile starts and ends in the result of these sides.
    tile: [usize; 2],
}

/// The two sides that the tile with the number `tile` is merged from.
///
/// At level 0, which is a plain `merge`, they are the whole of `left` and `right`. The other levels
/// are the rounds of a sort. There `left` and `right` are the same array, and each 2^level tiles of
/// it make two sides.
#[function]
fn sides<'a, T, I: Int, const SEGMENTS: bool>(
    [left, right]: [&'a [T]; 2],
    offsets: &[I],
    level: u32,
    [tile, span]: [usize; 2],
) -> Sides<'a, T> {
    let (start, side) = ((tile >> level << level) * span, span << level >> 1);
    let [first, middle, left_len, right_len] = if level == 0 {
        [0, 0, left.len(), right.len()]
    } else {
        [start, start + side, side, side]
    };
    let (left, right) = (part(left, first, left_len), part(right, middle, right_len));
    let [from, to] = segment_of::<I, SEGMENTS>(offsets, middle);
    let done = tile * span - first;
    Sides {
        left,
        right,
        free: [from.saturating_sub(first), to.saturating_sub(middle)],
        tile: [done, (done + span).min(left.len() + right.len())],
    }
}

#[kernel]
pub(super) fn find_splits<T: Data, I: Int, L, const SEGMENTS: bool>(
    item: Item,
    left: &[T],
    right: &[T],
    offsets: &[I],
    level: u32,
    span: usize,
    less: L,
    splits: &mut usize,
    disorder: &[Cell<u32>],
) where
    L: Closure<(T, T), Output = bool>,
{
    let Sides { left, right, free, tile } =
        sides::<T, I, SEGMENTS>([left, right], offsets, level, [item.id()[0], span]);
    let [start, end] = tile.map(|n| {
        split(n, [left.len(), right.len()], steps_for(left.len()), |j, i| {
            free[0] <= i && j < free[1] && less.call((right[j], left[i]))
        })
    });
    *splits = start;
    if end < start || end - start > tile[1] - tile[0] {
        disorder[0].swap(1);
    }
}

/// A result of one tile needs no `splits`, and has no `disorder`.
#[kernel]
pub(super) async fn merge_tiles<T: Data, I: Int, L, const SEGMENTS: bool>(
    item: NdItem,
    left: &[T],
    right: &[T],
    offsets: &[I],
    level: u32,
    splits: &[usize],
    disorder: &[u32],
    less: L,
    room: Room<'_, T>,
    output: &[Cell<T>],
) where
    L: Closure<(T, T), Output = bool>,
{
    let ([group], span) = (item.group_id(), room.span());
    let Sides { left, right, free, tile } =
        sides::<T, I, SEGMENTS>([left, right], offsets, level, [group, span]);
    let (is_ordered, all) =
        (disorder.first().is_none_or(|word| *word == 0), left.len() + right.len());
    let split_at = |nth: usize, n: usize| match splits.get(nth) {
        Some(found) if is_ordered && n < all => *found,
        _ => n.min(left.len()),
    };
    let [start, end] = [split_at(group, tile[0]), split_at(group + 1, tile[1])];
    let (skipped, len) = (tile[0] - start, (tile[1] - tile[0]).min(span));
    let left = part(left, start, (end - start).min(span));
    let right = part(right, skipped, len - left.len());

    let first = room.tile(false);
    if let Some(any) = left.first().or(right.first()) {
        // Choosing between addresses leaves no branch between the loads.
        side_by_side(item, span, span, |at| {
            first[at].set(*left.get(at).or(right.get(at.wrapping_sub(left.len()))).unwrap_or(any));
        });
    }
    item.barrier().await;

    let free =
        [free[0].saturating_sub(start), left.len() + free[1].saturating_sub(skipped).min(span)];
    let free = free.map(|at| at.min(span) as u32);
    let pair = Pair { start: 0, middle: left.len() as u32, end: len as u32, free };
    let is_broken =
        merge_pairs::<T, L, SEGMENTS>(item, room, (false, len, span / 2), less, |_| pair).await;
    let is_merged = !item.any(is_broken).await;
    copy(item, room.tile(is_merged), part(output, group * span, span), span);
}
