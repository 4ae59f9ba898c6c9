//! Rotations.

use std::ops::Mul;

use glam::{Quat, Vec3, Vec4};
use usm_macros::library;

#[library]
fn as_vector(Quat { x, y, z, w }: Quat) -> Vec4 {
    Vec4 { x, y, z, w }
}

#[library]
impl Quat {
    fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Quat {
        Quat { x, y, z, w }
    }

    fn from_vec4(Vec4 { x, y, z, w }: Vec4) -> Quat {
        Quat { x, y, z, w }
    }

    fn from_axis_angle(axis: Vec3, angle: f32) -> Quat {
        let half = 0.5 * angle;
        Quat::from_vec4((half.sin() * axis).extend(half.cos()))
    }

    fn xyz(self) -> Vec3 {
        as_vector(self).truncate()
    }

    fn conjugate(self) -> Quat {
        Quat::from_vec4((-self.xyz()).extend(self.w))
    }

    fn inverse(self) -> Quat {
        self.conjugate()
    }

    fn dot(self, other: Quat) -> f32 {
        as_vector(self).dot(as_vector(other))
    }

    fn length(self) -> f32 {
        as_vector(self).length()
    }

    fn normalize(self) -> Quat {
        Quat::from_vec4(as_vector(self).normalize())
    }

    fn mul_vec3(self, vector: Vec3) -> Vec3 {
        self * vector
    }

    fn mul_quat(self, other: Quat) -> Quat {
        self * other
    }
}

#[library]
impl Mul<Vec3> for Quat {
    fn mul(self, vector: Vec3) -> Vec3 {
        let (axis, real) = (self.xyz(), self.w);
        let kept = (real * real - axis.length_squared()) * vector;
        kept + 2.0 * vector.dot(axis) * axis + 2.0 * real * axis.cross(vector)
    }
}

#[library]
impl Mul for Quat {
    fn mul(self, Quat { x, y, z, w }: Quat) -> Quat {
        // These are the other's products with 1, i, j and k.
        Quat::from_vec4(
            self.w * Vec4::new(x, y, z, w)
                + self.x * Vec4::new(w, -z, y, -x)
                + self.y * Vec4::new(z, w, -x, -y)
                + self.z * Vec4::new(-y, x, w, -z),
        )
    }
}

#[library]
impl Default for Quat {
    fn default() -> Quat {
        Quat::IDENTITY
    }
}
