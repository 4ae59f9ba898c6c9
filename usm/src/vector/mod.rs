//! Short vectors. They are ordinary `Data` structs, whose methods are written in the kernel language.

mod functions;
mod operators;
mod swizzles;

use std::iter::Sum;
use std::ops::{Index, IndexMut};

use crate::{Data, Number, function};

macro_rules! vector {
    ($(#[$example:meta])* $vector:ident, $len:literal, $($field:ident $index:literal)*) => {
        #[doc = concat!("A vector of ", $len, " numbers, which is laid out as `[T; ", $len, "]`.")]
        ///
        /// Arrays can hold it, and its methods work both in kernels and on the host. The operators
        /// work element by element, with another vector or with a number on the right. An `f32` or
        /// an `f64` may also stand on the left of `+`, `-`, `*` and `/`. `v[0]` is `v.x`, and an
        /// index out of bounds panics.
        ///
        $(#[$example])*
        #[derive(Clone, Copy, Debug, Default, Data)]
        #[repr(C)]
        pub struct $vector<T> {$(
            #[doc = concat!("The element `", stringify!($field), "`.")]
            pub $field: T,
        )*}

        #[function]
        impl<T: Number> $vector<T> {
            /// The vector whose elements are all zero.
            pub const ZERO: Self = Self::splat(T::ZERO);

            /// Creates a vector from its elements.
            pub const fn new($($field: T),*) -> Self {
                Self { $($field),* }
            }

            /// Creates a vector whose elements are all `value`.
            pub const fn splat(value: T) -> Self {
                Self { $($field: value),* }
            }

            /// Creates a vector from the elements of an array.
            pub const fn from_array([$($field),*]: [T; $len]) -> Self {
                Self { $($field),* }
            }

            /// Returns the elements as an array.
            pub const fn to_array(self) -> [T; $len] {
                [$(self.$field),*]
            }

            /// Applies `change` to each element, and returns the vector of the results.
            pub fn map<U: Number>(self, mut change: impl FnMut(T) -> U) -> $vector<U> {
                $vector { $($field: change(self.$field)),* }
            }

            /// Applies `join` to each element and the matching element of `other`, and returns the
            /// vector of the results.
            pub fn zip_map<U: Number>(self, other: Self, mut join: impl FnMut(T, T) -> U) -> $vector<U> {
                $vector { $($field: join(self.$field, other.$field)),* }
            }

            /// Returns the vector of the elements that have these indices, in that order.
            ///
            /// # Panics
            ///
            /// Panics if an index is out of bounds. In a kernel, that is a fault.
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

vector! {
    /// ```
    /// use usm::Vec2;
    ///
    /// let v = Vec2::new(3.0, 4.0);
    /// assert_eq!(v.length(), 5.0);
    /// assert_eq!(v.yx() + 1.0, Vec2::new(5.0, 4.0));
    /// ```
    Vec2, 2, x 0 y 1
}

vector! {
    /// ```
    /// use usm::prelude::*;
    ///
    /// #[kernel]
    /// fn advance(time: f32, velocity: &Vec3<f32>, position: &mut Vec3<f32>) {
    ///     *position += *velocity * time;
    /// }
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let velocities = DeviceArray::from_slice(&q, &[Vec3::new(2.0, 0.0, -4.0)])?;
    /// let mut positions = DeviceArray::from_slice(&q, &[Vec3::splat(1.0)])?;
    /// q.launch(1, advance(0.5, &velocities, &mut positions))?;
    /// assert_eq!(positions.to_vec()?, [Vec3::new(2.0, 1.0, -1.0)]);
    /// # Ok::<(), usm::Error>(())
    /// ```
    Vec3, 3, x 0 y 1 z 2
}

vector! {
    /// ```
    /// use usm::{Vec3, Vec4};
    ///
    /// let pixel = Vec4::<u8>::new(255, 0, 51, 255);
    /// assert_eq!(pixel.xyz().cast::<f32>() / 255.0, Vec3::new(1.0, 0.0, 0.2));
    /// ```
    Vec4, 4, x 0 y 1 z 2 w 3
}
