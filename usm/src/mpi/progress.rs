//! The thread that gives messages and collectives to MPI and learns of their completion.
//!
//! It never blocks in MPI, so any number of messages can be outstanding. It polls only while MPI has
//! something to report, and otherwise sleeps until it is told of more.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use usm_runtime::{Because, Event, guarded};

use super::channels::Channels;
use super::collectives::{Collective, Collectives};
use super::message::{Message, Room};
use super::session::Session;
use crate::{Error, ErrorKind};

/// The pause between polls is an eighth of the time since the last progress, up to this.
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

/// The same during a transfer, which many libraries move only while they are called.
const LONGEST_PAUSE_IN_TRANSFER: Duration = Duration::from_micros(100);

pub(super) enum Note {
    /// A send, with the copy that stages its data.
    Send(Message, Event),
    Receive(Message, Room),
    Collective(Box<Collective>),
    /// A copy that stages data has ended.
    Wake,
    Finalize,
    /// The world has been dropped.
    Close,
}

/// The world's way to reach the thread.
pub(super) struct Mailbox(Sender<Note>);

/// The thread's end of it.
pub(super) struct Inbox {
    notes: Receiver<Note>,
    waker: Waker,
}

struct Bell(Sender<Note>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        drop(self.0.send(Note::Wake));
    }
}

pub(super) fn mailbox() -> (Mailbox, Inbox) {
    let (sender, notes) = mpsc::channel();
    (Mailbox(sender.clone()), Inbox { notes, waker: Arc::new(Bell(sender)).into() })
}

impl Mailbox {
    /// If the thread has stopped, the note is dropped, and its gate cancels the command.
    pub(super) fn post(&self, note: Note) {
        drop(self.0.send(note));
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        self.post(Note::Close);
    }
}

pub(super) fn stopped() -> Error {
    ErrorKind::Communication.because("the thread that calls MPI has panicked")
}

/// Serves until the world is gone and nothing is outstanding, or the process begins to exit.
pub(super) fn serve(session: Session, Inbox { notes, waker }: &Inbox) {
    let (mut channels, mut last_progress) = (Channels::default(), Instant::now());
    let (mut collectives, mut is_open, mut finalizes) = (Collectives::default(), true, false);
    while is_open || !channels.is_empty() || !collectives.is_empty() {
        let pause = last_progress.elapsed() / 8;
        let first = if channels.is_transferring() || collectives.is_transferring() {
            notes.recv_timeout(pause.min(LONGEST_PAUSE_IN_TRANSFER)).ok()
        } else if channels.is_receiving() || collectives.is_agreeing() {
            notes.recv_timeout(pause.min(LONGEST_PAUSE)).ok()
        } else {
            notes.recv().ok()
        };
        let is_news = first.is_some();
        for note in first.into_iter().chain(notes.try_iter()) {
            match note {
                Note::Send(message, copied) => channels.add_send(message, copied),
                Note::Receive(message, room) => channels.add_receive(message, room),
                Note::Collective(collective) => collectives.add(*collective),
                Note::Wake => {}
                Note::Finalize => {
                    collectives.add(Collective::last());
                    (is_open, finalizes) = (false, true);
                }
                Note::Close => is_open = false,
            }
        }
        // A driver releases its pinned memory at exit, so MPI must not be moving any by then.
        let advance =
            || Ok(channels.advance(&session, waker) | collectives.advance(&session, waker));
        let Ok(has_moved) = guarded(advance) else { return };
        if has_moved || is_news {
            last_progress = Instant::now();
        }
    }
    if finalizes {
        session.finalize();
    }
}
