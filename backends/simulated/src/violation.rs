//! What the device reports when it is misused.

use std::fmt;

/// The rule that a [`Violation`] breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ViolationKind {
    /// An access to memory that was freed, or never allocated.
    UseAfterFree,
    /// A free under a command that is not yet reported complete.
    EarlyFree,
    /// A second free, or a free of what is not the whole of an allocation.
    InvalidFree,
    /// An access that runs past the end of its allocation.
    OutOfBounds,
    /// A read of a copy that is not current.
    StaleCopy,
    /// A transfer or a zero fill into a copy that is current.
    NeedlessRefresh,
    /// Two commands conflict, and neither a stream nor `order` puts one after the other.
    UnorderedConflict,
    /// The host or another device conflicts with a command that is not yet reported complete.
    HostConflict,
    /// An access that the memory mode does not allow to that side.
    ForbiddenAccess,
    /// A kernel is given memory that its command did not declare.
    UndeclaredArgument,
    /// A call breaks another of the promises that the runtime makes to drivers.
    BrokenPromise,
}

/// One misuse of the device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The rule that it breaks.
    pub kind: ViolationKind,
    /// Who did what, and where.
    pub message: String,
}

/// The outcome of a check.
pub(crate) type Verdict<T = ()> = Result<T, Violation>;

impl ViolationKind {
    #[cold]
    pub(crate) fn found<T>(self, message: String) -> Verdict<T> {
        Err(Violation { kind: self, message })
    }
}

/// Returns a broken promise, with this message, unless the condition holds.
macro_rules! promise {
    ($kept:expr, $($message:tt)*) => {{
        let kept: bool = $kept;
        if !kept {
            return $crate::ViolationKind::BrokenPromise.found(format!($($message)*));
        }
    }};
}
pub(crate) use promise;

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}
