//! The methods and the operators of vectors.

use std::ops::{
    Add, AddAssign, Div, DivAssign, Index, IndexMut, Mul, MulAssign, Neg, Sub, SubAssign,
};

use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};
use usm_macros::library;

/// Of two that are equal or unordered, this and `greater` give the second.
#[library]
fn lesser<T: PartialOrd>(first: T, second: T) -> T {
    if first < second { first } else { second }
}

#[library]
fn greater<T: PartialOrd>(first: T, second: T) -> T {
    if first > second { first } else { second }
}

macro_rules! operator {
    ($ty:ident $part:ty, [$($field:ident)*], $trait:ident $method:ident $assigns:ident $assign:ident $op:tt) => {
        #[library]
        impl $trait for $ty {
            fn $method(self, other: $ty) -> $ty {
                $ty { $($field: self.$field $op other.$field),* }
            }
        }

        #[library]
        impl $trait<$part> for $ty {
            fn $method(self, other: $part) -> $ty {
                $ty { $($field: self.$field $op other),* }
            }
        }

        #[library]
        impl $trait<$ty> for $part {
            fn $method(self, other: $ty) -> $ty {
                $ty { $($field: self $op other.$field),* }
            }
        }

        #[library]
        impl $assigns for $ty {
            fn $assign(&mut self, other: $ty) {
                *self = *self $op other;
            }
        }

        #[library]
        impl $assigns<$part> for $ty {
            fn $assign(&mut self, other: $part) {
                *self = *self $op other;
            }
        }
    };
}

/// What every vector has. A `$tree` is the order in which its extremes are found.
macro_rules! common {
    ($ty:ident $part:ty, $len:literal [$first:ident $($rest:ident)*] $tree:tt) => {
        common!(@ $ty $part, $len [$first $($rest)*]);

        #[library]
        impl $ty {
            fn dot(self, other: $ty) -> $part {
                self.$first * other.$first $(+ self.$rest * other.$rest)*
            }

            fn element_sum(self) -> $part {
                self.$first $(+ self.$rest)*
            }

            fn element_product(self) -> $part {
                self.$first $(* self.$rest)*
            }
        }

        common!(@extremes $ty $part, $tree);
    };
    (@extremes $ty:ident $part:ty, [($a:ident $b:ident) $(($c:ident $d:ident))?]) => {
        #[library]
        impl $ty {
            fn min_element(self) -> $part {
                let least = lesser(self.$a, self.$b);
                $(let least = lesser(least, lesser(self.$c, self.$d));)?
                least
            }

            fn max_element(self) -> $part {
                let greatest = greater(self.$a, self.$b);
                $(let greatest = greater(greatest, greater(self.$c, self.$d));)?
                greatest
            }
        }
    };
    (@ $ty:ident $part:ty, $len:literal [$($field:ident)*]) => {
        #[library]
        impl $ty {
            fn new($($field: $part),*) -> $ty {
                $ty { $($field),* }
            }

            fn splat(value: $part) -> $ty {
                $ty { $($field: value),* }
            }

            fn from_array([$($field),*]: [$part; $len]) -> $ty {
                $ty { $($field),* }
            }

            fn to_array(&self) -> [$part; $len] {
                [$(self.$field),*]
            }

            fn min(self, other: $ty) -> $ty {
                $ty { $($field: lesser(self.$field, other.$field)),* }
            }

            fn max(self, other: $ty) -> $ty {
                $ty { $($field: greater(self.$field, other.$field)),* }
            }

            fn clamp(self, least: $ty, greatest: $ty) -> $ty {
                $ty { $($field: lesser(greater(self.$field, least.$field), greatest.$field)),* }
            }

            fn length_squared(self) -> $part {
                self.dot(self)
            }
        }

        #[library]
        impl Index<usize> for $ty {
            fn index(&self, index: usize) -> &$part {
                [$(&self.$field),*][index]
            }
        }

        #[library]
        impl IndexMut<usize> for $ty {
            fn index_mut(&mut self, index: usize) -> &mut $part {
                [$(&mut self.$field),*][index]
            }
        }

        #[library]
        impl From<[$part; $len]> for $ty {
            fn from(parts: [$part; $len]) -> $ty {
                $ty::from_array(parts)
            }
        }

        #[library]
        impl Default for $ty {}

        operator!($ty $part, [$($field)*], Add add AddAssign add_assign +);
        operator!($ty $part, [$($field)*], Sub sub SubAssign sub_assign -);
        operator!($ty $part, [$($field)*], Mul mul MulAssign mul_assign *);
        operator!($ty $part, [$($field)*], Div div DivAssign div_assign /);
    };
}

/// Methods that do to each element what the number's own of that name does.
macro_rules! each {
    ($ty:ident $fields:tt $($name:ident)*) => { $(each!(@ $ty $fields $name);)* };
    (@ $ty:ident [$($field:ident)*] $name:ident) => {
        #[library]
        impl $ty {
            fn $name(self) -> $ty {
                $ty { $($field: self.$field.$name()),* }
            }
        }
    };
}

macro_rules! signed {
    ($ty:ident $part:ty, [$($field:ident)*]) => {
        each!($ty [$($field)*] abs signum);

        #[library]
        impl $ty {
            fn distance_squared(self, other: $ty) -> $part {
                (self - other).length_squared()
            }
        }

        #[library]
        impl Neg for $ty {
            fn neg(self) -> $ty {
                $ty { $($field: -self.$field),* }
            }
        }
    };
}

macro_rules! float {
    ($ty:ident $part:ty, [$($field:ident)*]) => {
        signed!($ty $part, [$($field)*]);
        each!($ty [$($field)*] floor ceil round trunc fract recip exp);

        #[library]
        impl $ty {
            fn length(self) -> $part {
                self.length_squared().sqrt()
            }

            fn length_recip(self) -> $part {
                self.length().recip()
            }

            fn distance(self, other: $ty) -> $part {
                self.distance_squared(other).sqrt()
            }

            fn normalize(self) -> $ty {
                self * self.length_recip()
            }

            fn try_normalize(self) -> Option<$ty> {
                let scale = self.length_recip();
                (0.0 < scale && scale < <$part>::INFINITY).then(|| self * scale)
            }

            fn normalize_or_zero(self) -> $ty {
                self.try_normalize().unwrap_or($ty::ZERO)
            }

            fn lerp(self, other: $ty, share: $part) -> $ty {
                (1.0 - share) * self + share * other
            }

            fn reflect(self, normal: $ty) -> $ty {
                self - normal * (self.dot(normal) * 2.0)
            }

            fn mul_add(self, factor: $ty, addend: $ty) -> $ty {
                $ty { $($field: self.$field.mul_add(factor.$field, addend.$field)),* }
            }

            fn powf(self, exponent: $part) -> $ty {
                $ty { $($field: self.$field.powf(exponent)),* }
            }

            fn is_finite(self) -> bool {
                $(self.$field.is_finite())&*
            }

            fn is_nan(self) -> bool {
                $(self.$field.is_nan())|*
            }
        }
    };
}

/// The three lengths of one element, and what leads from one to another.
macro_rules! family {
    ($two:ident $three:ident $four:ident $part:ty $(, $more:ident)?) => {
        common!($two $part, 2 [x y] [(x y)]);
        common!($three $part, 3 [x y z] [(x y) (z z)]);
        common!($four $part, 4 [x y z w] [(x y) (z w)]);
        $(
            $more!($two $part, [x y]);
            $more!($three $part, [x y z]);
            $more!($four $part, [x y z w]);
        )?

        #[library]
        impl $two {
            fn extend(self, z: $part) -> $three {
                $three { x: self.x, y: self.y, z }
            }
        }

        #[library]
        impl $three {
            fn extend(self, w: $part) -> $four {
                $four { x: self.x, y: self.y, z: self.z, w }
            }

            fn truncate(self) -> $two {
                $two { x: self.x, y: self.y }
            }

            fn cross(self, other: $three) -> $three {
                let turned = |$three { x, y, z }| $three { x: y, y: z, z: x };
                turned(self * turned(other) - other * turned(self))
            }
        }

        #[library]
        impl $four {
            fn truncate(self) -> $three {
                $three { x: self.x, y: self.y, z: self.z }
            }
        }
    };
}

family!(Vec2 Vec3 Vec4 f32, float);
family!(DVec2 DVec3 DVec4 f64, float);
family!(IVec2 IVec3 IVec4 i32, signed);
family!(UVec2 UVec3 UVec4 u32);

macro_rules! casts {
    ($($fields:tt $($from:ident $name:ident $to:ident $part:ty),*;)*) => { $($(casts!(@ $fields $from $name $to $part);)*)* };
    (@ [$($field:ident)*] $from:ident $name:ident $to:ident $part:ty) => {
        #[library]
        impl $from {
            fn $name(self) -> $to {
                $to { $($field: self.$field as $part),* }
            }
        }
    };
}

casts! {
    [x y] Vec2 as_ivec2 IVec2 i32, Vec2 as_uvec2 UVec2 u32, IVec2 as_vec2 Vec2 f32, UVec2 as_vec2 Vec2 f32;
    [x y z] Vec3 as_ivec3 IVec3 i32, Vec3 as_uvec3 UVec3 u32, IVec3 as_vec3 Vec3 f32, UVec3 as_vec3 Vec3 f32;
    [x y z w] Vec4 as_ivec4 IVec4 i32, Vec4 as_uvec4 UVec4 u32, IVec4 as_vec4 Vec4 f32, UVec4 as_vec4 Vec4 f32;
}
