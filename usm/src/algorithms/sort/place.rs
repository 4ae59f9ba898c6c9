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

/// `padding` fills the array's last tile, and has to sort last. It is an argument because a
/// constant NaN may lose its payload.
#[kernel]
pub(super) async fn place_tiles<K: Number, V: Data, const PAIRS: bool>(
    item: NdItem,
    pass: Pass<'_>,
    keys: &[K],
    values: &[V],
    keys_out: &[Cell<K>],
    values_out: &[Cell<V>],
    padding: K,
    tile: &[Cell<K>],
    sources: &[Cell<u16>],
    table: &[Cell<u16>],
) {
    let (member, [width], [group]) = (place_in_group(item), item.local_size(), item.group_id());
    // For each digit, where its next key goes; but while a tile leaves, how far its run moves.
    let next = local![usize; DIGITS];
    // For each digit, where its run ends in the sorted tile, or zero if it has none.
    let ends = local![u16; DIGITS];
    for index in (member..DIGITS).step_by(width) {
        next[index].set(pass.starts[index * item.group_count()[0] + group]);
    }

    let end = keys.len().min((group + 1) * pass.span);
    for round in 0..TILES {
        let start = group * pass.span + round * tile.len();
        if start >= end {
            break;
        }
        for index in (member..DIGITS).step_by(width) {
            ends[index].set(0);
        }
        for step in 0..DEPTH {
            let at = step * width + member;
            tile[at].set(*keys.get(start + at).unwrap_or(&padding));
            if PAIRS {
                sources[at].set(at as u16);
            }
        }
        item.barrier().await;
        for half in 0..2 {
            sort_by_nibble::<K, PAIRS>(item, tile, sources, table, pass.shift + 4 * half).await;
        }

        for step in 0..DEPTH {
            let at = step * width + member;
            let own = digit(tile[at].get(), pass.shift);
            // The first run starts at zero, which takes nothing off.
            if let Some(previous) = tile.get(at.wrapping_sub(1))
                && let previous = digit(previous.get(), pass.shift)
                && previous != own
            {
                ends[previous].set(at as u16);
                next[own].set(next[own].get().wrapping_sub(at));
            }
        }
        if member == 0 {
            ends[digit(tile[tile.len() - 1].get(), pass.shift)].set(tile.len() as u16);
        }
        item.barrier().await;

        for step in 0..DEPTH {
            let at = step * width + member;
            if start + at < end {
                let key = tile[at].get();
                let place = next[digit(key, pass.shift)].get().wrapping_add(at);
                keys_out[place].set(key);
                if PAIRS {
                    values_out[place].set(values[start + sources[at].get() as usize]);
                }
            }
        }
        item.barrier().await;

        for index in (member..DIGITS).step_by(width) {
            next[index].set(next[index].get().wrapping_add(ends[index].get() as usize));
        }
    }
}
