//! Short vectors. They are ordinary `Data` structs, whose methods are written in the kernel language.

mod functions;
mod operators;
mod swizzles;

use std::iter::Sum;
use std::ops::{Index, IndexMut};

use crate::{Data, Number, function};

macro_rules! vector {
    ($vector:ident, $len:literal, $($field:ident $index:literal)*) => {
        #[doc = concat!("A vector of ", $len, " numbers, laid out as `[T; ", $len, "]`.")]
        ///
        /// The operators work element by element, with another vector or with a number. `v[0]` is `v.x`.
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

            /// The vector of what `change` makes of each element.
            pub fn map<U: Number>(self, mut change: impl FnMut(T) -> U) -> $vector<U> {
                $vector { $($field: change(self.$field)),* }
            }

            /// The vector of what `join` makes of each pair of elements.
            pub fn zip_map<U: Number>(self, other: Self, mut join: impl FnMut(T, T) -> U) -> $vector<U> {
                $vector { $($field: join(self.$field, other.$field)),* }
            }

            /// The vector of the elements with these indices.
            pub fn swizzle(self, [$($field),*]: [usize; $len]) -> Self {
                Self { $($field: self[$field]),* }
            }
        }

        #[function]
        impl<T: Number> PartialEq for $vector<T> {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field)&&*
            }
        }

        #[function]
        impl<T: Data> Index<usize> for $vector<T> {
            type Output = T;

            fn index(&self, index: usize) -> &T {
                match index {
                    $($index => &self.$field,)*
                    _ => panic!("index out of bounds of a vector"),
                }
            }
        }

        #[function]
        impl<T: Data> IndexMut<usize> for $vector<T> {
            fn index_mut(&mut self, index: usize) -> &mut T {
                match index {
                    $($index => &mut self.$field,)*
                    _ => panic!("index out of bounds of a vector"),
                }
            }
        }

        #[function]
        impl<T: Number> From<[T; $len]> for $vector<T> {
            fn from(elements: [T; $len]) -> Self {
                Self::from_array(elements)
            }
        }

        #[function]
        impl<T: Number> From<$vector<T>> for [T; $len] {
            fn from(vector: $vector<T>) -> Self {
                vector.to_array()
            }
        }

        #[function]
        impl<T: Number> Sum for $vector<T> {
            fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
                terms.fold(Self::ZERO, |sum, term| sum + term)
            }
        }
    };
}

vector!(Vec2, 2, x 0 y 1);
vector!(Vec3, 3, x 0 y 1 z 2);
vector!(Vec4, 4, x 0 y 1 z 2 w 3);
