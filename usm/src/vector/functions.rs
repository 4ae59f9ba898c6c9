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
            /// The sum of the products of the elements, added from the first.
            pub fn dot(self, other: Self) -> T {
                self.$first * other.$first $(+ self.$rest * other.$rest)*
            }

            /// The dot product with itself.
            pub fn length_squared(self) -> T {
                self.dot(self)
            }

            /// The sum of the elements, added from the first.
            pub fn element_sum(self) -> T {
                self.$first $(+ self.$rest)*
            }

            /// The least element.
            pub fn min_element(self) -> T {
                self.$first$(.min(self.$rest))*
            }

            /// The greatest element.
            pub fn max_element(self) -> T {
                self.$first$(.max(self.$rest))*
            }

            /// The lesser of each pair of elements.
            pub fn min(self, other: Self) -> Self {
                self.zip_map(other, |x, y| x.min(y))
            }

            /// The greater of each pair of elements.
            pub fn max(self, other: Self) -> Self {
                self.zip_map(other, |x, y| x.max(y))
            }

            /// Each element, kept between those of `min` and `max`.
            pub fn clamp(self, min: Self, max: Self) -> Self {
                self.max(min).min(max)
            }

            /// Each element, converted as [`Number::cast`] does.
            pub fn cast<U: Number>(self) -> $vector<U> {
                self.map(|x| U::cast(x))
            }
        }

        #[function]
        impl<T: Float> $vector<T> {
            /// The square root of the dot product with itself.
            pub fn length(self) -> T {
                self.dot(self).sqrt()
            }

            /// The length of the difference.
            pub fn distance(self, other: Self) -> T {
                (self - other).length()
            }

            /// The vector divided by its length.
            pub fn normalize(self) -> Self {
                self / self.length()
            }

            /// The point that is `share` of the way to `other`.
            pub fn lerp(self, other: Self, share: T) -> Self {
                self + (other - self) * share
            }

            /// Each element to this power.
            pub fn powf(self, exponent: T) -> Self {
                self.map(|x| x.powf(exponent))
            }

            /// `self * factor + addend`, with one rounding for each element.
            pub fn mul_add(self, factor: Self, addend: Self) -> Self {
                Self {
                    $first: self.$first.mul_add(factor.$first, addend.$first),
                    $($rest: self.$rest.mul_add(factor.$rest, addend.$rest)),*
                }
            }

            $(
                #[doc = concat!("[`Float::", stringify!($unary), "`] of each element.")]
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
    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }
}
