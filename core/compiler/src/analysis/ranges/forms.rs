//! Integers as polynomials.
//!
//! Sums and products wrap, so the polynomial that they spell is only a value's *form*: the two are
//! equal modulo the size of the type. Where the form is proved to fit the type, it is *exact*.
//! Any other value is an atom, with the facts that its operation gives.

use std::rc::Rc;

use usm_ir::{Binary, Op, Scalar, Value};

use super::atoms::{Atoms, extreme};
use super::facts::{Case, Fact, Reason, Term};
use super::{Ranges, When};
use crate::analysis::intervals::{Interval, mask};
use crate::analysis::polynomial::{Atom, Polynomial};
use crate::conditions::Formula;

/// How many choices inside each other are looked into. Each doubles the work.
const MOST_CHOICES: usize = 5;

impl Ranges<'_> {
    /// A polynomial that is equal to an integer here.
    pub(crate) fn exact(&mut self, value: Value) -> Term {
        let ty = self.b.scalar(value);
        if let Some(bits) = self.b.known(value) {
            return ty.integer(bits).into();
        }
        if let Some(known) = self.exacts.get(&value) {
            return known.clone();
        }
        let form = self.form(value);
        // The form of `usize::MAX - n` is `-1 - n`.
        let wraps = self.atoms.always(&form.polynomial).high < Interval::of(ty).low;
        let fitted =
            form.polynomial.shifted(i128::from(wraps) << ty.bits()).and_then(|polynomial| {
                let fits = self.within(&polynomial, Interval::of(ty))?;
                Some(Term { polynomial, reason: self.reasons.both(form.reason, fits) })
            });
        let exact = fitted.unwrap_or_else(|| self.atoms.of(value).into());
        self.exacts.insert(value, exact.clone());
        exact
    }

    /// A polynomial that is equal to an integer here, modulo the size of its type.
    pub(crate) fn form(&mut self, value: Value) -> Term {
        if let Some(bits) = self.b.known(value) {
            let ty = self.b.scalar(value);
            return if ty.bytes() < 4 { ty } else { ty.signed() }.integer(bits).into();
        }
        if let Some(known) = self.exacts.get(&value).or(self.forms.get(&value)) {
            return known.clone();
        }
        let has_fuel = self.fuel > 0;
        self.fuel = self.fuel.saturating_sub(1);
        let form = has_fuel.then(|| self.expand(value)).flatten().unwrap_or_else(|| {
            let atom = self.atoms.of(value);
            if has_fuel && !atom.is_fixed() {
                self.describe(value, atom);
            }
            atom.into()
        });
        self.forms.insert(value, form.clone());
        form
    }

    fn combined(
        &mut self,
        [a, b]: [Term; 2],
        how: impl Fn(&Polynomial, &Polynomial) -> Option<Polynomial>,
    ) -> Option<Term> {
        let polynomial = how(&a.polynomial, &b.polynomial)?;
        Some(Term { polynomial, reason: self.reasons.both(a.reason, b.reason) })
    }

    /// The operands of a sum, a difference, a product or a shift to the left, and its result before
    /// it wraps. They come together since a value's form may change once it is proved exact.
    pub(crate) fn arithmetic(&mut self, op: Binary, [x, y]: [Value; 2]) -> Option<[Term; 3]> {
        let how = match op {
            Binary::Add => Polynomial::plus,
            Binary::Sub => Polynomial::minus,
            Binary::Mul | Binary::Shl => Polynomial::times,
            _ => return None,
        };
        let (x, y) = (self.form(x), if op == Binary::Shl { self.power(y)? } else { self.form(y) });
        let result = self.combined([x.clone(), y.clone()], how)?;
        Some([x, y, result])
    }

    /// `greater - less - gap`, which is not negative if they are that far apart.
    pub(super) fn distance(&mut self, less: Value, greater: Value, gap: i128) -> Option<Term> {
        let both = [self.exact(greater), self.exact(less)];
        self.combined(both, |greater, less| greater.minus(less)?.shifted(-gap))
    }

    fn expand(&mut self, value: Value) -> Option<Term> {
        let (b, ty) = (self.b, self.b.scalar(value));
        match (b.op(value), &b.operands(value)[..]) {
            _ if !ty.is_integer() => None,
            (Op::Join, _) => self.progressions.get(&value).cloned(),
            (Op::Uniform(_), &[x]) => Some(self.form(x)),
            (Op::Convert, &[x]) if b.scalar(x).is_integer() => {
                Some(if ty.bytes() > b.scalar(x).bytes() { self.exact(x) } else { self.form(x) })
            }
            (Op::Not, &[x]) => {
                let both = [Term::from(-1), self.form(x)];
                self.combined(both, Polynomial::minus)
            }
            (Op::Select, &[test, then, otherwise]) => {
                let arm = if self.is_known(test, true) { then } else { otherwise };
                (arm == then || self.is_known(test, false)).then(|| self.form(arm))
            }
            // A mask may change nothing. The one on the amount of a shift seldom changes anything.
            (Op::Binary(Binary::And), &[x, y]) => {
                let ones = b.known(y).map(|bits| ty.integer(bits)).filter(|&n| n == mask(n))?;
                let form = self.form(x);
                let below = self.prove(&form.polynomial.negated().shifted(ones)?, When::Always)?;
                let above = self.prove(&form.polynomial, When::Always)?;
                let reason = self.reasons.both(above, below);
                Some(Term { reason: self.reasons.both(form.reason, reason), ..form })
            }
            (Op::Binary(op) | Op::Exact(op), &[x, y]) => {
                self.arithmetic(op, [x, y]).map(|[.., result]| result)
            }
            _ => None,
        }
    }

    /// Two to the power of the amount of a shift.
    fn power(&mut self, amount: Value) -> Option<Term> {
        let raised = |this: &Self, exponent: Polynomial| match exponent.constant() {
            Some(constant) => Polynomial::from(1 << constant.clamp(0, 63)),
            None => this.atoms.fixed(Formula::Power(exponent), Interval::new(1, 1 << 63)).into(),
        };
        let (atom, exact) = (self.atoms.of(amount), self.exact(amount));
        if atom.is_fixed() || exact.polynomial.is_fixed() {
            return Some(Term { polynomial: raised(self, exact.polynomial), ..exact })
                .filter(|power| power.polynomial.is_fixed());
        }
        let power = Atoms::power(atom);
        if self.facts.about(power).is_empty()
            && let Some(most) = self.most(&exact.polynomial)
        {
            let slack = raised(self, most.polynomial).minus(&power.into());
            self.learn(slack, [most.reason, exact.reason]);
        }
        Some(power.into())
    }

    /// Learns what the operation of an atom says about it.
    fn describe(&mut self, value: Value, atom: Atom) -> Option<()> {
        let (b, own) = (self.b, &Polynomial::from(atom));
        match (b.op(value), &b.operands(value)[..]) {
            _ if !b.scalar(value).is_integer() => {}
            (Op::Binary(op @ (Binary::Div | Binary::Rem | Binary::Shr)), &[x, y]) => {
                let x = self.exact(x);
                let y = if op == Binary::Shr { self.power(y)? } else { self.exact(y) };
                let mut reason = self.reasons.both(x.reason, y.reason);
                let (x, y) = (&x.polynomial, &y.polynomial);
                if op != Binary::Shr && b.scalar(value).is_signed() {
                    let signs = [self.prove(x, When::Now)?, self.prove(y, When::Now)?];
                    reason = signs.into_iter().fold(reason, |a, b| self.reasons.both(a, b));
                    self.learn(Some(own.clone()), [reason]);
                }
                let rest = if op == Binary::Rem { own.clone() } else { x.minus(&own.times(y)?)? };
                let other = if op == Binary::Rem { x.minus(own) } else { Some(rest.clone()) };
                self.learn(other, [reason]);
                self.learn(y.minus(&rest)?.shifted(-1), [reason]);
            }
            (Op::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)), &[x, y]) => {
                let sides = [x, y].map(|side| self.natural(side));
                if op != Binary::And {
                    let [x, y] = sides;
                    return self.describe_bits(op, own, [x?, y?]);
                }
                for Term { polynomial, reason } in sides.into_iter().flatten() {
                    self.learn(Some(own.clone()), [reason]);
                    self.learn(polynomial.minus(own), [reason]);
                }
            }
            (Op::Select, &[test, then, otherwise]) => {
                // A minimum is below both arms in either case, which spares the search a split.
                if let Some(is_least) = extreme(b, value) {
                    for arm in [then, otherwise] {
                        let Term { polynomial, reason } = self.exact(arm);
                        let gap =
                            if is_least { polynomial.minus(own) } else { own.minus(&polynomial) };
                        self.learn(gap, [reason]);
                    }
                }
                let cases = [(true, then), (false, otherwise)]
                    .into_iter()
                    .map(|(holds, arm)| self.case(arm, |this| this.assume(test, holds)));
                let cases = cases.collect::<Option<_>>()?;
                self.facts.push(Fact::Cases(atom, cases).into());
            }
            (Op::Join, _) => {
                let (arrivals, nth) = self.results.get(&value).cloned()?;
                let cases = arrivals.iter().map(|arrival| {
                    self.case(arrival.given[nth], |this| this.recall(&arrival.facts))
                });
                let cases = cases.collect::<Option<_>>()?;
                self.facts.push(Fact::Cases(atom, cases).into());
            }
            _ => {}
        }
        Some(())
    }

    /// The exact polynomial of an integer that is not negative.
    fn natural(&mut self, value: Value) -> Option<Term> {
        let exact = self.exact(value);
        if !self.b.scalar(value).is_signed() {
            return Some(exact);
        }
        let sign = self.prove(&exact.polynomial, When::Now)?;
        Some(Term { reason: self.reasons.both(exact.reason, sign), ..exact })
    }

    /// `|` and `^` give no more than the sum, and no higher bit.
    fn describe_bits(&mut self, op: Binary, own: &Polynomial, [x, y]: [Term; 2]) -> Option<()> {
        let reason = self.reasons.both(x.reason, y.reason);
        let (x, y) = (&x.polynomial, &y.polynomial);
        self.learn(if op == Binary::Or { own.minus(x) } else { Some(own.clone()) }, [reason]);
        self.learn(x.plus(y)?.minus(own), [reason]);
        let (x, y) = (self.most(x)?, self.most(y)?);
        let ones: Polynomial = match x.polynomial.constant().zip(y.polynomial.constant()) {
            Some((x, y)) => mask(x.max(y).max(0)).into(),
            None => {
                let formula = Formula::Mask([x.polynomial, y.polynomial]);
                self.atoms.fixed(formula, Interval::new(0, Interval::ALL.high)).into()
            }
        };
        self.learn(ones.minus(own), [reason, x.reason, y.reason]);
        Some(())
    }

    /// One of the values that a choice may have, with what `given` learns about it.
    fn case(&mut self, value: Value, given: impl FnOnce(&mut Self)) -> Option<Case> {
        if self.choices == MOST_CHOICES {
            return None;
        }
        self.choices += 1;
        let mark = self.mark();
        given(self);
        let case = Case { value: self.exact(value), facts: self.facts.since(mark.facts) };
        self.restore(mark);
        self.choices -= 1;
        Some(case)
    }

    pub(super) fn recall(&mut self, facts: &[Rc<Fact>]) {
        facts.iter().for_each(|fact| self.facts.push(fact.clone()));
    }

    /// Learns that a polynomial is not negative.
    ///
    /// If it is `16 * i + 32 * j + n`, then `i + 2 * j + floor(n / 16)` is not either, which says more.
    pub(super) fn learn<const N: usize>(&mut self, natural: Option<Polynomial>, why: [Reason; N]) {
        let Some(natural) = natural.filter(|p| self.atoms.always(p).low < 0) else { return };
        let reason = why.into_iter().fold(Reason::NONE, |a, b| self.reasons.both(a, b));
        let (varying, fixed) = natural.partition(|atoms, _| atoms.iter().any(|x| !x.is_fixed()));
        let content = Polynomial::from(varying.content());
        let tighter = (varying.content() > 1)
            .then(|| varying.over(&content)?.plus(&self.atoms.floor(&fixed, &content)?))
            .flatten();
        let is_needed = tighter.is_none() || fixed.apart().0.content() % varying.content() != 0;
        for polynomial in tighter.into_iter().chain(is_needed.then_some(natural)) {
            self.facts.push(Fact::Natural(Term { polynomial, reason }).into());
        }
    }

    /// Why the form of a 64-bit integer lies within a narrower type, which can then stand for it.
    pub(crate) fn fits(&mut self, value: Value, ty: Scalar) -> Option<Reason> {
        let form = self.form(value);
        self.lies_in(&form, Interval::of(ty))
    }

    pub(crate) fn lies_in(&mut self, term: &Term, interval: Interval) -> Option<Reason> {
        let inside = self.within(&term.polynomial, interval)?;
        Some(self.reasons.both(term.reason, inside))
    }
}
