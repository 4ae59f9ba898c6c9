//! Leaving the process while work is in flight.
//!
//! Drivers tear themselves down in `atexit` handlers, and crash if they are still working. So the
//! runtime stops dispatch first, and waits a bounded time for what the drivers already have.

#[cfg(not(test))]
mod hooks;

use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use crate::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use crate::sync::{Instant, Mutex, global, thread};
use crate::{Because, Device, Error, ErrorKind, Result, trace};

/// The longest that an exit is delayed.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Process {
    is_exiting: AtomicBool,
    /// Guarded calls that are running.
    calls: AtomicUsize,
    devices: Mutex<Vec<Weak<Device>>>,
}

global!(PROCESS: Process = Process::default());

/// Fails once the process has begun to exit.
pub(crate) fn check() -> Result<()> {
    static CAUSE: LazyLock<Error> =
        LazyLock::new(|| ErrorKind::Cancelled.because("the process is exiting"));
    if PROCESS.is_exiting.load(SeqCst) { Err(CAUSE.clone()) } else { Ok(()) }
}

/// Runs a call that the exit must wait for, unless the exit has begun.
pub fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    /// Ends the count even if the call unwinds, as a host task may.
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            PROCESS.calls.fetch_sub(1, SeqCst);
        }
    }

    PROCESS.calls.fetch_add(1, SeqCst);
    let _counted = Counted;
    check().and_then(|()| call())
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

/// Stops dispatch, and waits for what the drivers already have.
pub(crate) fn drain() {
    if PROCESS.is_exiting.swap(true, SeqCst) {
        return;
    }
    let began = Instant::now();
    let devices = devices();
    // The devices' own threads go on retiring, so nothing here calls a driver that may be stuck.
    let busy =
        || PROCESS.calls.load(SeqCst) > 0 || devices.iter().any(|device| !device.is_drained());
    while busy() && began.elapsed() < PATIENCE {
        thread::sleep(Duration::from_micros(200));
    }
    trace::close();
    if !busy() {
        devices.iter().for_each(|device| device.close());
    }
}

impl Device {
    /// Returns all that no array and no recording holds, if the driver asks for that.
    fn close(&self) {
        if self.driver.is_closed_at_exit() && self.check().is_ok() {
            self.lanes.iter().for_each(|lane| lane.faults.release());
            self.programs.clear();
            self.trim();
            self.own_pool.trim();
            self.driver.close();
        }
    }
}
