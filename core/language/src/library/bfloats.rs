//! `bf16`, which is the upper half of an `f32`. A device keeps its bits, and computes in `f32`.

use std::cmp::Ordering;
use std::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

use usm_macros::library;

use super::primitives::{made_of, pretend};
use crate::twin::generated::{Operand, Overloaded, implementations};
use crate::twin::{Identity, Reflect, Shape, Ty, plain, reflect};
use crate::types::bf16;

reflect! {
    [] bf16 => {
        let (identity, implementations) = (Some(Identity::of::<Self>()), implementations!());
        Shape { identity, implementations, ..Shape::foreign("bf16", &["bits"]) }.data::<Self>([plain::<u16>()])
    }, |this, bits| bits.push(this.to_bits().into());
}

impl Operand for bf16 {
    type Kind = Overloaded;
}

struct Fields {
    bits: u16,
}

#[library]
impl bf16 {
    fn from_bits(bits: u16) -> bf16 {
        made_of((bits,))
    }

    fn to_bits(self) -> u16 {
        pretend::<Fields, bf16>(self).bits
    }

    /// Rounds to the nearest, and keeps a NaN from becoming an infinity.
    fn from_f32(value: f32) -> bf16 {
        let bits = value.to_bits();
        let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
        bf16::from_bits(((if value.is_nan() { bits | 0x40_0000 } else { rounded }) >> 16) as u16)
    }

    fn to_f32(self) -> f32 {
        f32::from_bits((self.to_bits() as u32 | if self.is_nan() { 0x40 } else { 0 }) << 16)
    }

    fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }

    fn is_nan(self) -> bool {
        self.to_bits() & 0x7fff > 0x7f80
    }

    fn is_infinite(self) -> bool {
        self.to_bits() & 0x7fff == 0x7f80
    }

    fn is_finite(self) -> bool {
        self.to_bits() & 0x7fff < 0x7f80
    }

    fn is_sign_positive(self) -> bool {
        self.to_bits() < 0x8000
    }

    fn is_sign_negative(self) -> bool {
        self.to_bits() >= 0x8000
    }

    fn copysign(self, sign: bf16) -> bf16 {
        bf16::from_bits(self.to_bits() & 0x7fff | sign.to_bits() & 0x8000)
    }

    fn min(self, other: bf16) -> bf16 {
        if self.is_nan() || other < self { other } else { self }
    }

    fn max(self, other: bf16) -> bf16 {
        if self.is_nan() || other > self { other } else { self }
    }

    fn total_cmp(&self, other: &bf16) -> Ordering {
        let wide = |x: &bf16| f32::from_bits((x.to_bits() as u32) << 16);
        wide(self).total_cmp(&wide(other))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $assigns:ident $assign:ident $op:tt;)*) => {$(
        #[library]
        impl $trait for bf16 {
            fn $method(self, other: bf16) -> bf16 {
                bf16::from_f32(self.to_f32() $op other.to_f32())
            }
        }

        #[library]
        impl $assigns for bf16 {
            fn $assign(&mut self, other: bf16) {
                *self = *self $op other;
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign +;
    Sub sub SubAssign sub_assign -;
    Mul mul MulAssign mul_assign *;
    Div div DivAssign div_assign /;
    Rem rem RemAssign rem_assign %;
}

#[library]
impl Neg for bf16 {
    fn neg(self) -> bf16 {
        bf16::from_bits(self.to_bits() ^ 0x8000)
    }
}

#[library]
impl PartialEq for bf16 {
    fn eq(&self, other: &bf16) -> bool {
        self.to_f32() == other.to_f32()
    }
}

#[library]
impl PartialOrd for bf16 {
    fn partial_cmp(&self, other: &bf16) -> Option<Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }
}

#[library]
impl From<bf16> for f32 {
    fn from(value: bf16) -> f32 {
        value.to_f32()
    }
}

#[library]
impl Clone for bf16 {}

#[library]
impl Default for bf16 {}
