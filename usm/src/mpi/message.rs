//! One send or receive, from its submission until MPI has finished with it.
//!
//! A message is an array's bytes and then a mark. If the sender's data has failed, the message is
//! the text of that failure instead, so the receiver fails too and does not wait for ever.

use std::mem::ManuallyDrop;

use usm_runtime::{Because, Gate};

use super::session::{Address, Arrival, Request, Session};
use crate::{Error, ErrorKind, HostArray, Result};

/// The marks. A new array ends with the first, as it is all zeros.
const DATA: u8 = 0;
const FAILURE: u8 = 1;

/// A send or a receive that MPI has not been given yet.
pub(super) struct Message {
    pub(super) address: Address,
    /// Pinned memory for the data and the mark. Only this message and one copy use it.
    pub(super) staging: HostArray<u8>,
    /// What the rest of the command waits for.
    pub(super) done: Gate,
}

/// Bytes of a staging array that the holder may write until it opens the message's gate.
pub(super) struct Room(pub(super) *mut [u8]);

// SAFETY: it is a `&mut [u8]` in all but name.
unsafe impl Send for Room {}

/// A message that MPI has.
pub(super) struct Transfer {
    request: Request,
    done: Gate,
    /// The request's memory: the staging array, or else a vector. It leaks unless MPI has said that
    /// it has finished.
    memory: ManuallyDrop<(HostArray<u8>, Vec<u8>)>,
    /// For a receive, the sender and where the message goes.
    incoming: Option<(Address, *const [u8])>,
}

impl Message {
    /// Starts a send whose copy to the staging array has ended with `copied`.
    pub(super) fn send(self, session: &Session, copied: Result<()>) -> Option<Transfer> {
        let mut text = Vec::new();
        let data = copied.and_then(|()| self.staging.read().map(|bytes| &raw const *bytes));
        let bytes = data.unwrap_or_else(|cause| {
            text = [cause.to_string().as_bytes(), &[FAILURE]].concat();
            &raw const *text
        });
        // SAFETY: `World::send` has checked the length. The transfer keeps both buffers, and the
        // only command that writes the staging array has retired.
        let request = unsafe { session.send(bytes, self.address) };
        self.started(request, text, None)
    }

    /// Starts a receive. A message of another length is taken too, which keeps later ones in step.
    pub(super) fn receive(self, session: &Session, room: Room, new: Arrival) -> Option<Transfer> {
        let fits = new.bytes == room.0.len();
        let mut other = vec![0; if fits { 0 } else { new.bytes }];
        let bytes = if fits { room.0 } else { &raw mut *other };
        // SAFETY: either buffer has the message's length, and the transfer keeps both. The only
        // command that reads the staging array is behind the gate.
        let request = unsafe { session.receive(new, bytes.cast()) };
        let incoming = Some((self.address, bytes.cast_const()));
        self.started(request, other, incoming)
    }

    fn started(
        self,
        request: Result<Request>,
        other: Vec<u8>,
        incoming: Option<(Address, *const [u8])>,
    ) -> Option<Transfer> {
        let (done, memory) = (self.done, ManuallyDrop::new((self.staging, other)));
        match request {
            Ok(request) => return Some(Transfer { request, done, memory, incoming }),
            Err(cause) => done.fail(cause),
        }
        None
    }
}

impl Transfer {
    /// Lets the rest of the command run if MPI has finished, and otherwise gives the transfer back.
    pub(super) fn poll(mut self, session: &Session) -> Option<Self> {
        match session.test(&mut self.request) {
            Ok(false) => return Some(self),
            Err(cause) => self.done.fail(cause),
            Ok(true) => {
                let problem = self.incoming.and_then(|(sender, bytes)| {
                    // SAFETY: the bytes are in `memory`, and MPI has finished with them.
                    problem_with(unsafe { &*bytes }, self.memory.0.len(), sender)
                });
                // Memory goes first, so that whoever sees the command end sees it released.
                drop(ManuallyDrop::into_inner(self.memory));
                match problem {
                    Some(cause) => self.done.fail(cause),
                    None => self.done.open(),
                }
            }
        }
        None
    }
}

fn problem_with(message: &[u8], expected: usize, Address { rank, tag }: Address) -> Option<Error> {
    let problem = match message {
        [.., DATA] if message.len() == expected => return None,
        [text @ .., FAILURE] => format!("its data had failed: {}", String::from_utf8_lossy(text)),
        _ => format!(
            "it has {} bytes, and the array has {}; make them equal",
            message.len().saturating_sub(1),
            expected - 1
        ),
    };
    Some(
        ErrorKind::Communication.because(format!(
            "cannot receive the message from rank {rank} with tag {tag}: {problem}"
        )),
    )
}
