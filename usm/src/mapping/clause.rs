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

/// A borrow of host data, together with the directions in which it is to be copied.
///
/// [`to`], [`from`], [`tofrom`] and [`alloc`] each make one. Kernels can write the device's copy
/// only if the borrow is a `&mut`.
#[must_use = "a clause does nothing until it is given to an `Environment`"]
pub struct Clause<B> {
    pub(super) data: B,
    pub(super) mode: Mode,
}

/// Makes a clause that copies the data to the device, unless it is present there already. Nothing
/// is copied back.
///
/// `data` is a `&` or a `&mut` of a [`Mapper`](trait@Mapper). Pass a `&mut` if kernels are to write
/// the copy.
pub fn to<B>(data: B) -> Clause<B> {
    Clause { data, mode: Mode { to: true, ..Mode::default() } }
}

/// Makes a clause that copies the data back to the host when its last reference ends.
///
/// The device's copy starts as zeros, unless the data is present there already.
pub fn from<M: Mapper + ?Sized>(data: &mut M) -> Clause<&mut M> {
    Clause { data, mode: Mode { from: true, ..Mode::default() } }
}

/// Makes a clause that copies the data to the device as [`to`] does, and back as [`from`] does.
pub fn tofrom<M: Mapper + ?Sized>(data: &mut M) -> Clause<&mut M> {
    Clause { data, mode: Mode { to: true, from: true, ..Mode::default() } }
}

/// Makes a clause that gives the data memory on the device, and copies nothing either way.
///
/// The device's copy starts as zeros, unless the data is present there already. `data` is a `&` or
/// a `&mut` of a [`Mapper`](trait@Mapper).
pub fn alloc<B>(data: B) -> Clause<B> {
    Clause { data, mode: Mode::default() }
}

impl<B> Clause<B> {
    /// Makes the clause copy the data whatever its reference count is. So `to` copies even data
    /// that is present, and `from` copies back even while other references remain.
    pub fn always(mut self) -> Self {
        self.mode.always = true;
        self
    }

    /// Makes it an `InvalidArgument` error if any of the data is not on the device already.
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
