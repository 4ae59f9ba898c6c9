//! Learning that the process is about to exit.
//!
//! Handlers run newest first and a driver may add one at any time, so there are two hooks: a
//! thread-local of the main thread, whose destructor runs before all handlers, and a handler.

use super::drain;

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
