//! Polynomials with integer coefficients, in which nothing wraps.
//!
//! An operation gives `None` where its result would be too large to be of use.

use std::cmp::Reverse;

use nanoserde::{DeBin, DeBinErr, SerBin};
use smallvec::SmallVec;

use super::intervals::Interval;

const MOST_TERMS: usize = 24;
const MOST_FACTORS: usize = 8;
const MOST_COEFFICIENT: u128 = 1 << 96;

/// An unknown integer. The ones that a launch fixes come first; the rest are in the order of the
/// code, so that the bounds of one are made of lesser ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerBin, DeBin)]
#[expect(unreachable_pub, reason = "the derives take no other visibility")]
pub struct Atom(pub u32);

impl Atom {
    /// The first atom whose value can differ within a launch. All before it are *fixed*.
    pub(crate) const VARYING: Self = Self(1 << 31);

    pub(crate) fn is_fixed(self) -> bool {
        self < Self::VARYING
    }
}

/// A product of atoms, the greatest first.
type Factors = SmallVec<[Atom; 4]>;

/// Its terms are in descending order, and none is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial(Vec<(Factors, i128)>);

impl SerBin for Polynomial {
    fn ser_bin(&self, out: &mut Vec<u8>) {
        Vec::from_iter(
            self.0.iter().map(|(factors, coefficient)| (factors.to_vec(), *coefficient)),
        )
        .ser_bin(out);
    }
}

impl DeBin for Polynomial {
    fn de_bin(at: &mut usize, bytes: &[u8]) -> Result<Self, DeBinErr> {
        let terms = Vec::<(Vec<Atom>, i128)>::de_bin(at, bytes)?;
        Ok(Self(
            terms.into_iter().map(|(factors, coefficient)| (factors.into(), coefficient)).collect(),
        ))
    }
}

impl From<i128> for Polynomial {
    fn from(constant: i128) -> Self {
        Self(Vec::from_iter((constant != 0).then(|| (Factors::new(), constant))))
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        Self(vec![(Factors::from_slice(&[atom]), 1)])
    }
}

/// `factors` without those of `divisor`, if it has them all.
fn without(factors: &[Atom], divisor: &[Atom]) -> Option<Factors> {
    let mut rest = Factors::from_slice(factors);
    for atom in divisor {
        rest.remove(rest.iter().position(|own| own == atom)?);
    }
    Some(rest)
}

impl Polynomial {
    fn sum(mut terms: Vec<(Factors, i128)>) -> Option<Self> {
        terms.sort_unstable_by(|a, b| b.0.cmp(&a.0));
        terms.dedup_by(|later, kept| {
            let is_alike = later.0 == kept.0;
            kept.1 += if is_alike { later.1 } else { 0 };
            is_alike
        });
        terms.retain(|(_, coefficient)| *coefficient != 0);
        let is_small = |(factors, coefficient): &(Factors, i128)| {
            factors.len() <= MOST_FACTORS && coefficient.unsigned_abs() <= MOST_COEFFICIENT
        };
        (terms.len() <= MOST_TERMS && terms.iter().all(is_small)).then_some(Self(terms))
    }

    pub(crate) fn plus(&self, other: &Self) -> Option<Self> {
        Self::sum([&self.0[..], &other.0[..]].concat())
    }

    pub(crate) fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.negated())
    }

    pub(crate) fn shifted(&self, by: i128) -> Option<Self> {
        self.plus(&by.into())
    }

    pub(crate) fn negated(&self) -> Self {
        Self(self.0.iter().map(|(factors, coefficient)| (factors.clone(), -coefficient)).collect())
    }

    pub(crate) fn times(&self, other: &Self) -> Option<Self> {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        let products = pairs.map(|((left, a), (right, b))| {
            let mut factors = Factors::from_iter(left.iter().chain(right).copied());
            factors.sort_unstable_by_key(|&atom| Reverse(atom));
            Some((
                factors,
                a.checked_mul(*b).filter(|both| both.unsigned_abs() <= MOST_COEFFICIENT)?,
            ))
        });
        Self::sum(products.collect::<Option<_>>()?)
    }

    /// The quotient, if nothing remains.
    pub(crate) fn over(&self, divisor: &Self) -> Option<Self> {
        let ((leading, by), mut rest, mut quotient) =
            (divisor.0.first()?, self.clone(), Self::default());
        while let Some((factors, coefficient)) = rest.0.first() {
            let factors = without(factors, leading).filter(|_| coefficient % by == 0)?;
            let term = Self(vec![(factors, coefficient / by)]);
            (rest, quotient) = (rest.minus(&term.times(divisor)?)?, quotient.plus(&term)?);
        }
        Some(quotient)
    }

    /// The `a` and the `b` for which it is `a * atom + b`, where `b` lacks the atom.
    pub(crate) fn split(&self, atom: Atom) -> (Self, Self) {
        let (mut with, rest) = self.partition(|factors, _| factors.contains(&atom));
        for (factors, _) in &mut with.0 {
            *factors = without(factors, &[atom]).unwrap_or_default();
        }
        (with, rest)
    }

    /// The terms that pass a test, and the others.
    pub(crate) fn partition(&self, test: impl Fn(&[Atom], i128) -> bool) -> (Self, Self) {
        let (passed, rest) = self.0.iter().cloned().partition(|(factors, by)| test(factors, *by));
        (Self(passed), Self(rest))
    }

    /// The terms with atoms, and the constant one.
    pub(crate) fn apart(&self) -> (Self, i128) {
        let (rest, constant) = self.partition(|factors, _| !factors.is_empty());
        (rest, constant.0.first().map_or(0, |term| term.1))
    }

    /// Undoes [`apart`](Self::apart).
    pub(crate) fn with_constant(mut self, constant: i128) -> Self {
        self.0.extend(Self::from(constant).0);
        self
    }

    pub(crate) fn constant(&self) -> Option<i128> {
        self.top().is_none().then(|| self.0.first().map_or(0, |term| term.1))
    }

    /// Its greatest atom.
    pub(crate) fn top(&self) -> Option<Atom> {
        self.0.first()?.0.first().copied()
    }

    /// Whether it is the same throughout a launch.
    pub(crate) fn is_fixed(&self) -> bool {
        self.top().is_none_or(Atom::is_fixed)
    }

    /// Its atoms, of which some may repeat.
    pub(crate) fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.iter().flat_map(|(factors, _)| factors.iter().copied())
    }

    /// Renames its atoms, in a way that keeps their order.
    pub(crate) fn rename(&mut self, new: impl Fn(Atom) -> Atom) {
        self.0.iter_mut().flat_map(|(factors, _)| factors).for_each(|atom| *atom = new(*atom));
    }

    /// The greatest common divisor of its coefficients, which is zero if it has none.
    pub(crate) fn content(&self) -> i128 {
        fn gcd(a: i128, b: i128) -> i128 {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        self.0.iter().fold(0, |all, (_, coefficient)| gcd(coefficient.abs(), all))
    }

    pub(crate) fn evaluate(&self, value: impl Fn(Atom) -> Option<i128>) -> Option<i128> {
        self.0.iter().try_fold(0i128, |sum, (factors, coefficient)| {
            let step = |product: i128, &atom| product.checked_mul(value(atom)?);
            sum.checked_add(factors.iter().try_fold(*coefficient, step)?)
        })
    }

    pub(crate) fn interval(&self, of: impl Fn(Atom) -> Interval) -> Interval {
        self.0.iter().fold(Interval::point(0), |sum, (factors, coefficient)| {
            let step = |product: Interval, &atom| product.times(of(atom));
            sum.plus(factors.iter().fold(Interval::point(*coefficient), step))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every `a * x * y + b * x * x + c * y + d`, for a few coefficients.
    fn some() -> Vec<Polynomial> {
        let [x, y] = [Atom(1), Atom(0)].map(Polynomial::from);
        let terms = [x.times(&y).unwrap(), x.times(&x).unwrap(), y, 1.into()];
        terms.iter().fold(vec![Polynomial::default()], |sums, term| {
            let more = |sum: &Polynomial| [-2, 0, 3].map(|by| sum.plus(&term.times(&by.into())?));
            sums.iter().flat_map(more).flatten().collect()
        })
    }

    #[test]
    fn a_product_that_is_the_least_i128_is_too_large() {
        assert_eq!(Polynomial::from(-1 << 63).times(&(1 << 64).into()), None);
    }

    #[test]
    fn operations_agree_with_those_on_numbers() {
        let at = |p: &Polynomial| p.evaluate(|atom| Some([7, -5][atom.0 as usize])).unwrap();
        for (p, q) in some().iter().flat_map(|p| some().into_iter().map(move |q| (p, q))) {
            let product = p.times(&q).unwrap();
            assert_eq!(at(&p.minus(&q).unwrap()), at(p) - at(&q));
            assert_eq!(at(&product), at(p) * at(&q));
            assert_eq!(product.over(&q).as_ref(), Some(p).filter(|_| q.constant() != Some(0)));
            assert!(p.over(&q).is_none_or(|quotient| at(&quotient) * at(&q) == at(p)));
            for (atom, value) in [(Atom(0), 7), (Atom(1), -5)] {
                let (a, b) = product.split(atom);
                assert_eq!(at(&a) * value + at(&b), at(&product));
                assert_eq!(Some(a.clone()), a.shifted(0), "its terms are in order");
            }
        }
    }
}
