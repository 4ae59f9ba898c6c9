//! Short vectors. They are ordinary `Data` structs, whose methods are written in the kernel language.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::{Data, Float, Number, function};

/// An operator between two vectors, and between a vector and a number on either side.
macro_rules! operator {
    ($vector:ident { $($field:ident)* }, $op:tt $Op:ident $method:ident, $Assign:ident $assign:ident) => {
        #[function]
        impl<T: Number> $Op for $vector<T> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self { $($field: self.$field $op other.$field),* }
            }
        }

        #[function]
        impl<T: Number> $Op<T> for $vector<T> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self $op Self::splat(other)
            }
        }

        operator!(@assign $vector, $op $Assign $assign, Self, T);
        operator!(@left $vector, $op $Op $method, f32 f64);
    };
    (@assign $vector:ident, $op:tt $Assign:ident $assign:ident, $($other:ty),*) => {$(
        #[function]
        impl<T: Number> $Assign<$other> for $vector<T> {
            fn $assign(&mut self, other: $other) {
                *self = *self $op other;
            }
        }
    )*};
    (@left $vector:ident, $op:tt $Op:ident $method:ident, $($number:ident)*) => {$(
        #[function]
        impl $Op<$vector<$number>> for $number {
            type Output = $vector<$number>;

            fn $method(self, other: $vector<$number>) -> $vector<$number> {
                $vector::splat(self) $op other
            }
        }
    )*};
}

macro_rules! vector {
    ($vector:ident, $len:literal, $first:ident $($rest:ident)*) => {
        vector!(@ $vector, $len, $first $($rest)*; $first $($rest)*);
    };
    (@ $vector:ident, $len:literal, $first:ident $($rest:ident)*; $($field:ident)*) => {
        #[doc = concat!("A vector of ", $len, " numbers, laid out as `[T; ", $len, "]`.")]
        ///
        /// `+`, `-`, `*` and `/` work element by element, with another vector or with a number.
        #[derive(Clone, Copy, Debug, Default, Data)]
        #[repr(C)]
        pub struct $vector<T> {$(
            #[doc = concat!("The element `", stringify!($field), "`.")]
            pub $field: T,
        )*}

        #[function]
        impl<T: Number> $vector<T> {
            /// All zeros.
            pub const ZERO: Self = Self::splat(T::ZERO);

            /// The vector of these elements.
            pub const fn new($($field: T),*) -> Self {
                Self { $($field),* }
            }

            /// The vector whose elements are all `value`.
            pub const fn splat(value: T) -> Self {
                Self { $($field: value),* }
            }

            /// The vector of an array's elements.
            pub const fn from_array([$($field),*]: [T; $len]) -> Self {
                Self { $($field),* }
            }

            /// The elements, as an array.
            pub const fn to_array(self) -> [T; $len] {
                [$(self.$field),*]
            }

            /// The sum of the products of the elements, added from the first.
            pub fn dot(self, other: Self) -> T {
                self.$first * other.$first $(+ self.$rest * other.$rest)*
            }

            /// The lesser of each pair of elements.
            pub fn min(self, other: Self) -> Self {
                Self { $($field: self.$field.min(other.$field)),* }
            }

            /// The greater of each pair of elements.
            pub fn max(self, other: Self) -> Self {
                Self { $($field: self.$field.max(other.$field)),* }
            }
        }

        #[function]
        impl<T: Float> $vector<T> {
            /// The square root of the dot product with itself.
            pub fn length(self) -> T {
                self.dot(self).sqrt()
            }

            /// The vector divided by its length.
            pub fn normalize(self) -> Self {
                self / self.length()
            }
        }

        #[function]
        impl<T: Number> PartialEq for $vector<T> {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field)&&*
            }
        }

        #[function]
        impl<T: Number + Neg<Output = T>> Neg for $vector<T> {
            type Output = Self;

            fn neg(self) -> Self {
                Self { $($field: -self.$field),* }
            }
        }

        operator!($vector { $($field)* }, + Add add, AddAssign add_assign);
        operator!($vector { $($field)* }, - Sub sub, SubAssign sub_assign);
        operator!($vector { $($field)* }, * Mul mul, MulAssign mul_assign);
        operator!($vector { $($field)* }, / Div div, DivAssign div_assign);
    };
}

vector!(Vec2, 2, x y);
vector!(Vec3, 3, x y z);
vector!(Vec4, 4, x y z w);

#[function]
impl<T: Number> Vec3<T> {
    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }
}
