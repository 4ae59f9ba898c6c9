//! A stream, and a ring of events that says how far it has got.
//!
//! A command's event is recorded again `LANE_DEPTH` commands later, after the command has retired.
//! A thread that is slow enough to meet the later record waits a little longer, and no less.

use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

use cudarc::driver::sys::{
    self, CUevent, CUevent_flags, CUevent_st, CUresult, CUstream, CUstream_flags,
};
use usm_runtime::Result;
use usm_runtime::driver::LANE_DEPTH;

use crate::context::Current;
use crate::timer::{self, Timer};
use crate::{call, check};

/// Its context is current in every method.
pub(crate) struct Lane {
    pub(crate) stream: CUstream,
    pub(crate) timer: Timer,
    /// Each is made when it is first needed.
    events: Box<[AtomicPtr<CUevent_st>]>,
    signalled: AtomicU64,
    completed: AtomicU64,
}

/// A stream that does not wait for the default one.
pub(crate) fn new_stream(_: &Current) -> Result<CUstream> {
    let mut stream = ptr::null_mut();
    // SAFETY: a context is current, and the result is valid to write.
    unsafe { call!(cuStreamCreate(&mut stream, CUstream_flags::CU_STREAM_NON_BLOCKING as u32)) }?;
    Ok(stream)
}

impl Lane {
    pub(crate) fn new(context: &Current) -> Result<Self> {
        let stream = new_stream(context)?;
        let events = (0..LANE_DEPTH).map(|_| AtomicPtr::default()).collect();
        Ok(Self {
            stream,
            timer: Timer::default(),
            events,
            signalled: AtomicU64::new(0),
            completed: AtomicU64::new(0),
        })
    }

    /// Work that is still in the stream goes on.
    pub(crate) fn destroy(self) {
        self.timer.destroy();
        timer::destroy(self.events.into_iter().map(AtomicPtr::into_inner));
        // SAFETY: the stream is this lane's.
        let _ = unsafe { call!(cuStreamDestroy_v2(self.stream)) };
    }

    fn slot(&self, number: u64) -> &AtomicPtr<CUevent_st> {
        &self.events[(number % LANE_DEPTH) as usize]
    }

    fn event(&self, number: u64) -> CUevent {
        self.slot(number).load(Ordering::Acquire)
    }

    pub(crate) fn follow(&self, other: &Self, number: u64) -> Result<()> {
        // SAFETY: the command was signalled, so its event exists.
        unsafe { call!(cuStreamWaitEvent(self.stream, other.event(number), 0)) }
    }

    pub(crate) fn signal(&self, number: u64) -> Result<()> {
        self.timer.stop(self.stream, number)?;
        let mut event = self.event(number);
        // SAFETY: the result is valid to write, and the event and the stream are of one context.
        unsafe {
            if event.is_null() {
                call!(cuEventCreate(&mut event, CUevent_flags::CU_EVENT_DISABLE_TIMING as u32))?;
                self.slot(number).store(event, Ordering::Release);
            }
            call!(cuEventRecord(event, self.stream))?;
        }
        self.signalled.store(number, Ordering::Release);
        Ok(())
    }

    /// Searches by halves, since each query costs a third of a launch.
    pub(crate) fn progress(&self) -> Result<u64> {
        let mut done = self.completed.load(Ordering::Acquire);
        let mut at_most = self.signalled.load(Ordering::Acquire);
        let mut probe = at_most;
        while done < at_most {
            // SAFETY: the command was signalled, so its event exists.
            match unsafe { sys::cuEventQuery(self.event(probe)) } {
                CUresult::CUDA_ERROR_NOT_READY => at_most = probe - 1,
                status => done = check(status, "cuEventQuery").map(|()| probe)?,
            }
            probe = (done + at_most).div_ceil(2);
        }
        Ok(self.completed.fetch_max(done, Ordering::AcqRel).max(done))
    }

    pub(crate) fn wait(&self, number: u64) -> Result<()> {
        // SAFETY: the command was signalled, so its event exists.
        unsafe { call!(cuEventSynchronize(self.event(number))) }?;
        self.completed.fetch_max(number, Ordering::AcqRel);
        Ok(())
    }
}
