//! The methods of integers, and those that [`Number`] and [`Int`] give to generic code.

use usm_macros::library;

use super::primitives::{array_of, pretend};
use crate::types::{Combine, Int, Number};

mod kinds {
    use super::Int;

    /// One of Rust's own integers. No user can name it, so a type parameter of theirs is none.
    pub trait Integer: Int + Ord {
        type Unsigned: Unsigned;
        type Signed: Signed;
        type Bytes;
    }

    pub trait Unsigned: Integer {}
    pub trait Signed: Integer {}
    pub trait NotZero<T> {}

    macro_rules! pairs {
        ($($unsigned:ty, $signed:ty;)*) => {$(
            pairs!(@ $unsigned, $signed, $unsigned, Unsigned);
            pairs!(@ $unsigned, $signed, $signed, Signed);
        )*};
        (@ $unsigned:ty, $signed:ty, $own:ty, $kind:ident) => {
            impl Integer for $own {
                type Unsigned = $unsigned;
                type Signed = $signed;
                type Bytes = [u8; size_of::<$own>()];
            }

            impl $kind for $own {}
            impl NotZero<$own> for std::num::NonZero<$own> {}
        };
    }

    pairs!(u8, i8; u16, i16; u32, i32; u64, i64; usize, isize;);
}

pub(super) use kinds::{Integer, NotZero, Signed, Unsigned};

#[library(alone)]
impl<T: Number> T {
    fn cast(value: impl Number) -> T;
}

#[library]
impl<T: Number> T {
    fn __rank(self) -> u64;
    fn __join(self, how: Combine, other: T) -> T;
}

#[library(alone)]
impl<T: Int> T {
    fn mul_hi(self, other: T) -> T;
}

#[library]
impl<T: Int> T {
    fn count_ones(self) -> u32;
    fn count_zeros(self) -> u32;
    fn leading_zeros(self) -> u32;
    fn trailing_zeros(self) -> u32;
    fn swap_bytes(self) -> T;
    fn reverse_bits(self) -> T;
    fn rotate_left(self, count: u32) -> T;
    fn rotate_right(self, count: u32) -> T;
    fn pow(self, exponent: u32) -> T;
    fn div_euclid(self, other: T) -> T;
    fn rem_euclid(self, other: T) -> T;
    fn wrapping_add(self, other: T) -> T;
    fn wrapping_sub(self, other: T) -> T;
    fn wrapping_mul(self, other: T) -> T;
    fn wrapping_neg(self) -> T;
    fn wrapping_shl(self, count: u32) -> T;
    fn wrapping_shr(self, count: u32) -> T;
    fn wrapping_pow(self, exponent: u32) -> T;
    fn saturating_add(self, other: T) -> T;
    fn saturating_sub(self, other: T) -> T;
    fn saturating_mul(self, other: T) -> T;
    fn checked_add(self, other: T) -> Option<T>;
    fn checked_sub(self, other: T) -> Option<T>;
    fn checked_mul(self, other: T) -> Option<T>;
    fn checked_div(self, other: T) -> Option<T>;
}

/// The value, unless it has overflowed.
#[library]
fn unless<T>((value, overflowed): (T, bool)) -> Option<T> {
    (!overflowed).then_some(value)
}

/// Whether this is the least value divided by -1.
#[library]
fn division_overflows<T: Integer>(dividend: T, divisor: T) -> bool {
    (T::MIN < T::ZERO) & (dividend == T::MIN) & (divisor == !T::ZERO)
}

#[library(declared)]
impl<T: Integer> T {
    fn leading_ones(self) -> u32;
    fn trailing_ones(self) -> u32;
    fn abs_diff(self, other: T) -> T::Unsigned;
    fn ilog2(self) -> u32;
    fn wrapping_div(self, other: T) -> T;
    fn wrapping_rem(self, other: T) -> T;
    fn checked_rem(self, other: T) -> Option<T>;
    fn saturating_div(self, other: T) -> T;
    fn saturating_pow(self, exponent: u32) -> T;
    fn overflowing_add(self, other: T) -> (T, bool);
    fn overflowing_sub(self, other: T) -> (T, bool);
    fn overflowing_mul(self, other: T) -> (T, bool);
    fn overflowing_div(self, other: T) -> (T, bool);
    fn overflowing_rem(self, other: T) -> (T, bool);

    fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }

    fn overflowing_shl(self, count: u32) -> (T, bool) {
        (self.wrapping_shl(count), count >= T::BITS)
    }

    fn overflowing_shr(self, count: u32) -> (T, bool) {
        (self.wrapping_shr(count), count >= T::BITS)
    }

    fn overflowing_pow(self, exponent: u32) -> (T, bool) {
        let (mut power, mut square, mut overflowed) = (T::ONE, self, false);
        for bit in 0..32 - exponent.leading_zeros() {
            if bit > 0 {
                let (next, lost) = square.overflowing_mul(square);
                (square, overflowed) = (next, overflowed | lost);
            }
            if exponent >> bit & 1 == 1 {
                let (next, lost) = power.overflowing_mul(square);
                (power, overflowed) = (next, overflowed | lost);
            }
        }
        (power, overflowed)
    }

    fn overflowing_div_euclid(self, other: T) -> (T, bool) {
        let overflows = division_overflows(self, other);
        (self.div_euclid(if overflows { T::ONE } else { other }), overflows)
    }

    fn overflowing_rem_euclid(self, other: T) -> (T, bool) {
        let overflows = division_overflows(self, other);
        (self.rem_euclid(if overflows { T::ONE } else { other }), overflows)
    }

    fn wrapping_div_euclid(self, other: T) -> T {
        self.overflowing_div_euclid(other).0
    }

    fn wrapping_rem_euclid(self, other: T) -> T {
        self.overflowing_rem_euclid(other).0
    }

    fn checked_div_euclid(self, other: T) -> Option<T> {
        if other == T::ZERO { None } else { unless(self.overflowing_div_euclid(other)) }
    }

    fn checked_rem_euclid(self, other: T) -> Option<T> {
        if other == T::ZERO { None } else { unless(self.overflowing_rem_euclid(other)) }
    }

    fn checked_neg(self) -> Option<T> {
        unless(self.overflowing_neg())
    }

    fn checked_shl(self, count: u32) -> Option<T> {
        unless(self.overflowing_shl(count))
    }

    fn checked_shr(self, count: u32) -> Option<T> {
        unless(self.overflowing_shr(count))
    }

    fn checked_pow(self, exponent: u32) -> Option<T> {
        unless(self.overflowing_pow(exponent))
    }

    fn unbounded_shl(self, count: u32) -> T {
        self.checked_shl(count).unwrap_or(T::ZERO)
    }

    fn unbounded_shr(self, count: u32) -> T {
        self.checked_shr(count).unwrap_or(self >> (T::BITS - 1) >> 1)
    }

    fn strict_add(self, other: T) -> T {
        self.checked_add(other).expect("attempt to add with overflow")
    }

    fn strict_sub(self, other: T) -> T {
        self.checked_sub(other).expect("attempt to subtract with overflow")
    }

    fn strict_mul(self, other: T) -> T {
        self.checked_mul(other).expect("attempt to multiply with overflow")
    }

    fn strict_div(self, other: T) -> T {
        self / other
    }

    fn strict_rem(self, other: T) -> T {
        self % other
    }

    fn strict_neg(self) -> T {
        self.checked_neg().expect("attempt to negate with overflow")
    }

    fn strict_shl(self, count: u32) -> T {
        self.checked_shl(count).expect("attempt to shift left with overflow")
    }

    fn strict_shr(self, count: u32) -> T {
        self.checked_shr(count).expect("attempt to shift right with overflow")
    }

    fn strict_pow(self, exponent: u32) -> T {
        self.checked_pow(exponent).expect("attempt to multiply with overflow")
    }

    unsafe fn unchecked_add(self, other: T) -> T {
        self.wrapping_add(other)
    }

    unsafe fn unchecked_sub(self, other: T) -> T {
        self.wrapping_sub(other)
    }

    unsafe fn unchecked_mul(self, other: T) -> T {
        self.wrapping_mul(other)
    }

    fn checked_ilog(self, base: T) -> Option<u32> {
        if (self <= T::ZERO) | (base <= T::ONE) {
            return None;
        }
        let (mut rest, mut digits) = (self, 0);
        while rest >= base {
            (rest, digits) = (rest / base, digits + 1);
        }
        Some(digits)
    }

    fn checked_ilog2(self) -> Option<u32> {
        (self > T::ZERO).then_some(T::BITS - 1 - self.leading_zeros())
    }

    fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(T::cast(10))
    }

    fn ilog(self, base: T) -> u32 {
        self.checked_ilog(base)
            .expect("an integer logarithm needs a positive argument and a base of at least 2")
    }

    fn ilog10(self) -> u32 {
        self.ilog(T::cast(10))
    }

    /// Finds the root's bits from the highest.
    fn isqrt(self) -> T {
        assert!(self >= T::ZERO, "argument of integer square root cannot be negative");
        let mut root = T::ZERO;
        for bit in (0..T::BITS / 2).rev() {
            let tried = root | T::ONE << bit;
            if tried.checked_mul(tried).is_some_and(|square| square <= self) {
                root = tried;
            }
        }
        root
    }

    /// The mean, rounded towards zero.
    fn midpoint(self, other: T) -> T {
        let floor = (self & other).wrapping_add((self ^ other) >> 1);
        if floor < T::ZERO { floor + ((self ^ other) & T::ONE) } else { floor }
    }

    fn to_le(self) -> T {
        self
    }

    fn from_le(value: T) -> T {
        value
    }

    fn to_be(self) -> T {
        self.swap_bytes()
    }

    fn from_be(value: T) -> T {
        value.swap_bytes()
    }

    fn to_le_bytes(self) -> T::Bytes {
        array_of(size_of::<T>(), |k| u8::cast(self >> (8 * k as u32)))
    }

    fn to_be_bytes(self) -> T::Bytes {
        self.swap_bytes().to_le_bytes()
    }

    fn to_ne_bytes(self) -> T::Bytes {
        self.to_le_bytes()
    }

    fn from_le_bytes(bytes: T::Bytes) -> T {
        let bytes: &[u8] = pretend(&bytes);
        (0..size_of::<T>()).fold(T::ZERO, |value, k| value | T::cast(bytes[k]) << (8 * k as u32))
    }

    fn from_be_bytes(bytes: T::Bytes) -> T {
        T::from_le_bytes(bytes).swap_bytes()
    }

    fn from_ne_bytes(bytes: T::Bytes) -> T {
        T::from_le_bytes(bytes)
    }

    fn min_value() -> T {
        T::MIN
    }

    fn max_value() -> T {
        T::MAX
    }
}

/// The families of methods that add or subtract a number with the other sign.
macro_rules! mixed {
    ($kind:ident, $other:ident: $($overflowing:ident $wrapping:ident $checked:ident $saturating:ident = $plain:ident, $adds:literal;)*) => {$(
        #[library(declared)]
        impl<T: $kind> T {
            fn $overflowing(self, other: T::$other) -> (T, bool) {
                // Where the other's bits mean another number in this type, the plain test is the wrong way round.
                let (value, overflowed) = self.$plain(T::cast(other));
                (value, overflowed != ((T::cast(other) < T::ZERO) | (other < <T::$other as Number>::ZERO)))
            }

            fn $wrapping(self, other: T::$other) -> T {
                self.$overflowing(other).0
            }

            fn $checked(self, other: T::$other) -> Option<T> {
                unless(self.$overflowing(other))
            }

            fn $saturating(self, other: T::$other) -> T {
                let rises = (other >= <T::$other as Number>::ZERO) == $adds;
                self.$checked(other).unwrap_or(if rises { T::MAX } else { T::MIN })
            }
        }
    )*};
}

mixed! { Unsigned, Signed:
    overflowing_add_signed wrapping_add_signed checked_add_signed saturating_add_signed = overflowing_add, true;
    overflowing_sub_signed wrapping_sub_signed checked_sub_signed saturating_sub_signed = overflowing_sub, false;
}

mixed! { Signed, Unsigned:
    overflowing_add_unsigned wrapping_add_unsigned checked_add_unsigned saturating_add_unsigned = overflowing_add, true;
    overflowing_sub_unsigned wrapping_sub_unsigned checked_sub_unsigned saturating_sub_unsigned = overflowing_sub, false;
}

#[library(declared)]
impl<T: Signed> T {
    fn abs(self) -> T;
    fn signum(self) -> T;
    fn unsigned_abs(self) -> T::Unsigned;
    fn wrapping_abs(self) -> T;
    fn saturating_neg(self) -> T;
    fn saturating_abs(self) -> T;
    fn is_positive(self) -> bool;
    fn is_negative(self) -> bool;
    fn cast_unsigned(self) -> T::Unsigned;

    fn overflowing_abs(self) -> (T, bool) {
        (self.wrapping_abs(), self == T::MIN)
    }

    fn checked_abs(self) -> Option<T> {
        unless(self.overflowing_abs())
    }

    fn checked_isqrt(self) -> Option<T> {
        (self >= T::ZERO).then(|| self.isqrt())
    }
}

#[library(declared)]
impl<T: Unsigned> T {
    fn is_power_of_two(self) -> bool;
    fn next_power_of_two(self) -> T;
    fn div_ceil(self, other: T) -> T;
    fn next_multiple_of(self, other: T) -> T;
    fn is_multiple_of(self, other: T) -> bool;
    fn cast_signed(self) -> T::Signed;

    fn checked_next_power_of_two(self) -> Option<T> {
        (self <= T::ONE << (T::BITS - 1)).then(|| self.next_power_of_two())
    }

    fn checked_next_multiple_of(self, other: T) -> Option<T> {
        let rest = self.checked_rem(other)?;
        if rest == T::ZERO { Some(self) } else { self.checked_add(other - rest) }
    }

    fn checked_signed_diff(self, other: T) -> Option<T::Signed> {
        let difference = self.wrapping_sub(other).cast_signed();
        ((self < other) == difference.is_negative()).then_some(difference)
    }

    fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (sum, first) = self.overflowing_add(other);
        let (sum, second) = sum.overflowing_add(T::cast(u8::from(carry)));
        (sum, first | second)
    }

    fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let (difference, first) = self.overflowing_sub(other);
        let (difference, second) = difference.overflowing_sub(T::cast(u8::from(borrow)));
        (difference, first | second)
    }

    fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        self.carrying_mul_add(other, carry, T::ZERO)
    }

    fn carrying_mul_add(self, other: T, carry: T, addend: T) -> (T, T) {
        let (low, first) = self.wrapping_mul(other).overflowing_add(carry);
        let (low, second) = low.overflowing_add(addend);
        (low, self.mul_hi(other) + T::cast(u8::from(first) + u8::from(second)))
    }
}

// On a device, one of these is the number itself.
#[library]
impl<T: Integer, N: NotZero<T>> N {
    fn new(value: T) -> Option<N> {
        pretend((value != T::ZERO).then_some(value))
    }

    fn get(self) -> T {
        pretend(self)
    }
}
