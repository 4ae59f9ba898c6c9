//! `num_complex::Complex` as `Data`, and its arithmetic in kernels.
//!
//! Only the crate of a trait can implement it for another's type, so this is here and not in `usm`.
//! The host runs `num-complex` itself. For devices, each operation has a function that stands
//! in for it, and that rounds in the same order.

mod arithmetic;
pub(crate) mod links;
mod transcendental;

use num_complex::Complex;

use crate::twin::{Reflect, Shape, Ty, plain};
use crate::types::{Cell, Data, Fields};

// SAFETY: it is `repr(C)`, and two fields of one type leave no padding.
#[diagnostic::do_not_recommend]
unsafe impl<T: Data> Data for Complex<T> {
    const __VALID: () = T::__VALID;

    #[inline(always)]
    unsafe fn __load(at: *mut Self) -> Self {
        // SAFETY: the caller's promise covers both parts.
        let [re, im] = unsafe { Data::__load(at.cast::<[T; 2]>()) };
        Self { re, im }
    }

    #[inline(always)]
    unsafe fn __store(self, at: *mut Self) {
        // SAFETY: as for `__load`.
        unsafe { [self.re, self.im].__store(at.cast()) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> crate::mapper::Mapper for Complex<T> {
    crate::map_as_data!();
}

// SAFETY: these are its fields, in order.
#[diagnostic::do_not_recommend]
unsafe impl<T: Data> Reflect for Complex<T> {
    fn __ty() -> Ty {
        Shape::foreign("Complex", &["re", "im"]).data::<Self>([plain::<T>(), plain::<T>()])
    }

    fn __scalars(&self, bits: &mut Vec<u64>) {
        [self.re, self.im].__scalars(bits);
    }
}

// SAFETY: `Cell` is transparent.
#[diagnostic::do_not_recommend]
unsafe impl<T: Data> Fields for Complex<T> {
    type Cells = Complex<Cell<T>>;
}
