//! The commands of pointer code. Only events and in-order queues order them.

use super::Command;
use super::operand::Operand;
use crate::driver::{Hint, Location, RawKind, Space};
use crate::execute::{Buffer, Event, NodeRef, Work, raw_range, take_raw};
use crate::graph::Access;
use crate::support::{Because, ErrorKind, Result};

/// One end of a copy.
#[derive(Clone, Copy)]
pub enum End {
    /// An address in a raw allocation of the queue's device.
    Raw(usize),
    /// An address in any memory that the host can use.
    Host(usize),
}

impl Command<'_> {
    /// Copies bytes.
    ///
    /// # Safety
    ///
    /// Until the command has ended, a host end stays valid, and nothing conflicts with the copy.
    pub unsafe fn copy_raw(&self, from: End, to: End, bytes: usize) -> Result<Event> {
        if bytes == 0 {
            return Ok(self.submit_marker("copy", &[]));
        }
        let device = &self.queue.device;
        let open = |end, verb| match end {
            End::Raw(address) => Ok(raw_range(device, verb, address, bytes)?.0),
            End::Host(0) => {
                Err(ErrorKind::InvalidArgument.because(format!("cannot {verb} a null pointer")))
            }
            // SAFETY: the caller's promise.
            End::Host(address) => Ok(unsafe {
                Buffer::untracked(
                    device,
                    Location { space: Space::Host, address },
                    bytes,
                    Box::new(()),
                )
            }),
        };
        let (from, to) = (open(from, "copy from")?, open(to, "copy to")?);
        let [source, target] = [&from, &to].map(|end| end.view().storage.home());
        let is_one_space = source.space == target.space
            || from.view().storage.is_host_visible() && to.view().storage.is_host_visible();
        if is_one_space && source.address.abs_diff(target.address) < bytes {
            return Err(ErrorKind::InvalidArgument.because(format!(
                "cannot copy {bytes} bytes from {:#x} to {:#x}: the ranges overlap",
                source.address, target.address
            )));
        }
        // SAFETY: the caller's promise.
        unsafe { self.copy(from.view(), to.view()) }
    }

    /// Repeats `value` over a range of a raw allocation.
    ///
    /// # Safety
    ///
    /// The length is a multiple of that of `value`, and nothing conflicts with the fill.
    pub unsafe fn fill_raw(&self, to: usize, bytes: usize, value: &[u8]) -> Result<Event> {
        if bytes == 0 {
            return Ok(self.submit_marker("fill", &[]));
        }
        // SAFETY: the caller's promise.
        unsafe { self.fill(raw_range(&self.queue.device, "fill", to, bytes)?.0.view(), value) }
    }

    /// Gives the driver a hint about a range of a raw allocation. Only a shared one is affected.
    pub fn hint(&self, at: usize, bytes: usize, hint: Hint) -> Result<Event> {
        self.admit([])?;
        let verb = hint.name();
        match (bytes > 0).then(|| raw_range(&self.queue.device, verb, at, bytes)).transpose()? {
            Some((range, RawKind::Shared)) => {
                let runner = (Some(&self.queue.device), self.queue.stream);
                Ok(self.submit(
                    runner,
                    Work::Hint { bytes, hint },
                    &[Operand::home(range.view(), Access::Read)],
                ))
            }
            _ => Ok(self.submit_marker(verb, &[])),
        }
    }

    /// Frees a raw allocation once the command's events have ended, well or not, and if `after_all` is
    /// set, once the queue's earlier commands have, and those of other queues that may use it.
    pub fn free_raw(&self, address: usize, after_all: bool) -> Result<Event> {
        self.admit([])?;
        let device = &self.queue.device;
        let block = (address != 0).then(|| take_raw(device, address)).transpose()?;
        let mut after = self.after.to_vec();
        if after_all {
            self.queue.enter_postponed();
            let matters =
                |node: &NodeRef| node.identity.reaches_raw || node.identity.queue == self.queue.id;
            after.extend(device.unfinished().filter(matters).map(Event));
        }
        // SAFETY: the command touches no byte.
        let held = block
            .clone()
            .map(|block| unsafe { Buffer::untracked(device, block.start(), 1, Box::new(block)) });
        let operand = held.as_ref().map(|held| Operand::home(held.view(), Access::Read));
        let command = Command { after: &after, inherits_failure: false, ..*self };
        let event = command.submit((None, 0), Work::Marker("free"), operand.as_slice());
        block.inspect(|block| block.abandon(vec![event.0.clone()], None));
        Ok(event)
    }
}
