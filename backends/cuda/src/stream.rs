//! A stream, and a ring of events that says how far it has got.
//!
//! An event costs a good part of a launch, so a run of brief commands shares one, which *covers*
//! them all. It is recorded when the run is long enough, before anything that may take long, and
//! when someone asks. So a command is never seen to end much later than it does.
//!
//! A slot of the ring is used again `STREAM_DEPTH` commands later, after its command has retired. A
//! thread that is slow enough to meet the later event waits a little longer, and no less.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use usm_runtime::driver::STREAM_DEPTH;
use usm_runtime::sync::Mutex;
use usm_runtime::{Error, Result};

use crate::api::Relaxed;
use crate::context::{Current, Entered, Shared};
use crate::feeder::Feeder;
use crate::program::Prepared;
use crate::sys::{
    CU_EVENT_DISABLE_TIMING, CU_STREAM_NON_BLOCKING, CUevent, CUevent_st, CUstream, NOT_READY,
};
use crate::timer::{self, Timer};
use crate::{call, check, status};

/// The most commands that share an event.
const LONGEST_RUN: u64 = 64;

#[derive(Default)]
struct Slot {
    /// The last command of this one's run. The run's event is in that command's slot.
    covered_by: AtomicU64,
    /// It is made when it is first needed.
    event: AtomicPtr<CUevent_st>,
}

#[expect(clippy::large_enum_variant, reason = "a box would cost every launch an allocation")]
enum Packet {
    Launch { prepared: Prepared, is_brief: bool },
    Signal(u64),
}

/// Its context is current in every method.
pub(crate) struct Stream {
    handle: CUstream,
    feeder: Arc<Feeder<Packet>>,
    /// The first error from a call that had no caller to return it to: one by the feeder, or a
    /// signal. Nothing more is launched after it, and the runtime takes it as the loss of the
    /// device.
    failure: OnceLock<Error>,
    pub(crate) timer: Timer,
    slots: Box<[Slot]>,
    /// Whether the command that is being handed over may take long.
    is_long: AtomicBool,
    /// The last command that is wholly in the stream.
    signalled: AtomicU64,
    /// The last command that an event covers. It is written under the lock of `covering`.
    covered: AtomicU64,
    covering: Mutex<()>,
    completed: AtomicU64,
}

/// A stream that does not wait for the default one.
pub(crate) fn new_stream(_: &Current) -> Result<CUstream> {
    let mut stream = ptr::null_mut();
    // SAFETY: a context is current, and the result is valid to write.
    unsafe { call!(cuStreamCreate(&mut stream, CU_STREAM_NON_BLOCKING)) }?;
    Ok(stream)
}

impl Stream {
    pub(crate) fn new(context: &Current) -> Result<Self> {
        Ok(Self {
            handle: new_stream(context)?,
            feeder: Feeder::new(),
            failure: OnceLock::new(),
            timer: Timer::default(),
            slots: (0..STREAM_DEPTH).map(|_| Slot::default()).collect(),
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
        // SAFETY: the handle is this stream's own.
        let _ = unsafe { call!(cuStreamDestroy_v2(self.handle)) };
    }

    fn slot(&self, number: u64) -> &Slot {
        &self.slots[(number % STREAM_DEPTH) as usize]
    }

    /// Makes sure that an event covers a signalled command.
    fn cover(&self, number: u64) -> Result<()> {
        if self.covered.load(Ordering::Acquire) >= number {
            return Ok(());
        }
        while self.signalled.load(Ordering::Acquire) < number {
            // The feeder has it, unless its signal failed.
            self.check()?;
            std::thread::yield_now();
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
                call!(cuEventCreate(&mut event, CU_EVENT_DISABLE_TIMING))?;
                self.slot(last).event.store(event, Ordering::Release);
            }
            call!(cuEventRecord(event, self.handle))?;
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

    pub(crate) fn fail(&self, cause: Error) {
        let _ = self.failure.set(cause);
    }

    fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(cause.clone()))
    }

    /// The driver's handle, for the next operation of the command that is being handed over.
    pub(crate) fn handle_for(&self, is_brief: bool) -> Result<CUstream> {
        self.feeder.catch_up();
        self.check()?;
        self.begin(is_brief).map(|()| self.handle)
    }

    /// Starts an operation. Before one that may take long, the earlier commands get their event.
    fn begin(&self, is_brief: bool) -> Result<()> {
        if is_brief {
            return Ok(());
        }
        self.is_long.store(true, Ordering::Relaxed);
        self.cover(self.signalled.load(Ordering::Acquire))
    }

    /// # Safety
    ///
    /// As for `Driver::enqueue`. This is the stream of `context` with that index.
    pub(crate) unsafe fn launch(
        &self,
        context: &Shared,
        index: usize,
        prepared: Prepared,
        is_brief: bool,
    ) -> Result<()> {
        let issuer = || {
            let context = Arc::downgrade(context);
            // A context outlives its commands.
            move |packets: &mut dyn Iterator<Item = Packet>| {
                context.upgrade().inspect(|context| context.streams[index].feed(context, packets));
            }
        };
        let kept = self.feeder.offer_launch(Packet::Launch { prepared, is_brief }, issuer);
        kept.map_or(Ok(()), |packet| self.issue(packet))
    }

    fn feed(&self, context: &Shared, packets: &mut dyn Iterator<Item = Packet>) {
        let fail = |cause| self.fail(cause);
        let _current = Entered::new(context).map_err(fail);
        packets.for_each(|packet| self.issue(packet).unwrap_or_else(fail));
    }

    fn issue(&self, packet: Packet) -> Result<()> {
        match packet {
            Packet::Launch { mut prepared, is_brief } => {
                self.check()?;
                self.begin(is_brief)?;
                // SAFETY: the promise that `launch` was given holds until the command is complete.
                unsafe { prepared.launch(self.handle) }
            }
            Packet::Signal(number) => self.close(number),
        }
    }

    pub(crate) fn follow(&self, other: &Self, number: u64) -> Result<()> {
        let (event, _) = other.event(number)?;
        other.check()?;
        // SAFETY: the event is recorded.
        unsafe { call!(cuStreamWaitEvent(self.handle_for(false)?, event, 0)) }
    }

    pub(crate) fn signal(&self, number: u64) -> Result<()> {
        self.feeder.offer(Packet::Signal(number)).map_or(Ok(()), |packet| self.issue(packet))
    }

    /// Ends a command, and records an event after it unless it can share a later one.
    fn close(&self, number: u64) -> Result<()> {
        let stopped = self.timer.stop(self.handle, number);
        self.signalled.store(number, Ordering::Release);
        stopped?;
        let is_long = self.is_long.load(Ordering::Relaxed);
        self.is_long.store(false, Ordering::Relaxed);
        // A command that is alone in the stream is likely to be waited for.
        let is_alone = self.completed.load(Ordering::Relaxed) + 1 == number;
        if is_long || is_alone || number - self.covered.load(Ordering::Relaxed) >= LONGEST_RUN {
            return self.cover(number);
        }
        Ok(())
    }

    /// The progress, if the driver need not be asked, as after a wait. It needs no current context.
    pub(crate) fn progress_if_idle(&self) -> Option<Result<u64>> {
        let done = self.completed.load(Ordering::Acquire);
        (done == self.signalled.load(Ordering::Acquire)).then(|| self.check().map(|()| done))
    }

    /// Searches by halves, since each query costs a third of a launch.
    pub(crate) fn progress(&self) -> Result<u64> {
        let mut done = self.completed.load(Ordering::Acquire);
        if done == self.covered.load(Ordering::Acquire) {
            self.cover(self.signalled.load(Ordering::Acquire))?;
        }
        let mut at_most = self.covered.load(Ordering::Acquire);
        let (mut probe, _relaxed) = (at_most, Relaxed::new());
        while done < at_most {
            let (event, last) = self.event(probe)?;
            // SAFETY: the event is recorded.
            match (last <= at_most).then(|| unsafe { status!(cuEventQuery(event)) }) {
                None | Some(NOT_READY) => at_most = probe - 1,
                Some(status) => done = check(status, "cuEventQuery").map(|()| last)?,
            }
            probe = (done + at_most).div_ceil(2);
        }
        self.check()?;
        Ok(self.completed.fetch_max(done, Ordering::AcqRel).max(done))
    }

    pub(crate) fn wait(&self, number: u64) -> Result<()> {
        self.feeder.end_streak();
        let _relaxed = Relaxed::new();
        // Even without an event, the command has to be over when this returns.
        // SAFETY: the handle is this stream's own.
        let drain = |_: &_| drop(unsafe { call!(cuStreamSynchronize(self.handle)) });
        let (event, last) = self.event(number).inspect_err(drain)?;
        // SAFETY: the event is recorded.
        unsafe { call!(cuEventSynchronize(event)) }.inspect_err(drain)?;
        self.check()?;
        self.completed.fetch_max(last, Ordering::AcqRel);
        Ok(())
    }
}
