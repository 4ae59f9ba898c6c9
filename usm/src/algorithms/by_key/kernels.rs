//! The kernels for runs of equal keys. The first element of a run is its *head*.
//!
//! The total of some elements is their number of heads, and their values from the last head on. So
//! one scan gives both the number of an element's run, and that run's total so far.

use crate::algorithms::look_back::{self, Prefix, Tree};
use crate::algorithms::runs::along_run;
use crate::algorithms::shape::place_in_group;
use crate::algorithms::slots::{COUNT_SIZE, Counts, Plain, Slots, join, join_any};
use crate::algorithms::tile::{clamped, copy, part, put, side_by_side};
use crate::{Args, Cell, Closure, Data, NdItem, function, kernel, kernel_type};

/// A work-group's local memory.
#[derive(Args, Clone, Copy)]
pub(super) struct Tile<'a, T: Data> {
    pub(super) values: &'a [Cell<T>],
    /// One for a head, and otherwise zero.
    pub(super) heads: &'a [Cell<u8>],
    /// The two parts of each slot.
    pub(super) counts: &'a [Cell<usize>],
    pub(super) totals: &'a [Cell<T>],
}

#[kernel_type]
#[derive(Clone, Copy)]
struct Keyed<'a, T: Data, F> {
    counts: Counts<'a>,
    totals: Plain<'a, T, F>,
}

#[function]
impl<T: Data, F: Closure<(T, T), Output = T>> Slots for Keyed<'_, T, F> {
    type Total = (usize, T);

    fn count(self) -> usize {
        self.counts.count()
    }

    fn read(self, slot: usize) -> (usize, T) {
        (self.counts.read(slot), self.totals.read(slot))
    }

    fn write(self, slot: usize, (count, total): (usize, T)) {
        self.counts.write(slot, count);
        self.totals.write(slot, total);
    }

    fn combine(self, first: (usize, T), second: (usize, T)) -> (usize, T) {
        let total = if second.0 > 0 { second.1 } else { self.totals.combine(first.1, second.1) };
        (first.0 + second.0, total)
    }

    fn size(self) -> usize {
        COUNT_SIZE + self.totals.size()
    }

    fn read_byte(self, slot: usize, nth: usize) -> u8 {
        match nth.checked_sub(COUNT_SIZE) {
            None => self.counts.read_byte(slot, nth),
            Some(nth) => self.totals.read_byte(slot, nth),
        }
    }

    fn write_byte(self, slot: usize, nth: usize, byte: u8) {
        match nth.checked_sub(COUNT_SIZE) {
            None => self.counts.write_byte(slot, nth, byte),
            Some(nth) => self.totals.write_byte(slot, nth, byte),
        }
    }
}

#[function]
fn slots_of<T: Data, F>(tile: Tile<'_, T>, op: F) -> Keyed<'_, T, F> {
    Keyed { counts: Counts(tile.counts), totals: Plain { cells: tile.totals, op } }
}

#[function]
fn element<T: Data>(tile: Tile<'_, T>, at: usize) -> (bool, T) {
    (tile.heads[at].get() != 0, tile.values[at].get())
}

/// Brings this work-group's heads and values into its tile, and finds what comes before them.
#[function]
async fn scan<K: Data + PartialEq, V: Data, T: Data, F: Closure<(T, T), Output = T>>(
    item: NdItem,
    (keys, values): (&[K], &[V]),
    term: impl Fn(V) -> T,
    op: F,
    tree: Tree<'_>,
    tile: Tile<'_, T>,
    meanwhile: impl Fn(&Prefix<(usize, T)>),
) -> Option<Prefix<(usize, T)>> {
    let span = tile.values.len();
    let fill = |start: usize| {
        let (own, values) = (part(keys, start, span), part(values, start, span));
        side_by_side(item, own.len().min(values.len()), span, |at| {
            tile.heads[at].set((own[at - at.min(1)] != own[at]) as u8);
            tile.values[at].set(term(values[at]));
        });
        if place_in_group(item) == 0 {
            tile.heads[0].set((keys.get(start.wrapping_sub(1)) != own.first()) as u8);
        }
    };
    let slots = slots_of(tile, op);
    let total = |_: usize, len: usize| {
        let (mut count, mut total) = (0, None);
        along_run(item, len, span, |at| {
            let (is_head, value) = element(tile, at);
            count += is_head as u32;
            total = Some(join(slots.totals, total.filter(|_| !is_head), value));
        });
        total.map(|total| (count as usize, total))
    };
    look_back::scan(item, tree, slots, [keys.len(), span], fill, total, meanwhile).await
}

#[kernel(resident_groups = 5)]
pub(super) async fn scan_runs<K: Data + PartialEq, T: Data, I, F>(
    item: NdItem,
    keys: &[K],
    values: &[T],
    init: I,
    op: F,
    tree: Tree<'_>,
    tile: Tile<'_, T>,
    output: &[Cell<T>],
) where
    I: Closure<(bool,), Output = Option<T>>,
    F: Closure<(T, T), Output = T>,
{
    let Some(prefix) = scan(item, (keys, values), |value| value, op, tree, tile, |_| ()).await
    else {
        return;
    };
    let (slots, span, init) = (slots_of(tile, op), tile.values.len(), init.call((true,)));
    let earlier = join_any(slots, prefix.tiles, prefix.runs).map(|(_, total)| total);
    let mut total = join_any(slots.totals, init, earlier);
    along_run(item, prefix.len, span, |at| {
        let (is_head, value) = element(tile, at);
        let earlier = if is_head { init } else { total };
        let next = join(slots.totals, earlier, value);
        tile.values[at].set(if init.is_some() { earlier.unwrap_or(next) } else { next });
        total = Some(next);
    });
    item.barrier().await;
    copy(item, tile.values, part(output, prefix.start, span), span);
}

/// Each head writes its own key, and the total of the run before it. `order` gets the places of the heads.
#[kernel(resident_groups = 5)]
pub(super) async fn reduce_runs<K: Data + PartialEq, V: Data, T: Data, M, F>(
    item: NdItem,
    keys: &[K],
    values: &[V],
    term: M,
    op: F,
    tree: Tree<'_>,
    tile: Tile<'_, T>,
    order: &[Cell<u16>],
    run_keys: &[Cell<K>],
    totals: &[Cell<T>],
    count: &[Cell<usize>],
) where
    M: Closure<(V,), Output = T>,
    F: Closure<(T, T), Output = T>,
{
    let (slots, span) = (slots_of(tile, op), tile.values.len());
    let heads_in = |total: Option<(usize, T)>| total.map_or(0, |(heads, _)| heads);
    let list = |prefix: &Prefix<(usize, T)>| {
        let (mut nth, mut total) =
            (heads_in(prefix.runs) as u32, prefix.runs.map(|(_, total)| total));
        along_run(item, prefix.len, span, |at| {
            let (is_head, value) = element(tile, at);
            // Only a head's total is read later.
            tile.values[at].set(total.unwrap_or(value));
            if is_head {
                clamped(order, nth as usize).set(at as u16);
            }
            nth += is_head as u32;
            total = Some(join(slots.totals, total.filter(|_| !is_head), value));
        });
    };
    let found = scan(item, (keys, values), |value| term.call((value,)), op, tree, tile, list).await;
    let Some(prefix) = found else { return };

    let (earlier, order) = (heads_in(prefix.tiles), part(order, 0, heads_in(prefix.own)));
    for nth in (place_in_group(item)..order.len()).step_by(item.local_size()[0]) {
        let at = order[nth].get() as usize;
        if let Some(key) = keys.get(prefix.start + at) {
            put(run_keys, earlier + nth, *key);
        }
        // The run before the tile's first head began in an earlier tile.
        let carry = prefix.tiles.filter(|_| nth == 0).map(|(_, total)| total);
        let within = (at > 0).then(|| clamped(tile.values, at).get());
        if let Some(total) = join_any(slots.totals, carry, within) {
            put(totals, (earlier + nth).wrapping_sub(1), total);
        }
    }

    if place_in_group(item) == 0 && prefix.start + prefix.len == keys.len() {
        let all = join_any(slots, prefix.tiles, prefix.own);
        // With the `min`, no check is left in a launch whose outputs are as long as its input.
        assert!(
            heads_in(all).min(keys.len()) <= totals.len(),
            "the outputs are too short for all the runs"
        );
        if let Some((heads, total)) = all {
            put(totals, heads - 1, total);
        }
        count[0].set(heads_in(all));
    }
}
