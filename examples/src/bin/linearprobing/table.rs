//! A hash table with open addressing and no locks. A key keeps its slot for good, and deleting it
//! only empties the value.

use std::sync::atomic::Ordering::Relaxed;

use usm::prelude::*;

/// Neither a key nor a value.
pub(crate) const EMPTY: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Data)]
#[repr(C)]
pub(crate) struct Entry {
    pub(crate) key: u32,
    pub(crate) value: u32,
}

/// The finaliser of Austin Appleby's MurmurHash3.
#[function]
pub(crate) fn hash(key: u32) -> u32 {
    let mixed = (key ^ (key >> 16)).wrapping_mul(0x85eb_ca6b);
    let mixed = (mixed ^ (mixed >> 13)).wrapping_mul(0xc2b2_ae35);
    mixed ^ (mixed >> 16)
}

/// Every slot, in the order in which a key tries them. The number of slots is a power of two.
#[function]
fn probes(key: u32, slots: &[Cell<Entry>]) -> impl Iterator<Item = &Cell<Entry>> {
    let home = hash(key) as usize;
    (home..home + slots.len()).map(move |probe| &slots[probe & (slots.len() - 1)])
}

/// A full table is a fault, and not an endless search.
#[kernel]
pub(crate) fn insert(entry: &Entry, slots: &[Cell<Entry>]) {
    for slot in probes(entry.key, slots) {
        let (Ok(owner) | Err(owner)) = slot.key.compare_exchange(EMPTY, entry.key);
        if owner == EMPTY || owner == entry.key {
            // Several work-items may have this key, so a plain write would be a race.
            slot.value.atomic(Relaxed, Scope::Device).store(entry.value);
            return;
        }
    }
    panic!("the table is full");
}

#[kernel]
pub(crate) fn delete(entry: &Entry, slots: &[Cell<Entry>]) {
    for slot in probes(entry.key, slots) {
        match slot.key.get() {
            EMPTY => return,
            owner if owner == entry.key => {
                return slot.value.atomic(Relaxed, Scope::Device).store(EMPTY);
            }
            _ => {}
        }
    }
}

/// Appends each live entry to `entries`, in no order, and counts them in `len[0]`.
#[kernel]
pub(crate) fn collect(slot: &Entry, entries: &[Cell<Entry>], len: &[Cell<u32>]) {
    if slot.key != EMPTY && slot.value != EMPTY {
        entries[len[0].fetch_add(1) as usize].set(*slot);
    }
}
