//! How the work-items of a group, which one thread polls in turn, wait and exchange values.

#![forbid(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::task::Poll;

use crate::host::param::ByValue;
use crate::types::{Combine, Number, Total};
use usm_ir::{Collective, Level};

/// Any number, in the leading bytes.
type Word = [u8; 8];

/// An operation that the members have given their values to.
struct Pending {
    members: Range<usize>,
    what: Collective,
    compute: fn(Collective, &mut [Slot]),
}

/// One member's part in an operation.
#[derive(Clone, Copy, Default)]
struct Slot {
    given: Word,
    source: usize,
    result: Word,
}

#[derive(Default)]
struct Table {
    slots: Vec<Slot>,
    /// For the work-group, and for the sub-group that is running.
    pending: [Option<Pending>; 2],
}

thread_local! {
    /// Whom the work-item that was polled last waits for.
    static WAITING: Cell<Option<Level>> = const { Cell::new(None) };
    static TABLE: RefCell<Table> = RefCell::default();
}

/// Lets the other members run up to the same point.
#[inline(always)]
pub(crate) fn wait(level: Level) -> impl Future<Output = ()> {
    let mut waited = false;
    std::future::poll_fn(move |_| {
        if std::mem::replace(&mut waited, true) {
            return Poll::Ready(());
        }
        WAITING.set(Some(level));
        Poll::Pending
    })
}

/// Gives `value` to an operation of `members`, and returns this member's result.
pub(crate) async fn exchange<T: Number>(
    level: Level,
    members: Range<usize>,
    member: usize,
    value: T,
    what: Collective,
    source: usize,
) -> T {
    TABLE.with_borrow_mut(|table| {
        table.slots.resize(table.slots.len().max(members.end), Slot::default());
        table.slots[member] = Slot { given: word(value), source, result: Word::default() };
        table.pending[level as usize] = Some(Pending { members, what, compute: compute::<T> });
    });
    wait(level).await;
    TABLE.with_borrow(|table| T::unpack(&mut &table.slots[member].result[..]))
}

fn word<T: Number>(value: T) -> Word {
    let mut word = Word::default();
    value.pack(&mut |bytes| word[..bytes.len()].copy_from_slice(bytes));
    word
}

fn compute<T: Number>(what: Collective, slots: &mut [Slot]) {
    let (Collective::Reduce(how) | Collective::InclusiveScan(how) | Collective::ExclusiveScan(how)) =
        what
    else {
        for member in 0..slots.len() {
            slots[member].result = slots[slots[member].source].given;
        }
        return;
    };
    let (mut total, mut sum) = (None::<T>, <T::__Sum as Total<T>>::ZERO);
    for slot in slots.iter_mut() {
        let (before, given) = (total, T::unpack(&mut &slot.given[..]));
        sum = sum.add(given);
        total = Some(match before {
            None => given,
            Some(_) if how == Combine::Add => sum.value(),
            Some(before) => before.__combine(how, given),
        });
        let result = if let Collective::ExclusiveScan(_) = what { before } else { total };
        slot.result = word(result.unwrap_or_else(|| T::__identity(how)));
    }
    if let (Collective::Reduce(_), Some(total)) = (what, total) {
        slots.iter_mut().for_each(|slot| slot.result = word(total));
    }
}

/// Computes the results of the operation that every member of this level has now reached.
pub(super) fn conclude(level: Level) {
    TABLE.with_borrow_mut(|table| {
        if let Some(Pending { members, what, compute }) = table.pending[level as usize].take() {
            compute(what, &mut table.slots[members]);
        }
    });
}

/// Ends a round of one sub-group, and says whom its members wait for.
pub(super) fn end_round() -> Option<Level> {
    let level = WAITING.take();
    if level == Some(Level::SubGroup) {
        conclude(Level::SubGroup);
    }
    level
}

/// Forgets whatever a work-group that panicked on this thread left behind.
pub(super) fn reset() {
    WAITING.set(None);
    TABLE.with_borrow_mut(|table| table.pending = [None, None]);
}
