//! Leaving the process while work is in flight.
//!
//! Drivers tear themselves down in `atexit` handlers, and crash if they are still working. So the
//! runtime stops dispatch first, and waits a bounded time for what the drivers already have.
//! Then it logs the host tasks that were cut off, and the failures that nothing has read.
//!
//! A driver's teardown also frees its memory, under any thread that is still using that. Such a
//! thread cannot be stopped, so the process ends without the teardown (see `hooks`):
//!
//! | If | It skips |
//! |---|---|
//! | a driver or a task is still busy after the wait | the remaining handlers, and libraries' destructors |
//! | an array in a driver's host memory is alive, which a thread may be holding | only the destructors |

#[cfg(not(test))]
mod hooks;

use std::cell::Cell;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use crate::graph::{NodeRef, is_running_here, names};
use crate::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use crate::sync::{Instant, Mutex, global, thread, thread_local};
use crate::{Because, Device, Error, ErrorKind, Result, error, log, trace};

/// The longest that an exit is delayed.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Process {
    is_exiting: AtomicBool,
    /// How many [`Awaited`] there are.
    calls: AtomicUsize,
    devices: Mutex<Vec<Weak<Device>>>,
}

global!(PROCESS: Process = Process::default());

// How many of those this thread is inside. If it calls `exit` there, they never end.
thread_local!(static OWN_CALLS: Cell<usize> = const { Cell::new(0) });

static CAUSE: LazyLock<Error> =
    LazyLock::new(|| ErrorKind::Cancelled.because("the process is exiting").quiet());

/// Fails once the process has begun to exit.
pub(crate) fn check() -> Result<()> {
    if PROCESS.is_exiting.load(SeqCst) { Err(CAUSE.clone()) } else { Ok(()) }
}

/// A call that the exit waits for, until this is dropped.
pub(crate) struct Awaited(());

impl Awaited {
    pub(crate) fn new() -> Self {
        PROCESS.calls.fetch_add(1, SeqCst);
        Self(())
    }

    pub(crate) fn run<T>(self, call: impl FnOnce() -> T) -> T {
        /// Ends the count even if the call unwinds, as a host task may.
        struct Inside;
        impl Drop for Inside {
            fn drop(&mut self) {
                OWN_CALLS.with(|own| own.set(own.get() - 1));
            }
        }

        OWN_CALLS.with(|own| own.set(own.get() + 1));
        let _inside = Inside;
        call()
    }
}

impl Drop for Awaited {
    fn drop(&mut self) {
        PROCESS.calls.fetch_sub(1, SeqCst);
    }
}

/// Runs a call that the exit must wait for, unless the exit has begun.
pub fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    Awaited::new().run(|| check().and_then(|()| call()))
}

/// Has the exit wait for this device.
pub(crate) fn register(device: &Arc<Device>) {
    let mut devices = PROCESS.devices.lock();
    devices.retain(|device| device.strong_count() > 0);
    devices.push(Arc::downgrade(device));
    hook();
}

/// Every device of the process.
pub(crate) fn devices() -> Vec<Arc<Device>> {
    PROCESS.devices.lock().iter().filter_map(Weak::upgrade).collect()
}

/// Puts the exit's wait ahead of the handlers that drivers have installed so far.
pub(crate) fn hook() {
    // A test of interleavings calls `drain` itself.
    #[cfg(not(test))]
    {
        hooks::hook_thread();
        hooks::hook_process();
    }
}

/// Stops dispatch, and waits for what the drivers already have. Says whether that has all ended.
pub(crate) fn drain() -> bool {
    let devices = devices();
    let is_other_task = |node: &NodeRef| node.identity.is_task() && !is_running_here(node);
    let mut tasks =
        Vec::from_iter(devices.iter().flat_map(|d| d.unfinished()).filter(is_other_task));
    if PROCESS.is_exiting.swap(true, SeqCst) {
        return true;
    }
    let calls = || PROCESS.calls.load(SeqCst) - OWN_CALLS.with(Cell::get);
    // The devices' own threads go on retiring, so nothing here calls a driver that may be stuck.
    let has_ended = wait_until(PATIENCE, || calls() == 0 && devices.iter().all(|d| d.is_drained()));
    trace::close();

    let stuck = calls();
    tasks.retain(|task| !task.is_settled() || task.failure().is_some_and(|cause| cause.is(&CAUSE)));
    if !tasks.is_empty() {
        let (count, names) = (tasks.len(), names(&tasks));
        let tasks = if count == 1 { "a host task".into() } else { format!("{count} host tasks") };
        let advice = "call `wait` on the queue before the process ends";
        log::loss(CAUSE.kind(), format!("the exit cancelled {tasks} ({names}); {advice}"));
    }
    error::log_unnoticed();
    wait_until(PATIENCE / 10, || calls() <= stuck);
    if has_ended {
        devices.iter().for_each(|device| device.close());
    }
    has_ended
}

fn wait_until(limit: Duration, holds: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while !holds() {
        if began.elapsed() > limit {
            return false;
        }
        thread::sleep(Duration::from_micros(200));
    }
    true
}

impl Device {
    /// Returns all that no array and no recording holds, if the driver asks for that.
    fn close(&self) {
        if self.driver.is_closed_at_exit() && self.check().is_ok() {
            self.lanes.iter().for_each(|lane| lane.release());
            self.programs.clear();
            self.trim();
            self.pools.own.iter().for_each(|pool| _ = pool.trim());
            self.driver.close();
        }
    }
}
