//! Learning that the process is about to exit, and cutting that short.
//!
//! Handlers run newest first and a driver may add one at any time, so there are two hooks: a
//! thread-local of the main thread, whose destructor runs before all handlers, and a handler.
//!
//! On Windows only the handler is in time, and only in a program that returns from `main`. A
//! driver's own handlers belong to its library there, and so run after it.

use crate::support::system;

fn drain() {
    // Without the other threads nothing would ever end, and their locks stay taken.
    if !system::are_threads_killed() && !super::drain() {
        cut::at_once();
    }
}

/// Only the GNU C library tells a handler the status to exit with.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod cut {
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }

    extern "C" fn end(status: c_int, _: *mut c_void) {
        // SAFETY: a null stream stands for all of them, and `_exit` has no precondition.
        unsafe {
            libc::fflush(null_mut());
            libc::_exit(status);
        }
    }

    /// Makes the next handler the last.
    pub(super) fn at_once() {
        // SAFETY: `end` is a plain function, valid until the process ends.
        unsafe { on_exit(end, null_mut()) };
    }

    /// Adds a handler before `main`, so that it runs after all others and before the destructors.
    #[used]
    #[unsafe(link_section = ".init_array")]
    static AT_START: extern "C" fn() = {
        extern "C" fn last(status: c_int, _: *mut c_void) {
            if crate::execute::exit::devices()
                .iter()
                .any(|device| device.pools.are_lent_to_host(device.info()))
            {
                end(status, null_mut());
            }
        }

        extern "C" fn add() {
            // SAFETY: `last` is a plain function, valid until the process ends.
            unsafe { on_exit(last, null_mut()) };
        }
        add
    };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod cut {
    pub(super) fn at_once() {}
}

/// Installs the thread-local hook, if this is the main thread.
pub(super) extern "C" fn hook_thread() {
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
    // SAFETY: neither call has a precondition. The C library has `gettid` only from 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() }
}

#[cfg(not(target_os = "linux"))]
fn is_main_thread() -> bool {
    // Windows has ended all other threads by the time that it drops the main one's locals.
    !cfg!(windows) && std::thread::current().name() == Some("main")
}

/// Puts our handler ahead of those that drivers have installed so far.
pub(super) fn hook_process() {
    extern "C" fn handler() {
        drain();
    }
    // SAFETY: `handler` is a plain function, valid until the process ends.
    unsafe { libc::atexit(handler) };
}
