//! Reading completion from the lanes, and retiring what is complete.
//!
//! A thread that waits does this for itself. A background thread does it too, while any lane is
//! busy, so that memory is released and parked commands start without a call from the user.

use std::sync::Arc;
use std::time::Duration;

use crate::driver::Ticket;
use crate::graph::{Job, Node, Worklist};
use crate::log::log;

use crate::sync::atomic::{AtomicBool, Ordering};
use crate::sync::{Instant, Mutex, thread};
use crate::trace::{self, Time};
use crate::workers::Workers;
use crate::{Because, Device, Error, ErrorKind, exit};

/// The bounds of the pause between polls. It grows by an eighth each time, unless a poll finds
/// something waiting or a [`BATCH`]: each takes the driver's locks from whoever is submitting.
const PAUSE: [Duration; 2] = [Duration::from_micros(50), Duration::from_millis(1)];

/// Few enough commands that a full queue is refilled in time.
const BATCH: usize = 200;

/// What one look at the lanes found.
pub(crate) struct Found {
    retired: usize,
    /// Whether a command or a future was waiting for that.
    was_awaited: bool,
}

/// How long the thread goes on looking at empty lanes. Waking it costs a submit a system call.
const LINGER: Duration = Duration::from_millis(10);

pub(crate) struct Retirement {
    /// Held while commands are retired, which keeps them in order.
    turn: Mutex<()>,
    /// Set while the background thread is sure to look at the lanes again.
    watching: AtomicBool,
    thread: Workers,
}

impl Retirement {
    pub(crate) fn new() -> Self {
        Self {
            turn: Mutex::new(()),
            watching: AtomicBool::new(false),
            thread: Workers::new("usm-retire", 1),
        }
    }
}

impl Device {
    /// Waits in the driver for a command, and retires what is then complete.
    pub(crate) fn retire_through(&self, ticket: Ticket) {
        let completed = &self.lanes[ticket.lane].completed;
        if self.check().is_ok()
            && completed.load(Ordering::Acquire) < ticket.number
            && let Err(reason) = self.driver.wait(ticket)
        {
            self.lose(&reason);
        }
        self.retire();
    }

    /// Retires what is complete, without waiting for the device.
    pub(crate) fn retire(&self) -> Found {
        let (mut woken, mut retired) = (Worklist::default(), 0);
        let turn = self.retirement.turn.lock();
        let busy = || self.lanes.iter().enumerate().filter(|(_, lane)| lane.is_busy());
        for (index, lane) in busy() {
            if self.check().is_ok() {
                match self.driver.progress(index) {
                    Ok(number) => lane.completed.store(number, Ordering::Release),
                    Err(reason) => self.lose(&reason),
                }
            }
        }
        while busy().any(|(lane, _)| self.retire_oldest(lane, &mut woken)) {
            retired += 1;
        }
        // A command from the backlog may end without using the lane, so this runs on every poll.
        for lane in self.lanes.iter().filter(|lane| lane.has_backlog.load(Ordering::Acquire)) {
            let mut commands = lane.commands.lock();
            let room = crate::driver::LANE_DEPTH as usize - commands.in_flight.len();
            let admitted = room.min(commands.backlog.len());
            woken.extend(commands.backlog.drain(..admitted));
            lane.has_backlog.store(!commands.backlog.is_empty(), Ordering::Release);
        }
        drop(turn);
        let was_awaited = !woken.is_empty();
        woken.run();
        Found { retired, was_awaited }
    }

    fn retire_oldest(&self, index: usize, woken: &mut Worklist) -> bool {
        let lane = &self.lanes[index];
        let is_retired =
            |t: &Ticket| self.lanes[t.lane].retired.load(Ordering::Acquire) >= t.number;
        let (node, ticket) = match lane.commands.lock().in_flight.front() {
            Some(oldest) if oldest.after.iter().all(is_retired) => {
                (oldest.node.clone(), Ticket { lane: index, number: oldest.number })
            }
            _ => return false,
        };
        let complete = lane.completed.load(Ordering::Acquire) >= ticket.number;
        let loss = self.check().err();
        if !complete && loss.is_none() {
            return false;
        }

        let mut job = node.job.lock();
        if job.work.prints() {
            if complete && job.failure.is_none() {
                // SAFETY: the command has the buffer, and the driver took all of it.
                unsafe { lane.printing.write(&job.work) };
            }
            lane.printing.is_taken.store(false, Ordering::Release);
        }
        if !complete {
            // Nothing says that the device has stopped touching these. The work holds its kernels,
            // and what a native command captured.
            std::mem::forget(std::mem::take(&mut job.work));
            job.blocks.iter().for_each(|block| block.leak());
            lane.leak();
            job.failure = loss;
        } else {
            job.failure = self.take_fault(&node, &job, ticket).or(job.failure.take());
            job.timed_from.iter().for_each(|&time| self.take_span(&node, &job, ticket, time));
        }
        if job.is_blanket {
            self.supplier.blanket.end(complete);
        }
        woken.retire(&node, &mut job);
        // Only now may the command's fault record and the driver's event be used again.
        let mut commands = lane.commands.lock();
        commands.in_flight.pop_front();
        lane.retired.store(ticket.number, Ordering::Release);
        true
    }

    /// What a complete command's kernels recorded. The caller has the turn.
    fn take_fault(&self, node: &Node, job: &Job, ticket: Ticket) -> Option<Error> {
        let faults = Some(&self.lanes[ticket.lane].faults).filter(|_| job.work.can_fault())?;
        // SAFETY: the command is complete, and only the thread that has the turn retires it.
        let record = unsafe { faults.take(ticket.number) }?;
        let fault =
            job.work.fault(self, &record, self.driver.take_panic(ticket)).unwrap_or_else(|| {
                ErrorKind::KernelFault
                    .because(format!("a kernel of a group faulted on {}", self.name()))
            });
        Some(match &node.identity.label {
            Some(label) => fault.kind().because(format!("in `{label}`, {fault}")),
            None => fault,
        })
    }

    /// Notes when a complete command ran. That is after it was handed over and before now, and the
    /// offset of the driver's clock is moved only as far as that requires.
    fn take_span(&self, node: &Node, job: &Job, ticket: Ticket, handed_over: Time) {
        let span = match self.driver.take_span(ticket) {
            Ok(span) => span,
            Err(error) => {
                return log!(warn, "`{}` was not timed: {error}", node.identity.name());
            }
        };
        let [start, length] =
            [span.start, span.end.saturating_sub(span.start)].map(|t| t.as_nanos() as Time);
        let now = trace::now();
        let length = length.min(now - handed_over);
        let guess = start.saturating_add(self.clock_offset.load(Ordering::Relaxed));
        let fitted = guess.clamp(handed_over, now - length);
        self.clock_offset.store(fitted.saturating_sub(start), Ordering::Relaxed);
        let busy_until = &self.lanes[ticket.lane].busy_until;
        let start = busy_until.load(Ordering::Relaxed).max(fitted);
        busy_until.store(start + length, Ordering::Relaxed);
        job.ran(node, start..start + length);
    }

    /// Makes sure that the background thread will see what was just added to a lane.
    pub(crate) fn watch_lanes(self: &Arc<Self>) {
        let watching = &self.retirement.watching;
        if !watching.load(Ordering::SeqCst) && !watching.swap(true, Ordering::SeqCst) {
            let device = self.clone();
            self.retirement.thread.run(move || device.poll_until_idle());
        }
    }

    fn poll_until_idle(&self) {
        let (mut last_busy, mut pause) = (Instant::now(), PAUSE[0]);
        loop {
            thread::sleep(pause.max(PAUSE[0]));
            pause = (pause + pause / 8).clamp(PAUSE[0], PAUSE[1]);
            if !self.is_idle() {
                last_busy = Instant::now();
                match self.retire() {
                    Found { was_awaited: true, .. } => pause = PAUSE[0],
                    Found { retired: BATCH.., .. } => pause /= 2,
                    _ => {}
                }
            } else if last_busy.elapsed() > LINGER || exit::check().is_err() {
                // A submitter that still saw the flag set has already put its command in a lane.
                self.retirement.watching.store(false, Ordering::SeqCst);
                if self.is_idle() || self.retirement.watching.swap(true, Ordering::SeqCst) {
                    return;
                }
            }
        }
    }

    fn is_idle(&self) -> bool {
        self.lanes.iter().all(|lane| {
            let commands = lane.commands.lock();
            commands.in_flight.is_empty() && commands.backlog.is_empty()
        })
    }

    /// Whether the driver has no command, counting one that is being handed over.
    pub(crate) fn is_drained(&self) -> bool {
        self.lanes.iter().all(|lane| {
            let issued = lane.issued.try_lock();
            issued.is_some_and(|issued| *issued == lane.retired.load(Ordering::Acquire))
        })
    }
}
