//! Merging and sorting within a tile.

use super::path::{segment_of, split, steps_for};
use crate::algorithms::shape::place_in_group;
use crate::algorithms::tile::{clamped, copy, part, put};
use crate::{Args, Cell, Closure, Data, Int, NdItem, function, kernel, kernel_type};

/// A work-group's local memory. A tile is cut into runs, each of which one member writes.
#[derive(Args, Clone, Copy)]
pub(super) struct Room<'a, T: Data> {
    /// Two tiles. A merge reads one, and writes the other.
    pub(super) tiles: &'a [Cell<T>],
    /// For each run, where it started and where it ended on the left side.
    pub(super) links: &'a [Cell<[u16; 2]>],
}

/// Two neighbouring sides in a tile.
#[kernel_type]
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) start: u32,
    pub(super) middle: u32,
    pub(super) end: u32,
    /// Only the elements from the first of these up to the second may pass each other.
    pub(super) free: [u32; 2],
}

#[function]
impl<'a, T: Data> Room<'a, T> {
    pub(super) fn span(self) -> usize {
        self.tiles.len() / 2
    }

    pub(super) fn tile(self, second: bool) -> &'a [Cell<T>] {
        let halves = self.tiles.split_at(self.span());
        if second { halves.1 } else { halves.0 }
    }

    fn depth(self) -> usize {
        self.span() / self.links.len()
    }
}

/// Merges the first `len` elements of one tile into the other tile, and ends in a barrier.
///
/// `pair_of` gives the pair of sides that each run comes from, and the shorter side of a pair has
/// at most `side` elements. It returns whether this member saw two runs that do not fit together.
#[function]
pub(super) async fn merge_pairs<
    T: Data,
    L: Closure<(T, T), Output = bool>,
    const SEGMENTS: bool,
>(
    item: NdItem,
    room: Room<'_, T>,
    (second, len, side): (bool, usize, usize),
    less: L,
    pair_of: impl Fn(usize) -> Pair,
) -> bool {
    let (member, [width], depth) = (place_in_group(item), item.local_size(), room.depth());
    let (from, to) = (room.tile(second), room.tile(!second));
    let read = |at: u32| clamped(from, at as usize).get();
    for round in 0..room.links.len() / width {
        let run = round * width + member;
        if run * depth >= len {
            break;
        }
        let Pair { start, middle, end, free } = pair_of(run);
        let may_pass = |j: u32, i: u32| !SEGMENTS || free[0] <= i && j < free[1];
        let done = (run * depth) as u32 - start;
        let taken = split(done, [middle - start, end - middle], steps_for(side), |j, i| {
            may_pass(middle + j, start + i) && less.call((read(middle + j), read(start + i)))
        });

        let (mut i, mut j) = (start + taken, middle + (done - taken));
        let (mut left, mut right) = (read(i), read(j));
        for step in 0..depth {
            let passes = j < end && (i >= middle || may_pass(j, i) && less.call((right, left)));
            to[run * depth + step].set(if passes { right } else { left });
            (i, j) = (i + !passes as u32, j + passes as u32);
            let next = read(if passes { j } else { i });
            (left, right) = if passes { (left, next) } else { (next, right) };
        }
        // A pair's last run ends where the next pair starts.
        let is_last = (run + 1) * depth >= end as usize;
        room.links[run].set([(start + taken) as u16, if is_last { end } else { i } as u16]);
    }
    item.barrier().await;

    let mut is_broken = false;
    for round in 0..room.links.len() / width {
        let run = round * width + member;
        if (run + 1) * depth < len {
            is_broken |= room.links[run][1].get() != clamped(room.links, run + 1)[0].get();
        }
    }
    item.barrier().await;
    is_broken
}

/// Sorts each tile of `array`, and writes it back or, if it `moves`, to `other`.
#[kernel]
pub(super) async fn sort_tiles<T: Data, I: Int, L, const SEGMENTS: bool>(
    item: NdItem,
    array: &[Cell<T>],
    offsets: &[I],
    less: L,
    room: Room<'_, T>,
    moves: bool,
    other: &[Cell<T>],
) where
    L: Closure<(T, T), Output = bool>,
{
    let (member, [width]) = (place_in_group(item), item.local_size());
    let (span, depth, runs) = (room.span(), room.depth(), room.links.len());
    let first = item.group_id()[0] * span;
    let (own, tile) = (part(array, first, span), room.tile(false));
    let len = own.len();
    let segment = |at: usize| {
        segment_of::<I, SEGMENTS>(offsets, first + at)
            .map(|end| end.saturating_sub(first).min(span))
    };
    copy(item, own, tile, span);
    // Runs are read whole, and a merge reads ahead, so what follows the last element needs a value too.
    for at in (len + member..span).step_by(width) {
        if let Some(any) = own.first() {
            put(tile, at, any.get());
            put(room.tile(true), at, any.get());
        }
    }
    item.barrier().await;
    for round in 0..runs / width {
        let start = (round * width + member) * depth;
        insert(tile, [start, depth, len], less, segment);
    }
    item.barrier().await;

    let (mut second, mut is_broken) = (false, false);
    for level in 1..=runs.next_power_of_two().ilog2() {
        let side = depth << (level - 1);
        if side >= len {
            break;
        }
        let pair_of = |run: usize| {
            let start = (run >> level << level) * depth;
            let [middle, end] = [start + side, start + 2 * side].map(|at| at.min(len));
            let free = segment(middle).map(|at| at as u32);
            Pair { start: start as u32, middle: middle as u32, end: end as u32, free }
        };
        is_broken |=
            merge_pairs::<T, L, SEGMENTS>(item, room, (second, len, side), less, pair_of).await;
        second = !second;
    }

    if item.any(is_broken).await {
        copy(item, own, room.tile(second), span);
        item.barrier().await;
    }
    copy(item, room.tile(second), if moves { part(other, first, span) } else { own }, span);
}

/// Sorts a run of `depth` by insertion, as far as it is below `len`, and within each of its segments. As in
/// [`split`], no member leaves a loop early.
#[function]
fn insert<T: Data, L: Closure<(T, T), Output = bool>>(
    tile: &[Cell<T>],
    [start, depth, len]: [usize; 3],
    less: L,
    segment: impl Fn(usize) -> [usize; 2],
) {
    let (mut floor, mut ceiling) = (start, segment(start)[1]);
    for nth in 1..depth {
        let at = start + nth;
        if at >= ceiling {
            (floor, ceiling) = (at, segment(at)[1]);
        }
        let (element, mut place) = (tile[at].get(), at);
        for back in 0..nth {
            let previous = tile[at - back - 1].get();
            if at < len && place == at - back && place > floor && less.call((element, previous)) {
                tile[at - back].set(previous);
                place -= 1;
            }
        }
        clamped(tile, place).set(element);
    }
}
