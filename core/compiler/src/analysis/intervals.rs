//! The constant bounds of each integer, wherever it is used. They are where [ranges](super::ranges)
//! start from, and settle most questions at once.

use usm_ir::{Binary, Math, Op, Scalar};

/// A bound beyond this counts as none, so that no arithmetic on bounds overflows.
const FINITE: i128 = 1 << 100;
const INFINITE: i128 = 1 << 120;

/// The integers from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub(crate) low: i128,
    pub(crate) high: i128,
}

impl Interval {
    pub(crate) const ALL: Self = Self { low: -INFINITE, high: INFINITE };

    pub(crate) fn new(low: i128, high: i128) -> Self {
        Self {
            low: if low < -FINITE { -INFINITE } else { low.min(FINITE) },
            high: if high > FINITE { INFINITE } else { high.max(-FINITE) },
        }
    }

    pub(crate) fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub(crate) fn of(ty: Scalar) -> Self {
        let (low, high) = if ty == Scalar::Bool { (0, 1) } else { ty.limits() };
        Self { low, high }
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }

    pub(crate) fn times(self, other: Self) -> Self {
        self.corners(other, i128::saturating_mul)
    }

    /// The bounds of a function that is monotonic in each operand.
    fn corners(self, other: Self, f: fn(i128, i128) -> i128) -> Self {
        let [a, b] = [f(self.low, other.low), f(self.low, other.high)];
        let [c, d] = [f(self.high, other.low), f(self.high, other.high)];
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    /// The bounds of the result of `op`, an integer of the type `ty`, from the bounds of its
    /// operands.
    pub(crate) fn after(op: Op, ty: Scalar, operands: &[Self]) -> Self {
        let found = match (op, operands) {
            (Op::Constant(bits), _) => Some(Self::point(ty.integer(bits))),
            (Op::Convert | Op::Uniform(_), &[x]) => Some(x),
            (Op::Select, &[_, then, otherwise]) => Some(then.union(otherwise)),
            (Op::Binary(op) | Op::Exact(op), &[x, y]) => binary(op, x, y),
            (Op::Math(Math::Popcount | Math::Clz), _) => Some(Self::new(0, ty.bits().into())),
            _ => None,
        };
        found.filter(|found| found.is_within(Self::of(ty))).unwrap_or(Self::of(ty))
    }
}

/// All ones, up to the highest one of a number that is not negative.
pub(crate) fn mask(number: i128) -> i128 {
    u128::MAX.checked_shr(number.leading_zeros()).unwrap_or(0) as i128
}

/// The bounds of a result before it wraps, if anything is known of it.
fn binary(op: Binary, x: Interval, y: Interval) -> Option<Interval> {
    let (are_natural, is_shift) = (x.low >= 0 && y.low >= 0, y.is_within(Interval::new(0, 63)));
    Some(match op {
        Binary::Add => x.plus(y),
        Binary::Sub => x.plus(Interval::new(-y.high, -y.low)),
        Binary::Mul => x.times(y),
        Binary::Shl if is_shift => x.corners(y, |x, y| x.saturating_mul(1 << y)),
        Binary::Shr if is_shift => x.corners(y, |x, y| x >> y),
        // No divisor is zero.
        Binary::Div if y.low >= 0 => {
            x.corners(Interval::new(y.low.max(1), y.high.max(1)), |x, y| x / y)
        }
        Binary::Rem if y.low >= 0 => {
            let most = (y.high - 1).max(0);
            Interval::new(x.low.clamp(-most, 0), x.high.clamp(0, most))
        }
        Binary::And => {
            Interval::new(0, [x, y].iter().filter(|side| side.low >= 0).map(|s| s.high).min()?)
        }
        Binary::Or if are_natural => Interval::new(x.low.max(y.low), mask(x.high | y.high)),
        Binary::Xor if are_natural => Interval::new(0, mask(x.high | y.high)),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_lies_in_its_interval() {
        use Binary::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        let starts = [-128, -7, -1, 0, 1, 4, 7, 122, 127, 250, 255];
        let operators = [Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor].map(Op::Binary);
        for (op, ty) in operators.into_iter().flat_map(|op| [(op, Scalar::U8), (op, Scalar::I8)]) {
            let some = starts.iter().flat_map(|&n| [0, 1, 5].map(|w| Interval::new(n, n + w)));
            let some = Vec::from_iter(some.filter(|each| each.is_within(Interval::of(ty))));
            let mut narrower = 0;
            for (a, b) in some.iter().flat_map(|&a| some.iter().map(move |&b| (a, b))) {
                let found = Interval::after(op, ty, &[a, b]);
                narrower += usize::from(found != Interval::of(ty));
                for (x, y) in (a.low..=a.high).flat_map(|x| (b.low..=b.high).map(move |y| (x, y))) {
                    let result = op.evaluate(ty, ty, &[x, y].map(|n| ty.truncate(n as u64)));
                    let inside = |bits| Interval::point(ty.integer(bits)).is_within(found);
                    assert!(result.is_none_or(inside), "{x} {op:?} {y} as {ty:?}: {found:?}");
                }
            }
            assert!(narrower > 20, "{op:?}");
        }
    }

    #[test]
    fn a_bound_that_is_too_large_is_none() {
        let word = Interval::of(Scalar::U64);
        let cube = word.times(word).times(word);
        assert_eq!(cube.low, 0);
        let difference = cube.plus(cube.times(Interval::point(-1)));
        assert_eq!(difference.plus(Interval::point(FINITE)), Interval::ALL);
    }
}
