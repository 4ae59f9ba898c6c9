//! Sorts a tile by one digit, from the members' registers into local memory.
//!
//! A work-group has a member for each digit. Each sub-group takes a part of the tile, a *row* of 32 keys at
//! a time. It first counts its digits, which says where its keys of each digit start. Then, row by row,
//! the members with the same digit find each other, and take the next places in their order.

use super::{DIGITS, digit};
use crate::algorithms::shape::{place_in_group, room};
use crate::algorithms::tile::put;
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
    padding: K,
}

/// A member's key and value in each row.
#[kernel_type]
pub(super) struct Held<K, V, const DEPTH: usize> {
    keys: [K; DEPTH],
    values: [Option<V>; DEPTH],
}

pub(super) const fn pair_size<K, V, const PAIRS: bool>() -> usize {
    size_of::<K>() + if PAIRS { size_of::<V>() } else { 0 }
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

/// Takes this member's pairs from a tile of `len`. `key` and `value` are given a place below that.
#[function]
pub(super) fn take<K: Number, V: Data, const DEPTH: usize>(
    item: NdItem,
    tile: Tile<'_, K, V>,
    len: usize,
    key: impl Fn(usize) -> K,
    value: impl Fn(usize) -> Option<V>,
) -> Held<K, V, DEPTH> {
    let member = place_in_group(item);
    let first = member / ROW * (ROW * DEPTH) + member % ROW;
    let mut held = Held { keys: [tile.padding; DEPTH], values: [None; DEPTH] };
    for row in 0..DEPTH {
        let at = first + row * ROW;
        if at < len {
            held.keys[row] = key(at);
            held.values[row] = value(at);
        }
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
        tile.next[member / ROW * DIGITS + digit(held.keys[row], pass) as usize].fetch_add(1);
    }
    item.barrier().await;
    (0..PARTS).map(|part| tile.next[part * DIGITS + member].get()).sum()
}

/// After [`count`], puts the pairs in the tile. Returns where this member's digit starts there.
#[function]
pub(super) async fn place<K: Number, V: Data, const DEPTH: usize>(
    item: NdItem,
    tile: Tile<'_, K, V>,
    held: &Held<K, V, DEPTH>,
    (pass, count): (u32, u32),
    is_full: bool,
) -> u32 {
    let (member, row_group) = (place_in_group(item), item.sub_group());
    let start = item.exclusive_scan(count, Combine::Add).await;
    let mut place = start;
    for part in 0..PARTS {
        place += tile.next[part * DIGITS + member].replace(place);
    }
    item.barrier().await;

    let next = &tile.next[member / ROW * DIGITS..][..DIGITS];
    if pass == 0 && tile.values.is_empty() && is_full {
        // Bare keys have no order yet that is worth keeping, unless padding has to stay behind them.
        for row in 0..DEPTH {
            let key = held.keys[row];
            put(tile.keys, next[digit(key, pass) as usize].fetch_add(1) as usize, key);
        }
        return start;
    }
    let lower = (1u32 << (member % ROW)) - 1;
    for row in 0..DEPTH {
        let own = digit(held.keys[row], pass);
        let alike = row_group.match_any(own).await as u32;
        let place = next[own as usize].get() + (alike & lower).count_ones();
        row_group.barrier().await;
        if alike >> (member % ROW) == 1 {
            next[own as usize].set(place + 1);
        }
        row_group.barrier().await;
        put(tile.keys, place as usize, held.keys[row]);
        if let Some(value) = held.values[row] {
            put(tile.values, place as usize, value);
        }
    }
    start
}
