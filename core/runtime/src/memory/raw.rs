//! The allocations of pointer code. The graph does not know their uses, so the user orders those.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::{Block, Holder};
use crate::driver::{Location, Request};
use crate::support::sync::Mutex;

/// What is known of a raw allocation.
#[derive(Clone, Copy, Debug)]
pub struct RawAllocation {
    /// Its first byte.
    pub start: Location,
    /// What was asked for.
    pub request: Request,
}

/// The raw allocations of one device.
pub(crate) struct Registry<H: Holder>(Mutex<Entries<H>>);

struct Entries<H: Holder> {
    /// By the address of the first byte.
    live: BTreeMap<usize, (RawAllocation, Arc<Block<H>>)>,
    /// Those that are freed, and that earlier commands may still be about to use.
    dying: Vec<(RawAllocation, Weak<Block<H>>)>,
}

impl<H: Holder> Registry<H> {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(Entries { live: BTreeMap::new(), dying: Vec::new() }))
    }

    pub(crate) fn insert(&self, allocation: RawAllocation, block: Arc<Block<H>>) {
        self.0.lock().live.insert(allocation.start.address, (allocation, block));
    }

    /// The allocation that an address lies in.
    pub(crate) fn around(&self, address: usize) -> Option<(RawAllocation, Arc<Block<H>>)> {
        let entries = self.0.lock();
        let (start, entry) = entries.live.range(..=address).next_back()?;
        (address - start < entry.0.request.bytes).then(|| entry.clone())
    }

    /// Ends the allocation that starts at `address`, and returns its block.
    pub(crate) fn remove(&self, address: usize) -> Option<Arc<Block<H>>> {
        let mut entries = self.0.lock();
        let (allocation, block) = entries.live.remove(&address)?;
        if entries.dying.len() == entries.dying.capacity() {
            entries.dying.retain(|(_, block)| block.strong_count() > 0);
            let left = entries.dying.len();
            entries.dying.reserve(left);
        }
        entries.dying.push((allocation, Arc::downgrade(&block)));
        Some(block)
    }

    /// Every allocation that a kernel may reach.
    pub(crate) fn reachable(&self) -> Vec<RawAllocation> {
        let entries = &mut *self.0.lock();
        entries.dying.retain(|(_, block)| block.strong_count() > 0);
        let live = entries.live.values().map(|(allocation, _)| *allocation);
        live.chain(entries.dying.iter().map(|(allocation, _)| *allocation)).collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        let entries = self.0.lock();
        entries.live.is_empty() && entries.dying.iter().all(|(_, block)| block.strong_count() == 0)
    }
}
