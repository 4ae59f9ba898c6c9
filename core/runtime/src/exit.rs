//! Leaving the process while work is in flight.
//!
//! Drivers tear themselves down in `atexit` handlers, and crash if they are still working. So the
//! runtime stops dispatch first, and waits a bounded time for what the drivers already have.
//! Handlers run newest first and a driver may add one at any time, so there are two hooks: a
//! thread-local of the main thread, whose destructor runs before all handlers, and a handler.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Weak};
use std::time::{Duration, Instant};

use crate::sync::Mutex;
use crate::{Because, Device, Error, ErrorKind, Result, trace};

/// The longest that an exit is delayed.
const PATIENCE: Duration = Duration::from_secs(10);

static EXITING: AtomicBool = AtomicBool::new(false);
static CALLS: AtomicUsize = AtomicUsize::new(0);
static DEVICES: Mutex<Vec<Weak<Device>>> = Mutex::new(Vec::new());

/// Fails once the process has begun to exit.
pub(crate) fn check() -> Result<()> {
    static CAUSE: LazyLock<Error> =
        LazyLock::new(|| ErrorKind::Cancelled.because("the process is exiting"));
    if EXITING.load(SeqCst) { Err(CAUSE.clone()) } else { Ok(()) }
}

/// Runs a call that the exit must wait for, unless the exit has begun.
pub(crate) fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    /// Ends the count even if the call unwinds, as a host task may.
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            CALLS.fetch_sub(1, SeqCst);
        }
    }

    CALLS.fetch_add(1, SeqCst);
    let _counted = Counted;
    check().and_then(|()| call())
}

/// Has the exit wait for this device.
pub(crate) fn register(device: &Arc<Device>) {
    let mut devices = DEVICES.lock();
    devices.retain(|device| device.strong_count() > 0);
    devices.push(Arc::downgrade(device));
    hook_thread();
    hook_process();
}

/// Installs the thread-local hook, if this is the main thread.
extern "C" fn hook_thread() {
    struct Hook(bool);
    impl Drop for Hook {
        fn drop(&mut self) {
            if self.0 {
                drain();
            }
        }
    }
    thread_local!(static HOOK: Hook = Hook(is_main_thread()));
    // An error means that the hook has already run.
    let _ = HOOK.try_with(|_| ());
}

/// Runs before `main`, which may never call into the library itself.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = hook_thread;

#[cfg(target_os = "linux")]
fn is_main_thread() -> bool {
    // SAFETY: neither call has a precondition.
    unsafe { libc::gettid() == libc::getpid() }
}

#[cfg(not(target_os = "linux"))]
fn is_main_thread() -> bool {
    std::thread::current().name() == Some("main")
}

/// Puts our handler ahead of those that drivers have installed so far.
pub(crate) fn hook_process() {
    // Windows has ended all other threads by the time that a library's handlers run.
    #[cfg(unix)]
    {
        extern "C" fn handler() {
            drain();
        }
        // SAFETY: `handler` is a plain function, valid until the process ends.
        unsafe { libc::atexit(handler) };
    }
}

fn drain() {
    if EXITING.swap(true, SeqCst) {
        return;
    }
    let deadline = Instant::now() + PATIENCE;
    let devices: Vec<_> = DEVICES.lock().iter().filter_map(Weak::upgrade).collect();
    // The devices' own threads go on retiring, so nothing here calls a driver that may be stuck.
    let busy = || CALLS.load(SeqCst) > 0 || devices.iter().any(|device| !device.is_drained());
    while busy() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_micros(200));
    }
    trace::close();
}
