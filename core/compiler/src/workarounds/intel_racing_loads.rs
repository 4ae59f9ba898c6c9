//! Intel's driver for the CPU takes a load from one address to give the whole work-group one value, even
//! if it is volatile. The word that tells a work-group of a fault is written while others read it. So
//! the work-item that wrote it may seem to have read it afterwards, and then nobody reports the fault.
//!
//! So each reads it through an address that seems to be its own.

use usm_ir::{Bounds, Input, Scalar, Value};

use crate::Context;

/// The pointer to load racing memory through.
pub(crate) fn own_address(context: &Context<'_>, pointer: Value) -> Value {
    let b = context.b;
    if !context.features.shares_racing_loads {
        return pointer;
    }
    b.offset(pointer, own_zero(context), Bounds::Proved)
}

/// A zero that a driver takes to differ between work-items.
pub(super) fn own_zero(context: &Context<'_>) -> Value {
    let b = context.b;
    b.and(
        b.convert(context.frame.team.member(b), Scalar::U64),
        b.input(Input::Zero, Scalar::U64, "zero"),
    )
}
