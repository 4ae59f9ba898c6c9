//! Truth values: what follows from one, and how one is proved.

use usm_ir::{Binary, Op, Value};

use super::facts::{Reason, Term};
use super::{Ranges, When};
use crate::analysis::intervals::Interval;
use crate::analysis::polynomial::Polynomial;

/// What a comparison of integers says.
enum Relation {
    /// The second exceeds the first by this much, or more.
    Below([Value; 2], i128),
    Equal([Value; 2]),
    Unequal([Value; 2]),
}

impl Ranges<'_> {
    fn relation(&self, test: Value, holds: bool) -> Option<Relation> {
        use Binary::{Eq, Ge, Gt, Le, Lt, Ne};
        let (Op::Binary(op), &[x, y]) = (self.b.op(test), &self.b.operands(test)[..]) else {
            return None;
        };
        Some(match (op, holds) {
            _ if !self.b.scalar(x).is_integer() => return None,
            (Lt, true) | (Ge, false) => Relation::Below([x, y], 1),
            (Le, true) | (Gt, false) => Relation::Below([x, y], 0),
            (Gt, true) | (Le, false) => Relation::Below([y, x], 1),
            (Ge, true) | (Lt, false) => Relation::Below([y, x], 0),
            (Eq, true) | (Ne, false) => Relation::Equal([x, y]),
            (Ne, true) | (Eq, false) => Relation::Unequal([x, y]),
            _ => return None,
        })
    }

    /// Learns that a truth value is `holds`.
    pub(super) fn assume(&mut self, test: Value, holds: bool) {
        if self.truths.get(&test).is_some() || self.b.known(test).is_some() {
            return;
        }
        self.truths.insert(test, holds);
        let operands = self.b.operands(test);
        match (self.b.op(test), holds) {
            (Op::Not, _) => self.assume(operands[0], !holds),
            (Op::Expect | Op::Uniform(_), _)
            | (Op::Binary(Binary::And), true)
            | (Op::Binary(Binary::Or), false) => {
                operands.iter().for_each(|&part| self.assume(part, holds));
            }
            // `i < n && a[i] > 0` is true by only one of its two ways.
            (Op::Join, _) => {
                let Some((arrivals, nth)) = self.results.get(&test).cloned() else { return };
                let is_possible = |given| self.b.known(given) != Some((!holds).into());
                let possible = arrivals.iter().filter(|arrival| is_possible(arrival.given[nth]));
                if let [only] = Vec::from_iter(possible)[..] {
                    self.recall(&only.facts);
                    self.assume(only.given[nth], holds);
                }
            }
            _ => _ = self.relation(test, holds).and_then(|relation| self.relate(relation)),
        }
    }

    fn relate(&mut self, relation: Relation) -> Option<()> {
        match relation {
            Relation::Below([less, greater], gap) => {
                self.rule_out_wrapping(less, greater);
                let Term { polynomial, reason } = self.distance(less, greater, gap)?;
                self.learn(Some(polynomial), [reason]);
            }
            Relation::Equal([x, y]) => {
                let Term { polynomial, reason } = self.distance(x, y, 0)?;
                self.learn(Some(polynomial.negated()), [reason]);
                self.learn(Some(polynomial), [reason]);
            }
            Relation::Unequal([x, y]) => {
                let Term { polynomial, reason } = self.distance(x, y, 0)?;
                let mut sides = [polynomial.negated(), polynomial].into_iter();
                let (sign, side) = sides.find_map(|p| Some((self.prove(&p, When::Now)?, p)))?;
                self.learn(side.shifted(-1), [reason, sign]);
            }
        }
        Some(())
    }

    /// `x.wrapping_sub(1) < n` also shows that `x` is not zero, since the difference would be huge.
    fn rule_out_wrapping(&mut self, less: Value, greater: Value) -> Option<()> {
        let ty = self.b.scalar(less);
        self.form(less);
        let form = self.forms.get(&less).cloned().filter(|_| !ty.is_signed())?;
        if self.atoms.always(&form.polynomial).low >= 0 {
            return None;
        }
        let (half, limit) = (1 << (ty.bits() - 1), self.exact(greater));
        let is_small = self.lies_in(&limit, Interval::new(-half, half - 1))?;
        let is_near = self.lies_in(&form, Interval::new(-half, 2 * half - 1))?;
        let reason = self.reasons.both(is_small, is_near);
        self.learn(Some(form.polynomial.clone()), [reason]);
        self.exacts.insert(less, Term { reason, ..form });
        Some(())
    }

    /// Whether branches or checks have shown a truth value to be `wanted`.
    pub(super) fn is_known(&self, test: Value, wanted: bool) -> bool {
        let is_both = wanted && self.b.op(test) == Op::Binary(Binary::And);
        self.truths.get(&test) == Some(&wanted)
            || is_both
                && self.b.operands(test).iter().all(|part| self.truths.get(part) == Some(&true))
    }

    /// Why a truth value is `wanted` here.
    pub(crate) fn decide(&mut self, test: Value, wanted: bool, when: When) -> Option<Reason> {
        let known = self.b.known(test).map(|bits| bits != 0);
        if let Some(known) = known.or(self.truths.get(&test).copied()) {
            return (known == wanted).then_some(Reason::NONE);
        }
        // Constant bounds take no fuel, so a clamped index is proved however long the kernel is.
        if let Some(Relation::Below([less, greater], gap)) = self.relation(test, wanted)
            && self.atoms.bounds(less).high + gap <= self.atoms.bounds(greater).low
        {
            return Some(Reason::NONE);
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let operands = self.b.operands(test);
        let found = match (self.b.op(test), wanted) {
            (Op::Not, _) => self.decide(operands[0], !wanted, when),
            (Op::Uniform(_), _) | (Op::Expect, false) => self.decide(operands[0], wanted, when),
            (Op::Expect, true) => self.decide(operands[0], true, When::Now),
            (Op::Binary(Binary::And), true) | (Op::Binary(Binary::Or), false) => {
                let first = self.decide(operands[0], wanted, when)?;
                let second = self.decide(operands[1], wanted, when)?;
                Some(self.reasons.both(first, second))
            }
            (Op::Binary(Binary::And | Binary::Or), _) => [When::Always, when]
                .into_iter()
                .find_map(|when| operands.iter().find_map(|&x| self.decide(x, wanted, when))),
            _ => self.relation(test, wanted).and_then(|relation| self.establish(relation, when)),
        };
        found.or_else(|| {
            let atom = Some(self.atoms.of(test)).filter(|atom| atom.is_fixed())?;
            let own = Polynomial::from(atom);
            self.prove(&if wanted { own.shifted(-1)? } else { own.negated() }, when)
        })
    }

    /// Why an integer is at least one.
    pub(crate) fn is_positive(&mut self, value: Value) -> Option<Reason> {
        self.establish(Relation::Below([self.b.like(value, 0), value], 1), When::Now)
    }

    fn establish(&mut self, relation: Relation, when: When) -> Option<Reason> {
        let mut below = |less, greater, gap| {
            let distance = self.distance(less, greater, gap)?;
            let sign = self.prove(&distance.polynomial, when)?;
            Some(self.reasons.both(distance.reason, sign))
        };
        match relation {
            Relation::Below([less, greater], gap) => below(less, greater, gap),
            Relation::Unequal([x, y]) => below(y, x, 1).or_else(|| below(x, y, 1)),
            Relation::Equal([x, y]) => {
                let both = [below(x, y, 0)?, below(y, x, 0)?];
                Some(self.reasons.both(both[0], both[1]))
            }
        }
    }
}
