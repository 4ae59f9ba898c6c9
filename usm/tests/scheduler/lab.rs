//! Runs a test under a time limit, and inspects its devices afterwards.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use usm::Result;
use usm::prelude::*;
use usm_simulated::{Builder, Mode, Simulated};

/// A test that takes longer than this has hung.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// The same for a test that runs alone. Some submit millions of commands, which takes minutes
/// under a sanitizer.
const TIME_LIMIT_ALONE: Duration = Duration::from_secs(600);

/// The elements and the bytes of one block.
pub(crate) const N: usize = 1 << 14;
pub(crate) const BLOCK: usize = 4 * N;

/// Shared by the tests that may run beside others.
static PROCESS: RwLock<()> = RwLock::new(());

#[kernel]
pub(crate) fn increment(y: &mut u32) {
    *y += 1;
}

#[kernel]
pub(crate) fn add(x: &u32, y: &mut u32) {
    *y += *x;
}

#[kernel]
pub(crate) fn fail(y: &mut u32) {
    assert!(*y == u32::MAX, "failed on purpose");
}

/// A discrete device whose driver is as unhelpful as it may be without blocking.
pub(crate) fn discrete() -> Builder {
    awkward(Mode::Discrete)
}

pub(crate) fn awkward(mode: Mode) -> Builder {
    Simulated::builder(mode).reuses_addresses(true).needs_flush(true).late_reports(true)
}

/// The devices of one test.
#[derive(Default)]
pub(crate) struct Lab(Mutex<Vec<Arc<Simulated>>>);

impl Lab {
    /// A new device, and a queue on it.
    pub(crate) fn open(&self, builder: Builder) -> Result<(Arc<Simulated>, Queue)> {
        let simulated = builder.build();
        self.0.lock().unwrap().push(simulated.clone());
        Ok((simulated.clone(), Queue::new(&usm::__private::device_on(simulated))?))
    }

    pub(crate) fn with_room_for(&self, blocks: usize) -> Result<(Arc<Simulated>, Queue)> {
        self.open(discrete().memory(blocks * BLOCK))
    }
}

pub(crate) fn check(test: fn(&Lab) -> Result<()>) {
    let _beside_others = PROCESS.read().unwrap_or_else(PoisonError::into_inner);
    run(test, TIME_LIMIT);
}

/// For a test that measures the whole process.
pub(crate) fn check_alone(test: fn(&Lab) -> Result<()>) {
    let _alone = PROCESS.write().unwrap_or_else(PoisonError::into_inner);
    run(test, TIME_LIMIT_ALONE);
}

fn run(test: fn(&Lab) -> Result<()>, limit: Duration) {
    let (lab, (running, ended)) = (Arc::new(Lab::default()), mpsc::channel::<()>());
    let own = lab.clone();
    let body = thread::spawn(move || {
        let _running = running;
        test(&own)
    });
    let hung = ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
    let devices = std::mem::take(&mut *lab.0.lock().unwrap());
    devices.iter().for_each(|device| device.resume());
    let assert_clean = || devices.iter().for_each(|d| assert_eq!(d.violations(), [], "on {d:?}"));
    // A violation explains a wrong result better than the result does.
    assert_clean();
    assert!(!hung, "it did not end within {limit:?}");
    body.join().unwrap_or_else(|panic| resume_unwind(panic)).unwrap();
    let is_released = |device| Arc::strong_count(device) == 1;
    eventually("the runtime lets go of its drivers", || devices.iter().all(is_released));
    assert_clean();
    // The blocks that a lost device was using are leaked on purpose, whichever driver's they are.
    if !devices.iter().any(|device| device.is_dead()) {
        devices
            .iter()
            .for_each(|device| assert_eq!(device.counts().allocations, 0, "on {device:?}"));
    }
}

/// Waits for something that needs no further call.
#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIME_LIMIT / 4;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about that {what}");
        thread::sleep(Duration::from_millis(1));
    }
}

/// Gives the runtime's threads the time to do something that they should not.
pub(crate) fn dawdle() {
    thread::sleep(Duration::from_millis(50));
}

/// All the device's own memory that the runtime counts.
pub(crate) fn total(q: &Queue) -> usize {
    let memory = q.device().memory();
    memory.live + memory.pending + memory.pooled
}

/// Checks that `result` is an error of this kind, whose message has all of `words`.
#[track_caller]
pub(crate) fn expect_error<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.map(drop).expect_err("an error");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?}: {error}");
}
