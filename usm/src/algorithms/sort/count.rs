//! The first launch of a pass.

use super::DIGITS;
use crate::algorithms::histogram::increment;
use crate::algorithms::shape::{DEPTH, place_in_group};
use crate::{Cell, NdItem, Number, function, kernel};

/// The byte of a key's rank that starts at the bit `shift`.
#[function]
pub(super) fn digit<K: Number>(key: K, shift: u32) -> usize {
    (key.__rank() >> shift) as usize % DIGITS
}

/// `counts` has a row for each digit, with a column for each work-group.
#[kernel]
pub(super) async fn count_digits<K: Number>(
    item: NdItem,
    keys: &[K],
    shift: u32,
    span: usize,
    counts: &[Cell<usize>],
) {
    let (member, [width], [group]) = (place_in_group(item), item.local_size(), item.group_id());
    let own = local![u32; DIGITS];
    for index in (member..DIGITS).step_by(width) {
        own[index].set(0);
    }
    item.barrier().await;

    let keys = &keys[group * span..keys.len().min((group + 1) * span)];
    for first in (member..keys.len()).step_by(DEPTH * width) {
        // All the loads are under way before the first count waits for one.
        let mut loaded = [K::ZERO; DEPTH];
        for (step, key) in loaded.iter_mut().enumerate() {
            *key = *keys.get(first + step * width).unwrap_or(&K::ZERO);
        }
        for (step, &key) in loaded.iter().enumerate() {
            if first + step * width < keys.len() {
                increment(item, &own[digit(key, shift)]);
            }
        }
    }
    item.barrier().await;

    for index in (member..DIGITS).step_by(width) {
        counts[index * item.group_count()[0] + group].set(own[index].get() as usize);
    }
}
