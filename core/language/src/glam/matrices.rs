//! Square matrices, which are kept as their columns.

use std::ops::Mul;

use glam::{Mat3, Mat4, Vec3, Vec4};
use usm_macros::library;

macro_rules! matrix {
    ($ty:ident $vector:ident $by_vector:ident, $len:literal: $first:ident $own:ident $(, $axis:ident $field:ident)*) => {
        #[library]
        impl $ty {
            fn from_cols($first: $vector $(, $axis: $vector)*) -> $ty {
                $ty { $first $(, $axis)* }
            }

            fn col(&self, index: usize) -> $vector {
                [self.$first $(, self.$axis)*][index]
            }

            fn row(&self, index: usize) -> $vector {
                $vector::new(self.$first[index] $(, self.$axis[index])*)
            }

            fn transpose(&self) -> $ty {
                let [$first $(, $axis)*]: [$vector; $len] = std::array::from_fn(|index| self.row(index));
                $ty { $first $(, $axis)* }
            }

            fn $by_vector(&self, vector: $vector) -> $vector {
                *self * vector
            }
        }

        #[library]
        impl Mul<$vector> for $ty {
            fn mul(self, vector: $vector) -> $vector {
                self.$first * vector.$own $(+ self.$axis * vector.$field)*
            }
        }

        #[library]
        impl Mul for $ty {
            fn mul(self, other: $ty) -> $ty {
                $ty { $first: self * other.$first $(, $axis: self * other.$axis)* }
            }
        }

        #[library]
        impl Default for $ty {
            fn default() -> $ty {
                $ty::IDENTITY
            }
        }
    };
}

matrix!(Mat3 Vec3 mul_vec3, 3: x_axis x, y_axis y, z_axis z);
matrix!(Mat4 Vec4 mul_vec4, 4: x_axis x, y_axis y, z_axis z, w_axis w);

#[library]
impl Mat3 {
    fn determinant(&self) -> f32 {
        self.col(0).dot(self.col(1).cross(self.col(2)))
    }
}

#[library]
impl Mat4 {
    fn transform_vector3(&self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        (x * self.x_axis + y * self.y_axis + z * self.z_axis).truncate()
    }

    fn transform_point3(&self, point: Vec3) -> Vec3 {
        (*self * point.extend(1.0)).truncate()
    }

    fn project_point3(&self, point: Vec3) -> Vec3 {
        let projected = *self * point.extend(1.0);
        projected.truncate() / projected.w
    }
}
