//! Submitting sends and receives.
//!
//! Each is a copy between the user's array and a staging array, and a gate that opens when MPI has
//! finished with that. So MPI never holds the user's array, and a receive can be matched in its turn
//! whatever its array is still being used for.

use std::ffi::c_int;

use usm_runtime::{Because, Gate};

use super::World;
use super::message::{Message, Room};
use super::progress::Note;
use super::session::Address;
use crate::{Command, Data, ErrorKind, Event, HostArray, Input, Output, Queue, Result};

/// The greatest tag that every MPI library accepts.
const MAX_TAG: u32 = 32_767;

/// MPI counts in an `int`, and the mark takes a byte.
pub(super) const MAX_BYTES: usize = c_int::MAX as usize - 1;

pub(super) fn labelled<'a>(command: Command<'a>, default: &str) -> Command<'a> {
    if command.label.is_some() { command } else { command.label(default) }
}

impl World {
    /// Sends an array of any kind to the rank `to`, with a tag of up to 32,767. `command` is a
    /// `&Queue`, or a [`Command`] with events or a label.
    ///
    /// It reads the array as a copy does, so later commands can overwrite that while the message is
    /// on its way. Its event completes when MPI has finished with it, which may be only once it is
    /// being received. If the array's data has failed, so does the receive, with the same words.
    ///
    /// Between two ranks, the sends and the receives of one tag are matched in the order of
    /// submission. An array of more than 2³¹ − 2 bytes is `Unsupported`.
    pub fn send<'a, T: Data>(
        &self,
        command: impl Into<Command<'a>>,
        array: &(impl Input<T> + ?Sized),
        to: usize,
        tag: u32,
    ) -> Result<Event> {
        let (command, bytes) = (labelled(command.into(), "send"), array.len() * size_of::<T>());
        let mut ending = command.queue.command();
        ending.label = command.label.clone();
        let mut message = self.message::<T>(command.queue, bytes, to, tag)?;
        let copied = command.copy(array, &mut message.staging.slice_mut(..bytes).cast_mut()?)?;
        let done = Event(message.done.event());
        self.mailbox.post(Note::Send(message, copied.0.clone()));
        Ok(Event(ending.after(&copied).after(&done).inner().marker("send")))
    }

    /// Receives into an array of any kind from the rank `from`: see [`send`](Self::send).
    ///
    /// It overwrites the array as a copy does, once the message has come. If that has another number
    /// of bytes, the command fails with [`ErrorKind::Communication`]. One that fails or is cancelled
    /// still takes its message.
    pub fn receive<'a, T: Data>(
        &self,
        command: impl Into<Command<'a>>,
        array: &mut (impl Output<T> + ?Sized),
        from: usize,
        tag: u32,
    ) -> Result<Event> {
        let (command, bytes) = (labelled(command.into(), "receive"), array.len() * size_of::<T>());
        let mut message = self.message::<T>(command.queue, bytes, from, tag)?;
        // The guard makes the array's home current, and no command reads that before the gate opens.
        let room = message.staging.write().map(|mut bytes| Room(&raw mut *bytes))?;
        let arrived = command.after(&Event(message.done.event()));
        let copied = arrived.copy(&message.staging.slice(..bytes).cast()?, array)?;
        self.mailbox.post(Note::Receive(message, room));
        Ok(copied)
    }

    fn message<T>(&self, queue: &Queue, bytes: usize, rank: usize, tag: u32) -> Result<Message> {
        if rank >= self.size() {
            return Err(ErrorKind::InvalidArgument
                .because(format!("there is no rank {rank} in a job of {}", self.size())));
        }
        if tag > MAX_TAG {
            return Err(ErrorKind::InvalidArgument
                .because(format!("the tag {tag} is too great; MPI promises only {MAX_TAG}")));
        }
        if bytes > MAX_BYTES {
            return Err(ErrorKind::Unsupported.because(format!(
                "a message can have {MAX_BYTES} bytes, and the array has {bytes}; send it in slices"
            )));
        }
        Ok(Message {
            address: Address { rank: rank as c_int, tag: tag as c_int },
            staging: HostArray::zeroed_aligned(queue, bytes + 1, align_of::<T>())?,
            done: Gate::named("MPI"),
        })
    }
}
