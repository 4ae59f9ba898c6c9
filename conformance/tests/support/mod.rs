//! A stand-in for a discrete GPU, which is not hardware: the host back end, with the runtime told
//! that device memory is separate and has a given size. It puts mirrors, staging and copy lanes to
//! work on a machine without a GPU.

use std::sync::Arc;

use usm::{Device, Result};
use usm_kernel::ir;
use usm_kernel::launch::Entry;
use usm_runtime::driver::{Allocation, Driver, Native, Operation, Space, Ticket};
use usm_runtime::{Info, Sharing};

/// A call of the driver, as a test sees it before it happens.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "each test looks at only some")]
pub(crate) enum Call<'a> {
    Allocate(Space),
    Free,
    Compile(&'a ir::Kernel),
    Enqueue(Operation<'a>),
    Progress,
}

struct Discrete<F> {
    info: Info,
    host: Box<dyn Driver>,
    intercept: F,
}

/// A device with `memory` bytes, whose driver fails each call for which `intercept` does.
pub(crate) fn discrete(
    memory: usize,
    intercept: impl Fn(Call<'_>) -> Result<()> + Send + Sync + 'static,
) -> Device {
    let host = usm_host::discover().drivers.remove(0);
    let info = Info {
        name: "a stand-in for a discrete GPU".into(),
        memory,
        sharing: Sharing::Discrete,
        features: usm_cuda::Compiler::FEATURES,
        local_memory: 48 << 10,
        max_fill_pattern: 4,
        compute_lanes: 1,
        copy_lanes: 1,
        ..host.info().clone()
    };
    usm::__private::device_on(Arc::new(Discrete { info, host, intercept }))
}

// SAFETY: every call that succeeds is the host back end's.
unsafe impl<F: Fn(Call<'_>) -> Result<()> + Send + Sync + 'static> Driver for Discrete<F> {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        (self.intercept)(Call::Allocate(space))?;
        let allocation = self.host.allocate(space, bytes)?;
        // SAFETY: the memory is new. Junk in it shows up a zero fill or a transfer that is left out.
        unsafe {
            std::ptr::with_exposed_provenance_mut::<u8>(allocation.address).write_bytes(0xa5, bytes)
        };
        Ok(allocation)
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        // SAFETY: the caller's promise.
        (self.intercept)(Call::Free).and_then(|()| unsafe { self.host.free(allocation) })
    }

    fn compile(&self, entry: &'static Entry, kernel: &ir::Kernel) -> Result<Box<Native>> {
        (self.intercept)(Call::Compile(kernel)).and_then(|()| self.host.compile(entry, kernel))
    }

    fn order(&self, lane: usize, after: Ticket) -> Result<()> {
        self.host.order(lane, after)
    }

    fn time(&self, ticket: Ticket) -> Result<()> {
        self.host.time(ticket)
    }

    fn take_span(&self, ticket: Ticket) -> Result<std::ops::Range<std::time::Duration>> {
        self.host.take_span(ticket)
    }

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        match operation {
            Operation::Copy { from, to, .. } => {
                assert!([from.space, to.space].contains(&Space::Device))
            }
            Operation::Fill { to, pattern, .. } => {
                assert!(
                    to.space == Space::Device
                        && pattern.len() <= 4
                        && to.address.is_multiple_of(pattern.len())
                );
            }
            Operation::Launch(_) | Operation::Replay(_) => {}
        }
        // SAFETY: the caller's promise.
        (self.intercept)(Call::Enqueue(operation))
            .and_then(|()| unsafe { self.host.enqueue(ticket, operation) })
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        self.host.signal(ticket)
    }

    fn progress(&self, lane: usize) -> Result<u64> {
        (self.intercept)(Call::Progress).and_then(|()| self.host.progress(lane))
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.host.wait(ticket)
    }

    fn take_panic(&self, ticket: Ticket) -> Option<String> {
        self.host.take_panic(ticket)
    }
}
