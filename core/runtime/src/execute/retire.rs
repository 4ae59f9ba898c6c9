//! Reading completion from the streams, and retiring what is complete.
//!
//! A thread that waits does this for itself. A background thread does it too, while any stream is
//! busy, so that memory is released and parked commands start without a call from the user.
//!
//! A command retires only after all its predecessors, since its outcome depends on theirs. Say that
//! a transfer is number 7 of a copy stream, and a kernel that reads it is number 3 of a compute stream:
//!
//! 1. One look finds the copy stream at 6, and a moment later the compute stream at 3.
//! 2. The kernel is complete, but its entry says that it comes after the transfer, so it stays.
//! 3. The next look finds 7. The transfer retires, and then the kernel: it takes its fault record,
//!    settles, lets go of its blocks, leaves its arrays' histories, and only then counts as retired.
//! 4. Its stream's count moves on last. The fault record and the driver's event are free from then.
//!
//! The locks are taken in this order: retirement's, the command's job, and then one at a time of
//! an array (and under it a pool), the queue (and under it the watchers) and the stream's list. The
//! commands that this frees are moved on after all of those are released.

use std::sync::Arc;
use std::time::Duration;

use super::{Device, Job, Node, Worklist};
use crate::driver::{STREAM_DEPTH, Ticket};
use crate::support::clock::Time;
use crate::support::log::log;
use crate::support::sync::atomic::{AtomicBool, Ordering};
use crate::support::sync::{Instant, Mutex, thread};
use crate::support::{Because, ErrorKind, Workers, clock, exiting, keep_for_ever};

/// The bounds of the pause between polls. It grows by an eighth each time, unless a poll finds
/// something waiting or a [`BATCH`]: each takes the driver's locks from whoever is submitting.
const PAUSE: [Duration; 2] = [Duration::from_micros(50), Duration::from_millis(1)];

/// Few enough commands that a full queue is refilled in time.
const BATCH: usize = 200;

/// How long the thread goes on looking at empty streams. Waking it costs a submit a system call.
const LINGER: Duration = Duration::from_millis(10);

/// What one look at the streams found.
pub(crate) struct Found {
    retired: usize,
    /// Whether a command or a future was waiting for that.
    was_awaited: bool,
}

pub(crate) struct Retirement {
    /// Held while commands are retired, which keeps them in order.
    lock: Mutex<()>,
    /// Set while the background thread is sure to look at the streams again.
    watching: AtomicBool,
    thread: Workers,
}

impl Retirement {
    pub(crate) fn new() -> Self {
        Self {
            lock: Mutex::new(()),
            watching: AtomicBool::new(false),
            thread: Workers::new("usm-retire", 1),
        }
    }
}

/// Waits in the driver for a command, and retires what is then complete.
pub(crate) fn retire_through(device: &Device, ticket: Ticket) {
    let completed = &device.streams[ticket.stream].completed;
    if device.check().is_ok()
        && completed.load(Ordering::Acquire) < ticket.number
        && let Err(reason) = device.driver.wait(ticket)
    {
        device.lose(&reason);
    }
    retire(device);
}

/// Retires what is complete, without waiting for the device.
pub(crate) fn retire(device: &Device) -> Found {
    let (mut woken, mut retired) = (Worklist::default(), 0);
    let retiring = device.retirement.lock.lock();
    let busy = || device.streams.iter().enumerate().filter(|(_, stream)| stream.is_busy());
    for (index, stream) in busy() {
        if device.check().is_ok() {
            match device.driver.progress(index) {
                Ok(number) => stream.completed.store(number, Ordering::Release),
                Err(reason) => device.lose(&reason),
            }
        }
    }
    while let Some(count) = busy().find_map(|(stream, _)| retire_oldest(device, stream, &mut woken))
    {
        retired += count;
    }
    // A command from the backlog may end without using the stream, so this runs on every poll.
    for stream in device.streams.iter().filter(|stream| stream.has_backlog.load(Ordering::Acquire))
    {
        let mut commands = stream.commands.lock();
        let room = STREAM_DEPTH as usize - commands.in_flight.len();
        let admitted = room.min(commands.backlog.len());
        woken.extend(commands.backlog.drain(..admitted));
        stream.has_backlog.store(!commands.backlog.is_empty(), Ordering::Release);
    }
    drop(retiring);
    let was_awaited = !woken.is_empty();
    woken.run();
    Found { retired, was_awaited }
}

/// Retires a stream's oldest command, if it can. Returns how many of the user's that stands for.
fn retire_oldest(device: &Device, index: usize, woken: &mut Worklist) -> Option<usize> {
    let stream = &device.streams[index];
    let is_retired =
        |t: &Ticket| device.streams[t.stream].retired.load(Ordering::Acquire) >= t.number;
    let (node, ticket) = match stream.commands.lock().in_flight.front() {
        Some(oldest) if oldest.after.iter().all(is_retired) => {
            (oldest.node.clone(), Ticket { stream: index, number: oldest.number })
        }
        _ => return None,
    };
    let complete = stream.completed.load(Ordering::Acquire) >= ticket.number;
    let loss = device.check().err();
    if !complete && loss.is_none() {
        return None;
    }

    let mut job = node.job.lock();
    if job.work.prints() {
        if complete && job.progress.failure.is_none() {
            // SAFETY: the command has the buffer, and the driver took all of it.
            unsafe { stream.printing.write(&job.work) };
        }
        stream.printing.is_taken.store(false, Ordering::Release);
    }
    if !complete {
        // Nothing says that the device has stopped touching these. The work holds its kernels,
        // and what a native command captured.
        keep_for_ever(std::mem::take(&mut job.work));
        job.blocks.iter().for_each(|block| block.leak());
        stream.leak();
        job.progress.failure = loss;
    } else {
        take_faults(device, &node, &mut job, ticket);
        job.timed_from.iter().for_each(|&time| take_span(device, &node, &job, ticket, time));
    }
    if job.uses_all_memory {
        device.allocator.indirect_access.end(complete);
    }
    let count = job.parts.len().max(1);
    woken.retire(&node, &mut job);
    // Only now may the command's fault record and the driver's event be used again.
    let mut commands = stream.commands.lock();
    commands.in_flight.pop_front();
    stream.retired.store(ticket.number, Ordering::Release);
    Some(count)
}

/// Fails a complete command, or its parts, with what its kernels recorded. The caller has the lock of
/// retirement.
fn take_faults(device: &Device, node: &Node, job: &mut Job, ticket: Ticket) {
    let mut first = u32::MAX;
    for link in 0..job.work.fault_records() {
        // SAFETY: the command is complete, and only the thread that has that lock retires it.
        let record = unsafe { device.streams[ticket.stream].faults.take(ticket.number, link) };
        let Some(record) = record else { continue };
        let panic = device.driver.take_panic(ticket, link);
        let fault = job.work.fault(device, link, &record, panic).unwrap_or_else(|| {
            ErrorKind::KernelFault
                .because(format!("a kernel of a group faulted on {}", device.name()))
        });
        let labelled = |node: &Node| match &node.identity.label {
            Some(label) => fault.kind().because(format!("in `{label}`, {fault}")),
            None => fault.clone(),
        };
        if let Some(part) = job.parts.get(link) {
            part.job.lock().progress.failure = Some(labelled(part));
        } else if record.step < first {
            // A group fails as a whole, with the fault of its earliest kernel.
            (first, job.progress.failure) = (record.step, Some(labelled(node)));
        }
    }
}

/// Notes when a complete command ran. That is after it was handed over and before now, and the
/// offset of the driver's clock is moved only as far as that requires.
fn take_span(device: &Device, node: &Node, job: &Job, ticket: Ticket, handed_over: Time) {
    let span = match device.driver.take_span(ticket) {
        Ok(span) => span,
        Err(error) => {
            return log!(warn, "`{}` was not timed: {error}", node.identity.name());
        }
    };
    let [start, length] =
        [span.start, span.end.saturating_sub(span.start)].map(|t| t.as_nanos() as Time);
    let now = clock::now();
    let length = length.min(now - handed_over);
    let guess = start.saturating_add(device.clock_offset.load(Ordering::Relaxed));
    let fitted = guess.clamp(handed_over, now - length);
    device.clock_offset.store(fitted.saturating_sub(start), Ordering::Relaxed);
    let busy_until = &device.streams[ticket.stream].busy_until;
    let start = busy_until.load(Ordering::Relaxed).max(fitted);
    busy_until.store(start + length, Ordering::Relaxed);
    job.ran(node, start..start + length);
}

/// Makes sure that the background thread will see what was just added to a stream.
pub(crate) fn watch_streams(device: &Arc<Device>) {
    let watching = &device.retirement.watching;
    if !watching.load(Ordering::SeqCst) && !watching.swap(true, Ordering::SeqCst) {
        let watched = device.clone();
        device.retirement.thread.run(move || poll_until_idle(&watched));
    }
}

fn poll_until_idle(device: &Device) {
    let (mut last_busy, mut pause) = (Instant::now(), PAUSE[0]);
    loop {
        thread::sleep(pause.max(PAUSE[0]));
        pause = (pause + pause / 8).clamp(PAUSE[0], PAUSE[1]);
        if !is_idle(device) {
            last_busy = Instant::now();
            match retire(device) {
                Found { was_awaited: true, .. } => pause = PAUSE[0],
                Found { retired: BATCH.., .. } => pause /= 2,
                _ => {}
            }
        } else if last_busy.elapsed() > LINGER || exiting::check().is_err() {
            // A submitter that still saw the flag set has already put its command in a stream.
            device.retirement.watching.store(false, Ordering::SeqCst);
            if is_idle(device) || device.retirement.watching.swap(true, Ordering::SeqCst) {
                return;
            }
        }
    }
}

fn is_idle(device: &Device) -> bool {
    device.streams.iter().all(|stream| {
        let commands = stream.commands.lock();
        commands.in_flight.is_empty() && commands.backlog.is_empty()
    })
}

/// Whether the driver has no command, counting one that is being handed over.
pub(crate) fn is_drained(device: &Device) -> bool {
    device.streams.iter().all(|stream| {
        let issued = stream.issued.try_lock();
        issued.is_some_and(|issued| *issued == stream.retired.load(Ordering::Acquire))
    })
}
