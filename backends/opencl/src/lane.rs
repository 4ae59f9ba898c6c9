//! An in-order command queue, and the events that say how far it has got.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::types::cl_event;
use smallvec::SmallVec;
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, ErrorKind, Result};

use crate::failed;

pub(crate) struct Lane {
    queue: CommandQueue,
    open: Mutex<OpenCommand>,
    signalled: Mutex<Signalled>,
    /// A driver need not start a command until its queue is flushed.
    unflushed: AtomicBool,
}

/// The command that is being handed over.
#[derive(Default)]
struct OpenCommand {
    /// What its next operation has to wait for.
    after: Vec<Arc<Event>>,
    events: Vec<Arc<Event>>,
}

#[derive(Default)]
struct Signalled {
    /// The event of every unfinished operation, its command's number, and whether it is the last.
    events: VecDeque<(Arc<Event>, u64, bool)>,
    completed: u64,
}

impl Lane {
    pub(crate) fn new(context: &Context) -> Result<Self, ClError> {
        let queue = CommandQueue::create_default_with_properties(context, 0, 0)?;
        Ok(Self {
            queue,
            open: Mutex::default(),
            signalled: Mutex::default(),
            unflushed: AtomicBool::new(false),
        })
    }

    fn flush(&self) -> Result<()> {
        if self.unflushed.swap(false, Ordering::AcqRel) {
            self.queue.flush().map_err(failed("clFlush"))
        } else {
            Ok(())
        }
    }

    /// The last event of a signalled command, unless that is known to be complete.
    fn event_of(&self, number: u64) -> Option<Arc<Event>> {
        let events = &self.signalled.lock().events;
        let end = events.partition_point(|(_, own, _)| *own <= number);
        Some(events.get(end.checked_sub(1)?)?.0.clone())
    }

    pub(crate) fn follow(&self, other: &Self, number: u64) -> Result<()> {
        self.open.lock().after.extend(other.event_of(number));
        // An event may be waited for in another queue only once its own is flushed.
        other.flush()
    }

    pub(crate) fn enqueue(
        &self,
        call: impl FnOnce(&CommandQueue, &[cl_event]) -> Result<Event>,
    ) -> Result<()> {
        let mut open = self.open.lock();
        let after: SmallVec<[cl_event; 4]> = open.after.iter().map(|event| event.get()).collect();
        let event = call(&self.queue, &after)?;
        open.after.clear();
        open.events.push(Arc::new(event));
        Ok(())
    }

    pub(crate) fn signal(&self, number: u64) -> Result<()> {
        if self.open.lock().events.is_empty() {
            self.enqueue(|queue, after| {
                // SAFETY: the events are alive, and of this queue's context.
                unsafe { queue.enqueue_marker_with_wait_list(after) }
                    .map_err(failed("clEnqueueMarkerWithWaitList"))
            })?;
        }
        let events = &mut self.open.lock().events;
        let count = events.len();
        self.unflushed.store(true, Ordering::Release);
        self.signalled
            .lock()
            .events
            .extend(events.drain(..).zip(1..).map(|(event, nth)| (event, number, nth == count)));
        Ok(())
    }

    /// Reads every event, since a queue can finish without an error after a kernel failed to run.
    pub(crate) fn progress(&self) -> Result<u64> {
        self.flush()?;
        let mut signalled = self.signalled.lock();
        while let Some(&(ref event, number, is_last)) = signalled.events.front() {
            match event.command_execution_status().map_err(failed("clGetEventInfo"))?.0 {
                CL_COMPLETE => signalled.events.pop_front(),
                status @ ..0 => {
                    return Err(ErrorKind::DeviceLost
                        .because(format!("a command ended with {}", ClError(status))));
                }
                _ => break,
            };
            if is_last {
                signalled.completed = number;
            }
        }
        Ok(signalled.completed)
    }

    pub(crate) fn wait(&self, number: u64) -> Result<()> {
        self.flush()?;
        self.event_of(number)
            .map_or(Ok(()), |event| event.wait().map_err(failed("clWaitForEvents")))
    }
}
