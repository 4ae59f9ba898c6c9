//! Gives each tile the total of all the tiles before it, within one launch.
//!
//! The totals form a tree in global memory. A node of level 0 is a tile's total, and each node above
//! is the total of 32 below it. With 4 for 32, the tile 27, which is 123 in base 4, takes these:
//!
//! ```text
//! level 2   [  0..16  ]
//! level 1               [16..20] [20..24]
//! level 0                                 [24] [25] [26]
//! ```
//!
//! A tile *publishes* its own total as soon as it has it, and the last tile under a node publishes
//! that node. No node needs what lies to its left, so no wait depends on a long chain of others.
//! And every total is grouped in one way, whoever computes it and when, so floats repeat bit for bit.
//!
//! Nothing promises that the work-group of an earlier tile is running. So a work-group waits only so
//! long for a node. Then it *falls back*: it computes that node from its children, or from the input
//! for a tile, and publishes it. Each such step adds a node to the tree, so the search ends.
//!
//! A node is a few words, each with three bytes of the total and a mark. A word is written whole, and
//! only ever with one value, so it needs no fence.

use std::sync::atomic::Ordering::Relaxed;

use super::runs::{before, meet, runs_in};
use super::shape::{Shape, place_in_group};
use super::slots::{Slots, join_any};
use super::{Manner, cleared};
use crate::{
    Args, Cell, Combine, CommandGroup, DeviceArray, NdItem, NdRange, Result, Scope, function,
    kernel_type,
};

/// The most children of a node.
const RADIX: usize = 32;

/// How often a word is read before its node counts as missing. A GPU takes about 0.1 ms over that.
pub(super) const PATIENCE: u32 = 256;

/// The bytes of a total in one word, and the mark above them.
const PAYLOAD: usize = 3;
const PUBLISHED: u32 = 1 << (8 * PAYLOAD);

#[derive(Args, Clone, Copy)]
pub(super) struct Tree<'a> {
    /// Each level in turn, from the tiles up. A launch of one tile has none.
    words: &'a [Cell<u32>],
    patience: u32,
    /// Whether a work-group publishes what it is asked to, and not only what it has missed.
    publishes: bool,
    /// Whether it ends once it has published its tile's total.
    stops: bool,
}

/// A scan's work-groups, and what they tell each other.
pub(super) struct Sweep {
    pub(super) shape: Shape,
    pub(super) len: usize,
    /// The bytes of a total.
    pub(super) size: usize,
    /// Whether a tile overwrites its input, so that no other could compute its total.
    pub(super) is_in_place: bool,
}

impl Sweep {
    /// How many slots the kernel needs: one for each member or each child of a node, and a spare one.
    pub(super) fn slots(&self) -> usize {
        1 + if self.shape.width == 1 && self.size <= 64 { RADIX } else { self.shape.width.max(2) }
    }

    /// Has `launch` launch a kernel that calls [`scan`]. Where tiles should not wait for each other,
    /// a first launch of it only publishes their totals. An empty input has one empty tile.
    pub(super) fn run(
        &self,
        group: &mut CommandGroup,
        launch: &mut dyn FnMut(&mut CommandGroup, NdRange, &mut Launch) -> Result<()>,
    ) -> Result<()> {
        let (tiles, range) = (self.shape.groups(self.len), self.shape.range(self.len.max(1)));
        let nodes = if tiles > 1 { level_start(tiles, digit_bits(self.slots()), 64) } else { 0 };
        let (words, manner) =
            (cleared(group, nodes * self.size.div_ceil(PAYLOAD))?, group.queue.manner);
        let own = &mut Launch { words, manner, stops: true };
        if tiles > 1 && (self.is_in_place || manner == Manner::Serial) {
            launch(group, range, own)?;
        }
        own.stops = false;
        launch(group, range, own)
    }
}

/// One launch of a sweep.
pub(super) struct Launch {
    words: DeviceArray<u32>,
    manner: Manner,
    stops: bool,
}

impl Launch {
    pub(super) fn tree(&mut self) -> TreeArgs<'_> {
        TreeArgs {
            words: &mut self.words,
            patience: if self.manner == Manner::Parallel { PATIENCE } else { 1 },
            publishes: self.stops || self.manner != Manner::Stalled,
            stops: self.stops,
        }
    }
}

/// The bits of a tile's number that each level takes.
#[function]
fn digit_bits(slots: usize) -> u32 {
    (slots - 1).min(RADIX).ilog2()
}

/// How many nodes lie below a level. Only those with all their children exist.
#[function]
fn level_start(tiles: usize, bits: u32, level: u32) -> usize {
    let (mut start, mut nodes) = (0, tiles);
    for _ in 0..level {
        (start, nodes) = (start + nodes, nodes >> bits);
    }
    start
}

/// What a member needs to scan its run. Each total is missing if it is of no elements.
#[kernel_type]
pub(super) struct Prefix<T> {
    /// Where the tile starts, and how many elements it has.
    pub(super) start: usize,
    pub(super) len: usize,
    /// The total of the earlier tiles.
    pub(super) tiles: Option<T>,
    /// The total of this tile's earlier runs, and of all its runs.
    pub(super) runs: Option<T>,
    pub(super) own: Option<T>,
}

/// Finds what comes before each run of this work-group's tile, or nothing if the launch stops early.
/// A barrier comes between `meanwhile` and its end.
///
/// There are `len` elements, in tiles of `span`. `load` is given the start of a tile, and brings that
/// into local memory. `total_run` is then given its start and its length, and totals this member's run.
/// `meanwhile` gets all of the prefix but `tiles`, while the others' totals are on their way. The last tile
/// that is loaded is the work-group's own.
#[function]
pub(super) async fn scan<S: Slots>(
    item: NdItem,
    tree: Tree<'_>,
    slots: S,
    [len, span]: [usize; 2],
    load: impl Fn(usize),
    total_run: impl Fn(usize, usize) -> Option<S::Total>,
    meanwhile: impl Fn(&Prefix<S::Total>),
) -> Option<Prefix<S::Total>> {
    let (member, [own_tile]) = (place_in_group(item), item.group_id());
    let mut tile = own_tile;
    loop {
        let start = tile * span;
        let len = len.saturating_sub(start).min(span);
        load(start);
        item.barrier().await;
        let count = runs_in(item, len, span);
        meet(item, slots, total_run(start, len), count).await;
        let (runs, own) = (before(slots, member.min(count), None), before(slots, count, None));
        if member == 0
            && (tree.publishes || tile != own_tile)
            && let Some(total) = own
        {
            publish(tree, slots, tile, total);
        }
        if tree.stops {
            return None;
        }
        let prefix = Prefix { start, len, tiles: None, runs, own };
        meanwhile(&prefix);
        match look_back(item, tree, slots).await {
            Ok(tiles) if tile == own_tile => return Some(Prefix { tiles, ..prefix }),
            Ok(_) => tile = own_tile,
            Err(missing) => tile = missing,
        }
    }
}

/// Some children of one node: their level, the first, and how many.
#[kernel_type]
#[derive(Clone, Copy)]
struct Row {
    level: u32,
    first: usize,
    count: usize,
}

/// The total of the tiles before this work-group's, or else the number of one that is missing.
///
/// Each round fetches rows of nodes into the slots. It either *completes* a node from one whole row, or takes
/// the rows to the left of this tile, of as many levels as there is room for.
#[function]
async fn look_back<S: Slots>(
    item: NdItem,
    tree: Tree<'_>,
    slots: S,
) -> Result<Option<S::Total>, usize> {
    let (member, [width]) = (place_in_group(item), item.local_size());
    let ([tile], [tiles], bits) = (item.group_id(), item.group_count(), digit_bits(slots.count()));
    let (radix, rows) = (1usize << bits, (slots.count() - 1) >> bits);
    let ancestor = |level: u32| tile >> (bits * level).min(63);
    let whole = |level: u32, first: usize| Row { level, first, count: radix };

    // This tile is the last under so many of its ancestors, which it therefore completes.
    let closes = if tree.publishes { tile.trailing_ones() / bits } else { 0 };
    let (mut closed, mut taken, mut total, mut repair) = (0, 0, None, None);
    while ancestor(taken) != 0 {
        let due = (closed < closes).then(|| whole(closed, ancestor(closed + 1) * radix));
        let completes: Option<Row> = repair.or(due);
        let row_at = |nth: usize| match completes {
            Some(row) => Row { count: if nth == 0 { radix } else { 0 }, ..row },
            None => {
                let (level, own) = (taken + nth as u32, ancestor(taken + nth as u32));
                Row { level, first: own - own % radix, count: own % radix }
            }
        };

        // A member fetches one node, unless it is alone.
        let row = row_at(member / radix);
        let (base, mut missing) = (member / radix * radix, u32::MAX);
        let end = if member < rows * radix { base + row.count } else { base };
        let first = level_start(tiles, bits, row.level) + row.first;
        item.barrier().await;
        for slot in (member..end).step_by(width) {
            if !fetch(tree, slots, first + (slot - base), slot) {
                missing = slot as u32;
                break;
            }
        }
        item.sub_group().barrier().await;
        let missing = item.reduce(missing, Combine::Min).await as usize;
        if missing < rows * radix {
            let row = row_at(missing / radix);
            if row.level == 0 {
                return Err(row.first + missing % radix);
            }
            repair = Some(whole(row.level - 1, (row.first + missing % radix) * radix));
            continue;
        }

        // Each row is totalled in pairs, within a sub-group.
        for step in 0..bits {
            let distance = 1usize << step;
            for round in 0..if width == 1 { radix / (2 * distance) } else { 1 } {
                let slot = member + round * 2 * distance;
                if slot.is_multiple_of(2 * distance) && slot + distance < end {
                    slots.write(slot, slots.combine(slots.read(slot), slots.read(slot + distance)));
                }
            }
            item.sub_group().barrier().await;
        }
        if completes.is_some() && member == 0 {
            let parent = level_start(tiles, bits, row.level + 1) + row.first / radix;
            publish(tree, slots, parent, slots.read(0));
        }
        item.barrier().await;
        if completes.is_none() {
            let mut left = ancestor(taken);
            for nth in 0..rows {
                if left == 0 {
                    break;
                }
                total = join_any(slots, (left % radix > 0).then(|| slots.read(nth * radix)), total);
                left /= radix;
            }
            taken += rows as u32;
        } else if repair.take().is_none() {
            closed += 1;
        }
    }
    if tile == 0 {
        item.barrier().await;
    }
    Ok(total)
}

/// Brings a node into a slot. Says whether it came in time.
#[function]
fn fetch<S: Slots>(tree: Tree<'_>, slots: S, node: usize, slot: usize) -> bool {
    let count = slots.size().div_ceil(PAYLOAD);
    let Some(words) = tree.words.get(node * count..).and_then(|rest| rest.get(..count)) else {
        return false;
    };
    for _ in 0..tree.patience {
        let mut all = PUBLISHED;
        for (at, word) in words.iter().enumerate() {
            let word = word.atomic(Relaxed, Scope::Device).load();
            for nth in 0..PAYLOAD {
                slots.write_byte(slot, at * PAYLOAD + nth, (word >> (8 * nth)) as u8);
            }
            all &= word;
        }
        if all != 0 {
            return true;
        }
    }
    false
}

/// Has this member write a node, by way of the spare slot.
#[function]
fn publish<S: Slots>(tree: Tree<'_>, slots: S, node: usize, total: S::Total) {
    let (spare, count) = (slots.count() - 1, slots.size().div_ceil(PAYLOAD));
    slots.write(spare, total);
    for at in 0..count {
        let mut word = PUBLISHED;
        for nth in 0..PAYLOAD {
            word |= (slots.read_byte(spare, at * PAYLOAD + nth) as u32) << (8 * nth);
        }
        if let Some(cell) = tree.words.get(node * count + at) {
            cell.atomic(Relaxed, Scope::Device).store(word);
        }
    }
}
