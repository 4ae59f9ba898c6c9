//! The methods of numbers that are written in Rust, and those of vectors.

#![allow(clippy::all, reason = "each method is tried, whether or not another would be shorter")]

use std::num::{FpCategory, NonZero, Saturating, Wrapping};

use usm::prelude::*;
use usm::{Rounding, convert};

use super::same_as_core;

cases! {
    narrow_signed_integers,
    wide_signed_integers,
    unsigned_integers,
    bytes_as_ascii,
    wrappers_of_integers,
    floats,
    bfloats,
    conversions_that_round,
    conversions_give_the_neighbour_that_is_asked_for,
    vectors,
}

/// One of the 64 pairs of some numbers at which a method is likely to go wrong.
#[function]
fn edges<T: Int>(x: u32) -> (T, T) {
    let all =
        [T::ZERO, T::ONE, T::cast(2), T::cast(100), !T::ZERO, T::MAX, T::MIN, T::MAX / T::cast(3)];
    (all[x as usize % 8], all[x as usize / 8])
}

/// Likewise for floats.
#[function]
fn float_edges(x: u32) -> (f32, f32) {
    let all = [0.0, -0.0, 1.00390625, -2.5, f32::MAX, f32::INFINITY, f32::NAN, 70000.3];
    (all[x as usize % 8], all[x as usize / 8])
}

/// A case with the methods that every integer has, and some more.
macro_rules! integers {
    ($name:ident: $ty:ty, |$x:ident, $a:ident, $b:ident| $($more:expr,)*) => { same_as_core! {
        fn $name($x) {
            let ($a, $b) = edges::<$ty>($x);
            [
                $a.leading_ones(), $a.trailing_ones(), $a.abs_diff($b), $a.overflowing_add($b), $a.overflowing_sub($b),
                $a.overflowing_mul($b), $a.overflowing_neg(), $a.overflowing_shl($x), $a.overflowing_shr($x),
                $a.overflowing_pow($x / 8), $a.overflowing_div_euclid($b | 1), $a.overflowing_rem_euclid($b | 1),
                $a.wrapping_div_euclid($b | 1), $a.wrapping_rem_euclid($b | 1), $a.checked_div_euclid($b),
                $a.checked_rem_euclid($b), $a.checked_neg(), $a.checked_shl($x), $a.checked_shr($x),
                $a.checked_pow($x / 8), $a.saturating_pow($x / 8), $a.unbounded_shl($x), $a.unbounded_shr($x),
                $a.checked_ilog($b), $a.checked_ilog2(), $a.checked_ilog10(), $a.max(1).ilog10(), $a.max(0).isqrt(),
                $a.midpoint($b), $a.to_be(), $a.to_le_bytes(), $a.to_be_bytes(),
                $($more,)*
            ]
        }
    }};
}

macro_rules! signed {
    ($($name:ident: $ty:ty),*) => {$(
        integers! { $name: $ty, |x, a, b|
            a.wrapping_abs(), a.unsigned_abs(),
            a.checked_abs(), a.overflowing_abs(), a.saturating_abs(), a.checked_isqrt(), a.cast_unsigned(),
            a.overflowing_add_unsigned(b.cast_unsigned()), a.checked_sub_unsigned(b.cast_unsigned()),
            a.saturating_add_unsigned(b.cast_unsigned()), a.saturating_sub_unsigned(b.cast_unsigned()),
            <$ty>::from_le_bytes(a.to_be_bytes()),
        }
    )*};
}

signed!(narrow_signed_integers: i8, wide_signed_integers: i64);

integers! { unsigned_integers: u32, |x, a, b|
    a.checked_next_power_of_two(),
    a.checked_next_multiple_of(b), a.is_multiple_of(b), a.div_ceil(b | 1), a.cast_signed(),
    a.overflowing_add_signed(b.cast_signed()), a.checked_add_signed(b.cast_signed()),
    a.saturating_add_signed(b.cast_signed()), a.saturating_sub_signed(b.cast_signed()),
    a.checked_signed_diff(b), a.carrying_add(b, x % 3 == 0), a.borrowing_sub(b, x % 3 == 0),
    a.carrying_mul(b, a), u32::from_ne_bytes(a.to_be_bytes()),
}

same_as_core! {
    fn bytes_as_ascii(x) {
        let c = (x * 37 % 131) as u8;
        [
            (c.is_ascii(), c.is_ascii_digit(), c.is_ascii_hexdigit()),
            (c.is_ascii_lowercase(), c.is_ascii_uppercase(), c.is_ascii_alphabetic()),
            (c.is_ascii_alphanumeric(), c.is_ascii_whitespace(), c.is_ascii_punctuation()),
            (c.is_ascii_graphic(), c.is_ascii_control()), c.to_ascii_uppercase(), c.to_ascii_lowercase(),
            c.eq_ignore_ascii_case(&b'J'), [c, b'a'].is_ascii(), [c, b'a'].eq_ignore_ascii_case(b"JA"),
            [b' ', c, c / 2, b'\n'].trim_ascii(), { let mut own = [c, b'a']; own.make_ascii_uppercase(); own },
        ]
    }

    fn wrappers_of_integers(x) {
        let (a, b) = edges::<i16>(x);
        [
            (Wrapping(a) * Wrapping(b) + Wrapping(a) - Wrapping(3)).0,
            (!Wrapping(a) << x as usize ^ -Wrapping(b)).0,
            { let mut sum = Wrapping(a); sum += Wrapping(b); sum *= b; sum.0 },
            [Wrapping(a), Wrapping(b)].into_iter().sum::<Wrapping<i16>>().0,
            (Saturating(a) * Saturating(b) - Saturating(a)).0, NonZero::new(a).map(|n| n.get()),
        ]
    }

    fn floats(x) {
        let (a, b) = float_edges(x);
        [
            a.total_cmp(&b), a.partial_cmp(&b), a.classify() == FpCategory::Normal,
            matches!(a.classify(), FpCategory::Zero | FpCategory::Nan), a.next_up().to_bits(),
            a.next_down().to_bits(), a.midpoint(b), a.to_be_bytes(), f32::from_le_bytes(a.to_le_bytes()),
        ]
    }

    fn bfloats(x) {
        let (wide, other) = float_edges(x);
        let (a, b) = (bf16::from_f32(wide), bf16::from_f32(other));
        [
            a.to_bits(), a + b, a - b, a * b, -a, { let mut own = a; own += bf16::ONE; own },
            (a == b, a < b, a >= b), a.total_cmp(&b), a.min(b), a.max(b), a.copysign(b),
            (a.is_nan(), a.is_finite(), a.is_infinite()), f32::from(a), bf16::default(),
        ]
    }

    fn conversions_that_round(x) {
        let (a, b) = float_edges(x);
        let how = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down][x as usize / 8 % 4];
        [
            convert::<i32>(a, how), convert::<u8>(a + b, how), convert::<f16>(a, how),
            convert::<f32>(edges::<i32>(x).0, how), convert::<f32>(edges::<u64>(x).0, how),
            convert::<f16>(edges::<i32>(x).0, how),
        ]
    }

    fn vectors(x) {
        let v = Vec4::new(x as f32, -1.5, 0.25 * x as f32, 3.0);
        let k = Vec3::new(x, 7, x * x);
        let n = x as usize % 3;
        [
            v[n + 1], { let mut own = k; own[n] += 5; own }, v.wzy(), v.xy().extend(2.0).extend(1.0),
            k.swizzle([2, n, 2]), v.abs().floor(), v.clamp(Vec4::ZERO, Vec4::splat(9.0)), v.lerp(-v, 0.25),
            v.cast::<i16>(), (v.element_sum(), v.min_element(), v.max_element()), v.map(|each| each * 2.0),
            (k << 2 ^ k) % 5 & !k, [k, k * 2].into_iter().sum::<Vec3<u32>>(), <[u32; 3]>::from(k),
            Vec2::from([x, 1]) == Vec2::splat(1),
        ]
    }
}

/// The host runs the same `convert`, so this looks at its results themselves.
fn conversions_give_the_neighbour_that_is_asked_for(q: &Queue) -> usm::Result<()> {
    const WAYS: [Rounding; 4] =
        [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];

    #[kernel]
    fn round(how: Rounding, out: &mut [i64; 6]) {
        *out = [
            convert(2.5f32, how),
            convert(-3.5f32, how),
            convert::<f32>(16_777_219, how) as i64,
            convert::<f32>(-16_777_217, how) as i64,
            convert::<f32>(u32::MAX, how) as i64,
            convert::<f16>(2051.0f32, how).to_f32() as i64,
        ];
    }

    let expected = [
        [2, -4, 16_777_220, -16_777_216, 1 << 32, 2052],
        [2, -3, 16_777_218, -16_777_216, (1 << 32) - 256, 2050],
        [3, -3, 16_777_220, -16_777_216, 1 << 32, 2052],
        [2, -4, 16_777_218, -16_777_218, (1 << 32) - 256, 2050],
    ];
    for (how, expected) in WAYS.into_iter().zip(expected) {
        assert_eq!(
            crate::support::output_of!(q, 1, 1, |out| round(how, out)),
            [expected],
            "{how:?}"
        );
    }
    Ok(())
}
