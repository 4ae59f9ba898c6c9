//! From random bits to numbers. `U` is `u32` or `u64`.

use std::f64::consts::TAU;

use crate::{Float, Int, function};

/// The top bits as a fraction below 1. There are as many as `T` has digits, so nothing is rounded.
#[function]
#[inline]
pub(super) fn unit<T: Float, U: Int>(bits: U) -> T {
    let digits = match size_of::<T>() {
        2 => 11,
        4 => 24,
        _ => 53,
    };
    T::cast(bits >> (U::BITS - digits)) * (T::EPSILON * T::cast(0.5))
}

/// Whether `bits.mul_hi(count)` may be kept, by Lemire's method. Each result comes from the same
/// number of the values that pass. The first test nearly always saves the division.
#[function]
#[inline]
pub(super) fn is_fair<U: Int>(bits: U, count: U) -> bool {
    let fraction = bits.wrapping_mul(count);
    fraction >= count || fraction >= count.wrapping_neg() % count
}

/// Two normal numbers, by the method of Box and Muller. `T` is as wide as `U`.
#[function]
#[inline]
pub(super) fn box_muller<T: Float, U: Int>(for_radius: U, for_angle: U) -> [T; 2] {
    let step = if size_of::<U>() > 4 {
        T::cast(const { 1.0 / (1u128 << 64) as f64 })
    } else {
        T::cast(const { 1.0 / (1u64 << 32) as f64 })
    };
    // It is above 0 and at most 1. The small values, which make the tails, keep all their bits.
    let fraction = (T::cast(for_radius) + T::cast(0.5)) * step;
    // An approximate logarithm may be above zero near 1.
    let radius = (T::cast(-2.0) * fraction.ln()).max(T::ZERO).sqrt();
    let (sine, cosine) = (T::cast(TAU) * unit::<T, U>(for_angle)).sin_cos();
    [radius * cosine, radius * sine]
}

#[cfg(test)]
mod tests {
    use super::{Int, box_muller, is_fair, unit};
    use crate::f16;

    #[test]
    fn a_uniform_float_reaches_zero_and_stops_short_of_one() {
        assert_eq!([0, u32::MAX].map(unit::<f32, _>), [0.0, 1f32.next_down()]);
        assert_eq!([0, u64::MAX].map(unit::<f64, _>), [0.0, 1f64.next_down()]);
        assert_eq!(unit::<f16, _>(u32::MAX).to_bits(), f16::ONE.to_bits() - 1);
    }

    #[test]
    fn each_result_comes_from_as_many_fair_values() {
        for count in 1..=u8::MAX {
            let mut hits = vec![0; count.into()];
            for bits in (0..=u8::MAX).filter(|&bits| is_fair(bits, count)) {
                hits[usize::from(bits.mul_hi(count))] += 1;
            }
            assert_eq!(hits, vec![256 / usize::from(count); count.into()]);
        }
    }

    #[test]
    fn the_most_extreme_bits_give_finite_normals() {
        assert!((6.7..6.8).contains(&box_muller::<f32, u32>(0, 0)[0]));
        assert!((9.4..9.5).contains(&box_muller::<f64, u64>(0, 0)[0]));
        assert_eq!(box_muller::<f32, u32>(u32::MAX, u32::MAX), [0.0; 2]);
        assert_eq!(box_muller::<f64, u64>(u64::MAX, u64::MAX), [0.0; 2]);
    }
}
