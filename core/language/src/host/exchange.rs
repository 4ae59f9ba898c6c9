//! What a work-item asks of its group, and how futures exchange their values.

#![forbid(unsafe_code)]

use std::cell::RefCell;

use usm_ir::{Collective, Level};

use super::meeting::Meeting;
use crate::types::GroupValue;

/// A work-item's part in an operation of its work-group or sub-group.
#[derive(Clone, Copy)]
pub struct Request<T> {
    pub(crate) meeting: Meeting,
    pub(crate) what: Collective,
    pub(crate) value: T,
    /// The member whose slot holds this work-item's result, once the values are combined. That
    /// member exists.
    pub(crate) from: usize,
}

/// The values of a team's members, as bytes and one after the other.
#[derive(Default)]
struct Table {
    /// What they have given to the next operation.
    given: Vec<u8>,
    /// That operation, and what performs it.
    pending: Option<(Collective, Combiner)>,
    /// What they gave to the last one, or its results if it combines them.
    concluded: Vec<u8>,
}

type Combiner = fn(Collective, &mut [u8]);

thread_local! {
    /// For the work-group, and for the sub-group that is running.
    static TABLES: RefCell<[Table; 2]> = RefCell::default();
}

/// Whether this thread's storage has yet to be destroyed.
pub(super) fn is_alive() -> bool {
    TABLES.try_with(|_| ()).is_ok()
}

impl<T: GroupValue> Request<T> {
    /// Gives the value, and returns what `read` makes of all that the operation leaves.
    async fn exchange<R>(self, read: impl FnOnce(&Self, &[u8]) -> R) -> R {
        let level = self.meeting.level as usize;
        TABLES.with_borrow_mut(|tables| {
            // The members are polled in order.
            self.value.pack(&mut |bytes| tables[level].given.extend_from_slice(bytes));
            tables[level].pending = Some((self.what, T::__combine_values));
        });
        self.meeting.wait().await;
        TABLES.with_borrow(|tables| read(&self, &tables[level].concluded))
    }

    pub(crate) fn value(self) -> impl Future<Output = T> {
        self.exchange(|own, all| T::unpack(&mut &all[own.from * size_of::<T>()..]))
    }

    pub(crate) fn mask(self) -> impl Future<Output = u64> {
        self.exchange(|own, all| mask_of::<T>(own.what, all, own.from))
    }
}

/// The result of a ballot or a match, for one of the members that gave these values.
#[inline]
pub(super) fn mask_of<T>(what: Collective, all: &[u8], member: usize) -> u64 {
    let mut values = all.chunks_exact(size_of::<T>());
    let wanted =
        if what == Collective::Ballot { Some(&[1][..]) } else { values.clone().nth(member) };
    values.by_ref().enumerate().map(|(member, own)| u64::from(Some(own) == wanted) << member).sum()
}

/// Computes the results of the operation that every member of this level has now reached. It
/// returns false if they are at a barrier instead.
pub(super) fn conclude(level: Level) -> bool {
    TABLES.with_borrow_mut(|tables| {
        let Table { given, pending, concluded } = &mut tables[level as usize];
        let Some((what, combine)) = pending.take() else { return false };
        std::mem::swap(given, concluded);
        given.clear();
        if what.combines() {
            combine(what, concluded);
        }
        true
    })
}

/// Forgets whatever a work-group that panicked on this thread left behind.
pub(super) fn reset() {
    TABLES.with_borrow_mut(|tables| {
        for table in tables {
            table.given.clear();
            table.pending = None;
        }
    });
}
