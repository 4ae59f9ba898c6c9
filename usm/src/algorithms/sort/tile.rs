//! Sorts a tile in local memory by one digit, so that the keys leave it in runs.

use super::count::digit;
use crate::algorithms::shape::{DEPTH, place_in_group};
use crate::{Cell, Combine, NdItem, Number, function};

/// The values of half a digit.
const NIBBLES: usize = 16;

/// The entries of the table for each member. The two spare ones keep members out of each other's banks.
pub(super) const ROW: usize = NIBBLES + 2;

// A member counts its keys in sixteen fields of four bits.
const _: () = assert!(DEPTH < 16);

/// Where the table has this member's entry for a nibble.
#[function]
fn slot(item: NdItem, nibble: usize) -> usize {
    let entry = nibble * item.local_size()[0] + place_in_group(item);
    entry / NIBBLES * ROW + entry % NIBBLES
}

/// Sorts a full tile, stably, by the four bits from `shift`. It ends in a barrier.
///
/// With `PAIRS`, `sources` moves along, and says where each key was at first. `table` has an entry
/// for each nibble and then each member: a count of keys, and later the place of the first of them.
#[function]
#[allow(clippy::needless_range_loop)]
pub(super) async fn sort_by_nibble<K: Number, const PAIRS: bool>(
    item: NdItem,
    tile: &[Cell<K>],
    sources: &[Cell<u16>],
    table: &[Cell<u16>],
    shift: u32,
) {
    let member = place_in_group(item);
    let (mut keys, mut origins, mut counts) = ([K::ZERO; DEPTH], [0u16; DEPTH], 0u64);
    for step in 0..DEPTH {
        let at = member * DEPTH + step;
        keys[step] = tile[at].get();
        if PAIRS {
            origins[step] = sources[at].get();
        }
        counts += 1 << (4 * (digit(keys[step], shift) % NIBBLES));
    }
    for nibble in 0..NIBBLES {
        table[slot(item, nibble)].set((counts >> (4 * nibble)) as u16 & 15);
    }
    item.barrier().await;

    let mut total = 0;
    for column in 0..NIBBLES {
        total += table[member * ROW + column].get() as u32;
    }
    let mut place = item.exclusive_scan(total, Combine::Add).await;
    for column in 0..NIBBLES {
        let count = table[member * ROW + column].get();
        table[member * ROW + column].set(place as u16);
        place += count as u32;
    }
    item.barrier().await;

    let mut placed = 0u64;
    for step in 0..DEPTH {
        let nibble = digit(keys[step], shift) % NIBBLES;
        let first = table[slot(item, nibble)].get() as usize;
        let to = first + (placed >> (4 * nibble)) as usize % 16;
        placed += 1 << (4 * nibble);
        // It always holds, but the test costs a GPU less than the fault that it rules out.
        if to < tile.len() {
            tile[to].set(keys[step]);
            if PAIRS {
                sources[to].set(origins[step]);
            }
        }
    }
    item.barrier().await;
}
