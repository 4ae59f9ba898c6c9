//! Where an array's home is, and device arrays that have none yet.
//!
//! An array that is likely to be a temporary of a fused kernel gets a [`Promise`] and no block. That
//! counts against the limit as a block would, so a shortage shows at the same call. Whatever needs
//! the bytes *places* the array first. If nothing ever does, the driver is never asked.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::allocate::allocate_promised;
use super::buffer::{aligned, padded};
use crate::driver::{Location, Space};
use crate::execute::{Grant, Home, Kind, Promise, Residency, Storage};
use crate::support::Result;
use crate::support::sync::Mutex;

pub(super) struct Placement {
    pub(super) space: Space,
    /// Zero while it is not placed.
    address: AtomicUsize,
    /// Held while the array is being placed.
    placing: Mutex<()>,
    promise: Mutex<Option<Promise>>,
}

impl Placement {
    pub(super) fn at(Location { space, address }: Location) -> Self {
        let (placing, promise) = Default::default();
        Self { space, address: address.into(), placing, promise }
    }

    pub(super) fn keep(&self, promise: Promise) {
        *self.promise.lock() = Some(promise);
    }

    pub(super) fn give_up_promise(&self) {
        if self.is_missing() {
            self.promise.lock().take();
        }
    }

    fn is_missing(&self) -> bool {
        self.space == Space::Device && self.address.load(Ordering::Acquire) == 0
    }
}

impl Storage {
    /// The first byte of the home. Its address is zero if the array is not placed.
    pub(crate) fn home(&self) -> Location {
        Location { space: self.home.space, address: self.home.address.load(Ordering::Acquire) }
    }

    fn lacks_block(&self) -> bool {
        self.home.is_missing() && self.source == Home::Allocated
    }

    /// Makes sure that the array has its block, for a command of the queue with this id.
    #[inline]
    pub(crate) fn place(&self, queue: Option<u64>) -> Result<()> {
        if self.lacks_block() { self.place_now(queue) } else { Ok(()) }
    }

    #[cold]
    fn place_now(&self, queue: Option<u64>) -> Result<()> {
        let _alone = self.home.placing.lock();
        if self.lacks_block() {
            self.home.give_up_promise();
            let bytes = padded(&self.device, self.bytes, self.alignment);
            let Grant { block, inherited } = allocate_promised(&self.device, bytes, queue)?;
            let (start, mut state) = (aligned(block.start(), self.alignment), self.state.lock());
            (state.block, state.inherited) = (Some(block), inherited);
            self.home.address.store(start.address, Ordering::Release);
        }
        Ok(())
    }

    /// Gives up the memory of a device array whose bytes nothing will need again, if it is idle.
    pub(crate) fn discard(&self) {
        self.home.give_up_promise();
        if self.kind != Kind::Device || self.lacks_block() {
            return;
        }
        let state = &mut *self.state.lock();
        if state.uses == 0 && state.marks.is_empty() {
            let inherited = std::mem::take(&mut state.inherited);
            state
                .block
                .take()
                .filter(|_| !inherited.is_empty())
                .inspect(|own| own.abandon(inherited, None));
            state.residency = Residency::new(self.bytes);
            self.home.address.store(0, Ordering::Release);
        }
    }
}
