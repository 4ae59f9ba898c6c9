//! Every operator, cast and method of the floats, against rustc's own results.
//!
//! The number before each list is its tolerance, in units in the last place.

use usm::prelude::*;

use super::table::table;

cases! {
    on_f16 if ExactF32,
    on_f32 if ExactF32,
    on_f64 if F64,
    casts_from_f16, casts_from_f32,
    casts_from_f64 if F64,
    between_f32_and_f64 if F64,
    numbers_from_bool,
    f64_from_bool if F64,
    fast_math_stays_close,
    an_index_that_a_flushed_subnormal_chooses_is_checked,
    a_constant_zero_is_not_folded_away,
}

/// Zeros, infinities, NaN, extremes, subnormals, ties, the limits of the integers, and ordinary values.
fn edges<T: Float>() -> Vec<T> {
    let two = |power| 2f64.powi(power);
    let ordinary = [
        0.0,
        0.1,
        0.499_999_97,
        0.5,
        0.75,
        0.999,
        1.0,
        1.001,
        1.5,
        2.0,
        2.5,
        3.0,
        std::f64::consts::PI,
        7.3,
        20.0,
        88.5,
        1e-5,
        12_345.678,
    ];
    let limits = [
        127.5,
        128.0,
        255.5,
        256.0,
        32_767.5,
        65_536.0,
        two(31) - 0.5,
        two(32),
        two(63),
        two(64),
        1e30,
    ];
    let tiny = [two(-14), two(-24), two(-126), two(-149), f64::MIN_POSITIVE, 5e-324];
    let positive = ordinary.into_iter().chain(limits).chain(tiny).map(T::cast).chain([
        T::MAX,
        T::EPSILON,
        T::INFINITY,
    ]);
    positive.flat_map(|x| [x, -x]).chain([T::NAN]).collect()
}

/// `min` and `max` may return either zero.
#[function]
fn unsigned_zero<T: Float>(x: T) -> T {
    x + T::ZERO
}

#[function]
fn number<T: Float>(truth: bool) -> T {
    if truth { T::ONE } else { T::ZERO }
}

macro_rules! float {
    ($name:ident, $bits:ident, $ty:ident, $word:ty) => {
        #[function]
        fn $bits(value: $ty) -> u64 {
            value.to_bits() as u64
        }

        table!($name, $ty, edges(), $bits, |got: u64, expected: u64, tolerance: u64| {
            let is_nan = |bits| $ty::from_bits(bits as $word).is_nan();
            let sign = 1 << (<$word>::BITS - 1);
            // The two zeros count as neighbours.
            let place = |bits: u64| if bits < sign { i128::from(bits) } else { -1 - i128::from(bits - sign) };
            match (is_nan(got), is_nan(expected)) {
                (false, false) => place(got).abs_diff(place(expected)) <= tolerance.into(),
                (got, expected) => got == expected,
            }
        }, |a, b|
            0: [
                a + b, a - b, a * b, a / b, a % b, -a, a * b + a, a.mul_add(b, a), a.sqrt(), a.recip(),
                { let mut c = a; c += b; c *= a; c -= b; c /= a; c %= b; c },
                number(a == b), number(a != b), number(a < b), number(a <= b), number(a > b), number(a >= b),
                a.abs(), a.signum(), a.copysign(if b.is_nan() { $ty::ONE } else { b }),
                a.floor(), a.ceil(), a.round(), a.round_ties_even(), a.trunc(), a.fract(),
                unsigned_zero(a.min(b)), unsigned_zero(a.max(b)), a.clamp(-$ty::ONE, $ty::ONE),
                a.div_euclid(b), a.rem_euclid(b), a.to_degrees(), a.to_radians(), $ty::from_bits(a.to_bits() ^ 1),
                number(a.is_nan()), number(a.is_infinite()), number(a.is_finite()), number(a.is_normal()),
                number(a.is_sign_positive()), number(a.is_sign_negative()),
            ],
            // The maths library is within 2 or 4 of the true value, and the host has errors too.
            3: [
                a.rsqrt(), a.cbrt(), a.hypot(b),
                a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.log2(), a.log10(), a.ln_1p(),
                a.sin(), a.cos(), a.tan(), a.sin_cos().0, a.sin_cos().1, a.asin(), a.acos(), a.atan(), a.atan2(b),
                a.sinh(), a.cosh(), a.tanh(),
            ],
            5: [a.powf(b), a.erf(), a.erfc()],
            // Where the power overflows, Windows gives a subnormal for its reciprocal, and other systems zero.
            8: [a.max($ty::cast(-32768)).min($ty::cast(32768)).powi(i32::cast(b) % 9), a.log(b)],
            // The formulas of `std` lose digits near 1, and overflow near the greatest value.
            256: [a.atanh(), (a * $ty::cast(0.25)).asinh(), (a.min($ty::cast(1e30))).acosh(), a.min($ty::cast(9)).max($ty::cast(-9)).asinh()],
        );
    };
}

float!(on_f16, f16_bits, f16, u16);
float!(on_f32, f32_bits, f32, u32);
float!(on_f64, f64_bits, f64, u64);

#[function]
fn integer<T: Int>(value: T) -> u64 {
    u64::cast(value)
}

/// NaNs may differ in their bits.
#[function]
fn canonical(x: f32) -> u32 {
    if x.is_nan() { 1 } else { x.to_bits() }
}

macro_rules! casts {
    ($($name:ident $ty:ident),*) => {$(
        table!($name, $ty, edges(), integer, |got, expected, _| got == expected, |a, b| 0: [
            a as i8, a as i16, a as i32, a as i64, a as isize, a as u8, a as u16, a as u32, a as u64, a as usize,
            canonical(f16::cast(a).to_f32()), a.is_subnormal() as u8,
        ]);
    )*};
}

casts!(casts_from_f32 f32, casts_from_f64 f64);

table!(casts_from_f16, f16, edges(), integer, |got, expected, _| got == expected, |a, b| 0: [
    i8::cast(a), u8::cast(a), i32::cast(a), u64::cast(a), canonical(a.to_f32()), canonical(f32::from(f16::from_f32(a.to_f32() * 0.3))),
]);

table!(between_f32_and_f64, f64, edges(), integer, |got, expected, _| got == expected, |a, b| 0: [
    canonical(a as f32), if a.is_nan() { 0 } else { (a as f32 as f64).to_bits() ^ f16::cast(a).to_f64().to_bits() },
]);

table!(numbers_from_bool, f32, edges(), integer, |got, expected, _| got == expected, |a, b| 0: [
    f32::from(a.is_sign_negative()).to_bits(), f32::from(true).to_bits(), { let x: f32 = b.is_nan().into(); x.to_bits() },
    i8::from(a.is_nan()), u16::from(a.is_nan()), i32::from(b.is_nan()), u64::from(b.is_nan()),
]);

table!(f64_from_bool, f64, edges(), integer, |got, expected, _| got == expected, |a, b| 0: [
    f64::from(a < b).to_bits(), f64::from(true).to_bits(),
]);

fn fast_math_stays_close(q: &Queue) -> usm::Result<()> {
    #[function]
    fn functions(i: usize) -> [f32; 12] {
        let x = i as f32 / 200.0 + 0.25;
        let mixed = x.sin() * x.exp() / x.sqrt() + x;
        let (far, cos, tan, tanh) = (x + 2.0, x.cos(), x.tan(), x.tanh());
        let (ln, log2, log10, power) = (far.ln(), far.log2(), far.log10(), far.powf(x));
        [mixed, x.exp(), x.exp2(), ln, log2, log10, power, x.sin(), cos, tan, tanh, x.rsqrt()]
    }

    #[kernel(fast_math)]
    fn hasty(item: Item, out: &mut [f32; 12]) {
        *out = functions(item.id()[0]);
    }

    for (i, got) in crate::support::output_of!(q, 200, 200, |out| hasty(out)).iter().enumerate() {
        let is_close =
            got.iter().zip(functions(i)).all(|(got, own)| (got / own - 1.0).abs() < 1e-3);
        assert!(is_close, "{got:?}, not {:?}", functions(i));
    }
    Ok(())
}

fn an_index_that_a_flushed_subnormal_chooses_is_checked(q: &Queue) -> usm::Result<()> {
    #[kernel(fast_math)]
    fn pick(x: f32, first: &[u32], out: &mut u32) {
        *out = first[if x > 0.0 { 0 } else { 1 }];
    }

    let (both, mut out) = (DeviceArray::from_slice(q, &[7, 8])?, DeviceArray::zeroed(q, 1)?);
    q.launch(1, pick(1e-40, &both.slice(..1), &mut out))?;
    match out.to_vec() {
        Ok(picked) => assert_eq!(picked, [7]),
        Err(error) => assert_eq!(error.kind(), ErrorKind::KernelFault),
    }
    Ok(())
}

fn a_constant_zero_is_not_folded_away(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn with_zero(x: &f32, out: &mut [f32; 5]) {
        let zero = 0.0f32;
        *out = [zero * *x, *x + zero, zero - *x, zero / *x, zero.mul_add(*x, -zero)];
    }

    let x = DeviceArray::from_slice(q, &[f32::INFINITY, f32::NAN, -0.0, 0.0, -3.0])?;
    let results = crate::support::output_of!(q, 5, 5, |out| with_zero(&x, out));
    let expected = [
        "[NaN, inf, -inf, 0.0, NaN]",
        "[NaN, NaN, NaN, NaN, NaN]",
        "[-0.0, 0.0, 0.0, NaN, -0.0]",
        "[0.0, 0.0, 0.0, NaN, 0.0]",
        "[-0.0, -3.0, 3.0, -0.0, -0.0]",
    ];
    assert_eq!(Vec::from_iter(results.iter().map(|row| format!("{row:?}"))), expected);
    Ok(())
}
