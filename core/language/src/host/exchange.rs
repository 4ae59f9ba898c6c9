//! How the work-items of a group exchange and combine values on the host.

#![forbid(unsafe_code)]

use std::cell::RefCell;
use std::ops::Range;

use usm_ir::{Collective, Level, Scalar, Type};

use super::meeting::Meeting;
use super::param::ByValue;
use crate::types::{Combine, GroupValue, Number, Total, f16};

/// The values of a team's members, as bytes and one after the other.
#[derive(Default)]
struct Table {
    /// What they have given to the next operation.
    given: Vec<u8>,
    /// That operation.
    pending: Option<Pending>,
    /// What they gave to the last one, or its results if it combines them.
    concluded: Vec<u8>,
}

struct Pending {
    what: Collective,
    ty: fn() -> Type,
}

thread_local! {
    /// For the work-group, and for the sub-group that is running.
    static TABLES: RefCell<[Table; 2]> = RefCell::default();
}

/// A work-item's place in a work-group or a sub-group.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub(crate) meeting: Meeting,
    pub(crate) member: usize,
}

impl Seat {
    /// Gives `value` to an operation, and returns what `read` makes of the values that it leaves.
    async fn exchange<T: GroupValue, R>(
        self,
        value: T,
        what: Collective,
        read: impl FnOnce(&[u8]) -> R,
    ) -> R {
        let level = self.meeting.level as usize;
        TABLES.with_borrow_mut(|tables| {
            // The members are polled in order.
            value.pack(&mut |bytes| tables[level].given.extend_from_slice(bytes));
            tables[level].pending = Some(Pending { what, ty: T::__exchanged });
        });
        self.meeting.wait().await;
        TABLES.with_borrow(|tables| read(&tables[level].concluded))
    }

    /// The value of the member `from`, which exists.
    pub(crate) fn read<T: GroupValue>(self, value: T, from: usize) -> impl Future<Output = T> {
        self.exchange(value, Collective::Read, move |all| nth(all, from))
    }

    /// This member's result of a reduction or a scan.
    pub(crate) fn combine<T: GroupValue>(
        self,
        value: T,
        what: Collective,
    ) -> impl Future<Output = T> {
        let from = if let Collective::Reduce(_) = what { 0 } else { self.member };
        self.exchange(value, what, move |all| nth(all, from))
    }

    /// A bit for each member whose value has the bytes of `wanted`.
    pub(crate) fn find<T: GroupValue>(self, value: T, wanted: T) -> impl Future<Output = u64> {
        self.exchange(value, Collective::Match, move |all| {
            let mut mask = 0;
            wanted.pack(&mut |wanted| {
                let members = all.chunks_exact(wanted.len()).enumerate();
                mask = members.map(|(member, own)| u64::from(own == wanted) << member).sum();
            });
            mask
        })
    }
}

fn nth<T: GroupValue>(all: &[u8], member: usize) -> T {
    T::unpack(&mut &all[member * size_of::<T>()..])
}

/// Computes the results of the operation that every member of this level has now reached.
pub(super) fn conclude(level: Level) {
    TABLES.with_borrow_mut(|tables| {
        let Table { given, pending, concluded } = &mut tables[level as usize];
        let Some(Pending { what, ty }) = pending.take() else { return };
        std::mem::swap(given, concluded);
        given.clear();
        if let Collective::Reduce(how)
        | Collective::InclusiveScan(how)
        | Collective::ExclusiveScan(how) = what
        {
            let ty = ty();
            Columns { what, how, stride: ty.bytes(), bytes: concluded }.combine_all(&ty, 0);
        }
    });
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

/// The members' values, of which each scalar is combined by itself.
struct Columns<'a> {
    what: Collective,
    how: Combine,
    stride: usize,
    bytes: &'a mut [u8],
}

impl Columns<'_> {
    /// Combines the part of this type that starts at `offset` in each value.
    fn combine_all(&mut self, ty: &Type, offset: usize) {
        let column = offset..offset + ty.bytes();
        match ty.scalar() {
            Some(Scalar::Bool | Scalar::U8) => self.combine::<u8>(column),
            Some(Scalar::U16) => self.combine::<u16>(column),
            Some(Scalar::U32) => self.combine::<u32>(column),
            Some(Scalar::U64) => self.combine::<u64>(column),
            Some(Scalar::I8) => self.combine::<i8>(column),
            Some(Scalar::I16) => self.combine::<i16>(column),
            Some(Scalar::I32) => self.combine::<i32>(column),
            Some(Scalar::I64) => self.combine::<i64>(column),
            Some(Scalar::F16) => self.combine::<f16>(column),
            Some(Scalar::F32) => self.combine::<f32>(column),
            Some(Scalar::F64) => self.combine::<f64>(column),
            None => {
                (0..ty.parts()).for_each(|i| self.combine_all(ty.part(i), offset + ty.offset_of(i)))
            }
        }
    }

    /// Leaves each member's result in its place, or that of a reduction in the first member's.
    fn combine<T: Number>(&mut self, column: Range<usize>) {
        let (how, mut total, mut sum) = (self.how, None::<T>, <T::__Sum as Total<T>>::ZERO);
        let write = |value: Option<T>, place: &mut [u8]| {
            let value = value.unwrap_or_else(|| T::__identity(how));
            value.pack(&mut |bytes| place[column.clone()].copy_from_slice(bytes));
        };
        for own in self.bytes.chunks_exact_mut(self.stride) {
            let (before, given) = (total, T::unpack(&mut &own[column.clone()]));
            sum = sum.add(given);
            total = Some(match before {
                None => given,
                Some(_) if how == Combine::Add => sum.value(),
                Some(before) => before.__combine(how, given),
            });
            write(if let Collective::ExclusiveScan(_) = self.what { before } else { total }, own);
        }
        if let Collective::Reduce(_) = self.what {
            write(total, self.bytes);
        }
    }
}
