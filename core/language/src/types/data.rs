//! Plain data.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use half::{bf16, f16};

use crate::host::combine;
use crate::mapper::Mapper;
use crate::twin::{Reflect, plain};
use usm_ir::{Collective, Type};

/// A type that arrays can hold: plain bytes that mean the same on the host and on every device.
///
/// The integers of up to 64 bits, `f16`, `bf16`, `f32`, `f64` and [`Ptr`](super::Ptr) are `Data`,
/// and so are arrays of `Data`. `bool` and enums are not, since some bit patterns are invalid for
/// them: store them as integers.
///
/// For a struct of your own, use the derive, which checks the struct's layout:
///
/// ```
/// #[derive(Clone, Copy, usm::Data)]
/// #[repr(C)]
/// struct Particle {
///     position: [f32; 3],
///     charge: i32,
/// }
/// ```
///
/// # Safety
///
/// The type must have no padding, and every bit pattern must be a valid value of it. Implement this
/// trait only through the derive.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data that a device can hold",
    note = "use numbers, arrays of them, or a `#[repr(C)]` struct with `#[derive(Data)]`; store a `bool` or an enum as an integer"
)]
pub unsafe trait Data: Copy + Send + Sync + Mapper + Reflect + 'static {
    /// Fails to compile if a generic struct has padding. Whatever relies on the layout names it.
    #[doc(hidden)]
    const __VALID: () = ();

    /// Its length, if it is an array.
    #[doc(hidden)]
    const __LENGTH: usize = usize::MAX;

    /// Reduces or scans the values that have these bytes, for a group on the host.
    #[doc(hidden)]
    fn __combine_all(what: Collective, bytes: &mut [u8]) {
        combine::values(what, &Self::__plain(), bytes);
    }

    /// Its IR type. The derive reaches a field through this and `__append`, and not through
    /// `Reflect`, so that a field which is not `Data` gives only one error.
    #[doc(hidden)]
    fn __plain() -> Type {
        plain::<Self>()
    }

    /// Appends the bits of its scalars.
    #[doc(hidden)]
    fn __append(&self, bits: &mut Vec<u64>) {
        self.__scalars(bits);
    }

    /// Reads each scalar with a relaxed atomic. `at` is valid, and others use only atomics on it.
    #[doc(hidden)]
    unsafe fn __load(at: *mut Self) -> Self;

    /// Writes each scalar with a relaxed atomic, on the same terms.
    #[doc(hidden)]
    unsafe fn __store(self, at: *mut Self);
}

/// The bytes of some data.
pub fn as_bytes<T: Data>(data: &[T]) -> &[u8] {
    const { T::__VALID };
    // SAFETY: `Data` has no padding, so every byte is initialised.
    unsafe { std::slice::from_raw_parts(data.as_ptr().cast(), size_of_val(data)) }
}

/// After `as` comes the number that a group combines it as, if that is common enough to have its own code.
macro_rules! scalars {
    ($($atomic:ident: $($ty:ty $(as $number:ty)?),*;)*) => {$($(
        // SAFETY: a number has no padding and no invalid value.
        unsafe impl Data for $ty {
            $(fn __combine_all(what: Collective, bytes: &mut [u8]) {
                combine::numbers::<$number>(what, bytes);
            })?

            #[inline(always)]
            unsafe fn __load(at: *mut Self) -> Self {
                // SAFETY: the caller's promise; the atomic has this type's size and alignment.
                Self::from_ne_bytes(unsafe { $atomic::from_ptr(at.cast()) }.load(Relaxed).to_ne_bytes())
            }

            #[inline(always)]
            unsafe fn __store(self, at: *mut Self) {
                // SAFETY: as for `__load`. Both types of the transmute are plain bytes.
                unsafe { $atomic::from_ptr(at.cast()).store(std::mem::transmute_copy(&self), Relaxed) }
            }
        }
    )*)*};
}

scalars! {
    AtomicU8: u8, i8;
    AtomicU16: u16, i16, f16, bf16;
    AtomicU32: u32 as u32, i32 as i32, f32 as f32;
    AtomicU64: u64 as u64, i64 as i64, usize as u64, isize, f64 as f64;
}

// SAFETY: an array adds no padding to its elements.
unsafe impl<T: Data, const N: usize> Data for [T; N] {
    const __VALID: () = T::__VALID;
    const __LENGTH: usize = N;

    #[inline(always)]
    unsafe fn __load(at: *mut Self) -> Self {
        // SAFETY: the caller's promise covers every element.
        std::array::from_fn(|i| unsafe { T::__load(at.cast::<T>().add(i)) })
    }

    #[inline(always)]
    unsafe fn __store(self, at: *mut Self) {
        for (i, element) in self.into_iter().enumerate() {
            // SAFETY: the caller's promise covers every element.
            unsafe { element.__store(at.cast::<T>().add(i)) }
        }
    }
}
