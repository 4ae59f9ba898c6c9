//! A stream, and a ring of events that says how far it has got.
//!
//! An event costs a good part of a launch, so a run of brief commands shares one, which *covers*
//! them all. It is recorded when the run is long enough, before anything that may take long, and
//! when someone asks. So a command is never seen to end much later than it does.
//!
//! A slot of the ring is used again `LANE_DEPTH` commands later, after its command has retired. A
//! thread that is slow enough to meet the later event waits a little longer, and no less.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering};

use cudarc::driver::sys::{
    self, CUevent, CUevent_flags, CUevent_st, CUresult, CUstream, CUstream_flags,
};
use usm_runtime::Result;
use usm_runtime::driver::LANE_DEPTH;
use usm_runtime::sync::Mutex;

use crate::context::Current;
use crate::timer::{self, Timer};
use crate::{call, check};

/// The most commands that share an event.
const RUN: u64 = 64;

#[derive(Default)]
struct Slot {
    /// The number of the command after which the event that covers this one stands.
    covered_by: AtomicU64,
    /// It is made when it is first needed.
    event: AtomicPtr<CUevent_st>,
}

/// Its context is current in every method.
pub(crate) struct Lane {
    pub(crate) stream: CUstream,
    pub(crate) timer: Timer,
    slots: Box<[Slot]>,
    /// Whether the command that is being handed over may take long.
    is_long: AtomicBool,
    signalled: AtomicU64,
    /// Written under the lock of `covering`.
    covered: AtomicU64,
    covering: Mutex<()>,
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
        Ok(Self {
            stream,
            timer: Timer::default(),
            slots: (0..LANE_DEPTH).map(|_| Slot::default()).collect(),
            is_long: AtomicBool::new(false),
            signalled: AtomicU64::new(0),
            covered: AtomicU64::new(0),
            covering: Mutex::default(),
            completed: AtomicU64::new(0),
        })
    }

    /// Work that is still in the stream goes on.
    pub(crate) fn destroy(self) {
        self.timer.destroy();
        timer::destroy(self.slots.into_iter().map(|slot| slot.event.into_inner()));
        // SAFETY: the stream is this lane's.
        let _ = unsafe { call!(cuStreamDestroy_v2(self.stream)) };
    }

    fn slot(&self, number: u64) -> &Slot {
        &self.slots[(number % LANE_DEPTH) as usize]
    }

    /// Makes sure that an event covers a signalled command.
    fn cover(&self, number: u64) -> Result<()> {
        if self.covered.load(Ordering::Acquire) >= number {
            return Ok(());
        }
        let _alone = self.covering.lock();
        let (covered, last) =
            (self.covered.load(Ordering::Acquire), self.signalled.load(Ordering::Acquire));
        if covered >= number {
            return Ok(());
        }
        let mut event = self.slot(last).event.load(Ordering::Acquire);
        // SAFETY: the result is valid to write, and the event and the stream are of one context.
        unsafe {
            if event.is_null() {
                call!(cuEventCreate(&mut event, CUevent_flags::CU_EVENT_DISABLE_TIMING as u32))?;
                self.slot(last).event.store(event, Ordering::Release);
            }
            call!(cuEventRecord(event, self.stream))?;
        }
        (covered + 1..=last)
            .for_each(|each| self.slot(each).covered_by.store(last, Ordering::Release));
        self.covered.store(last, Ordering::Release);
        Ok(())
    }

    /// The recorded event that covers a signalled command, and the last command that it covers.
    fn event(&self, number: u64) -> Result<(CUevent, u64)> {
        self.cover(number)?;
        let last = self.slot(number).covered_by.load(Ordering::Acquire);
        Ok((self.slot(last).event.load(Ordering::Acquire), last))
    }

    /// The stream, for something that may take long.
    pub(crate) fn stream_for_long(&self) -> Result<CUstream> {
        self.is_long.store(true, Ordering::Relaxed);
        self.cover(self.signalled.load(Ordering::Acquire)).map(|()| self.stream)
    }

    pub(crate) fn follow(&self, other: &Self, number: u64) -> Result<()> {
        // SAFETY: the event is recorded.
        unsafe { call!(cuStreamWaitEvent(self.stream_for_long()?, other.event(number)?.0, 0)) }
    }

    pub(crate) fn signal(&self, number: u64) -> Result<()> {
        self.timer.stop(self.stream, number)?;
        self.signalled.store(number, Ordering::Release);
        let is_long = self.is_long.load(Ordering::Relaxed);
        self.is_long.store(false, Ordering::Relaxed);
        // A command that is alone in the lane is likely to be waited for.
        let is_alone = self.completed.load(Ordering::Relaxed) + 1 == number;
        if is_long || is_alone || number - self.covered.load(Ordering::Relaxed) >= RUN {
            return self.cover(number);
        }
        Ok(())
    }

    /// Searches by halves, since each query costs a third of a launch.
    pub(crate) fn progress(&self) -> Result<u64> {
        let mut done = self.completed.load(Ordering::Acquire);
        if done == self.covered.load(Ordering::Acquire) {
            self.cover(self.signalled.load(Ordering::Acquire))?;
        }
        let mut at_most = self.covered.load(Ordering::Acquire);
        let mut probe = at_most;
        while done < at_most {
            let (event, last) = self.event(probe)?;
            // SAFETY: the event is recorded.
            match (last <= at_most).then(|| unsafe { sys::cuEventQuery(event) }) {
                None | Some(CUresult::CUDA_ERROR_NOT_READY) => at_most = probe - 1,
                Some(status) => done = check(status, "cuEventQuery").map(|()| last)?,
            }
            probe = (done + at_most).div_ceil(2);
        }
        Ok(self.completed.fetch_max(done, Ordering::AcqRel).max(done))
    }

    pub(crate) fn wait(&self, number: u64) -> Result<()> {
        // Even without an event, the command has to be over when this returns.
        // SAFETY: the stream is this lane's.
        let drain = |_: &_| drop(unsafe { call!(cuStreamSynchronize(self.stream)) });
        let (event, last) = self.event(number).inspect_err(drain)?;
        // SAFETY: the event is recorded.
        unsafe { call!(cuEventSynchronize(event)) }?;
        self.completed.fetch_max(last, Ordering::AcqRel);
        Ok(())
    }
}
