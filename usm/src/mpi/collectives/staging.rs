//! Checking a collective's arguments, and submitting its copies and its gate.

use std::task::{Poll, Waker, ready};

use usm_runtime::{Because, Gate};

use super::Collective;
use super::calls::Started;
use super::signature::Signature;
use crate::mpi::World;
use crate::mpi::commands::{MAX_BYTES, labelled};
use crate::mpi::message::Room;
use crate::mpi::progress::Note;
use crate::mpi::session::{Position, Session};
use crate::{Command, Data, Error, ErrorKind, Event, HostArray, Input, Output, Result};

/// The staging arrays of a collective that MPI has not been given yet.
pub(super) struct Staged {
    /// What this rank gives. Only `copied` writes it.
    given: HostArray<u8>,
    /// The copy of the input. It also stands for the command's events, so a rank that gives nothing
    /// has an empty one.
    copied: Event,
    /// What this rank takes. Only one copy reads it, which is behind `done`.
    taken: HostArray<u8>,
    room: Room,
    done: Gate,
}

impl Staged {
    /// How the copy of the input has ended, if it has.
    pub(super) fn poll(&self, waker: &Waker) -> Poll<Result<()>> {
        ready!(self.copied.0.peek(waker))?;
        Poll::Ready(self.given.read().map(drop))
    }

    pub(super) fn fail(self, cause: Error) {
        // Memory goes first, as it does after a transfer.
        drop((self.given, self.taken));
        self.done.fail(cause);
    }

    /// Has MPI move the data, or else fails the command.
    ///
    /// # Safety
    ///
    /// It was staged for `signature`, and this is the next collective of every rank, with the same.
    pub(super) unsafe fn start(
        self,
        session: &Session,
        signature: &Signature,
    ) -> Option<(Started<[HostArray<u8>; 2]>, Gate)> {
        let given = self.given.read().map(|bytes| &raw const *bytes);
        let started = given.and_then(|given| {
            // SAFETY: the caller's promise. `check` has bounded the shares, and `stage` has sized the
            // arrays for them. The one writer of the first has retired, and the one reader of the
            // second is behind the gate.
            unsafe {
                Started::start(session, signature, (given, self.room.0), [self.given, self.taken])
            }
        });
        match started {
            Ok(started) => return Some((started, self.done)),
            Err(cause) => self.done.fail(cause),
        }
        None
    }
}

/// Checks the arguments, with the lengths of the arrays that this rank uses.
fn check(signature: &Signature, position: Position, lens: [Option<usize>; 2]) -> Result<()> {
    let Signature { operation, share, element_size, .. } = *signature;
    let refuse = |kind: ErrorKind, problem: String| {
        Err(kind.because(format!("cannot run {signature}: {problem}")))
    };
    let (root, size) = (operation.root().unwrap_or(0), position.size);
    if root >= size {
        return refuse(
            ErrorKind::InvalidArgument,
            format!("there is no rank {root} in a job of {size}"),
        );
    }
    if operation.reducer().is_some_and(|reducer| reducer.function.is_none()) {
        return refuse(ErrorKind::Unsupported, "only integers can be combined so".into());
    }
    let [given, taken] = operation.shares(Position { rank: root, ..position });
    if (share * element_size).saturating_mul(given.max(taken)) > MAX_BYTES {
        let problem = format!("each array can have {MAX_BYTES} bytes; work in slices");
        return refuse(ErrorKind::Unsupported, problem);
    }
    let arrays = ["input", "output"].into_iter().zip(lens).zip(operation.shares(position));
    for ((name, len), shares) in arrays {
        if let Some(len) = len.filter(|&len| len != shares * share) {
            let problem = format!("`{name}` has {len} elements, and needs {shares} × {share}");
            return refuse(ErrorKind::InvalidArgument, problem);
        }
    }
    Ok(())
}

impl World {
    /// Submits this rank's part of a collective, with the arrays that it uses. A part that is refused
    /// is posted too, as a failure, so that the other ranks do not wait for it.
    pub(super) fn take_part<T: Data>(
        &self,
        command: Command<'_>,
        signature: Signature,
        input: Option<&(impl Input<T> + ?Sized)>,
        output: Option<&mut (impl Output<T> + ?Sized)>,
    ) -> Result<Event> {
        let lens = [input.map(Input::len), output.as_deref().map(Input::len)];
        let submitted = check(&signature, self.position, lens)
            .and_then(|()| stage(command, &signature, self.position, input, output));
        let (staged, event) = match submitted {
            Ok((staged, event)) => (Some(staged), Ok(event)),
            Err(cause) => (None, Err(cause)),
        };
        let failure = event.as_ref().err().cloned();
        self.mailbox.post(Note::Collective(Box::new(Collective { signature, staged, failure })));
        event
    }
}

fn stage<T: Data>(
    command: Command<'_>,
    signature: &Signature,
    position: Position,
    input: Option<&(impl Input<T> + ?Sized)>,
    output: Option<&mut (impl Output<T> + ?Sized)>,
) -> Result<(Staged, Event)> {
    let (queue, name) = (command.queue, signature.operation.name());
    let [given, taken] = signature.operation.shares(position).map(|shares| {
        HostArray::zeroed_aligned(queue, shares * signature.share * size_of::<T>(), align_of::<T>())
    });
    let (mut given, mut taken, done) = (given?, taken?, Gate::named("MPI"));
    // Taking a guard marks the array as written on the host. MPI writes it after the guard is gone,
    // which is sound because no command reads it before the gate opens.
    let room = taken.write().map(|mut bytes| Room(&raw mut *bytes))?;

    let (command, mut ending) =
        (labelled(command, name), queue.command().after(&Event(done.event())));
    ending.label = command.label.clone();
    let copied = match input {
        Some(input) => command.copy(input, &mut given.cast_mut()?)?,
        None => command.copy(&taken.slice(..0), &mut given)?,
    };
    let event = match output {
        Some(output) => ending.copy(&taken.cast()?, output)?,
        None => Event(ending.inner().marker(name)),
    };
    Ok((Staged { given, copied, taken, room, done }, event))
}
