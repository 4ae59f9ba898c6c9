//! The arguments that each function is tried on.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, SQRT_2};

use usm::prelude::*;
use usm_language::maths::Real;

use crate::functions::Function;

/// The float that is so many places further from zero.
fn beside<T: Real>(x: T, places: i32) -> T {
    match T::IS_SINGLE {
        true => T::cast(f32::from_bits(f32::cast(x).to_bits().wrapping_add_signed(places))),
        false => T::cast(f64::from_bits(f64::cast(x).to_bits().wrapping_add_signed(places.into()))),
    }
}

fn specials<T: Real>() -> Vec<T> {
    let ordinary = [0.0, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, 16_777_215.0, 9e15 + 1.0, 1e30];
    let extreme = [beside(T::ZERO, 1), beside(T::ZERO, 3), T::LEAST_NORMAL, T::MAX, T::INFINITY];
    let others = [beside(T::ONE, -1), beside(T::ONE, 1), T::NAN];
    ordinary.map(T::cast).into_iter().chain(extreme).chain(others).flat_map(|x| [x, -x]).collect()
}

/// Where a method changes or a result leaves the range, and the angles of each type that are
/// closest to a multiple of `π/2`.
fn edges<T: Real>() -> Vec<T> {
    let changes =
        [0.25, 0.40625, 0.625, FRAC_1_SQRT_2, FRAC_PI_4, SQRT_2, 4.0, 6.0, 20.0, 131_072.0];
    let of_single = [10.054, 87.336_544, 88.722_84, 89.415_985, 103.972_08, 126.0, 128.0, 150.0];
    let of_double = [27.226, 708.396_418_532_264, 709.782_712_893_384, 710.475_860_073_944];
    let more = [745.133_219_101_941, 1022.0, 1024.0, 1075.0];
    let angles = [16_367_173.0 * 2f64.powi(72), 6_381_956_970_095_103.0 * 2f64.powi(797)];
    let powers = [-64, -27, -26, -12, 22, 23, 24, 31, 51, 52, 53, 60, 64].map(|n| 2f64.powi(n));
    let all = [&changes[..], &of_single, &of_double, &more, &angles, &powers].concat();
    let near = all.into_iter().flat_map(|x| (-2..=2).map(move |step| beside(T::cast(x), step)));
    near.flat_map(|x| [x, -x]).chain(specials()).collect()
}

/// Knuth's linear congruential generator, whose high bits are good.
struct Random(u64);

impl Random {
    /// From zero up to one.
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Of either sign, with an exponent in this range.
    fn between(&mut self, least: i32, greatest: i32) -> f64 {
        let exponent = least + (self.unit() * f64::from(greatest + 1 - least)) as i32;
        libm::scalbn(1.0 + self.unit(), exponent).copysign(self.unit() - 0.5)
    }

    fn argument<T: Real>(&mut self) -> T {
        T::cast(match (self.unit() * 10.0) as u32 {
            0 | 1 => self.between(1 - T::BIAS - T::DIGITS, T::BIAS),
            2 => self.between(-T::DIGITS, 34),
            3 => (1.0 + self.between(-T::DIGITS, -2)).copysign(self.unit() - 0.5),
            4 => self.between(0, 32).round() * FRAC_PI_2 + self.between(-T::DIGITS, -4),
            5 => self.between(2, if T::IS_SINGLE { 7 } else { 10 }),
            _ => self.between(-3, 1),
        })
    }

    /// Most make a result that is neither huge nor tiny, or a power that is anywhere in range.
    fn second<T: Real>(&mut self, function: &Function, x: T) -> T {
        let x = f64::cast(x);
        let exponent = (2.0 * self.unit() - 1.0) * f64::from(T::BIAS + T::DIGITS) / x.abs().log2();
        match (function.name, (self.unit() * 4.0) as u32) {
            (_, 0) => self.argument(),
            ("powf", 1) => T::cast(exponent.round()),
            ("powf", _) => T::cast(exponent),
            _ => T::cast(x * self.between(-4, 3)),
        }
    }
}

pub(crate) fn samples<T: Real>(function: &Function) -> Vec<[T; 2]> {
    let usual = if T::IS_SINGLE { 100_000 } else { 5_000 };
    let count = std::env::var("USM_SAMPLES").map_or(usual, |text| text.parse().unwrap());
    let seconds = if function.is_binary { specials() } else { vec![T::ZERO] };
    let edges = edges().into_iter().flat_map(|x| seconds.iter().map(move |&y| [x, y]));
    let mut random = Random(function.number.into());
    let others = (0..count).map(|_| {
        let x = random.argument();
        [x, if function.is_binary { random.second(function, x) } else { T::ZERO }]
    });
    edges.chain(others).collect()
}
