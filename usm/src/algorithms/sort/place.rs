//! The last launch of a pass, which moves each key to its place.

use super::count::digit;
use super::tile::sort_by_nibble;
use super::{DIGITS, TILES};
use crate::algorithms::shape::{DEPTH, place_in_group};
use crate::{Args, Cell, Data, NdItem, Number, kernel};

#[derive(Args)]
pub(super) struct Pass<'a> {
    /// The first bit of the digit.
    pub(super) shift: u32,
    pub(super) span: usize,
    /// For each digit and then each work-group, where the first such key goes.
    pub(super) starts: &'a [usize],
}

/// For a work-group of one, whose writes nothing would join.
#[kernel]
pub(super) fn place_alone<K: Number, V: Data, const PAIRS: bool>(
    item: NdItem,
    pass: Pass<'_>,
    keys: &[K],
    values: &[V],
    keys_out: &[Cell<K>],
    values_out: &[Cell<V>],
) {
    let ([group], [groups]) = (item.group_id(), item.group_count());
    let mut next = [0; DIGITS];
    for (index, place) in next.iter_mut().enumerate() {
        *place = pass.starts[index * groups + group];
    }
    for at in group * pass.span..keys.len().min((group + 1) * pass.span) {
        let place = &mut next[digit(keys[at], pass.shift)];
        keys_out[*place].set(keys[at]);
        if PAIRS {
            values_out[*place].set(values[at]);
        }
        *place += 1;
    }
}

#[kernel]
pub(super) async fn place_tiles<K: Number, V: Data, const PAIRS: bool>(
    item: NdItem,
    pass: Pass<'_>,
    keys: &[K],
    values: &[V],
    keys_out: &[Cell<K>],
    values_out: &[Cell<V>],
    tile: &[Cell<K>],
    sources: &[Cell<u16>],
    table: &[Cell<u16>],
) {
    let (member, [width], [group]) = (place_in_group(item), item.local_size(), item.group_id());
    // For each digit, where its next key goes; and how far its keys in this tile move.
    let next = local![usize; DIGITS];
    let distances = local![usize; DIGITS];
    for index in (member..DIGITS).step_by(width) {
        next[index].set(pass.starts[index * item.group_count()[0] + group]);
    }

    let end = keys.len().min((group + 1) * pass.span);
    for round in 0..TILES {
        let start = group * pass.span + round * tile.len();
        if start >= end {
            break;
        }
        let len = tile.len().min(end - start);
        for step in 0..DEPTH {
            let at = step * width + member;
            if let Some(&key) = keys.get(start + at) {
                tile[at].set(key);
                if PAIRS {
                    sources[at].set(at as u16);
                }
            }
        }
        item.barrier().await;
        for half in 0..2 {
            sort_by_nibble::<K, PAIRS>(item, tile, sources, table, len, pass.shift + 4 * half)
                .await;
        }

        for step in 0..DEPTH {
            let at = step * width + member;
            if at < len {
                let own = digit(tile[at].get(), pass.shift);
                if at == 0 || digit(tile[at - 1].get(), pass.shift) != own {
                    distances[own].set(next[own].get().wrapping_sub(at));
                }
            }
        }
        item.barrier().await;

        for step in 0..DEPTH {
            let at = step * width + member;
            if at < len {
                let key = tile[at].get();
                let own = digit(key, pass.shift);
                let place = distances[own].get().wrapping_add(at);
                keys_out[place].set(key);
                if PAIRS {
                    values_out[place].set(values[start + sources[at].get() as usize]);
                }
                if at + 1 == len || digit(tile[at + 1].get(), pass.shift) != own {
                    next[own].set(place + 1);
                }
            }
        }
        item.barrier().await;
    }
}
