//! The one error type.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::log;

/// The result of a call into `usm`, whose error is an [`Error`] unless you name another.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong. [`Error::kind`] returns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The call cannot be right: for example, two lengths differ, or an array belongs to another
    /// device. Nothing was submitted.
    InvalidArgument,
    /// The device, or the kernel language, lacks what was asked for.
    Unsupported,
    /// No device matches the request.
    NoDevice,
    /// Memory ran out, even after waiting for dropped arrays and freeing all that was kept for
    /// reuse.
    OutOfMemory,
    /// A kernel indexed out of bounds, divided by zero or panicked, or only some of its work-items
    /// reached a barrier.
    KernelFault,
    /// A kernel could not be compiled. If the driver's compiler rejected it, the message holds that
    /// compiler's log. If `usm`'s own compiler failed, the message asks for a report.
    Compile,
    /// A host task panicked, or returned an error.
    HostTask,
    /// The command was behind a gate that was dropped without being opened, or the process is
    /// exiting.
    Cancelled,
    /// The driver reported that execution failed. The device runs nothing more in this process.
    DeviceLost,
    /// The driver refused a call, or the body of a native command failed.
    Driver,
    /// A message between processes failed: its length was wrong, its sender's data had failed, or
    /// MPI reported an error.
    Communication,
    /// Your own code made the error, with [`Error::other`].
    Other,
}

/// The reason why a call or a command failed.
///
/// [`kind`](Self::kind) sorts it for a program, and its `Display` text explains it to a person. An
/// error is cheap to clone. A command that fails because an earlier one did reports a clone of the
/// earlier command's error, so what you see is always the original cause.
///
/// ```
/// use usm::prelude::*;
///
/// let error = Device::select("abacus").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::NoDevice);
/// assert!(error.to_string().starts_with("no device matches `abacus`"));
/// ```
#[derive(Clone)]
pub struct Error(Arc<Cause>);

struct Cause {
    kind: ErrorKind,
    message: String,
    /// Set once a command has failed with this cause.
    failed_a_command: AtomicBool,
    /// Set once a call has returned this cause as a command's failure.
    reported: AtomicBool,
    /// Set once there is no need to log it.
    logged: AtomicBool,
}

/// The causes that have failed a command, among some that are gone.
static FAILURES: Mutex<Vec<Weak<Cause>>> = Mutex::new(Vec::new());

/// Logs each failure that nothing has read, and that would be logged when it is dropped.
pub(crate) fn log_unnoticed() {
    let failures = std::mem::take(&mut *FAILURES.lock().unwrap_or_else(PoisonError::into_inner));
    failures.iter().filter_map(Weak::upgrade).for_each(|cause| cause.log_if_unnoticed());
}

impl Error {
    /// Makes an error of the kind [`Other`](ErrorKind::Other) with your own message, for a closure
    /// that has to return this type.
    pub fn other(message: impl fmt::Display) -> Self {
        ErrorKind::Other.because(message.to_string())
    }

    /// Returns what kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn note_failed_command(&self) {
        if !self.0.failed_a_command.swap(true, Ordering::Relaxed) {
            let mut failures = FAILURES.lock().unwrap_or_else(PoisonError::into_inner);
            if failures.len() == failures.capacity() {
                failures.retain(|cause| cause.strong_count() > 0);
                let left = failures.len();
                failures.reserve(left);
            }
            failures.push(Arc::downgrade(&self.0));
        }
    }

    /// The same error, which is not logged even if nothing reads it.
    pub(crate) fn quiet(self) -> Self {
        self.0.logged.store(true, Ordering::Relaxed);
        self
    }

    /// The same error, as a cause of its own if a call has already returned this one.
    pub(crate) fn renewed(self) -> Self {
        if self.is_reported() { self.kind().because(&self.0.message) } else { self }
    }

    pub(crate) fn is_reported(&self) -> bool {
        self.0.reported.load(Ordering::Relaxed)
    }

    /// Notes that the user is about to see this cause, and says whether that is the first time.
    pub(crate) fn report(&self) -> bool {
        !self.0.reported.swap(true, Ordering::Relaxed)
    }
}

/// Makes errors. It is a trait so that the constructor stays out of the API of `usm`.
pub trait Because {
    /// An error of this kind.
    fn because(self, message: impl Into<String>) -> Error;
}

impl Because for ErrorKind {
    #[cold]
    fn because(self, message: impl Into<String>) -> Error {
        Error(Arc::new(Cause {
            kind: self,
            message: message.into(),
            failed_a_command: AtomicBool::new(false),
            reported: AtomicBool::new(false),
            logged: AtomicBool::new(false),
        }))
    }
}

impl Cause {
    fn log_if_unnoticed(&self) {
        if self.failed_a_command.load(Ordering::Relaxed)
            && !self.reported.load(Ordering::Relaxed)
            && !self.logged.swap(true, Ordering::Relaxed)
        {
            log::loss(self.kind, format!("a command failed unnoticed: {}", self.message));
        }
    }
}

impl Drop for Cause {
    fn drop(&mut self) {
        self.log_if_unnoticed();
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// Reads as a sentence, because this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)
    }
}

impl std::error::Error for Error {}
