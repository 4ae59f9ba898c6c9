//! An in-order command queue, and the events that say how far it has got.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::types::cl_event;
use smallvec::SmallVec;
use usm_runtime::driver::Ticket;
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, ErrorKind, Result};

use crate::failed;
use crate::owned::Owned;

pub(crate) struct Lane {
    queue: Owned<CommandQueue>,
    /// Takes the timed commands, so that the others do not pay for profiling.
    timed_queue: OnceLock<Owned<CommandQueue>>,
    open: Mutex<OpenCommand>,
    signalled: Mutex<Signalled>,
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
    after: Vec<Arc<Owned<Event>>>,
    events: Vec<Arc<Owned<Event>>>,
    is_timed: bool,
    /// Whether the last operation went to the queue for timed commands.
    was_timed: bool,
}

#[derive(Default)]
struct Signalled {
    /// The event of every unfinished operation, its command's number, and whether it is the last.
    events: VecDeque<(Arc<Owned<Event>>, u64, bool)>,
    completed: u64,
    /// The first and the last event of each timed command.
    timed: HashMap<u64, [Arc<Owned<Event>>; 2]>,
}

/// An in-order queue, by the call that OpenCL 1.2 has too.
pub(crate) fn queue(context: &Context, properties: u64) -> Result<Owned<CommandQueue>, ClError> {
    // SAFETY: the device is that of the context.
    unsafe { CommandQueue::create(context, context.default_device(), properties) }.map(Owned::new)
}

impl Lane {
    pub(crate) fn new(context: &Context) -> Result<Self, ClError> {
        let queue = queue(context, 0)?;
        Ok(Self {
            queue,
            timed_queue: OnceLock::new(),
            open: Mutex::default(),
            signalled: Mutex::default(),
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
    fn event_of(&self, number: u64) -> Option<Arc<Owned<Event>>> {
        let events = &self.signalled.lock().events;
        let end = events.partition_point(|(_, own, _)| *own <= number);
        Some(events.get(end.checked_sub(1)?)?.0.clone())
    }

    pub(crate) fn follow(&self, other: &Self, number: u64) -> Result<()> {
        other.event_of(number).map_or(Ok(()), |event| self.follow_event(other, event))
    }

    pub(crate) fn follow_event(&self, other: &Self, event: Arc<Owned<Event>>) -> Result<()> {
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
            self.signalled.lock().timed.remove(&number).ok_or_else(Ticket::untimed)?;
        let read = |time: Result<u64, ClError>| {
            time.map(Duration::from_nanos).map_err(failed("clGetEventProfilingInfo"))
        };
        Ok(read(first.profiling_command_start())?..read(last.profiling_command_end())?)
    }

    /// Returns the operation's event, which lives until it is known to be complete.
    pub(crate) fn enqueue(
        &self,
        call: impl FnOnce(Slot<'_>) -> Result<Event>,
    ) -> Result<Weak<Owned<Event>>> {
        let mut open = self.open.lock();
        if open.is_timed != open.was_timed {
            // Only an event keeps the lane in order across its two queues.
            open.after.extend(self.event_of(u64::MAX));
            open.was_timed = open.is_timed;
            self.flush()?;
        }
        let queue = self.timed_queue.get().filter(|_| open.is_timed).unwrap_or(&self.queue);
        let after: SmallVec<[cl_event; 4]> = open.after.iter().map(|event| event.get()).collect();
        let event = Arc::new(Owned::new(call(Slot { queue, after: &after })?));
        self.unflushed.store(true, Ordering::Release);
        let weak = Arc::downgrade(&event);
        open.after.clear();
        open.events.push(event);
        Ok(weak)
    }

    pub(crate) fn signal(&self, number: u64) -> Result<()> {
        if self.open.lock().events.is_empty() {
            self.enqueue(|slot| slot.mark())?;
        }
        let OpenCommand { events, is_timed, .. } = &mut *self.open.lock();
        let count = events.len();
        let mut signalled = self.signalled.lock();
        if std::mem::take(is_timed) {
            signalled.timed.insert(number, [0, count - 1].map(|nth| events[nth].clone()));
        }
        signalled
            .events
            .extend(events.drain(..).zip(1..).map(|(event, nth)| (event, number, nth == count)));
        Ok(())
    }

    /// Reads every event, since a queue can finish without an error after a kernel failed to run.
    pub(crate) fn progress(&self) -> Result<u64> {
        self.flush()?;
        let mut signalled = self.signalled.lock();
        let mut ended = 0;
        for (nth, (event, _, is_last)) in (1..).zip(&signalled.events) {
            match event.command_execution_status().map_err(failed("clGetEventInfo"))?.0 {
                CL_COMPLETE if *is_last => ended = nth,
                CL_COMPLETE => {}
                status @ ..0 => {
                    return Err(ErrorKind::DeviceLost
                        .because(format!("a command ended with {}", ClError(status))));
                }
                _ => break,
            }
        }
        if let Some((event, number, _)) = signalled.events.range(..ended).next_back() {
            // Reading a status makes nothing visible to the host. This does, and returns at once.
            event.wait().map_err(failed("clWaitForEvents"))?;
            signalled.completed = *number;
            signalled.events.drain(..ended);
        }
        Ok(signalled.completed)
    }

    /// Even with an error it returns only once the command has ended, as far as the driver can say,
    /// since a copy may be using a slice that the caller is about to give back.
    pub(crate) fn wait(&self, number: u64) -> Result<()> {
        let flushed = self.flush();
        let Some(event) = self.event_of(number) else { return flushed };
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
