//! How the work-items of a group, which one thread polls in turn, wait for each other.

#![forbid(unsafe_code)]

use std::cell::Cell;
use std::panic::Location;
use std::task::Poll;

use usm_ir::Level;

/// A barrier or a group operation, which is known by its place in the source.
#[derive(Clone, Copy)]
pub(crate) struct Meeting {
    pub(super) level: Level,
    at: &'static Location<'static>,
}

thread_local! {
    /// Where the work-item that was polled last waits.
    static WAITING: Cell<Option<Meeting>> = const { Cell::new(None) };
}

impl Meeting {
    #[inline(always)]
    #[track_caller]
    pub(crate) fn here(level: Level) -> Self {
        Self { level, at: Location::caller() }
    }

    /// All that a macro writes has the place of its call, so one place may have both levels.
    #[inline(always)]
    fn is(self, other: Self) -> bool {
        self.level == other.level && (std::ptr::eq(self.at, other.at) || self.at == other.at)
    }

    /// Lets the other members run up to the same point.
    #[inline(always)]
    pub(crate) fn wait(self) -> impl Future<Output = ()> {
        let mut waited = false;
        std::future::poll_fn(move |_| {
            if std::mem::replace(&mut waited, true) {
                return Poll::Ready(());
            }
            WAITING.set(Some(self));
            Poll::Pending
        })
    }

    /// Only some members are here.
    #[cold]
    pub(super) fn fault(self) -> ! {
        panic!("{}, at {}:{}", self.level.absence(), self.at.file(), self.at.line())
    }

    /// Where the work-item that was polled last waits, unless it has returned.
    #[inline(always)]
    pub(super) fn take() -> Option<Self> {
        WAITING.take()
    }
}

/// Where some work-items have stopped. It panics unless that is one place for them all.
#[derive(Default)]
pub(super) struct Attendance(Option<Option<Meeting>>);

impl Attendance {
    /// Takes note of work-items that wait at a meeting, or have returned.
    #[inline(always)]
    pub(super) fn note(&mut self, own: Option<Meeting>) {
        match (*self.0.get_or_insert(own), own) {
            (Some(first), Some(own)) if first.is(own) => {}
            (None, None) => {}
            // The sub-group's would have to come first.
            (Some(first), Some(own)) if own.level > first.level => own.fault(),
            (Some(missed), _) | (_, Some(missed)) => missed.fault(),
        }
    }

    /// Where they all wait, unless they have returned.
    #[inline(always)]
    pub(super) fn meeting(self) -> Option<Meeting> {
        self.0.flatten()
    }
}
