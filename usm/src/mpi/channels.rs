//! The messages that are outstanding, in the order in which MPI has to match them.

use std::collections::{BTreeMap, VecDeque};
use std::task::{Poll, Waker};

use usm_runtime::Event;

use super::message::{Message, Room, Transfer};
use super::session::{Address, Session};

/// A queue for each address. Only its oldest message can start, and none is empty.
type Lines<T> = BTreeMap<Address, VecDeque<(Message, T)>>;

#[derive(Default)]
pub(super) struct Channels {
    /// Each with the copy that stages its data.
    sends: Lines<Event>,
    receives: Lines<Room>,
    transfers: Vec<Transfer>,
}

/// Starts the messages of each line, up to the first that is not ready. Says whether there were any.
fn start<T, R>(
    lines: &mut Lines<T>,
    readiness: impl Fn(Address, &T) -> Option<R>,
    mut start: impl FnMut(Message, T, R),
) -> bool {
    let mut any = false;
    lines.retain(|&address, line| {
        while let Some(ready) = line.front().and_then(|(_, with)| readiness(address, with))
            && let Some((message, with)) = line.pop_front()
        {
            start(message, with, ready);
            any = true;
        }
        !line.is_empty()
    });
    any
}

impl Channels {
    pub(super) fn add_send(&mut self, message: Message, copied: Event) {
        self.sends.entry(message.address).or_default().push_back((message, copied));
    }

    pub(super) fn add_receive(&mut self, message: Message, room: Room) {
        self.receives.entry(message.address).or_default().push_back((message, room));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sends.is_empty() && !self.is_receiving() && !self.is_transferring()
    }

    /// Whether a receive is waiting for its message to come.
    pub(super) fn is_receiving(&self) -> bool {
        !self.receives.is_empty()
    }

    pub(super) fn is_transferring(&self) -> bool {
        !self.transfers.is_empty()
    }

    /// Moves on whatever can, without waiting, and says whether anything did. `waker` is woken when
    /// a send that could not start can.
    pub(super) fn advance(&mut self, session: &Session, waker: &Waker) -> bool {
        let transfers = &mut self.transfers;
        let sent = start(
            &mut self.sends,
            |_, copied| match copied.peek(waker) {
                Poll::Ready(outcome) => Some(outcome),
                Poll::Pending => None,
            },
            |message, _, copied| transfers.extend(message.send(session, copied)),
        );
        let matched = start(
            &mut self.receives,
            |address, _| session.probe(address).transpose(),
            |message, room, probed| match probed {
                Ok(arrival) => transfers.extend(message.receive(session, room, arrival)),
                Err(cause) => message.done.fail(cause),
            },
        );
        let before = transfers.len();
        *transfers = transfers.drain(..).filter_map(|transfer| transfer.poll(session)).collect();
        sent || matched || transfers.len() < before
    }
}
