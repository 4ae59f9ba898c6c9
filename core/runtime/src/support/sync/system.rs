//! The real threads, locks and clock.

pub(crate) use std::thread_local;
pub(crate) use std::time::Instant;

pub use std::sync::MutexGuard;
pub(crate) use std::sync::atomic;
pub(super) use std::sync::{Condvar, Mutex};

/// Declares a static that is made on first use.
macro_rules! global {
    ($name:ident: $type:ty = $value:expr) => {
        static $name: std::sync::LazyLock<$type> = std::sync::LazyLock::new(|| $value);
    };
}

pub(crate) use global;

pub(crate) mod thread {
    pub(crate) use std::thread::{sleep, yield_now};

    /// Runs `work` to its end, on a thread with a stack of so many bytes.
    pub(crate) fn with_stack<T: Send>(
        name: &str,
        bytes: usize,
        work: impl FnOnce() -> T + Send,
    ) -> std::io::Result<T> {
        let builder = std::thread::Builder::new().name(name.into()).stack_size(bytes);
        let ended =
            std::thread::scope(|scope| builder.spawn_scoped(scope, work).map(|own| own.join()));
        Ok(ended?.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    /// Starts a thread that nobody joins. Says whether the system had one to give.
    pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
        let started = std::thread::Builder::new().name(name.into()).spawn(work);
        // The log has a thread too, so it is of no use here.
        static COMPLAINT: std::sync::Once = std::sync::Once::new();
        if let Err(error) = &started {
            let complain = || {
                crate::support::log::to_stderr(&format!("cannot start the thread {name}: {error}"))
            };
            COMPLAINT.call_once(complain);
        }
        started.is_ok()
    }
}
