//! The way to a driver's allocator, which the pools of one device share.

use std::mem::ManuallyDrop;
use std::sync::{Arc, OnceLock};

use super::indirect_access::IndirectAccessLock;
use super::{Supply, ram};
use crate::driver::{Allocation, Driver};
use crate::support::log::log;
use crate::support::{Error, Workers, exiting};

pub(crate) struct DriverAllocator {
    /// The id of the device.
    pub(crate) device: u64,
    pub(crate) driver: Arc<dyn Driver>,
    /// Why the device was given up, if it was.
    pub(crate) loss: OnceLock<Error>,
    pub(crate) indirect_access: IndirectAccessLock,
    /// A driver's free can wait for unrelated work, so it has a thread of its own.
    freer: Workers,
}

impl DriverAllocator {
    pub(crate) fn new(device: u64, driver: &Arc<dyn Driver>) -> Arc<Self> {
        let (loss, indirect_access) = Default::default();
        Arc::new(Self {
            device,
            driver: driver.clone(),
            loss,
            indirect_access,
            freer: Workers::new("usm-free", 1),
        })
    }

    /// Gives an idle allocation back to the user. `release` may free it, so it waits as a free does.
    pub(crate) fn disown(&self, allocation: Allocation, release: impl FnOnce()) {
        self.driver.interop().inspect(|interop| interop.disown(allocation));
        if !self.driver.info().indirect_access_uses_all {
            return release();
        }
        // If it cannot be called, it is not dropped either: what it owns may free the memory.
        let release = ManuallyDrop::new(release);
        self.indirect_access.exclusively(|| ManuallyDrop::into_inner(release)());
    }

    /// Starts to free an idle allocation, and calls `then` when the driver has returned.
    pub(crate) fn free(
        self: &Arc<Self>,
        allocation: Allocation,
        supply: Supply,
        then: impl FnOnce() + Send + 'static,
    ) {
        let this = self.clone();
        self.freer.run(move || {
            if supply == Supply::System {
                // SAFETY: the pool took it from there, and nothing refers to an idle allocation.
                unsafe { ram::free(allocation, this.driver.info().alignment) };
                return then();
            }
            // SAFETY: no block, and hence no array or command, refers to an idle allocation.
            let free = || unsafe { this.driver.free(allocation) };
            // An exit that closes the driver waits for its frees itself.
            let free =
                || if this.driver.is_closed_at_exit() { free() } else { exiting::guarded(free) };
            if let Some(Err(error)) = this.indirect_access.exclusively(free) {
                log!(warn, "{} bytes were not freed: {error}", allocation.bytes);
            }
            then();
        });
    }
}
