//! Calls the driver directly.

use std::ops::Deref;
use std::sync::Arc;

use usm_runtime::audit::{Auditor, Effect, Touch};
use usm_runtime::driver::{Allocation, Driver, Location, Operation, Space, Ticket};
use usm_simulated::{Builder, Mode, Simulated, ViolationKind};

pub(crate) struct Rig {
    device: Arc<Simulated>,
    issued: [u64; 4],
}

impl Deref for Rig {
    type Target = Simulated;

    fn deref(&self) -> &Simulated {
        &self.device
    }
}

pub(crate) fn discrete() -> Builder {
    Simulated::builder(Mode::Discrete)
}

pub(crate) fn at(block: Allocation, offset: usize) -> Location {
    Location { space: block.space, address: block.address + offset }
}

/// An access to all of an array that fills a block.
pub(crate) fn touch(array: u64, block: Allocation, effect: Effect) -> Touch {
    Touch { array, offset: 0, bytes: block.bytes, at: at(block, 0), effect }
}

pub(crate) fn fill(block: Allocation, pattern: &[u8]) -> Operation<'_> {
    Operation::Fill { to: at(block, 0), pattern, bytes: block.bytes }
}

pub(crate) fn copy(from: Allocation, to: Allocation) -> Operation<'static> {
    Operation::Copy { from: at(from, 0), to: at(to, 0), bytes: from.bytes }
}

/// What a live block holds, wherever it is.
pub(crate) fn peek(block: Allocation) -> Vec<u8> {
    // SAFETY: all memory of the device is the process's, and no other thread is running its work.
    unsafe { std::slice::from_raw_parts(at(block, 0).pointer(), block.bytes) }.to_vec()
}

impl Rig {
    pub(crate) fn new(builder: Builder) -> Self {
        Self { device: builder.build(), issued: [0; 4] }
    }

    /// A block of 64 bytes.
    pub(crate) fn block(&self, space: Space) -> Allocation {
        self.allocate(space, 64).unwrap()
    }

    pub(crate) fn release(&self, block: Allocation) {
        // SAFETY: this device checks what the caller should promise.
        unsafe { self.free(block) }.unwrap();
    }

    pub(crate) fn submit(
        &mut self,
        stream: usize,
        touches: &[Touch],
        work: &[Operation<'_>],
    ) -> Ticket {
        self.issued[stream] += 1;
        let ticket = Ticket { stream, number: self.issued[stream] };
        touches.iter().for_each(|&touch| self.command(ticket, touch));
        for &operation in work {
            // SAFETY: this device checks its own memory, and other memory outlives the commands.
            unsafe { self.enqueue(ticket, operation) }.unwrap();
        }
        self.signal(ticket).unwrap();
        ticket
    }

    /// Submits to the first stream, and waits.
    pub(crate) fn run(&mut self, touches: &[Touch], work: &[Operation<'_>]) -> Ticket {
        let ticket = self.submit(0, touches, work);
        self.wait(ticket).unwrap();
        ticket
    }

    #[track_caller]
    pub(crate) fn assert_clean(&self) {
        assert_eq!(self.violations(), []);
    }

    /// Asserts that there has been one violation, of this kind and with these words.
    #[track_caller]
    pub(crate) fn assert_caught(&self, kind: ViolationKind, words: &str) {
        let all = self.violations();
        assert!(matches!(&all[..], [v] if v.kind == kind && v.message.contains(words)), "{all:?}");
    }
}
