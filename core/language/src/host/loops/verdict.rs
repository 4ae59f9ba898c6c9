//! Whether a kernel's loops may run.
//!
//! Between two loops, a variable is copied out and in again, so a reference to it would dangle. Where
//! syntax leaves open whether a variable that is kept holds such a reference, its type decides. The
//! answers make up the *verdict*, a type that the code returns. If that fails, the code is never called.

use std::iter::{
    Chain, Cycle, Enumerate, Fuse, Once, Repeat, RepeatN, Rev, Skip, StepBy, Take, Zip,
};
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, transmute_copy};
use std::num::{Saturating, Wrapping};
use std::ops::{Range, RangeFrom, RangeInclusive};

use crate::host::param::ByValue;
use crate::twin::Probe;
use crate::types::{Item, NdItem, Strided, SubGroup};

/// What the code of a kernel or a function returns.
pub trait Verdict {
    /// Whether that code may run.
    const HOLDS: bool;
    /// Why not, for `USM_DUMP`. The text follows the word "it".
    const REASON: &'static str = "keeps a value across an `.await`, or passes one to an `async` function, that may borrow \
         one of its variables";
}

/// The verdict on code that may not run.
pub struct Fails;

impl Verdict for Fails {
    const HOLDS: bool = false;
}

impl Verdict for () {
    const HOLDS: bool = true;
}

impl<A: Verdict, B: Verdict> Verdict for (A, B) {
    const HOLDS: bool = A::HOLDS && B::HOLDS;
}

impl<V: Verdict> Verdict for Probe<V> {
    const HOLDS: bool = V::HOLDS;
    const REASON: &'static str = V::REASON;
}

pub(in crate::host) fn holds<V: Verdict>(_: impl FnOnce() -> V) -> bool {
    V::HOLDS
}

pub(in crate::host) fn reason<V: Verdict>(_: impl FnOnce() -> V) -> Option<&'static str> {
    const { if V::HOLDS { None } else { Some(V::REASON) } }
}

/// Runs `first` if its verdict holds, and else `second`. Only that one is compiled.
#[inline(always)]
pub(in crate::host) fn either<V: Verdict>(first: impl FnOnce() -> V, second: impl FnOnce()) {
    if const { V::HOLDS } {
        first();
    } else {
        second();
    }
}

/// A type that holds no reference.
pub trait Owned {}

impl<T: ByValue> Owned for T {}

macro_rules! owned {
    ($([$($generics:tt)*] $ty:ty;)*) => { $(impl<$($generics)*> Owned for $ty {})* };
}

owned! {
    [] (); [] SubGroup; [] Strided; [] std::cmp::Ordering;
    [const D: usize] Item<D>; [const D: usize] NdItem<D>; [const N: usize] [bool; N];
    [T: Owned] Option<T>; [T: Owned, E: Owned] Result<T, E>; [T: Owned] Wrapping<T>; [T: Owned] Saturating<T>;
    [T: Owned] Range<T>; [T: Owned] RangeInclusive<T>; [T: Owned, const N: usize] std::array::IntoIter<T, N>;
    [I: Owned] StepBy<I>; [I: Owned] Rev<I>; [I: Owned] Enumerate<I>; [I: Owned] Skip<I>;
    [I: Owned] Take<I>; [I: Owned] Cycle<I>; [I: Owned] Fuse<I>; [A: Owned, B: Owned] Zip<A, B>;
    [A: Owned, B: Owned] Chain<A, B>; [T: Owned] RangeFrom<T>; [T: Owned] Once<T>;
    [T: Owned] Repeat<T>; [T: Owned] RepeatN<T>;
    [A: Owned, B: Owned] (A, B); [A: Owned, B: Owned, C: Owned] (A, B, C);
    [A: Owned, B: Owned, C: Owned, D: Owned] (A, B, C, D);
}

/// The same value, with the lifetimes of the watched type.
///
/// # Safety
///
/// `U` is `T` but for its lifetimes, and the verdict requires that it is `Owned`.
#[inline(always)]
pub unsafe fn owned<T, U>(_: Probe<T>, value: U) -> T {
    // SAFETY: the caller's promise.
    unsafe { transmute_copy(&ManuallyDrop::new(value)) }
}

/// Names the type `!`, which stable Rust lets only a function's type have.
pub trait Returns {
    /// What the function returns.
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

// A variable has this type if an error has left it with no other.
impl Owned for <fn() -> ! as Returns>::Output {}

pub struct Test<T>(PhantomData<T>);

/// Asks whether the watched type holds no reference. The answer is `.verdict()`.
pub fn test<T>(_: Probe<T>) -> Test<T> {
    Test(PhantomData)
}

impl<T: Owned> Test<T> {
    /// It holds none. This hides [`MayBorrow`]'s method.
    pub fn verdict(self) {}
}

/// The other answer to [`test()`].
pub trait MayBorrow: Sized {
    /// Is found only if the inherent method does not apply.
    fn verdict(self) -> Fails {
        Fails
    }
}

impl<T> MayBorrow for Test<T> {}
