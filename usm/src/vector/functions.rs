//! The geometry of vectors, and the functions of numbers that they apply to each element.

use super::{Vec2, Vec3, Vec4};
use crate::{Float, Number, function};

macro_rules! functions {
    ($vector:ident, $first:ident $($rest:ident)*) => {
        functions!(@ $vector, $first $($rest)*; abs signum floor ceil round trunc fract recip sqrt rsqrt exp ln sin cos tanh);
    };
    (@ $vector:ident, $first:ident $($rest:ident)*; $($unary:ident)*) => {
        #[function]
        impl<T: Number> $vector<T> {
            /// Returns the dot product. The products are added in order, from `x` on.
            pub fn dot(self, other: Self) -> T {
                self.$first * other.$first $(+ self.$rest * other.$rest)*
            }

            /// Returns the dot product of the vector with itself.
            pub fn length_squared(self) -> T {
                self.dot(self)
            }

            /// Returns the sum of the elements, which are added in order, from `x` on.
            pub fn element_sum(self) -> T {
                self.$first $(+ self.$rest)*
            }

            /// Returns the least element.
            pub fn min_element(self) -> T {
                self.$first$(.min(self.$rest))*
            }

            /// Returns the greatest element.
            pub fn max_element(self) -> T {
                self.$first$(.max(self.$rest))*
            }

            /// Returns the lesser of each pair of elements.
            pub fn min(self, other: Self) -> Self {
                self.zip_map(other, |x, y| x.min(y))
            }

            /// Returns the greater of each pair of elements.
            pub fn max(self, other: Self) -> Self {
                self.zip_map(other, |x, y| x.max(y))
            }

            /// Restricts each element to lie between the matching elements of `min` and `max`.
            pub fn clamp(self, min: Self, max: Self) -> Self {
                self.max(min).min(max)
            }

            /// Converts each element to a `U`, as [`Number::cast`] does.
            pub fn cast<U: Number>(self) -> $vector<U> {
                self.map(|x| U::cast(x))
            }
        }

        #[function]
        impl<T: Float> $vector<T> {
            /// Returns the Euclidean length.
            pub fn length(self) -> T {
                self.dot(self).sqrt()
            }

            /// Returns the Euclidean distance between two points.
            pub fn distance(self, other: Self) -> T {
                (self - other).length()
            }

            /// Divides the vector by its length. For the zero vector, every element of the result
            /// is NaN.
            pub fn normalize(self) -> Self {
                self / self.length()
            }

            /// Interpolates linearly, from `self` when `share` is zero to `other` when it is one.
            pub fn lerp(self, other: Self, share: T) -> Self {
                self + (other - self) * share
            }

            /// Raises each element to the power `exponent`.
            pub fn powf(self, exponent: T) -> Self {
                self.map(|x| x.powf(exponent))
            }

            /// Computes `self * factor + addend`, with only one rounding for each element.
            pub fn mul_add(self, factor: Self, addend: Self) -> Self {
                Self {
                    $first: self.$first.mul_add(factor.$first, addend.$first),
                    $($rest: self.$rest.mul_add(factor.$rest, addend.$rest)),*
                }
            }

            $(
                #[doc = concat!("Applies [`Float::", stringify!($unary), "`] to each element.")]
                pub fn $unary(self) -> Self {
                    self.map(|x| x.$unary())
                }
            )*
        }
    };
}

functions!(Vec2, x y);
functions!(Vec3, x y z);
functions!(Vec4, x y z w);

#[function]
impl<T: Number> Vec3<T> {
    /// Returns the cross product.
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }
}
