//! `glam`'s vectors, quaternions and matrices as `Data`, and their arithmetic in kernels.
//!
//! The host runs `glam` itself. The stand-ins here round in the order of its feature `scalar-math`, which
//! is the only one that is the same on every processor.

mod matrices;
mod quaternions;
mod vectors;

use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Mat3, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3,
    Vec4,
};
use usm_macros::library;

use crate::twin::generated::{Operand, Overloaded, implementations};
use crate::twin::{Identity, Reader, Reflect, Shape, Ty, plain};
use crate::types::Data;

/// The traits with the siblings of their methods.
pub(crate) mod links {
    pub use super::matrices::*;
    pub use super::quaternions::*;
    pub use super::vectors::*;
}

macro_rules! data {
    ($($ty:ident: $part:ty, $fields:tt;)*) => { $(data!(@ $ty $part, $fields);)* };
    (@ $ty:ident $part:ty, [$($field:ident)*]) => {
        // SAFETY: it is `repr(C)`, and `__VALID` shows that its fields fill it.
        #[diagnostic::do_not_recommend]
        unsafe impl Data for $ty {
            const __VALID: () = assert!(size_of::<Self>() == [$(stringify!($field)),*].len() * size_of::<$part>());

            #[inline(always)]
            unsafe fn __load(at: *mut Self) -> Self {
                // SAFETY: the caller's promise covers every field.
                unsafe { Self { $($field: Data::__load(&raw mut (*at).$field)),* } }
            }

            #[inline(always)]
            unsafe fn __store(self, at: *mut Self) {
                // SAFETY: as for `__load`.
                unsafe { $(self.$field.__store(&raw mut (*at).$field);)* }
            }
        }

        // SAFETY: these are its fields, in order.
        #[diagnostic::do_not_recommend]
        unsafe impl Reflect for $ty {
            fn __ty() -> Ty {
                let names = [$(stringify!($field)),*];
                let shape = Shape {
                    identity: Some(Identity::of::<Self>()),
                    implementations: implementations!(),
                    reader: Some(Reader::of::<Self>()),
                    ..Shape::foreign(stringify!($ty), &names)
                };
                shape.data::<Self>(names.map(|_| plain::<$part>()))
            }

            fn __scalars(&self, bits: &mut Vec<u64>) {
                $(self.$field.__scalars(bits);)*
            }
        }

        #[diagnostic::do_not_recommend]
        impl crate::mapper::Mapper for $ty {
            crate::map_as_data!();
        }

        impl Operand for $ty {
            type Kind = Overloaded;
        }

        #[library]
        impl Clone for $ty {}

        #[library]
        impl PartialEq for $ty {}
    };
}

data! {
    Vec2: f32, [x y];
    Vec3: f32, [x y z];
    Vec4: f32, [x y z w];
    DVec2: f64, [x y];
    DVec3: f64, [x y z];
    DVec4: f64, [x y z w];
    IVec2: i32, [x y];
    IVec3: i32, [x y z];
    IVec4: i32, [x y z w];
    UVec2: u32, [x y];
    UVec3: u32, [x y z];
    UVec4: u32, [x y z w];
    Quat: f32, [x y z w];
    Mat3: Vec3, [x_axis y_axis z_axis];
    Mat4: Vec4, [x_axis y_axis z_axis w_axis];
}
