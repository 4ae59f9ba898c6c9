//! Whether the process is exiting, and the calls that its exit has to wait for.

use std::cell::Cell;
use std::sync::LazyLock;

use super::{Because, Error, ErrorKind, Result};
use crate::support::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use crate::support::sync::{global, thread_local};

#[derive(Default)]
struct Process {
    is_exiting: AtomicBool,
    /// How many [`Awaited`] there are.
    calls: AtomicUsize,
}

global!(PROCESS: Process = Process::default());

// How many of those this thread is inside. If it calls `exit` there, they never end.
thread_local!(static OWN_CALLS: Cell<usize> = const { Cell::new(0) });

/// What fails the commands that the exit cancels.
pub(crate) static CAUSE: LazyLock<Error> =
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

/// Makes [`check`] fail from now on. Says whether it did not before.
pub(crate) fn begin() -> bool {
    !PROCESS.is_exiting.swap(true, SeqCst)
}

/// How many awaited calls other threads are in.
pub(crate) fn calls_elsewhere() -> usize {
    PROCESS.calls.load(SeqCst) - OWN_CALLS.with(Cell::get)
}
