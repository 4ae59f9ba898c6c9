//! Finding accesses that nothing orders.
//!
//! This rests on what was handed over and reported, and not on the order in which work happened to
//! run. So no seed hides a conflict by running it the right way round.

use std::fmt;
use std::ops::Range;

use usm_runtime::audit::{Effect, Touch};
use usm_runtime::driver::{Allocation, Ticket};

use crate::ViolationKind::{EarlyFree, HostConflict, UnorderedConflict};
use crate::command::{Command, Named};
use crate::state::State;
use crate::violation::Verdict;

/// A read or a write of some memory.
pub(crate) struct Access {
    pub(crate) addresses: Range<usize>,
    writes: bool,
    /// What it means, if it was announced and not only seen in an operation.
    pub(crate) touch: Option<Touch>,
}

fn span(start: usize, bytes: usize) -> Range<usize> {
    start..start.saturating_add(bytes)
}

pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Access {
    pub(crate) fn seen(address: usize, bytes: usize, writes: bool) -> Self {
        Self { addresses: span(address, bytes), writes, touch: None }
    }

    pub(crate) fn announced(touch: Touch) -> Self {
        let writes = touch.effect != Effect::Read;
        Self { touch: Some(touch), ..Self::seen(touch.at.address, touch.bytes, writes) }
    }

    fn races_in_memory(&self, other: &Self) -> bool {
        (self.writes || other.writes) && overlap(&self.addresses, &other.addresses)
    }

    /// Whether one changes the value of bytes that the other uses, in whichever copies.
    fn races_in_array(&self, other: &Self) -> bool {
        let (Some(a), Some(b)) = (&self.touch, &other.touch) else { return false };
        let changes = |touch: &Touch| matches!(touch.effect, Effect::Update | Effect::Overwrite);
        a.array == b.array
            && (changes(a) || changes(b))
            && overlap(&span(a.offset, a.bytes), &span(b.offset, b.bytes))
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.writes { "write" } else { "read" };
        write!(f, "a {verb} of {} bytes at {:#x}", self.addresses.len(), self.addresses.start)?;
        self.touch.map_or(Ok(()), |touch| {
            write!(f, " ({:?} of array {} from byte {})", touch.effect, touch.array, touch.offset)
        })
    }
}

impl State {
    /// The first access of an unreported command that conflicts with `access`. The commands up to
    /// `settled(stream)` are left out, and so are the open ones unless `with_open` is set.
    fn rival(
        &self,
        access: &Access,
        settled: impl Fn(usize) -> u64,
        with_open: bool,
    ) -> Option<(Named, &Access)> {
        // A dead device's commands never complete, and their arrays live on in other copies.
        let races = |other: &&Access| {
            access.races_in_memory(other) || !self.is_dead && access.races_in_array(other)
        };
        self.streams.iter().enumerate().find_map(|(index, stream)| {
            let commands = stream.after(settled(index));
            commands.filter(|(number, _)| with_open || *number <= stream.issued()).find_map(
                |(number, command)| {
                    Some((
                        Named(Ticket { stream: index, number }),
                        command.accesses.iter().find(races)?,
                    ))
                },
            )
        })
    }

    /// Checks a command that is being signalled against those that were signalled before it.
    pub(crate) fn check_order(&self, command: &Command) -> Verdict {
        command.accesses.iter().try_for_each(|access| {
            self.rival(access, |stream| command.clock[stream], false).map_or(
                Ok(()),
                |(name, other)| {
                    UnorderedConflict
                        .found(format!("{access} is not ordered after {other} in {name}"))
                },
            )
        })
    }

    /// Ends the use of memory that is not this driver's by a command whose wait has failed. That
    /// may be the caller's own slice, which it is now free to reuse.
    pub(crate) fn give_up(&mut self, ticket: Ticket) {
        let Some(stream) = self.streams.get_mut(ticket.stream) else { return };
        // A command whose signal failed is still open.
        let commands = stream.unreported.iter_mut().chain([&mut stream.open]);
        if let Some((_, command)) =
            (stream.reported + 1..).zip(commands).find(|(n, _)| *n == ticket.number)
        {
            command.accesses.retain(|access| self.heap.space_of(access.addresses.start).is_some());
        }
    }

    /// Checks an access by the host or another device.
    pub(crate) fn check_finished(&self, access: &Access) -> Verdict {
        self.rival(access, |_| 0, true).map_or(Ok(()), |(name, other)| {
            HostConflict.found(format!(
                "{access} conflicts with {other} in {name}, which is not reported complete"
            ))
        })
    }

    /// Checks a free of the allocation with this serial number, and voids the commands that use it.
    pub(crate) fn check_unused(&mut self, allocation: Allocation, serial: u64) -> Verdict {
        let (Allocation { address, bytes, .. }, mut verdict) = (allocation, Ok(()));
        for (index, stream) in self.streams.iter_mut().enumerate() {
            let commands = stream.unreported.iter_mut().chain([&mut stream.open]);
            for (number, command) in (stream.reported + 1..).zip(commands) {
                let names = |access: &Access| overlap(&access.addresses, &span(address, bytes));
                let how = match command.accesses.iter().any(names) {
                    true => "uses it",
                    false if serial < command.reaches_all_before => "may reach every allocation",
                    false => continue,
                };
                command.is_void = true;
                verdict = verdict.and_then(|()| {
                    EarlyFree.found(format!(
                        "a free of {bytes} bytes at {address:#x}, though {} {how} and is not \
                         reported complete",
                        Named(Ticket { stream: index, number })
                    ))
                });
            }
        }
        verdict
    }
}
