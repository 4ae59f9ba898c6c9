//! The functions to 90 bits or more, from their series. They share nothing with the library.
//!
//! Each takes finite arguments that are not zero, for which the result is such a number too.

use std::sync::LazyLock;

use crate::wide::Wide;

static LN_2: LazyLock<Wide> = LazyLock::new(|| odd_series(one().over(3), 1.0).shifted(1));
static PI: LazyLock<Wide> = LazyLock::new(|| atan(one()).shifted(2));

fn one() -> Wide {
    Wide::from(1.0)
}

/// The sum of `first` and the terms that `next` makes, each of its number and the one before.
fn series(first: Wide, mut next: impl FnMut(i32, Wide) -> Wide) -> Wide {
    let (mut sum, mut term) = (first, first);
    for n in 1.. {
        term = next(n, term);
        sum = sum + term;
        if term.order() < sum.order() - 120 || term.order() < -100_000 {
            break;
        }
    }
    sum
}

/// `atanh` if the sign is positive, and `atan` if it is negative.
fn odd_series(x: Wide, sign: f64) -> Wide {
    let (ratio, mut power) = (x * x * sign, x);
    series(x, |n, _| {
        power = power * ratio;
        power.over(2 * n + 1)
    })
}

/// An odd function, from its values for positive arguments.
fn odd(x: Wide, function: impl Fn(Wide) -> Wide) -> Wide {
    if x.rounded() < 0.0 { -function(-x) } else { function(x) }
}

pub(crate) fn exp_m1(x: Wide) -> Wide {
    if x.order() < 0 { series(x, |n, term| (term * x).over(n + 1)) } else { exp(x) - 1.0 }
}

pub(crate) fn exp(x: Wide) -> Wide {
    let x = if x.order() > 12 { x.shifted(12 - x.order()) } else { x };
    let n = (x.rounded() / LN_2.rounded()).round();
    (exp_m1(x - *LN_2 * n) + 1.0).shifted(n as i32)
}

pub(crate) fn exp2(x: Wide) -> Wide {
    exp(x * *LN_2)
}

pub(crate) fn ln_1p(x: Wide) -> Wide {
    if x.order() < -1 { odd_series(x / (x + 2.0), 1.0).shifted(1) } else { ln(x + 1.0) }
}

pub(crate) fn ln(x: Wide) -> Wide {
    let n = (x * 1.4).order();
    *LN_2 * f64::from(n) + ln_1p(x.shifted(-n) - 1.0)
}

pub(crate) fn log2(x: Wide) -> Wide {
    ln(x) / *LN_2
}

pub(crate) fn log10(x: Wide) -> Wide {
    ln(x) / ln(10.0.into())
}

pub(crate) fn powf(x: Wide, y: Wide) -> Wide {
    let power = |x| exp(y * ln(x));
    if y.rounded() % 2.0 == 0.0 { power(x * x.rounded().signum()) } else { odd(x, power) }
}

pub(crate) fn cbrt(x: Wide) -> Wide {
    odd(x, |x| exp(ln(x).over(3)))
}

pub(crate) fn rsqrt(x: Wide) -> Wide {
    one() / x.sqrt()
}

pub(crate) fn hypot(x: Wide, y: Wide) -> Wide {
    (x * x + y * y).sqrt()
}

pub(crate) fn sinh(x: Wide) -> Wide {
    (exp_m1(x) - exp_m1(-x)).shifted(-1)
}

pub(crate) fn cosh(x: Wide) -> Wide {
    (exp(x) + exp(-x)).shifted(-1)
}

pub(crate) fn tanh(x: Wide) -> Wide {
    sinh(x) / cosh(x)
}

pub(crate) fn asinh(x: Wide) -> Wide {
    odd(x, |x| ln_1p(x + x * x / ((x * x + 1.0).sqrt() + 1.0)))
}

pub(crate) fn acosh(x: Wide) -> Wide {
    ln(x + (x * x - 1.0).sqrt())
}

pub(crate) fn atanh(x: Wide) -> Wide {
    (ln_1p(x) - ln_1p(-x)).shifted(-1)
}

/// The angle is halved until the series is short.
pub(crate) fn atan(x: Wide) -> Wide {
    match x.order() {
        ..-2 => odd_series(x, -1.0),
        _ => atan(x / ((x * x + 1.0).sqrt() + 1.0)).shifted(1),
    }
}

pub(crate) fn atan2(y: Wide, x: Wide) -> Wide {
    odd(y, |y| if x.rounded() < 0.0 { *PI + atan(y / x) } else { atan(y / x) })
}

pub(crate) fn asin(x: Wide) -> Wide {
    atan(x / ((one() - x * x).sqrt() + 1.0)).shifted(1)
}

pub(crate) fn acos(x: Wide) -> Wide {
    PI.shifted(-1) - asin(x)
}

/// `1 / π` in base 2³², from its whole part on, by Ramanujan's sum of `C(2n, n)³ (42n + 5) / 2^(12n + 4)`.
static OVER_PI: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let (mut sum, mut term) = (vec![0; 48], vec![0; 48]);
    term[1] = 1 << 28;
    for n in 0..260u64 {
        sum = carried(sum.iter().zip(&term).map(|(&own, &new)| (own + new * (42 * n + 5)).into()));
        term = carried(term.iter().map(|&digit| (digit * (2 * n + 1).pow(3)).into()));
        let (divisor, mut rest) = (u128::from(8 * n + 8).pow(3), 0);
        for digit in &mut term {
            let both = (rest << 32) + u128::from(*digit);
            (*digit, rest) = ((both / divisor) as u64, both % divisor);
        }
    }
    sum
});

/// The same number with each digit below 2³², but for the first.
fn carried(digits: impl Iterator<Item = u128>) -> Vec<u64> {
    let mut digits = Vec::from_iter(digits);
    for place in (1..digits.len()).rev() {
        digits[place - 1] += digits[place] >> 32;
        digits[place] %= 1 << 32;
    }
    digits.into_iter().map(|digit| digit as u64).collect()
}

/// `sin(x + quarters π/2)`, for a positive `x` that is an `f64`.
fn wave(x: Wide, quarters: u32) -> Wide {
    let (quadrant, r) = if x.order() < -1 {
        (0, x)
    } else {
        let exponent = x.order() - 52;
        let integer = x.shifted(-exponent).rounded() as u128;
        let product = carried(OVER_PI.iter().map(|&digit| u128::from(digit) * integer));
        // The bit of `x / (π/2)` that is so many places after its point.
        let bit = |place: i32| {
            let place = place + exponent + 1;
            let digit = (place + 31).div_euclid(32).max(0);
            i128::from(product[digit as usize]) >> (32 * digit - place) & 1
        };
        let fraction =
            (1..200).fold(Wide::new(-bit(1), 0), |sum, at| sum + Wide::new(bit(at), -at));
        ((2 * bit(-1) + bit(0) + bit(1)) as u32, fraction * PI.shifted(-1))
    };
    let (first, power) = if (quadrant + quarters).is_multiple_of(2) { (r, 1) } else { (one(), 0) };
    let size = series(first, |n, term| (term * r * -r).over((2 * n + power) * (2 * n + power - 1)));
    if (quadrant + quarters) % 4 < 2 { size } else { -size }
}

pub(crate) fn sin(x: Wide) -> Wide {
    odd(x, |x| wave(x, 0))
}

pub(crate) fn cos(x: Wide) -> Wide {
    wave(x * x.rounded().signum(), 1)
}

pub(crate) fn tan(x: Wide) -> Wide {
    sin(x) / cos(x)
}

pub(crate) fn erf(x: Wide) -> Wide {
    if x.order() >= 2 {
        return odd(x, |x| one() - erfc(x));
    }
    series(x, |n, term| (term * x * x).shifted(1).over(2 * n + 1)) * exp(-x * x) * 2.0 / PI.sqrt()
}

/// From 4 on, it is Laplace's continued fraction.
pub(crate) fn erfc(x: Wide) -> Wide {
    if x.rounded() < 4.0 {
        return one() - erf(x);
    }
    let fraction = (1..70).rev().fold(x, |rest, n| x + Wide::from(f64::from(n) / 2.0) / rest);
    exp(-x * x) / (PI.sqrt() * fraction)
}
