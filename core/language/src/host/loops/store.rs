//! Where a variable is kept between two loops over a team.
//!
//! A kernel has no type with a `Drop`, so a variable is saved and loaded as its bytes, even if it is not
//! `Copy`. rustc has checked in the user's own function that nothing is used after it has moved.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::Member;
use crate::host::buffer::Buffer;
use crate::twin::{Probe, infer};

/// How many members a team may have, and where their values should start.
#[derive(Clone, Copy)]
pub struct Room {
    pub(in crate::host) len: usize,
    pub(super) alignment: usize,
}

/// A value for each member, side by side.
pub struct Each<T>(Buffer, PhantomData<*mut T>);

/// A value that is the same for all members.
pub struct Once<T>(UnsafeCell<MaybeUninit<T>>);

impl<T> Each<T> {
    /// Room for the values.
    #[inline(always)]
    pub fn new(room: Room) -> Self {
        Self(Buffer::new::<T>(room.len, room.alignment), PhantomData)
    }

    #[inline(always)]
    pub(super) fn start(&self) -> *mut T {
        self.0.start.cast()
    }

    #[inline(always)]
    unsafe fn at(&self, member: &Member) -> *mut T {
        // SAFETY: the caller's promise that there is room for this member.
        unsafe { self.start().add(member.index) }
    }
}

impl<T> Once<T> {
    /// Room for the value.
    #[inline(always)]
    pub fn new(_: Room) -> Self {
        Self(UnsafeCell::new(MaybeUninit::uninit()))
    }

    #[inline(always)]
    unsafe fn at(&self, _: &Member) -> *mut T {
        self.0.get().cast()
    }
}

macro_rules! stores {
    ($($store:ident),*) => {$(
        /// # Safety
        ///
        /// The member is of a team that the store has room for. What is read has been written.
        #[expect(clippy::missing_safety_doc, reason = "it is the same for all")]
        impl<T> $store<T> {
            /// Stands for its type.
            #[inline(always)]
            pub fn probe(&self) -> Probe<T> {
                infer()
            }

            /// A copy of a member's value.
            #[inline(always)]
            pub unsafe fn load(&self, member: &Member) -> T {
                // SAFETY: the caller's promise.
                unsafe { self.at(member).read() }
            }

            /// The value where it is, which spares copying an array.
            #[inline(always)]
            pub unsafe fn place<'a>(&self, member: &Member) -> &'a mut T {
                // SAFETY: the caller's promise, and it has no other reference to that.
                unsafe { &mut *self.at(member) }
            }

            /// Writes a member's value.
            #[inline(always)]
            pub unsafe fn put(&self, member: &Member, value: T) {
                // SAFETY: the caller's promise.
                unsafe { self.at(member).write(value) }
            }

            /// Copies a variable, which may have been moved from.
            #[inline(always)]
            pub unsafe fn save(&self, member: &Member, variable: *const T) {
                // SAFETY: the caller's promise.
                unsafe { self.save_unchecked(member, variable) }
            }

            /// As `save`, without a check that what the variable borrows lives as long as the store.
            /// `U` is `T` but for its lifetimes.
            #[inline(always)]
            pub unsafe fn save_unchecked<U>(&self, member: &Member, variable: *const U) {
                // SAFETY: the caller's promise.
                unsafe { *self.at(member).cast() = variable.cast::<MaybeUninit<U>>().read() }
            }
        }
    )*};
}

stores!(Each, Once);

/// A copy of a variable, for a closure to keep.
///
/// # Safety
///
/// Nothing changes the variable, and it and the copy are used only as one value could be.
#[inline(always)]
pub unsafe fn duplicate<T>(variable: &T) -> T {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::read(variable) }
}
