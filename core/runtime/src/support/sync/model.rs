//! Threads, locks and a clock that `shuttle` controls, so that it chooses every interleaving.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LockResult};
use std::time::Duration;

pub(super) use shuttle::sync::Mutex;
pub use shuttle::sync::MutexGuard;
pub(crate) use shuttle::sync::atomic;
pub(crate) use shuttle::thread_local;

/// Declares a static that each execution makes anew.
macro_rules! global {
    ($name:ident: $type:ty = $value:expr) => {
        shuttle::lazy_static! { static ref $name: $type = $value; }
    };
}

pub(crate) use global;

// All the threads of an execution take turns on one real thread.
std::thread_local!(static CLOCK: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// A moment on a clock that moves only when a thread sleeps.
#[derive(Clone, Copy)]
pub(crate) struct Instant(Duration);

impl Instant {
    pub(crate) fn now() -> Self {
        Self(CLOCK.get())
    }

    pub(crate) fn elapsed(&self) -> Duration {
        CLOCK.get() - self.0
    }
}

pub(crate) mod thread {
    pub(crate) use shuttle::thread::yield_now;

    use super::{CLOCK, Duration};

    /// Every sleep is a few milliseconds, so that an idle poller gives up after a few rounds.
    pub(crate) fn sleep(_: Duration) {
        CLOCK.set(CLOCK.get() + Duration::from_millis(4));
        yield_now();
    }

    pub(crate) fn with_stack<T>(
        _name: &str,
        _bytes: usize,
        work: impl FnOnce() -> T,
    ) -> std::io::Result<T> {
        Ok(work())
    }

    pub(crate) fn spawn(_name: &str, work: impl FnOnce() + Send + 'static) -> bool {
        shuttle::thread::spawn(work);
        true
    }
}

/// Adds time limits, which `shuttle`'s own condition variable ignores. One may pass at any moment.
#[derive(Debug, Default)]
pub(super) struct Condvar(Arc<shuttle::sync::Condvar>);

impl std::ops::Deref for Condvar {
    type Target = shuttle::sync::Condvar;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Condvar {
    pub(super) fn wait_timeout_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        _: Duration,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> LockResult<(MutexGuard<'a, T>, ())> {
        let flags = Arc::new([const { AtomicBool::new(false) }; 2]);
        let (alarm, shared) = (self.0.clone(), flags.clone());
        shuttle::thread::spawn(move || {
            let [expired, over] = &*shared;
            expired.store(true, Relaxed);
            while !over.load(Relaxed) {
                alarm.notify_all();
                thread::yield_now();
            }
        });
        let [expired, over] = &*flags;
        let guard = self.wait_while(guard, |state| condition(state) && !expired.load(Relaxed));
        over.store(true, Relaxed);
        Ok((guard.unwrap_or_else(std::sync::PoisonError::into_inner), ()))
    }
}
