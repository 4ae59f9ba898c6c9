//! Taking commands, and holding the runtime to the order of calls that it promises.

use std::sync::Arc;

use usm_runtime::Info;
use usm_runtime::driver::{STREAM_DEPTH, Ticket};

use crate::Logged;
use crate::command::{Command, Named, Stream};
use crate::state::State;
use crate::task::{Recording, Task};
use crate::violation::{Verdict, promise};

/// Differs between threads that are alive. Unlike a thread's id, it can be had while one exits.
fn thread_mark() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl State {
    pub(crate) fn stream(&self, index: usize) -> Verdict<&Stream> {
        promise!(index < self.streams.len(), "there is no stream {index}");
        Ok(&self.streams[index])
    }

    pub(crate) fn check_signalled(&self, ticket: Ticket) -> Verdict {
        let issued = self.stream(ticket.stream)?.issued();
        promise!((1..=issued).contains(&ticket.number), "{} is not signalled", Named(ticket));
        Ok(())
    }

    /// The command that a stream is being handed.
    fn open_on(&mut self, stream: usize) -> Verdict<&mut Command> {
        self.stream(stream)?;
        let (open, thread) = (&mut self.streams[stream].open, thread_mark());
        promise!(*open.thread.get_or_insert(thread) == thread, "two threads are handing it over");
        Ok(open)
    }

    /// The command that `ticket` will name.
    pub(crate) fn open(&mut self, ticket: Ticket) -> Verdict<&mut Command> {
        let next = self.stream(ticket.stream)?.issued() + 1;
        promise!(ticket.number == next, "the stream's next number is {next}");
        self.open_on(ticket.stream)
    }

    pub(crate) fn order(&mut self, stream: usize, after: Ticket) -> Verdict {
        self.check_signalled(after)?;
        promise!(stream != after.stream, "it is ordered after its own stream");
        let other = &self.streams[after.stream];
        let mut clock = other.get(after.number).map_or(&other.reported_clock, |c| &c.clock).clone();
        clock[after.stream] = after.number;
        let open = self.open_on(stream)?;
        promise!(!open.has_operations, "it is ordered after it was given an operation");
        open.clock.iter_mut().zip(clock).for_each(|(own, other)| *own = other.max(*own));
        Ok(())
    }

    pub(crate) fn time(&mut self, ticket: Ticket) -> Verdict {
        let open = self.open(ticket)?;
        promise!(!open.is_timed && !open.has_operations, "it is timed twice, or too late");
        open.is_timed = true;
        Ok(())
    }

    pub(crate) fn enqueue(&mut self, info: &Info, ticket: Ticket, task: Task) -> Verdict {
        self.open(ticket)?.has_operations = true;
        self.admit(info, ticket.stream, &task)?;
        self.note(task.logged());
        self.streams[ticket.stream].open.tasks.push(task);
        Ok(())
    }

    pub(crate) fn replay(&mut self, info: &Info, ticket: Ticket, recording: &Recording) -> Verdict {
        self.open(ticket)?.recordings.push(Arc::downgrade(&recording.0));
        self.note(Logged::Replay);
        recording.0.iter().try_for_each(|task| self.enqueue(info, ticket, task.clone()))
    }

    /// Closes the stream's open command, whatever is wrong with it, so that waits for it end.
    pub(crate) fn signal(&mut self, ticket: Ticket) {
        let verdict = self.open(ticket).map(drop).and_then(|()| {
            let stream = &self.streams[ticket.stream];
            promise!(
                (stream.unreported.len() as u64) < STREAM_DEPTH,
                "its stream already has {STREAM_DEPTH} commands that are not reported complete"
            );
            self.check_order(&stream.open)
        });
        self.judge_command(ticket, verdict);
        if let Some(stream) = self.streams.get_mut(ticket.stream) {
            let mut next = Command { clock: stream.open.clock.clone(), ..Command::default() };
            next.clock[ticket.stream] = stream.issued() + 1;
            stream.unreported.push_back(std::mem::replace(&mut stream.open, next));
        }
    }
}
