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

/// MPI counts in an `int`, and a message ends in a byte that says whether it is data or a failure.
pub(super) const MAX_BYTES: usize = c_int::MAX as usize - 1;

/// Gives a command a label, unless it has one.
pub(super) fn labelled<'a>(command: Command<'a>, default: &str) -> Command<'a> {
    if command.label.is_some() { command } else { command.label(default) }
}

impl World {
    /// Sends an array of any kind to the rank `to`, and returns without waiting.
    ///
    /// `command` is a `&Queue`, or a [`Command`] with events or a label. Between two ranks, the
    /// sends and the receives with the same `tag` are matched in the order of their submission.
    /// [`World`] has an example.
    ///
    /// The command first copies the array, so later commands can overwrite it while the message is
    /// on its way. The event completes when MPI has finished with the message, which may not be
    /// until the other rank receives it. If a command that wrote the array has failed, the send
    /// fails, and so does the receive, which quotes the cause.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if there is no such rank, if `tag` is above 32,767, if the command
    ///   declares an array with `reads` or `writes`, or if the call is inside the closure of the
    ///   queue's `group` or `record`.
    /// - `Unsupported` if the array has more than 2³¹ − 2 bytes.
    /// - `OutOfMemory` if there is no room for the message in host memory.
    ///
    /// After an error, nothing is sent.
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

    /// Receives a message from the rank `from` into an array of any kind, and returns without
    /// waiting.
    ///
    /// The command overwrites the array once the message has come. [`send`](Self::send) says how
    /// messages are matched. A receive that fails or is cancelled still takes its message, so the
    /// later ones are matched as they would have been.
    ///
    /// # Errors
    ///
    /// The call has the same errors as [`send`](Self::send), and then takes no message.
    ///
    /// The command fails later with [`ErrorKind::Communication`] if the message does not have as
    /// many bytes as the array, or if the sender's data had failed.
    pub fn receive<'a, T: Data>(
        &self,
        command: impl Into<Command<'a>>,
        array: &mut (impl Output<T> + ?Sized),
        from: usize,
        tag: u32,
    ) -> Result<Event> {
        let (command, bytes) = (labelled(command.into(), "receive"), array.len() * size_of::<T>());
        let mut message = self.message::<T>(command.queue, bytes, from, tag)?;
        // Taking a guard marks the array as written on the host. MPI writes it after the guard is gone,
        // which is sound because no command reads it before the gate opens.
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
