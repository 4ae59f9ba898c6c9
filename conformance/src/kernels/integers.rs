//! Every operator, cast and method of the integers and of `bool`, against rustc's own results.

use usm::prelude::*;

use super::table::table;

cases! {
    on_i8, on_i16, on_i32, on_i64, on_isize, on_u8, on_u16, on_u32, on_u64, on_usize,
    to_f64_from_i64 if F64,
    to_f64_from_u64 if F64,
    on_bool,
    the_least_is_its_own_magnitude_in_32_bits,
    the_least_is_its_own_magnitude_in_64_bits,
    the_lesser_of_two_wide_arguments_keeps_32_bits,
    a_match_of_64_bits_looks_at_them_all,
    a_match_of_a_remainder_takes_its_arm,
}

#[function]
fn bits<T: Int>(value: T) -> u64 {
    u64::cast(value)
}

/// Tells `None` from every value, but for one in four billion.
#[function]
fn held<T: Int>(value: Option<T>) -> u64 {
    if let Some(value) = value { bits(value) } else { 0xdead_beef }
}

#[function]
fn flagged<T: Int>((value, overflowed): (T, bool)) -> u64 {
    bits(value) ^ if overflowed { 0xdead_beef } else { 0 }
}

/// Extremes, neighbours of powers of two, and shifts around every width.
fn edges<T: Int>() -> Vec<T> {
    let small = [
        0,
        1,
        2,
        3,
        7,
        8,
        9,
        15,
        16,
        31,
        32,
        33,
        63,
        64,
        65,
        100,
        -1,
        -2,
        -7,
        -64,
        0x1234_5678_9abc_def1_i64,
    ];
    let large =
        [T::MIN, T::MIN + T::ONE, T::MAX, T::MAX - T::ONE, T::MAX >> 1, (T::MAX >> 1) + T::ONE];
    let halves = [T::ONE << (T::BITS / 2), T::cast((1i64 << 24) + 1), T::cast((1i64 << 53) + 1)];
    small.map(T::cast).into_iter().chain(large).chain(halves).collect()
}

fn same(got: u64, expected: u64, _: u64) -> bool {
    got == expected
}

macro_rules! integer {
    ($name:ident, $ty:ident, |$a:ident, $b:ident| $($more:expr),*) => {
        table!($name, $ty, edges(), bits, same, |$a, $b| 0: [
            $a + $b, $a - $b, $a * $b, $a & $b, $a | $b, $a ^ $b, !$a, $a << $b, $a >> $b, $a << $b as u8, $a >> $b as i64,
            if $a.checked_div($b).is_some() { $a / $b } else { 0 },
            if $a.checked_div($b).is_some() { $a % $b } else { 0 },
            if $a.checked_div($b).is_some() { $a.div_euclid($b) } else { 0 },
            if $a.checked_div($b).is_some() { $a.rem_euclid($b) } else { 0 },
            if $b == 0 { 0 } else { $a.wrapping_div($b) },
            if $b == 0 { 0 } else { $a.wrapping_rem($b) },
            if $b == 0 { 0 } else { $a.saturating_div($b) },
            { let mut c = $a; c += $b; c *= $a; c -= 3; c ^= $b; c <<= 1; c |= 5; c >>= 1; c &= !$a; c /= 3; c %= 50; c },
            ($a == $b) as u8, ($a != $b) as u8, ($a < $b) as u8, ($a <= $b) as u8, ($a > $b) as u8, ($a >= $b) as u8,
            $a as i8, $a as i16, $a as i32, $a as i64, $a as isize, $a as u8, $a as u16, $a as u32, $a as u64, $a as usize,
            ($a as f32).to_bits(), f16::cast($a).to_bits(), i16::cast($a),
            $a.min($b), $a.max($b), $a.clamp($b.min(9), 9), $a.abs_diff($b), $a.mul_hi($b),
            $a.count_ones(), $a.count_zeros(), $a.leading_zeros(), $a.trailing_zeros(), $a.leading_ones(), $a.trailing_ones(),
            $a.rotate_left($b as u32), $a.rotate_right($b as u32), $a.swap_bytes(), $a.reverse_bits(),
            $a.pow($b as u32 % 70), $a.wrapping_pow($b as u32), $a.saturating_pow($b as u32),
            if $a > 0 { $a.ilog2() } else { 0 },
            $a.wrapping_add($b), $a.wrapping_sub($b), $a.wrapping_mul($b), $a.wrapping_neg(),
            $a.wrapping_shl($b as u32), $a.wrapping_shr($b as u32),
            $a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b),
            held($a.checked_add($b)), held($a.checked_sub($b)), held($a.checked_mul($b)),
            held($a.checked_div($b)), held($a.checked_rem($b)),
            flagged($a.overflowing_add($b)), flagged($a.overflowing_sub($b)), flagged($a.overflowing_mul($b)),
            $($more),*
        ]);
    };
}

macro_rules! signed {
    ($($name:ident $ty:ident),*) => {$(
        integer!($name, $ty, |a, b|
            -a, a.abs(), a.wrapping_abs(), a.saturating_abs(), a.unsigned_abs(), a.saturating_neg(), a.signum(),
            a.is_positive() as u8, a.is_negative() as u8, a.cast_unsigned(), (a + 1 > a) as u8,
            a.abs().wrapping_rem(b | 1), a.abs().wrapping_div(b | 1), (-a).wrapping_rem(b | 1), a.abs() % 7
        );
    )*};
}

macro_rules! unsigned {
    ($($name:ident $ty:ident),*) => {$(
        integer!($name, $ty, |a, b|
            a.is_power_of_two() as u8, a.next_power_of_two(), a.is_multiple_of(b) as u8, a.cast_signed(),
            a.wrapping_add_signed(b.cast_signed()), a.div_ceil(b.max(1)), a.next_multiple_of(b.max(1))
        );
    )*};
}

signed!(on_i8 i8, on_i16 i16, on_i32 i32, on_i64 i64, on_isize isize);
unsigned!(on_u8 u8, on_u16 u16, on_u32 u32, on_u64 u64, on_usize usize);

#[function]
fn double_bits(value: f64) -> u64 {
    value.to_bits()
}

table!(to_f64_from_i64, i64, edges(), double_bits, same, |a, b| 0: [
    a as f64, a as isize as f64, a as i32 as f64, f64::from(a as i16), (a as i8).into(),
]);
table!(to_f64_from_u64, u64, edges(), double_bits, same, |a, b| 0: [
    a as f64, a as usize as f64, a as u32 as f64, f64::from(a as u16), f64::cast(a as u8),
]);

#[function]
fn truth(value: bool) -> u64 {
    u64::from(value)
}

table!(on_bool, u8, vec![0, 1], truth, same, |a, b| 0: [
    (a == 1) & (b == 1), (a == 1) | (b == 1), (a == 1) ^ (b == 1), !(a == 1), a == 1 && b == 1, a == 1 || b == 1,
    (a == 1) == (b == 1), (a == 1) < (b == 1), (a == 1) >= (b == 1), (a == 1) as i8 == 1, (a == 1).max(b == 1),
    { let mut c = a == 1; c ^= b == 1; c |= a > b; c &= true; c },
    (a == 1).then_some(b) == Some(1),
]);

/// Each spelling gets its own input, so that no compiler shares their work.
macro_rules! magnitudes {
    ($($name:ident $ty:ident),*) => {$(
        fn $name(q: &Queue) -> usm::Result<()> {
            #[kernel]
            fn classify(x: &[$ty; 5], out: &mut [u32; 5]) {
                let sign = x[3] >> ($ty::BITS - 1);
                let magnitudes = [
                    x[0].wrapping_abs(),
                    if x[1] < 0 { x[1].wrapping_neg() } else { x[1] },
                    x[2].max(x[2].wrapping_neg()),
                    (x[3] ^ sign).wrapping_sub(sign),
                    x[4].unsigned_abs() as $ty,
                ];
                for i in 0..5 {
                    out[i] = if magnitudes[i] < 0 { 5 } else { 6 };
                }
            }

            let x = DeviceArray::from_slice(q, &[[$ty::MIN; 5], [-3; 5]])?;
            assert_eq!(crate::support::output_of!(q, 2, 2, |out| classify(&x, out)), [[5; 5], [6; 5]]);
            Ok(())
        }
    )*};
}

magnitudes!(the_least_is_its_own_magnitude_in_32_bits i32, the_least_is_its_own_magnitude_in_64_bits i64);

fn the_lesser_of_two_wide_arguments_keeps_32_bits(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn clamp(item: Item, a: u64, b: u64, out: &mut [i32; 2]) {
        let (least, start) = ((a as i32).min(b as i32), item.id()[0] as i32 * 0x2_0000);
        *out = [if least < start { 0 } else { least - start }.min(256), least.max(start)];
    }

    let found = crate::support::output_of!(q, 2, 2, |out| clamp(0x7_0000, 0x2_0005, out));
    assert_eq!(found, [[256, 0x2_0005], [5, 0x2_0005]]);
    Ok(())
}

/// The high half of most of these is all that keeps them from matching.
fn near_cases() -> Vec<u64> {
    let highs = [0, 1, 1 << 31, u64::from(u32::MAX)];
    let lows = [0, 1, 2, 3, 7, 1 << 31, u32::MAX - 1, u32::MAX].map(u64::from);
    highs.iter().flat_map(|high| lows.map(|low| high << 32 | low)).collect()
}

fn a_match_of_64_bits_looks_at_them_all(q: &Queue) -> usm::Result<()> {
    #[function]
    fn arms(x: u64) -> [u32; 3] {
        let unsigned = match x {
            0 => 1,
            2..=3 => 2,
            0xffff_fffe => 3,
            0xffff_ffff => 4,
            0x1_0000_0001 => 5,
            _ => 6,
        };
        let signed = match x as i64 {
            -1 => 1,
            1 => 2,
            0x8000_0000 => 3,
            ..7 => 4,
            _ => 5,
        };
        let low = match x as i32 {
            -1 => 1,
            2 => 2,
            ..7 => 3,
            _ => 4,
        };
        [unsigned, signed, low]
    }
    #[kernel]
    fn classify(x: &u64, out: &mut [u32; 3]) {
        *out = arms(*x);
    }

    let values = near_cases();
    let (x, n) = (DeviceArray::from_slice(q, &values)?, values.len());
    let expected = Vec::from_iter(values.into_iter().map(arms));
    assert_eq!(crate::support::output_of!(q, n, n, |out| classify(&x, out)), expected);
    Ok(())
}

/// Intel's compiler for its GPUs crashes on this, as it is written.
fn a_match_of_a_remainder_takes_its_arm(q: &Queue) -> usm::Result<()> {
    #[function]
    fn arm(x: u64, out: &mut [u64; 4]) {
        match x % 3 {
            0 => out[0] = x,
            1 => out[1] = !x,
            _ => out[2] = x >> 1,
        }
        let k = if x > 5 { x % 5 } else { out[1] >> 62 };
        if k == 3 || k < 2 {
            out[3] = x / 7;
        }
    }
    #[kernel]
    fn choose(x: &u64, out: &mut [u64; 4]) {
        arm(*x, out);
    }

    let values = near_cases();
    let mut expected = vec![[9; 4]; values.len()];
    let (x, mut out) =
        (DeviceArray::from_slice(q, &values)?, DeviceArray::from_slice(q, &expected)?);
    q.launch(values.len(), choose(&x, &mut out))?;
    values.iter().zip(&mut expected).for_each(|(&x, out)| arm(x, out));
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}
