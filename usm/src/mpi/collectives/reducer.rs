//! The function that MPI combines numbers with.
//!
//! It is the one that the host's kernels use. MPI's own operators lack `f16`, and do not say what
//! becomes of an integer that overflows, or of a NaN in a minimum.

use std::ffi::{c_int, c_void};

use mpi::ffi;

use crate::{Combine, Number};

#[derive(Clone, Copy)]
pub(super) struct Reducer {
    pub(super) how: Combine,
    /// `None` if the type cannot be combined so.
    pub(super) function: ffi::MPI_User_function,
}

impl Reducer {
    pub(super) fn new<T: Number>(how: Combine) -> Self {
        let function: ffi::MPI_User_function = match how {
            Combine::Add => Some(combine::<T, 0>),
            Combine::Mul => Some(combine::<T, 1>),
            Combine::Min => Some(combine::<T, 2>),
            Combine::Max => Some(combine::<T, 3>),
            _ if T::__IS_FLOAT => None,
            Combine::And => Some(combine::<T, 4>),
            Combine::Or => Some(combine::<T, 5>),
            Combine::Xor => Some(combine::<T, 6>),
            _ => None,
        };
        Self { how, function }
    }
}

/// Combines each element of `from` into that of `to`. MPI passes no context, so each `Combine` has an
/// instance of its own.
///
/// # Safety
///
/// Each buffer has `*len` elements of `T`'s size. They need not be aligned.
unsafe extern "C" fn combine<T: Number, const HOW: usize>(
    from: *mut c_void,
    to: *mut c_void,
    len: *mut c_int,
    _: *mut ffi::MPI_Datatype,
) {
    use Combine::{Add, And, Max, Min, Mul, Or, Xor};
    let how = const { [Add, Mul, Min, Max, And, Or, Xor][HOW] };
    // SAFETY: the caller's promise, and any bits are a valid number.
    unsafe {
        for i in 0..*len as usize {
            let (from, to) = (from.cast::<T>().add(i), to.cast::<T>().add(i));
            to.write_unaligned(from.read_unaligned().__combine(how, to.read_unaligned()));
        }
    }
}
