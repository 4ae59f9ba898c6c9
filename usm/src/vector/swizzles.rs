//! Vectors made of the elements of another.

use super::{Vec2, Vec3, Vec4};
use crate::{Number, function};

macro_rules! swizzles {
    ($from:ident to $to:ident: $($name:ident $($field:ident)*,)*) => {
        #[function]
        impl<T: Number> $from<T> {$(
            /// Returns the elements that the method's name spells, in that order.
            pub fn $name(self) -> $to<T> {
                $to::new($(self.$field),*)
            }
        )*}
    };
}

swizzles! { Vec2 to Vec2:
    xy x y, yx y x,
}

swizzles! { Vec3 to Vec2:
    xy x y, xz x z, yx y x, yz y z, zx z x, zy z y,
}

swizzles! { Vec3 to Vec3:
    xyz x y z, xzy x z y, yxz y x z, yzx y z x, zxy z x y, zyx z y x,
}

swizzles! { Vec4 to Vec2:
    xy x y, xz x z, xw x w, yx y x, yz y z, yw y w,
    zx z x, zy z y, zw z w, wx w x, wy w y, wz w z,
}

swizzles! { Vec4 to Vec3:
    xyz x y z, xyw x y w, xzy x z y, xzw x z w, xwy x w y, xwz x w z,
    yxz y x z, yxw y x w, yzx y z x, yzw y z w, ywx y w x, ywz y w z,
    zxy z x y, zxw z x w, zyx z y x, zyw z y w, zwx z w x, zwy z w y,
    wxy w x y, wxz w x z, wyx w y x, wyz w y z, wzx w z x, wzy w z y,
}

#[function]
impl<T: Number> Vec2<T> {
    /// Returns a longer vector, with `z` as its last element.
    pub fn extend(self, z: T) -> Vec3<T> {
        Vec3::new(self.x, self.y, z)
    }
}

#[function]
impl<T: Number> Vec3<T> {
    /// Returns a longer vector, with `w` as its last element.
    pub fn extend(self, w: T) -> Vec4<T> {
        Vec4::new(self.x, self.y, self.z, w)
    }
}
