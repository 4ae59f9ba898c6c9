//! Arrays of any kind, lent by the model's word instead of the borrow checker's.

use std::ops::Range;
use std::ptr::NonNull;

use usm::{Array, Input, Output, Queue, ReadGuard, SliceMut, WriteGuard, kind};

use crate::program::Kind;

/// Evaluates an expression with the value of whichever kind an [`Any`] or a [`Part`] has.
macro_rules! each_kind {
    ($enum:ident, $value:expr, $name:pat => $body:expr) => {
        match $value {
            $enum::Device($name) => $body,
            $enum::Host($name) => $body,
            $enum::Shared($name) => $body,
        }
    };
}

/// As [`each_kind`], for a [`Part`] that the host can reach.
macro_rules! on_host {
    ($value:expr, $name:pat => $body:expr) => {
        match $value {
            Part::Device(_) => unreachable!("the model keeps device arrays from the host"),
            Part::Host($name) => $body,
            Part::Shared($name) => $body,
        }
    };
}

pub(super) use {each_kind, on_host};

pub(super) enum Any {
    Device(Array<u32, kind::Device>),
    Host(Array<u32, kind::Host>),
    Shared(Array<u32, kind::Shared>),
}

/// A range of an array.
pub(super) enum Part {
    Device(SliceMut<'static, u32, kind::Device>),
    Host(SliceMut<'static, u32, kind::Host>),
    Shared(SliceMut<'static, u32, kind::Shared>),
}

pub(super) enum Guard {
    Read(ReadGuard<'static, u32>),
    Write(WriteGuard<'static, u32>),
}

/// Owns an array, and splits it as often as it is asked to.
pub(super) struct Owner {
    array: NonNull<Any>,
    whole: Part,
}

impl Owner {
    pub(super) fn new(kind: Kind, queue: &Queue, len: usize) -> usm::Result<Self> {
        let mut array = NonNull::from(Box::leak(Box::new(match kind {
            Kind::Device => Any::Device(Array::zeroed(queue, len)?),
            Kind::Host => Any::Host(Array::zeroed(queue, len)?),
            Kind::Shared => Any::Shared(Array::zeroed(queue, len)?),
        })));
        // SAFETY: the box is new, and stays where it is until `self` is dropped.
        let whole = match unsafe { array.as_mut() } {
            Any::Device(array) => Part::Device(array.slice_mut(..)),
            Any::Host(array) => Part::Host(array.slice_mut(..)),
            Any::Shared(array) => Part::Shared(array.slice_mut(..)),
        };
        Ok(Self { array, whole })
    }

    pub(super) fn array(&self) -> &Any {
        // SAFETY: the box is alive, and a slice holds only shared references into it.
        unsafe { self.array.as_ref() }
    }

    /// # Safety
    ///
    /// The part, and any guard made from it, is gone before `self` is. While either is used to
    /// write, no other that overlaps it is used.
    pub(super) unsafe fn part(&self, range: Range<usize>) -> Part {
        // SAFETY: a slice is only references and numbers. `split_at_mut` copies it in the same way,
        // and the caller keeps writers apart as that does.
        match unsafe { std::ptr::read(&self.whole) } {
            Part::Device(whole) => Part::Device(whole.slice_mut(range)),
            Part::Host(whole) => Part::Host(whole.slice_mut(range)),
            Part::Shared(whole) => Part::Shared(whole.slice_mut(range)),
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box, and the callers of `part` have let go.
        drop(unsafe { Box::from_raw(self.array.as_ptr()) });
    }
}

impl Part {
    pub(super) fn input(&self) -> &dyn Input<u32> {
        each_kind!(Self, self, slice => slice)
    }

    pub(super) fn output(&mut self) -> &mut dyn Output<u32> {
        each_kind!(Self, self, slice => slice)
    }

    pub(super) fn guard(self, writes: bool) -> usm::Result<Guard> {
        on_host!(self, slice => {
            if writes { slice.write().map(Guard::Write) } else { slice.read().map(Guard::Read) }
        })
    }
}

impl Guard {
    pub(super) fn values(&self) -> &[u32] {
        match self {
            Self::Read(guard) => guard,
            Self::Write(guard) => guard,
        }
    }
}
