//! Numbers with 126 significant bits and any exponent.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// `digits * 2^exponent`. The highest bit of the digits' magnitude is bit 125, unless they are zero.
#[derive(Clone, Copy)]
pub(crate) struct Wide {
    digits: i128,
    exponent: i32,
}

impl Wide {
    pub(crate) fn new(digits: i128, exponent: i32) -> Self {
        let excess = 2 - digits.unsigned_abs().leading_zeros() as i32;
        match digits {
            0 => Self { digits, exponent: -1 << 20 },
            _ if excess > 0 => Self { digits: digits >> excess, exponent: exponent + excess },
            _ => Self { digits: digits << -excess, exponent: exponent + excess },
        }
    }

    /// The exponent of its highest bit.
    pub(crate) fn order(self) -> i32 {
        self.exponent + 125
    }

    /// Times `2^n`.
    pub(crate) fn shifted(self, n: i32) -> Self {
        Self { exponent: self.exponent + n, ..self }
    }

    pub(crate) fn rounded(self) -> f64 {
        libm::scalbn(self.digits as f64, self.exponent)
    }

    /// Divided by a small number, which is quicker than `/`.
    pub(crate) fn over(self, n: i32) -> Self {
        Self::new(self.digits / i128::from(n), self.exponent)
    }

    pub(crate) fn sqrt(self) -> Self {
        if self.digits == 0 {
            return self;
        }
        let half = self.order() / 2;
        let guess = Self::from(self.shifted(-2 * half).rounded().sqrt()).shifted(half);
        (0..2).fold(guess, |root, _| (root + self / root).shifted(-1))
    }
}

/// An infinity becomes 2¹⁰²⁴.
impl From<f64> for Wide {
    fn from(x: f64) -> Self {
        let (stored, fraction) = ((x.to_bits() >> 52) as i32 & 0x7ff, x.to_bits() % (1 << 52));
        let digits = i128::from(fraction) + (i128::from(stored > 0) << 52);
        Self::new(if x < 0.0 { -digits } else { digits }, stored.max(1) - 1075)
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self { digits: -self.digits, ..self }
    }
}

impl<T: Into<Self>> Add<T> for Wide {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl, reason = "the digits are aligned first")]
    fn add(self, other: T) -> Self {
        let other = other.into();
        let exponent = self.exponent.max(other.exponent);
        let aligned = |x: Self| x.digits >> (exponent - x.exponent).min(127);
        Self::new(aligned(self) + aligned(other), exponent)
    }
}

impl<T: Into<Self>> Sub<T> for Wide {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}

impl<T: Into<Self>> Mul<T> for Wide {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let [(a, a_low), (b, b_low)] =
            [self, other].map(|x| (x.digits >> 63, x.digits & !(-1 << 63)));
        Self::new(a * b + ((a * b_low + a_low * b) >> 63), self.exponent + other.exponent + 126)
    }
}

impl<T: Into<Self>> Div<T> for Wide {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other = other.into();
        let guess = Self::from(1.0 / other.digits as f64).shifted(-other.exponent);
        self * (0..2).fold(guess, |inverse, _| inverse - inverse * (inverse * other - 1.0))
    }
}
