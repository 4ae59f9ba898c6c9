//! Sorts a tile by one digit, from the members' registers into local memory.
//!
//! A work-group has a member for each digit. Each sub-group takes a part of the tile, a *row* of 32 keys at
//! a time. It first counts its digits, which says where its keys of each digit start. Then, row by row, each
//! key takes the next place for its digit.
//!
//! Members of a row with the same digit have to take their places in order. [`place_in_order`] has them find
//! each other, which costs more than all the rest of a pass. [`place_at_once`] gives each an atomic addition
//! instead. Nothing promises an order among those, but a GPU tends to keep it, and the result can be checked.

use super::{DIGITS, digit};
use crate::algorithms::shape::{place_in_group, room};
use crate::algorithms::tile::{clamped, put};
use crate::{
    Args, Cell, Combine, Data, Device, NdItem, NdRange, Number, function, kernel_type, local,
};

/// The members of a sub-group, and the sub-groups of a work-group.
const ROW: usize = 32;
const PARTS: usize = DIGITS / ROW;

/// A work-group's local memory.
#[derive(Args, Clone, Copy)]
pub(super) struct Tile<'a, K: Number, V: Data> {
    pub(super) keys: &'a [Cell<K>],
    pub(super) values: &'a [Cell<V>],
    /// For each sub-group and then each digit, a count of keys, and later the place of the next.
    next: &'a [Cell<u32>],
    /// It fills the array's last tile, and sorts last. It is an argument because a constant NaN may lose
    /// its payload.
    pub(super) padding: K,
}

/// A member's key and value in each row.
#[kernel_type]
pub(super) struct Held<K, V, const DEPTH: usize> {
    pub(super) keys: [K; DEPTH],
    pub(super) values: [Option<V>; DEPTH],
}

/// The bytes of local memory for each place in a tile.
pub(super) const fn pair_size<K, V, const PAIRS: bool>() -> usize {
    size_of::<K>() + if PAIRS { size_of::<V>() + size_of::<u16>() } else { 0 }
}

/// Whether a device can run these kernels, with so many bytes of the tile for each member.
pub(super) fn fits(device: &Device, bytes: usize) -> bool {
    let tables = PARTS * size_of::<u32>() + size_of::<usize>() + 1;
    device.max_group_size() >= DIGITS && DIGITS * (bytes + tables) <= room(device, DIGITS)
}

pub(super) fn range(tiles: usize) -> NdRange {
    NdRange::new([tiles * DIGITS], [DIGITS])
}

pub(super) fn tile<'a, K: Number, V: Data>(depth: usize, has_values: bool) -> TileArgs<'a, K, V> {
    let values = local(if has_values { DIGITS * depth } else { 0 });
    TileArgs {
        keys: local(DIGITS * depth),
        values,
        next: local(PARTS * DIGITS),
        padding: K::__LAST,
    }
}

/// Where this member's pair of a row is in the tile, before it is sorted.
#[function]
pub(super) fn source<const DEPTH: usize>(item: NdItem, row: usize) -> usize {
    let member = place_in_group(item);
    (member / ROW * DEPTH + row) * ROW + member % ROW
}

/// Takes this member's pairs from a tile of `len`. `pair` is given a place below that.
#[function]
pub(super) fn take<K: Number, V: Data, const DEPTH: usize>(
    item: NdItem,
    tile: Tile<'_, K, V>,
    len: usize,
    pair: impl Fn(usize) -> (K, Option<V>),
) -> Held<K, V, DEPTH> {
    let mut held = Held { keys: [tile.padding; DEPTH], values: [None; DEPTH] };
    let mut take = |len: usize| {
        for row in 0..DEPTH {
            let at = source::<DEPTH>(item, row);
            if at < len {
                (held.keys[row], held.values[row]) = pair(at);
            }
        }
    };
    // A full tile needs no test between its loads.
    if len >= DIGITS * DEPTH {
        take(DIGITS * DEPTH)
    } else {
        take(len)
    }
    held
}

/// Returns how many keys have the digit with this member's number.
#[function]
pub(super) async fn count<K: Number, V: Data, const DEPTH: usize>(
    item: NdItem,
    tile: Tile<'_, K, V>,
    held: &Held<K, V, DEPTH>,
    pass: u32,
) -> u32 {
    let member = place_in_group(item);
    for part in 0..PARTS {
        tile.next[part * DIGITS + member].set(0);
    }
    item.barrier().await;
    for row in 0..DEPTH {
        next_for(item, tile, digit(held.keys[row], pass)).fetch_add(1);
    }
    item.barrier().await;
    (0..PARTS).map(|part| tile.next[part * DIGITS + member].get()).sum()
}

#[function]
fn next_for<'a, K: Number, V: Data>(
    item: NdItem,
    tile: Tile<'a, K, V>,
    digit: u8,
) -> &'a Cell<u32> {
    &tile.next[place_in_group(item) / ROW * DIGITS + digit as usize]
}

/// Turns the counts into places. Returns where this member's digit starts in the sorted tile.
#[function]
pub(super) async fn find_places<K: Number, V: Data>(
    item: NdItem,
    tile: Tile<'_, K, V>,
    count: u32,
) -> u32 {
    let start = item.exclusive_scan(count, Combine::Add).await;
    let mut place = start;
    for part in 0..PARTS {
        place += tile.next[part * DIGITS + place_in_group(item)].replace(place);
    }
    item.barrier().await;
    start
}

/// Gives back the places that have been taken, so that the tile can be ranked again. A sub-group's places
/// for a digit start where those of the sub-group before it have ended.
#[function]
pub(super) async fn rewind<K: Number, V: Data>(item: NdItem, tile: Tile<'_, K, V>, start: u32) {
    let mut place = start;
    for part in 0..PARTS {
        place = tile.next[part * DIGITS + place_in_group(item)].replace(place);
    }
    item.barrier().await;
}

#[function]
fn store<K: Number, V: Data>(tile: Tile<'_, K, V>, place: u32, (key, value): (K, Option<V>)) {
    clamped(tile.keys, place as usize).set(key);
    if let Some(value) = value {
        put(tile.values, place as usize, value);
    }
}

/// Sorts the pairs that `pair` gives for each row, and keeps the order of those with the same digit.
#[function]
pub(super) async fn place_in_order<K: Number, V: Data, const DEPTH: usize>(
    item: NdItem,
    tile: Tile<'_, K, V>,
    pass: u32,
    pair: impl Fn(usize) -> (K, Option<V>),
) {
    let (members, lane) = (item.sub_group(), place_in_group(item) % ROW);
    for row in 0..DEPTH {
        let (key, value) = pair(row);
        let alike = members.match_any(digit(key, pass)).await as u32;
        let next = next_for(item, tile, digit(key, pass));
        let place = next.get() + (alike & ((1 << lane) - 1)).count_ones();
        members.barrier().await;
        if alike >> lane == 1 {
            next.set(place + 1);
        }
        members.barrier().await;
        store(tile, place, (key, value));
    }
}

/// Sorts the pairs, perhaps without keeping their order. Unless `sources` is empty, it says where each was.
#[function]
pub(super) fn place_at_once<K: Number, V: Data, const DEPTH: usize>(
    item: NdItem,
    tile: Tile<'_, K, V>,
    pass: u32,
    held: &Held<K, V, DEPTH>,
    sources: &[Cell<u16>],
) {
    for row in 0..DEPTH {
        let place = next_for(item, tile, digit(held.keys[row], pass)).fetch_add(1);
        store(tile, place, (held.keys[row], held.values[row]));
        put(sources, place as usize, source::<DEPTH>(item, row) as u16);
    }
}

/// After [`place_at_once`], whether the key at a place has overtaken the one before it. Bare keys need only
/// be in the order of the digits that have had their pass.
#[function]
pub(super) fn has_overtaken<K: Number, V: Data>(
    tile: Tile<'_, K, V>,
    pass: u32,
    sources: &[Cell<u16>],
    at: usize,
) -> bool {
    let [first, second] = [at.saturating_sub(1), at];
    let keys = [tile.keys[first].get(), tile.keys[second].get()];
    match (sources.get(first), sources.get(second)) {
        (Some(a), Some(b)) => digit(keys[0], pass) == digit(keys[1], pass) && a.get() > b.get(),
        _ if size_of::<K>() <= 4 => {
            let ranks = keys.map(|key| (key.__rank() as u32) << (24 - 8 * pass));
            ranks[0] > ranks[1]
        }
        _ => keys[0].__rank() << (56 - 8 * pass) > keys[1].__rank() << (56 - 8 * pass),
    }
}
