//! The sort for a GPU, which reads and writes the keys once for each pass.
//!
//! One histogram of all the digits comes first, and says where the keys with each digit start. In a pass, a
//! tile then needs only how many of each digit the tiles before it have. It has a word for each digit,
//! which gets its own count first, and later the count up to its end. The member for that digit goes back
//! through those words, adding them up, until it meets one of the second kind. If it waits too long for a
//! word, it counts that tile's keys itself.
//!
//! The method is Adinets and Merrill's "Onesweep". It reads fewer words than the tree of `look_back` would,
//! and counts are the same however they are grouped.

use std::sync::atomic::Ordering::Relaxed;

use super::rank::{self, Tile};
use super::{DIGITS, Pass, digit, passes};
use crate::algorithms::histogram::{Total, count_span, counting_shape, total_of};
use crate::algorithms::look_back::PATIENCE;
use crate::algorithms::shape::place_in_group;
use crate::algorithms::tile::{part, put};
use crate::algorithms::{Manner, cleared, temporary};
use crate::{
    Args, Cell, Combine, CommandGroup, Data, DeviceArray, Input, NdItem, Number, Output, Result,
    Scope, function, kernel, local,
};

/// The bits of a count in a word. Those above say what kind it is.
const COUNT_BITS: u32 = 30;
const COUNT: u32 = (1 << COUNT_BITS) - 1;

/// The kinds of word: a tile's own count, and the count up to its end. Each pass adds these to the last
/// pass's `RUNNING`, modulo 4. So a word that is left from that pass reads as not yet written.
const OWN: u32 = 1;
const RUNNING: u32 = 2;

/// How many earlier tiles' words a member asks for at once.
const WINDOW: usize = 4;

struct Sweep<const PAIRS: bool, const DEPTH: usize> {
    /// The tiles of one launch, whose counts fit in a word. That is a *portion* of the array.
    portion: usize,
    words: DeviceArray<u32>,
    /// For each portion, pass and digit, where the first such key goes.
    starts: DeviceArray<usize>,
}

#[derive(Args, Clone, Copy)]
struct Chain<'a> {
    pass: u32,
    first_tile: usize,
    portion: usize,
    /// Whether a tile gives up at once on the one before it, and on its atomics keeping their order.
    is_stalled: bool,
    words: &'a [Cell<u32>],
    starts: &'a [Cell<usize>],
}

pub(super) fn sort<K: Number, V: Data, const PAIRS: bool, const DEPTH: usize>(
    group: &mut CommandGroup,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<()> {
    let (len, bins, span) = (keys.len(), size_of::<K>() * DIGITS, DIGITS * DEPTH);
    let portion = if group.queue.manner == Manner::Stalled { 7 } else { COUNT as usize / span };
    let (tiles, shape) = (len.div_ceil(span), counting_shape(group, len, bins));
    let mut words = temporary(group, tiles * DIGITS)?;
    let mut starts = temporary(group, tiles.div_ceil(portion) * bins)?;

    let mut totals = cleared::<u32>(group, 2 * bins)?;
    let mut totals = totals.cast_mut()?;
    let call = count_all_digits(keys, shape.span, local(bins), &mut totals, &mut words);
    group.launch(shape.range(len), call.replacing(&["words"]))?;
    let call = find_starts(&totals, &mut starts).replacing(&["starts"]);
    group.launch(rank::range(size_of::<K>()), call)?;
    passes(group, Sweep::<PAIRS, DEPTH> { portion, words, starts }, keys, values)
}

impl<K: Number, V: Data, const PAIRS: bool, const DEPTH: usize> Pass<K, V> for Sweep<PAIRS, DEPTH> {
    fn run(
        &mut self,
        group: &mut CommandGroup,
        pass: u32,
        (keys, values): (&(impl Input<K> + ?Sized), &(impl Input<V> + ?Sized)),
        (keys_out, values_out): (&mut (impl Output<K> + ?Sized), &mut (impl Output<V> + ?Sized)),
    ) -> Result<()> {
        let (tiles, is_stalled) =
            (self.words.len() / DIGITS, group.queue.manner == Manner::Stalled);
        for (portion, first_tile) in (0..tiles).step_by(self.portion).enumerate() {
            let (words, starts) = (&mut self.words, &mut self.starts);
            let chain = ChainArgs { pass, first_tile, portion, is_stalled, words, starts };
            let (tile, sources) =
                (rank::tile(DEPTH, PAIRS), local(if PAIRS { DIGITS * DEPTH } else { 0 }));
            let call = place_tiles::<K, V, PAIRS, DEPTH>(
                keys, values, chain, tile, sources, keys_out, values_out,
            );
            let call =
                if portion == 0 { call.replacing(&["keys_out", "values_out"]) } else { call };
            group.launch(rank::range(self.portion.min(tiles - first_tile)), call)?;
        }
        Ok(())
    }
}

/// Counts the keys with each digit, for all passes at once. It also clears the tiles' words.
#[kernel]
async fn count_all_digits<K: Number>(
    item: NdItem,
    keys: &[K],
    span: usize,
    near: &[Cell<u32>],
    totals: &[Cell<Total>],
    words: &[Cell<u32>],
) {
    for at in item.strided(words.len()) {
        words[at].set(0);
    }
    let bin =
        |_: usize, key: K, pass: usize| Some(pass * DIGITS + digit(key, pass as u32) as usize);
    count_span(item, keys, [span, size_of::<K>()], near, totals, bin).await;
}

/// Fills in the first portion's starts. It is generic so that only a program that sorts compiles it.
#[kernel]
async fn find_starts<I: Number>(item: NdItem, totals: &Total, starts: &[Cell<I>]) {
    let start = item.exclusive_scan(total_of(*totals), Combine::Add).await;
    starts[item.global_id()[0]].set(I::cast(start));
}

#[kernel]
async fn place_tiles<K: Number, V: Data, const PAIRS: bool, const DEPTH: usize>(
    item: NdItem,
    keys: &[K],
    values: &[V],
    chain: Chain<'_>,
    tile: Tile<'_, K, V>,
    sources: &[Cell<u16>],
    keys_out: &[Cell<K>],
    values_out: &[Cell<V>],
) {
    let (member, [group], span, pass) =
        (place_in_group(item), item.group_id(), tile.keys.len(), chain.pass);
    let number = chain.first_tile + group;
    let (own, own_values) = (part(keys, number * span, span), part(values, number * span, span));
    let pair = |at: usize| (own[at], if PAIRS { own_values.get(at).copied() } else { None });
    let held = rank::take::<K, V, DEPTH>(item, tile, own.len(), pair);

    let count = rank::count(item, tile, &held, pass).await;
    publish(chain, number * DIGITS + member, OWN, count);
    let start = rank::find_places(item, tile, count).await;
    rank::place_at_once(item, tile, pass, &held, sources);
    let earlier = look_back(item, chain, keys, span);
    publish(chain, number * DIGITS + member, RUNNING, earlier + count);

    // For each digit, how far its keys move from their places in the tile.
    let (moves, bins) = (local![usize; DIGITS], size_of::<K>() * DIGITS);
    let at = chain.portion * bins + pass as usize * DIGITS + member;
    let first = chain.starts.get(at).map_or(0, |cell| cell.get()) + earlier as usize;
    moves[member].set(first.wrapping_sub(start as usize));
    if group + 1 == item.group_count()[0] {
        put(chain.starts, at + bins, first + count as usize);
    }
    item.barrier().await;

    let write = |at: usize| {
        let key = tile.keys[at].get();
        let place = moves[digit(key, pass) as usize].get().wrapping_add(at);
        put(keys_out, place, key);
        if PAIRS {
            put(values_out, place, tile.values[at].get());
        }
    };
    // Padding could overtake a key unseen, so the last tile takes no chance.
    if own.len() >= span && !chain.is_stalled {
        let mut is_wrong = false;
        for step in 0..DEPTH {
            write(step * DIGITS + member);
            is_wrong |= rank::has_overtaken(tile, pass, sources, step * DIGITS + member);
        }
        if !item.any(is_wrong).await {
            return;
        }
    }
    rank::rewind(item, tile, start).await;
    let again = |row: usize| match rank::source::<DEPTH>(item, row) {
        at if at < own.len() => pair(at),
        _ => (tile.padding, None),
    };
    rank::place_in_order::<K, V, DEPTH>(item, tile, pass, again).await;
    item.barrier().await;
    for at in (member..own.len()).step_by(DIGITS) {
        write(at);
    }
}

#[function]
fn publish(chain: Chain<'_>, at: usize, kind: u32, count: u32) {
    if let Some(word) = chain.words.get(at) {
        word.atomic(Relaxed, Scope::Device)
            .store((RUNNING * chain.pass + kind) << COUNT_BITS | count);
    }
}

/// How many keys have this member's digit, in the earlier tiles of the portion.
#[function]
fn look_back<K: Number>(item: NdItem, chain: Chain<'_>, keys: &[K], span: usize) -> u32 {
    let (member, [group]) = (place_in_group(item), item.group_id());
    let kind_of = |word: u32| (word >> COUNT_BITS).wrapping_sub(RUNNING * chain.pass) % 4;
    let read = |tile: usize| {
        let word = chain.words.get((chain.first_tile + tile) * DIGITS + member);
        word.map_or(0, |word| word.atomic(Relaxed, Scope::Device).load())
    };
    let (mut total, mut left, mut patience) =
        (0, group, if chain.is_stalled { 0 } else { PATIENCE });
    while left > 0 {
        if patience == 0 {
            let missing = part(keys, (chain.first_tile + left - 1) * span, span);
            total += missing.iter().filter(|key| digit(**key, chain.pass) == member as u8).count()
                as u32;
            (left, patience) = (left - 1, PATIENCE);
            continue;
        }
        patience -= 1;
        let words: [u32; WINDOW] =
            std::array::from_fn(|back| read((left - 1).saturating_sub(back)));
        for word in words {
            if left == 0 || kind_of(word) == 0 {
                break;
            }
            total += word & COUNT;
            (left, patience) = (if kind_of(word) == RUNNING { 0 } else { left - 1 }, PATIENCE);
        }
    }
    total
}
