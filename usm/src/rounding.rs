//! Conversions between numbers that round as they are told to, written in the kernel language.

use crate::{Number, f16, function, kernel_type};

/// How [`convert`] rounds a number that lies between two values of the target type.
#[kernel_type]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// Round to the nearer value, or to the even value if both are equally near.
    #[default]
    NearestEven,
    /// Round to the value that is nearer to zero.
    TowardZero,
    /// Round to the greater value.
    Up,
    /// Round to the lesser value.
    Down,
}

/// Converts `value` to a `T`, and rounds it once, in the given direction.
///
/// It works both in kernels and on the host. Between two integer types it does what `as` does, and
/// ignores `rounding`. From a float to an integer it saturates, and turns a NaN into zero, as `as`
/// does.
///
/// ```
/// use usm::{Rounding, convert};
///
/// assert_eq!(convert::<i32>(2.5f32, Rounding::NearestEven), 2);
/// assert_eq!(convert::<i32>(-2.5f32, Rounding::Down), -3);
/// assert_eq!(convert::<f32>(16_777_217, Rounding::Up), 16_777_218.0);
/// ```
#[function]
pub fn convert<T: Number>(value: impl Number, rounding: Rounding) -> T {
    if is_float(T::ZERO) {
        to_float(value, rounding)
    } else if is_float(value) {
        to_integer(value, rounding)
    } else {
        T::cast(value)
    }
}

#[function]
fn is_float<T: Number>(_: T) -> bool {
    const { T::__IS_FLOAT }
}

#[function]
fn to_integer<F: Number, T: Number>(value: F, rounding: Rounding) -> T {
    let (whole, half) = (T::cast(value), F::cast(0.5f32));
    let (rest, is_odd) = (value - F::cast(whole), u8::cast(whole) % 2 == 1);
    let (up, down) = match rounding {
        Rounding::NearestEven => {
            let below = F::ZERO - rest;
            (rest > half || rest == half && is_odd, below > half || below == half && is_odd)
        }
        Rounding::TowardZero => (false, false),
        Rounding::Up => (rest > F::ZERO, false),
        Rounding::Down => (false, rest < F::ZERO),
    };
    whole + T::cast(u8::from(up && whole < T::MAX)) - T::cast(u8::from(down && whole > T::MIN))
}

#[function]
fn to_float<F: Number, T: Number>(value: F, rounding: Rounding) -> T {
    match rounding {
        // Two roundings are as good as one if the first gives the odd neighbour.
        Rounding::NearestEven if size_of::<T>() == 2 && size_of::<F>() == 8 && is_float(value) => {
            let single: f32 = directed(value, false);
            T::cast(f32::from_bits(single.to_bits() | u32::from(F::cast(single) != value)))
        }
        Rounding::NearestEven => T::cast(value),
        Rounding::TowardZero => directed(value, false),
        Rounding::Up => directed(value, value > F::ZERO),
        Rounding::Down => directed(value, value < F::ZERO),
    }
}

/// Of the two values of `T` around `value`, the one that is further from zero if `outwards`, and
/// else the one that is nearer.
#[function]
fn directed<F: Number, T: Number>(value: F, outwards: bool) -> T {
    let near = T::cast(value);
    let (back, two) = (F::cast(near), F::cast(2u8));
    // On its way back to an integer it may have saturated.
    let is_beyond =
        !is_float(value) && (near < T::MIN || F::cast(near / T::cast(2u8)) > F::MAX / two);
    let (is_further, is_nearer) = match value < F::ZERO {
        true => (back < value, back > value),
        false => (back > value, back < value),
    };
    let step = match outwards {
        true => i16::from(is_nearer && !is_beyond),
        false => -i16::from(is_further || is_beyond),
    };
    if size_of::<T>() == 2 {
        T::cast(f16::from_bits(f16::cast(near).to_bits().wrapping_add_signed(step)))
    } else if size_of::<T>() == 4 {
        T::cast(f32::from_bits(f32::cast(near).to_bits().wrapping_add_signed(step.into())))
    } else {
        T::cast(f64::from_bits(f64::cast(near).to_bits().wrapping_add_signed(step.into())))
    }
}
