//! Making calls fail.

use usm_runtime::{Because, Error, ErrorKind};

use crate::Call;

/// Says which call is to fail, for [`Simulated::inject`](crate::Simulated::inject).
///
/// Where the call [loses the device](Call::loses_the_device), the device dies. A free that fails
/// still releases its memory, so that whatever is left allocated is the runtime's leak.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Failure {
    /// How many more matching calls succeed.
    spared: u64,
    sort: Option<Call>,
    kind: ErrorKind,
}

impl Failure {
    /// The `n`th call from now. The next is the first.
    ///
    /// # Panics
    ///
    /// If `n` is zero.
    pub fn nth(n: u64) -> Self {
        let spared = n.checked_sub(1).expect("calls are counted from one");
        Self { spared, sort: None, kind: ErrorKind::Driver }
    }

    /// The next call of one sort.
    pub fn next(sort: Call) -> Self {
        Self::nth(1).of(sort)
    }

    /// Counts only the calls of one sort.
    pub fn of(self, sort: Call) -> Self {
        Self { sort: Some(sort), ..self }
    }

    /// Gives the error another kind than `Driver`.
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }
}

/// The failures that are still to happen.
#[derive(Default)]
pub(crate) struct Failures(pub(crate) Vec<Failure>);

impl Failures {
    /// Counts a call, and returns its error if it is to fail.
    pub(crate) fn strike(&mut self, call: Call) -> Option<Error> {
        let mut struck = None;
        self.0.retain_mut(|failure| {
            if failure.sort.is_some_and(|sort| sort != call) {
                return true;
            }
            if failure.spared > 0 {
                failure.spared -= 1;
                return true;
            }
            struck.get_or_insert(failure.kind);
            false
        });
        struck.map(|kind| kind.because(format!("an injected failure of {call:?}")))
    }
}
