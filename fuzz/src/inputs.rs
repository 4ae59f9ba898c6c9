//! Inputs that mix small, extreme and arbitrary values.

use std::array::from_fn;

use fastrand::Rng;
use usm::{Data, f16};

/// The size of a work-group: a whole sub-group and a part of one.
pub(crate) const GROUP: usize = 48;

/// One work-item's inputs.
#[derive(Clone, Copy, Debug, Data)]
#[repr(C)]
pub(crate) struct Row {
    pub(crate) u64: [u64; 2],
    pub(crate) i64: [i64; 2],
    pub(crate) usize: [usize; 2],
    pub(crate) isize: [isize; 2],
    pub(crate) f64: [f64; 2],
    pub(crate) u32: [u32; 2],
    pub(crate) i32: [i32; 2],
    pub(crate) f32: [f32; 2],
    pub(crate) u16: [u16; 2],
    pub(crate) i16: [i16; 2],
    pub(crate) f16: [f16; 2],
    pub(crate) u8: [u8; 2],
    pub(crate) i8: [i8; 2],
}

/// The targets of atomics.
#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[repr(C)]
pub(crate) struct Totals {
    pub(crate) sum: u32,
    pub(crate) least: i32,
    pub(crate) debt: i64,
    pub(crate) greatest: u64,
    pub(crate) parity: u64,
}

/// The low `bits` of the result are the value.
pub(crate) fn integer(rng: &mut Rng, bits: u32) -> u64 {
    let near = rng.i64(-2..2) as u64;
    match rng.u8(..8) {
        0 => near.wrapping_add(1 << (bits - 1)),
        1 => near.wrapping_add(1 << rng.u32(..bits)),
        2 => rng.u64(..70),
        3 | 4 => rng.u64(..),
        _ => rng.i64(-4..9) as u64,
    }
}

/// `any` has arbitrary bits, and `tiny` is subnormal.
fn float(rng: &mut Rng, any: f64, tiny: f64) -> f64 {
    let limit = 2f64.powi([7, 8, 15, 16, 24, 31, 32, 53, 63, 64][rng.usize(..10)]);
    let magnitude = match rng.u8(..10) {
        0 => [0.0, 0.0, f64::INFINITY, f64::NAN, tiny][rng.usize(..5)],
        1 => limit + f64::from(rng.i8(-2..3)) / 2.0,
        // What `min` and `max` do with a signalling NaN is unspecified.
        2 | 3 if !any.is_nan() => any,
        4..7 => f64::from(rng.u8(..12)) / 2.0,
        _ => rng.f64() * 100.0,
    };
    if rng.u8(..3) == 0 { -magnitude } else { magnitude }
}

pub(crate) fn row(rng: &mut Rng) -> Row {
    macro_rules! integers {
        ($ty:ty) => {
            from_fn(|_| integer(rng, <$ty>::BITS) as $ty)
        };
    }
    macro_rules! floats {
        ($ty:ty, $bits:ident) => {
            from_fn::<f64, 2, _>(|_| {
                let [any, tiny] = [rng.$bits(..), rng.$bits(1..9)].map(<$ty>::from_bits);
                float(rng, any.into(), tiny.into())
            })
        };
    }
    Row {
        u64: integers!(u64),
        i64: integers!(i64),
        usize: integers!(usize),
        isize: integers!(isize),
        f64: floats!(f64, u64),
        u32: integers!(u32),
        i32: integers!(i32),
        f32: floats!(f32, u32).map(|value| value as f32),
        u16: integers!(u16),
        i16: integers!(i16),
        f16: floats!(f16, u16).map(f16::from_f64),
        u8: integers!(u8),
        i8: integers!(i8),
    }
}
