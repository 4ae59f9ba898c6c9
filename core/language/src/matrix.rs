//! `nalgebra`'s fixed-size matrices, vectors and points as `Data`.

use nalgebra::{ArrayStorage, Point, SMatrix, SVector, Scalar};

use crate::twin::{MATRIX, POINT, Reflect, Shape, Ty, plain};
use crate::types::Data;

/// Implements `Data` for a struct whose one field with a size is given.
macro_rules! wrapper {
    ($([$($generics:tt)*] $ty:ty => $name:expr, $field:tt: $inner:ty;)*) => {$(
        // SAFETY: the struct is `repr(C)` or transparent around that field, which is `Data`.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Data for $ty {
            const __VALID: () = {
                let () = <$inner>::__VALID;
                assert!(size_of::<Self>() == size_of::<$inner>());
                assert!(size_of::<Self>() > 0, "an empty matrix is not data");
            };

            #[inline(always)]
            unsafe fn __load(at: *mut Self) -> Self {
                // SAFETY: the caller's promise, and the field is all of the struct.
                unsafe { std::mem::transmute_copy(&<$inner>::__load(at.cast())) }
            }

            #[inline(always)]
            unsafe fn __store(self, at: *mut Self) {
                // SAFETY: as for `__load`.
                unsafe { self.$field.__store(at.cast()) }
            }
        }

        // SAFETY: as above.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Reflect for $ty {
            fn __ty() -> Ty {
                Shape::foreign($name, &[stringify!($field)]).data::<Self>([plain::<$inner>()])
            }

            fn __scalars(&self, bits: &mut Vec<u64>) {
                self.$field.__scalars(bits);
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> crate::mapper::Mapper for $ty {
            crate::map_as_data!();
        }
    )*};
}

wrapper! {
    [T: Data, const R: usize, const C: usize] ArrayStorage<T, R, C> => "Storage", 0: [[T; R]; C];
    [T: Data, const R: usize, const C: usize] SMatrix<T, R, C> => MATRIX, data: ArrayStorage<T, R, C>;
    [T: Data + Scalar, const D: usize] Point<T, D> => POINT, coords: SVector<T, D>;
}
