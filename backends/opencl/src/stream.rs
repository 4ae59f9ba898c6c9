//! An in-order command queue, and the events that say how far it has got.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::error_codes::ClError;
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::types::cl_event;
use smallvec::SmallVec;
use usm_runtime::driver::Ticket;
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, ErrorKind, Result};

use crate::context::Context;
use crate::failed;
use crate::owned::Owned;

pub(crate) struct Stream {
    queue: Owned<CommandQueue>,
    /// Takes the timed commands, so that the others do not pay for profiling.
    timed_queue: OnceLock<Owned<CommandQueue>>,
    open: Mutex<OpenCommand>,
    unfinished: Mutex<Unfinished>,
    /// A driver need not start a command until its queue is flushed.
    unflushed: AtomicBool,
}

/// Where an operation goes, and the events that it waits for.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub(crate) queue: &'a CommandQueue,
    pub(crate) after: &'a [cl_event],
}

impl Slot<'_> {
    /// The wait list as C takes it: an empty one has to be null.
    pub(crate) fn list(&self) -> (u32, *const cl_event) {
        let start = if self.after.is_empty() { std::ptr::null() } else { self.after.as_ptr() };
        (self.after.len() as u32, start)
    }

    /// Enqueues an operation that only waits.
    pub(crate) fn mark(&self) -> Result<Event> {
        // SAFETY: the events are alive, and of this queue's context.
        unsafe { self.queue.enqueue_marker_with_wait_list(self.after) }
            .map_err(failed("clEnqueueMarkerWithWaitList"))
    }
}

/// The command that is being handed over.
#[derive(Default)]
struct OpenCommand {
    /// What its next operation has to wait for.
    after: Vec<Owned<Event>>,
    /// How many operations it has.
    operations: usize,
    is_timed: bool,
    /// Whether the last operation went to the queue for timed commands.
    was_timed: bool,
}

#[derive(Default)]
struct Unfinished {
    /// Each operation's event, and the number of its command once that is signalled.
    events: VecDeque<(Owned<Event>, u64)>,
    /// How many operations came before those.
    finished: u64,
    completed: u64,
    /// The first and the last event of each timed command.
    timed: HashMap<u64, [Owned<Event>; 2]>,
}

/// The number of a command that is still being handed over.
const OPEN: u64 = u64::MAX;

/// Counts a stream's operations from one.
pub(crate) type Serial = u64;

fn share(event: &Event) -> Result<Owned<Event>> {
    // SAFETY: the event is alive.
    unsafe { cl3::event::retain_event(event.get()) }.map_err(failed("clRetainEvent"))?;
    Ok(Owned::new(Event::new(event.get())))
}

/// An in-order queue, by the call that OpenCL 1.2 has too.
pub(crate) fn queue(context: &Context, properties: u64) -> Result<Owned<CommandQueue>, ClError> {
    // SAFETY: the device is that of the context.
    unsafe { CommandQueue::create(context, context.device, properties) }.map(Owned::new)
}

impl Stream {
    pub(crate) fn new(context: &Context) -> Result<Self, ClError> {
        let queue = queue(context, 0)?;
        Ok(Self {
            queue,
            timed_queue: OnceLock::new(),
            open: Mutex::default(),
            unfinished: Mutex::default(),
            unflushed: AtomicBool::new(false),
        })
    }

    fn flush(&self) -> Result<()> {
        if self.unflushed.swap(false, Ordering::AcqRel) {
            let mut queues = [&self.queue].into_iter().chain(self.timed_queue.get());
            let outcome = queues.try_for_each(|queue| queue.flush()).map_err(failed("clFlush"));
            outcome.inspect_err(|_| self.unflushed.store(true, Ordering::Release))
        } else {
            Ok(())
        }
    }

    /// The last event of a signalled command, unless that is known to be complete.
    fn event_of(&self, number: u64) -> Result<Option<Owned<Event>>> {
        let events = &self.unfinished.lock().events;
        let end = events.partition_point(|(_, own)| *own <= number);
        end.checked_sub(1).map(|last| share(&events[last].0)).transpose()
    }

    pub(crate) fn follow(&self, other: &Self, number: u64) -> Result<()> {
        self.follow_event(other, other.event_of(number)?)
    }

    pub(crate) fn follow_operation(&self, other: &Self, serial: Serial) -> Result<()> {
        let unfinished = other.unfinished.lock();
        let place = serial.checked_sub(unfinished.finished + 1);
        let event = place.map(|place| share(&unfinished.events[place as usize].0)).transpose()?;
        drop(unfinished);
        self.follow_event(other, event)
    }

    fn follow_event(&self, other: &Self, event: Option<Owned<Event>>) -> Result<()> {
        let Some(event) = event else { return Ok(()) };
        self.open.lock().after.push(event);
        // An event may be waited for in another queue only once its own is flushed.
        other.flush()
    }

    pub(crate) fn time(&self, context: &Context) -> Result<()> {
        if self.timed_queue.get().is_none() {
            let queue = queue(context, CL_QUEUE_PROFILING_ENABLE)
                .map_err(failed("clCreateCommandQueue"))?;
            self.timed_queue.get_or_init(|| queue);
        }
        self.open.lock().is_timed = true;
        Ok(())
    }

    pub(crate) fn take_span(&self, number: u64) -> Result<Range<Duration>> {
        let [first, last] =
            self.unfinished.lock().timed.remove(&number).ok_or_else(Ticket::untimed)?;
        let read = |time: Result<u64, ClError>| {
            time.map(Duration::from_nanos).map_err(failed("clGetEventProfilingInfo"))
        };
        Ok(read(first.profiling_command_start())?..read(last.profiling_command_end())?)
    }

    pub(crate) fn enqueue(&self, call: impl FnOnce(Slot<'_>) -> Result<Event>) -> Result<Serial> {
        let mut open = self.open.lock();
        if open.is_timed != open.was_timed {
            // Only an event keeps the stream in order across its two queues.
            open.after.extend(self.event_of(OPEN)?);
            open.was_timed = open.is_timed;
            self.flush()?;
        }
        let queue = self.timed_queue.get().filter(|_| open.is_timed).unwrap_or(&self.queue);
        let after: SmallVec<[cl_event; 4]> = open.after.iter().map(|event| event.get()).collect();
        let event = Owned::new(call(Slot { queue, after: &after })?);
        self.unflushed.store(true, Ordering::Release);
        open.after.clear();
        open.operations += 1;
        let mut unfinished = self.unfinished.lock();
        unfinished.events.push_back((event, OPEN));
        Ok(unfinished.finished + unfinished.events.len() as u64)
    }

    pub(crate) fn signal(&self, number: u64) -> Result<()> {
        if self.open.lock().operations == 0 {
            self.enqueue(|slot| slot.mark())?;
        }
        let OpenCommand { operations, is_timed, .. } = &mut *self.open.lock();
        let Unfinished { events, timed, .. } = &mut *self.unfinished.lock();
        let (first, last) = (events.len() - std::mem::take(operations), events.len() - 1);
        events.range_mut(first..).for_each(|(_, own)| *own = number);
        if std::mem::take(is_timed) {
            timed.insert(number, [share(&events[first].0)?, share(&events[last].0)?]);
        }
        Ok(())
    }

    /// Reads every event, since a queue can finish without an error after a kernel failed to run.
    pub(crate) fn progress(&self) -> Result<u64> {
        self.flush()?;
        let Unfinished { events, finished, completed, .. } = &mut *self.unfinished.lock();
        let mut ended = 0;
        for (next, (event, number)) in (1..).zip(&*events).filter(|(_, (_, own))| *own != OPEN) {
            match event.command_execution_status().map_err(failed("clGetEventInfo"))?.0 {
                CL_COMPLETE if events.get(next).is_none_or(|(_, own)| own != number) => {
                    ended = next
                }
                CL_COMPLETE => {}
                status @ ..0 => {
                    return Err(ErrorKind::DeviceLost
                        .because(format!("a command ended with {}", ClError(status))));
                }
                _ => break,
            }
        }
        if let Some((event, number)) = events.range(..ended).next_back() {
            // Reading a status makes nothing visible to the host. This does, and returns at once.
            event.wait().map_err(failed("clWaitForEvents"))?;
            (*completed, *finished) = (*number, *finished + ended as u64);
            events.drain(..ended);
        }
        Ok(*completed)
    }

    /// Even with an error it returns only once the command has ended, as far as the driver can say,
    /// since a copy may be using a slice that the caller is about to give back.
    pub(crate) fn wait(&self, number: u64) -> Result<()> {
        let flushed = self.flush();
        let event = self.event_of(number).inspect_err(|_| drop(self.finish()))?;
        let Some(event) = event else { return flushed };
        let waited = event.wait().map_err(failed("clWaitForEvents"));
        if waited.is_err() {
            let is_running =
                || event.command_execution_status().is_ok_and(|status| status.0 > CL_COMPLETE);
            while self.finish().is_err() && is_running() {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        flushed.and(waited)
    }

    fn finish(&self) -> Result<(), ClError> {
        [&self.queue].into_iter().chain(self.timed_queue.get()).try_for_each(|queue| queue.finish())
    }
}
