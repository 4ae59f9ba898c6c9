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

use super::runs::{Slots, before, join, join_any, meet, total_runs};
use super::shape::{Shape, place_in_group};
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
    /// How many slots the kernel needs: one for each member, or for each child of a node.
    pub(super) fn slots(&self) -> usize {
        if self.shape.width == 1 && self.size <= 64 { RADIX } else { self.shape.width.max(2) }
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
    slots.min(RADIX).ilog2()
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
///
/// There are `len` elements, in tiles of `span`. `load` is given the start of a tile, and brings that
/// into local memory. `element` is then given the same start and a place in the tile. The last tile
/// that is loaded is the work-group's own.
#[function]
pub(super) async fn scan<S: Slots>(
    item: NdItem,
    tree: Tree<'_>,
    slots: S,
    [len, span]: [usize; 2],
    load: impl Fn(usize),
    element: impl Fn(usize, usize) -> S::Total,
) -> Option<Prefix<S::Total>> {
    let [own_tile] = item.group_id();
    let mut tile = own_tile;
    loop {
        let start = tile * span;
        let len = len.saturating_sub(start).min(span);
        load(start);
        item.barrier().await;
        let count = total_runs(item, slots, len, span, |at| element(start, at));
        meet(item, slots, count).await;
        let runs = before(item, slots, place_in_group(item).min(count), None);
        let own = before(item, slots, count, None);
        publish(item, tree, slots, tile, own, tree.publishes || tile != own_tile).await;
        if tree.stops {
            return None;
        }
        match look_back(item, tree, slots).await {
            Ok(tiles) if tile == own_tile => return Some(Prefix { start, len, tiles, runs, own }),
            Ok(_) => tile = own_tile,
            Err(missing) => tile = missing,
        }
    }
}

/// The total of the tiles before this work-group's, or else the number of one that is missing.
#[function]
async fn look_back<S: Slots>(
    item: NdItem,
    tree: Tree<'_>,
    slots: S,
) -> Result<Option<S::Total>, usize> {
    let ([tile], [tiles], bits) = (item.group_id(), item.group_count(), digit_bits(slots.count()));
    let radix = 1usize << bits;
    // This tile's ancestor at `level`, and whether the tile is the last under that.
    let (mut level, mut ancestor, mut is_last) = (0, tile, tree.publishes);
    // The level and the first child of a node that is missing.
    let (mut total, mut repair) = (None, None);
    while ancestor != 0 {
        let earlier = ancestor % radix;
        let completes = is_last && earlier == radix - 1;
        let (row, first, count) = match repair {
            Some((row, first)) => (row, first, radix),
            None => (level, ancestor - earlier, earlier + completes as usize),
        };
        let start = level_start(tiles, bits, row);
        let found = fetch(item, tree, slots, start + first, count).await;
        if found < count {
            if row == 0 {
                return Err(first + found);
            }
            repair = Some((row - 1, (first + found) * radix));
            continue;
        }

        let mut part = None;
        for slot in 0..radix - 1 {
            if slot < count {
                part = Some(join(slots, part, slots.read(slot)));
            }
        }
        if count == radix {
            let parent = start + (tiles >> (bits * row)) + first / radix;
            let whole = join(slots, part, slots.read(radix - 1));
            publish(item, tree, slots, parent, Some(whole), true).await;
        }
        item.barrier().await;
        if repair.take().is_none() {
            total = join_any(slots, part, total);
            (level, ancestor, is_last) = (level + 1, ancestor / radix, completes);
        }
    }
    Ok(total)
}

/// Brings `count` nodes from `first` into the slots. Returns how many came before one was missing.
#[function]
async fn fetch<S: Slots>(
    item: NdItem,
    tree: Tree<'_>,
    slots: S,
    first: usize,
    count: usize,
) -> usize {
    let (words, mut found) = (slots.size().div_ceil(PAYLOAD), count as u32);
    for at in (place_in_group(item)..count * words).step_by(item.local_size()[0]) {
        let word = wait_for(tree.words, first * words + at, tree.patience, |word| word != 0);
        for nth in 0..PAYLOAD {
            slots.write_byte(at / words, at % words * PAYLOAD + nth, (word >> (8 * nth)) as u8);
        }
        if word == 0 {
            found = found.min((at / words) as u32);
            break;
        }
    }
    item.barrier().await;
    item.reduce(found, Combine::Min).await as usize
}

/// Reads a word that another work-group is to write, until it is ready or the patience is spent.
#[function]
pub(super) fn wait_for(
    words: &[Cell<u32>],
    at: usize,
    patience: u32,
    is_ready: impl Fn(u32) -> bool,
) -> u32 {
    let mut word = 0;
    if let Some(cell) = words.get(at) {
        for _ in 0..patience {
            word = cell.atomic(Relaxed, Scope::Device).load();
            if is_ready(word) {
                break;
            }
        }
    }
    word
}

/// Writes a node, if that `is_wanted`. It takes the first slot, between two barriers.
#[function]
async fn publish<S: Slots>(
    item: NdItem,
    tree: Tree<'_>,
    slots: S,
    node: usize,
    total: Option<S::Total>,
    is_wanted: bool,
) {
    item.barrier().await;
    if is_wanted
        && place_in_group(item) == 0
        && let Some(total) = total
    {
        slots.write(0, total);
        let words = slots.size().div_ceil(PAYLOAD);
        for at in 0..words {
            let mut word = PUBLISHED;
            for nth in 0..PAYLOAD {
                word |= (slots.read_byte(0, at * PAYLOAD + nth) as u32) << (8 * nth);
            }
            if let Some(cell) = tree.words.get(node * words + at) {
                cell.atomic(Relaxed, Scope::Device).store(word);
            }
        }
    }
    item.barrier().await;
}
