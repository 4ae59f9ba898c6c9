//! The operators of vectors, which work element by element.

use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, Shr, Sub, SubAssign,
};

use super::{Vec2, Vec3, Vec4};
use crate::{Int, Number, function};

/// An operator between two vectors, and between a vector and a number on either side.
macro_rules! operator {
    ($vector:ident { $($field:ident)* }, $bound:ident, $op:tt $Op:ident $method:ident, $Assign:ident $assign:ident) => {
        #[function]
        impl<T: $bound> $Op for $vector<T> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self { $($field: self.$field $op other.$field),* }
            }
        }

        #[function]
        impl<T: $bound> $Op<T> for $vector<T> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self $op Self::splat(other)
            }
        }

        operator!(@assign $vector, $bound, $op $Assign $assign, Self, T);
    };
    (@assign $vector:ident, $bound:ident, $op:tt $Assign:ident $assign:ident, $($other:ty),*) => {$(
        #[function]
        impl<T: $bound> $Assign<$other> for $vector<T> {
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

macro_rules! operators {
    ($($vector:ident $fields:tt)*) => {$(
        operators!(@arithmetic $vector $fields, + Add add AddAssign add_assign, - Sub sub SubAssign sub_assign);
        operators!(@arithmetic $vector $fields, * Mul mul MulAssign mul_assign, / Div div DivAssign div_assign);
        operator!($vector $fields, Number, % Rem rem, RemAssign rem_assign);
        operator!($vector $fields, Int, & BitAnd bitand, BitAndAssign bitand_assign);
        operator!($vector $fields, Int, | BitOr bitor, BitOrAssign bitor_assign);
        operator!($vector $fields, Int, ^ BitXor bitxor, BitXorAssign bitxor_assign);
        operators!(@each $vector [Number + Neg<Output = T>] Neg neg(), |x| -x);
        operators!(@each $vector [Int] Not not(), |x| !x);
        operators!(@each $vector [Int] Shl shl(by: u32), |x| x << by);
        operators!(@each $vector [Int] Shr shr(by: u32), |x| x >> by);
    )*};
    (@arithmetic $vector:ident $fields:tt, $($op:tt $Op:ident $method:ident $Assign:ident $assign:ident),*) => {$(
        operator!($vector $fields, Number, $op $Op $method, $Assign $assign);
        operator!(@left $vector, $op $Op $method, f32 f64);
    )*};
    (@each $vector:ident [$($bound:tt)*] $Op:ident $method:ident($($other:ident: $ty:ty)?), $change:expr) => {
        #[function]
        impl<T: $($bound)*> $Op$(<$ty>)? for $vector<T> {
            type Output = Self;

            fn $method(self $(, $other: $ty)?) -> Self {
                self.map($change)
            }
        }
    };
}

operators!(Vec2 { x y } Vec3 { x y z } Vec4 { x y z w });
