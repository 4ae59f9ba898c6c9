//! Timing commands, with events that only timed commands pay for.

use std::collections::VecDeque;
use std::ops::Range;
use std::ptr;
use std::time::Duration;

use usm_runtime::Result;
use usm_runtime::driver::Ticket;
use usm_runtime::sync::Mutex;

use crate::call;
use crate::sys::{CU_EVENT_DEFAULT, CUevent, CUstream};

/// It belongs to a stream, so its context is current in every method.
#[derive(Default)]
pub(crate) struct Timer(Mutex<Events>);

#[derive(Default)]
struct Events {
    /// Each timed command's number, with the events of its start and its end.
    running: VecDeque<(u64, [CUevent; 2])>,
    spare: Vec<CUevent>,
}

fn new_event() -> Result<CUevent> {
    let mut event = ptr::null_mut();
    // SAFETY: a context is current, and the result is valid to write.
    unsafe { call!(cuEventCreate(&mut event, CU_EVENT_DEFAULT)) }?;
    Ok(event)
}

/// Destroys those events that are not null.
pub(crate) fn destroy(events: impl IntoIterator<Item = CUevent>) {
    for event in events.into_iter().filter(|event| !event.is_null()) {
        // SAFETY: its owner is being dropped, and its context is current.
        let _ = unsafe { call!(cuEventDestroy_v2(event)) };
    }
}

/// A complete event, from which later ones can tell the time. The stream's context is current.
pub(crate) fn origin(stream: CUstream) -> Result<CUevent> {
    let event = new_event()?;
    // SAFETY: the event and the stream are of one context.
    unsafe { call!(cuEventRecord(event, stream)).and_then(|()| call!(cuEventSynchronize(event))) }?;
    Ok(event)
}

fn elapsed(from: CUevent, to: CUevent) -> Result<Duration> {
    let mut milliseconds = 0.0;
    // SAFETY: the events are complete, and the result is valid to write.
    unsafe { call!(cuEventElapsedTime(&mut milliseconds, from, to)) }?;
    Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1000.0).unwrap_or_default())
}

impl Timer {
    pub(crate) fn destroy(mut self) {
        let Events { running, spare } = std::mem::take(self.0.get_mut());
        destroy(running.into_iter().flat_map(|(_, pair)| pair).chain(spare));
    }

    pub(crate) fn start(&self, stream: CUstream, number: u64) -> Result<()> {
        let mut events = self.0.lock();
        while events.spare.len() < 2 {
            events.spare.push(new_event()?);
        }
        let rest = events.spare.len() - 2;
        let pair = [events.spare[rest], events.spare[rest + 1]];
        // SAFETY: the event and the stream are of one context.
        unsafe { call!(cuEventRecord(pair[0], stream)) }?;
        events.spare.truncate(rest);
        events.running.push_back((number, pair));
        Ok(())
    }

    /// Ends a command, which need not be timed.
    pub(crate) fn stop(&self, stream: CUstream, number: u64) -> Result<()> {
        match self.0.lock().running.back() {
            // SAFETY: the event and the stream are of one context.
            Some(&(own, [_, end])) if own == number => unsafe { call!(cuEventRecord(end, stream)) },
            _ => Ok(()),
        }
    }

    /// The driver gives times as `f32`, which is coarse long after the origin. So the length is
    /// asked for separately, and is not the difference of two such times.
    pub(crate) fn take_span(&self, origin: CUevent, number: u64) -> Result<Range<Duration>> {
        let mut events = self.0.lock();
        let (_, [start, end]) =
            events.running.pop_front_if(|(own, _)| *own == number).ok_or_else(Ticket::untimed)?;
        events.spare.extend([start, end]);
        let began = elapsed(origin, start)?;
        Ok(began..began + elapsed(start, end)?)
    }
}
