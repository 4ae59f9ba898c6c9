//! Map types and their modifiers.

use std::fmt;

use super::Mapper;

/// What a clause asks for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mode {
    pub(super) to: bool,
    pub(super) from: bool,
    pub(super) always: bool,
    pub(super) present: bool,
}

/// A borrow of host data, with the way to map it. [`to`], [`from`], [`tofrom`] and [`alloc`] make
/// one. Kernels can write the data only if the borrow is a `&mut`.
#[must_use = "a clause does nothing until it is given to an `Environment`"]
pub struct Clause<B> {
    pub(super) data: B,
    pub(super) mode: Mode,
}

/// Copies the data to the device, unless it is present. It takes a `&` or a `&mut` of a
/// [`Mapper`](trait@Mapper).
pub fn to<B>(data: B) -> Clause<B> {
    Clause { data, mode: Mode { to: true, ..Mode::default() } }
}

/// Copies the data back when its last reference ends. On the device it starts as zeros, unless it
/// is present.
pub fn from<M: Mapper + ?Sized>(data: &mut M) -> Clause<&mut M> {
    Clause { data, mode: Mode { from: true, ..Mode::default() } }
}

/// Copies the data both ways, as [`to`] and [`from`] do.
pub fn tofrom<M: Mapper + ?Sized>(data: &mut M) -> Clause<&mut M> {
    Clause { data, mode: Mode { to: true, from: true, ..Mode::default() } }
}

/// Copies nothing. On the device the data starts as zeros, unless it is present. It takes a `&` or
/// a `&mut` of a [`Mapper`](trait@Mapper).
pub fn alloc<B>(data: B) -> Clause<B> {
    Clause { data, mode: Mode::default() }
}

impl<B> Clause<B> {
    /// Makes the copies of the map type whatever the reference count is.
    pub fn always(mut self) -> Self {
        self.mode.always = true;
        self
    }

    /// Makes it an error if any of the data is not on the device already.
    pub fn present(mut self) -> Self {
        self.mode.present = true;
        self
    }
}

impl<B> fmt::Debug for Clause<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Clause").field(&self.mode).finish()
    }
}
