//! Finds a lower bound of a polynomial that is the same throughout a launch.
//!
//! There is one kind of step. If `F` is a fact and `q` is not negative, then `P` is at least
//! `P - q * F`. The search chooses `q` to cancel the greatest atom of `P`:
//!
//! | `P` | Atom | `F` | `q` |
//! |---|---|---|---|
//! | `len - 1 - y * n - k` | `k` | `n - 1 - k` | `1` |
//! | `len - y * n - n` | `y` | `rows - 1 - y` | `n` |
//! | `len - rows * n` | none | | |

use std::rc::Rc;

use super::Ranges;
use super::facts::{Case, Fact, Reason, Term};
use crate::analysis::intervals::Interval;
use crate::analysis::polynomial::{Atom, Polynomial};
use crate::conditions::Formula;

/// When something has to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum When {
    /// In every launch, so long as none of its numbers is extreme.
    Always,
    /// In the launch that is being compiled for.
    Now,
}

#[derive(Clone, Copy)]
struct Goal {
    when: When,
    /// A bound below this is of no use.
    wanted: i128,
    /// Whether to look on for a better one than that.
    is_greedy: bool,
    /// How many more steps may bring in an atom that is greater than the one they cancel.
    detours: u8,
}

/// A fixed polynomial, and the least that it is.
type Bound = (Term, i128);

impl Ranges<'_> {
    /// Why a polynomial is not negative.
    pub(super) fn prove(&mut self, polynomial: &Polynomial, when: When) -> Option<Reason> {
        let outer = std::mem::replace(&mut self.skipped_detours, true);
        let found = (0..=2).find_map(|detours| {
            let goal = Goal { when, wanted: 0, is_greedy: false, detours };
            std::mem::take(&mut self.skipped_detours).then(|| self.least(polynomial, goal))?
        });
        self.skipped_detours = outer;
        let (bound, _) = found?;
        if self.atoms.always(&bound.polynomial).low >= 0 {
            return Some(bound.reason);
        }
        let condition = self.reasons.natural(bound.polynomial);
        Some(self.reasons.both(bound.reason, condition))
    }

    /// Why a polynomial lies in an interval.
    pub(super) fn within(&mut self, polynomial: &Polynomial, ends: Interval) -> Option<Reason> {
        if self.atoms.always(polynomial).is_within(ends) {
            return Some(Reason::NONE);
        }
        let above = self.prove(&polynomial.shifted(-ends.low)?, When::Now)?;
        let below = self.prove(&polynomial.negated().shifted(ends.high)?, When::Now)?;
        Some(self.reasons.both(above, below))
    }

    /// The best upper bound that is fixed.
    pub(super) fn most(&mut self, polynomial: &Polynomial) -> Option<Term> {
        let goal = Goal { when: When::Now, wanted: -(1 << 80), is_greedy: true, detours: 1 };
        let (Term { polynomial, reason }, _) = self.least(&polynomial.negated(), goal)?;
        Some(Term { polynomial: polynomial.negated(), reason })
    }

    fn interval(&self, polynomial: &Polynomial, when: When) -> Interval {
        if when == When::Now { self.atoms.now(polynomial) } else { self.atoms.always(polynomial) }
    }

    fn least(&mut self, p: &Polynomial, mut goal: Goal) -> Option<Bound> {
        let constant = self.atoms.always(p).low;
        if constant >= goal.wanted && !goal.is_greedy {
            return Some((constant.into(), constant));
        }
        let Some(atom) = p.top().filter(|atom| !atom.is_fixed()) else {
            return self.least_of_fixed(p, goal);
        };
        if self.interval(p, goal.when).high < goal.wanted {
            return None;
        }
        self.fuel = self.fuel.checked_sub(1)?;

        let (slope, rest) = p.split(atom);
        let (mut facts, mut best) = (self.facts.about(atom), None);
        let is_detour = |fact: &Fact| match fact {
            Fact::Natural(term) => term.polynomial.top() != Some(atom),
            Fact::Cases(..) => false,
        };
        facts.sort_by_key(|fact| is_detour(fact));
        let direct = facts.iter().take_while(|fact| !is_detour(fact)).count();
        self.skipped_detours |= goal.detours == 0 && direct < facts.len();
        let detours = facts[direct..].iter().filter(|_| goal.detours > 0).map(Some);
        let steps = Vec::from_iter(facts[..direct].iter().map(Some).chain([None]).chain(detours));
        for (nth, fact) in steps.into_iter().enumerate() {
            let inner = Goal { detours: goal.detours - u8::from(nth > direct), ..goal };
            let found = match fact.map(Rc::as_ref) {
                Some(Fact::Natural(fact)) => self.by_fact(p, atom, &slope, fact, inner),
                Some(Fact::Cases(_, cases)) => self.by_cases(&slope, &rest, cases, inner),
                None => self.by_interval(&slope, &rest, atom, inner),
            };
            match found {
                Some(bound) if !goal.is_greedy => return Some(bound),
                Some(bound) => (goal.wanted, best) = (bound.1 + 1, Some(bound)),
                None => {}
            }
        }
        best
    }

    /// A branch may have shown it, which spares the launch a condition.
    fn least_of_fixed(&mut self, p: &Polynomial, goal: Goal) -> Option<Bound> {
        let facts = p.top().filter(|_| !goal.is_greedy).map(|atom| self.facts.about(atom));
        for fact in facts.into_iter().flatten() {
            if let Fact::Natural(fact) = &*fact
                && let Some(rest) = p.minus(&fact.polynomial)
                && let low = self.atoms.always(&rest).low
                && low >= goal.wanted
            {
                return Some((Term { polynomial: low.into(), reason: fact.reason }, low));
            }
        }
        let low = self.interval(p, goal.when).low;
        (low >= goal.wanted).then(|| (p.clone().into(), low))
    }

    fn because(&mut self, (bound, low): Bound, reason: Reason) -> Bound {
        (Term { reason: self.reasons.both(bound.reason, reason), ..bound }, low)
    }

    /// The step that subtracts `times` a fact.
    fn step(
        &mut self,
        p: &Polynomial,
        times: &Polynomial,
        fact: &Term,
        goal: Goal,
    ) -> Option<Bound> {
        let sign = self.prove(times, When::Now)?;
        let bound = self.least(&p.minus(&times.times(&fact.polynomial)?)?, goal)?;
        let reason = self.reasons.both(sign, fact.reason);
        Some(self.because(bound, reason))
    }

    /// Where the fact is `c * atom + g`, the atom is also at least `-g / c`, rounded up. That knows
    /// that the last of the tiles of 16 below 64 starts at 48.
    fn by_fact(
        &mut self,
        p: &Polynomial,
        atom: Atom,
        slope: &Polynomial,
        fact: &Term,
        mut goal: Goal,
    ) -> Option<Bound> {
        let (c, g) = fact.polynomial.split(atom);
        let exact = slope.over(&c).and_then(|times| self.step(p, &times, fact, goal));
        if exact.is_some() && !goal.is_greedy
            || !c.is_fixed()
            || c.content() == 1 && c.top().is_none()
        {
            return exact;
        }
        goal.wanted = exact.as_ref().map_or(goal.wanted, |(_, low)| low + 1);
        let mut rounded = || {
            let sign = Polynomial::from(if self.atoms.now(&c).low > 0 { 1 } else { -1 });
            let (divisor, times) = (c.times(&sign)?, slope.times(&sign)?);
            if self.atoms.now(&times).high <= 0 || fact.polynomial.top() != Some(atom) {
                return None;
            }
            let is_positive = self.prove(&divisor.shifted(-1)?, When::Now)?;
            let most = self.most(&g)?;
            let quotient = self.atoms.floor(&most.polynomial, &divisor)?;
            let polynomial = sign.times(&atom.into())?.plus(&quotient)?;
            let reason = self.reasons.both(is_positive, most.reason);
            let reason = self.reasons.both(reason, fact.reason);
            self.step(p, &times, &Term { polynomial, reason }, goal)
        };
        rounded().or(exact)
    }

    /// `slope * atom + rest` is least at one of the atom's constant bounds.
    fn by_interval(
        &mut self,
        slope: &Polynomial,
        rest: &Polynomial,
        atom: Atom,
        goal: Goal,
    ) -> Option<Bound> {
        let Interval { low, high } = self.atoms.interval(atom);
        let at = |end: i128| rest.plus(&slope.times(&end.into())?);
        for (sign, end) in [(slope.clone(), low), (slope.negated(), high)] {
            if let Some(reason) = self.prove(&sign, When::Now) {
                let bound = self.least(&at(end)?, goal)?;
                return Some(self.because(bound, reason));
            }
        }
        let (first, second) = (self.least(&at(low)?, goal)?, self.least(&at(high)?, goal)?);
        self.lesser(first, second)
    }

    fn by_cases(
        &mut self,
        slope: &Polynomial,
        rest: &Polynomial,
        cases: &[Case],
        goal: Goal,
    ) -> Option<Bound> {
        let mut all = None;
        for Case { value, facts } in cases {
            let (p, mark) = (rest.plus(&slope.times(&value.polynomial)?)?, self.facts.mark());
            facts.iter().for_each(|fact| self.facts.push(fact.clone()));
            let bound = self.least(&p, goal);
            self.facts.restore(mark);
            let bound = self.because(bound?, value.reason);
            all = Some(match all {
                Some(others) => self.lesser(others, bound)?,
                None => bound,
            });
        }
        all
    }

    fn lesser(&mut self, (a, a_low): Bound, (b, b_low): Bound) -> Option<Bound> {
        let gap = self.atoms.always(&a.polynomial.minus(&b.polynomial)?);
        let polynomial = match gap {
            Interval { low: 0.., .. } => b.polynomial,
            Interval { high: ..=0, .. } => a.polynomial,
            _ => {
                let [x, y] = [&a, &b].map(|side| self.atoms.always(&side.polynomial));
                let interval = Interval::new(x.low.min(y.low), x.high.min(y.high));
                self.atoms.fixed(Formula::Least([a.polynomial, b.polynomial]), interval).into()
            }
        };
        Some((Term { polynomial, reason: self.reasons.both(a.reason, b.reason) }, a_low.min(b_low)))
    }
}
