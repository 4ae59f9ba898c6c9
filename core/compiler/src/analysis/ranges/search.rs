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
//!
//! Trying every fact for every atom would take exponential time. But a fact that has no other atom
//! in common with `P` can seldom say more than the atom's own best bound, which is found once.
//! Such facts are *detours*, which are tried last, and only a few on one path.

use rustc_hash::FxHashMap;

use super::Ranges;
use super::facts::{Case, Fact, Reason, Term};
use crate::analysis::intervals::Interval;
use crate::analysis::polynomial::{Atom, Polynomial};
use crate::conditions::Formula;

/// When something has to hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
    /// How many more steps may be detours.
    detours: u8,
    /// How many more atoms may be bounded on their own, each for the sake of the one before.
    reach: u8,
}

/// A fixed polynomial, and the least that it is.
type Bound = (Term, i128);

/// The best bounds of single atoms with the facts as they are, by the atom, whether the bound is
/// its lower one, and the goal's `when` and `detours`. The flag says whether detours were skipped.
pub(super) type Ends = FxHashMap<(Atom, bool, When, u8), (Term, bool)>;

/// A longer chain of bounds is rare among indices, and endless in a hash.
const REACH: u8 = 6;

/// A search that fails after this many steps is seldom worth repeating in full.
const LONG_SEARCH: usize = 1000;

/// The steps that it gets when it is repeated, which are enough to use a fact that is new.
const SECOND_LOOK: usize = 100;

/// Below any bound that is worth having.
const HOPELESS: i128 = -(1 << 80);

impl Ranges<'_> {
    /// Why a polynomial is not negative.
    pub(super) fn prove(&mut self, polynomial: &Polynomial, when: When) -> Option<Reason> {
        let most = if self.given_up.contains(polynomial) { SECOND_LOOK } else { self.fuel };
        let (before, withheld) = (self.fuel, self.fuel.saturating_sub(most));
        self.fuel -= withheld;
        let outer = std::mem::replace(&mut self.skipped_detours, true);
        let found = (0..=if when == When::Now { 2 } else { 0 }).find_map(|detours| {
            let goal = Goal { when, wanted: 0, is_greedy: false, detours, reach: REACH };
            std::mem::take(&mut self.skipped_detours).then(|| self.least(polynomial, goal))?
        });
        self.skipped_detours = outer;
        self.fuel += withheld;
        if found.is_none() && before - self.fuel >= LONG_SEARCH {
            self.given_up.insert(polynomial.clone());
        }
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
        let goal =
            Goal { when: When::Now, wanted: HOPELESS, is_greedy: true, detours: 1, reach: REACH };
        let (Term { polynomial, reason }, _) = self.least(&polynomial.negated(), goal)?;
        Some(Term { polynomial: polynomial.negated(), reason })
    }

    fn interval(&self, polynomial: &Polynomial, when: When) -> Interval {
        if when == When::Now { self.atoms.now(polynomial) } else { self.atoms.always(polynomial) }
    }

    /// Whether a fact about one of these atoms is false in this launch, as in a loop that it never enters.
    /// The atoms' intervals then say nothing about what can be proved.
    fn is_unreached(&self, p: &Polynomial) -> bool {
        let is_false = |fact: &Fact| matches!(fact, Fact::Natural(own) if self.atoms.now(&own.polynomial).high < 0);
        p.atoms().any(|atom| self.facts.about(atom).iter().any(|fact| is_false(fact)))
    }

    fn least(&mut self, p: &Polynomial, mut goal: Goal) -> Option<Bound> {
        let constant = self.atoms.always(p).low;
        if constant >= goal.wanted && !goal.is_greedy {
            return Some((constant.into(), constant));
        }
        let Some(atom) = p.top().filter(|atom| !atom.is_fixed()) else {
            return self.least_of_fixed(p, goal);
        };
        if self.interval(p, goal.when).high < goal.wanted && !self.is_unreached(p) {
            return None;
        }
        self.fuel = self.fuel.checked_sub(1)?;

        let (slope, rest) = p.split(atom);
        let is_other = |other: Atom| other != atom && !other.is_fixed();
        let is_alone = !p.atoms().any(is_other);
        let is_bare = is_alone && slope.constant().is_some_and(|slope| slope.abs() == 1);
        goal.reach = goal.reach.checked_sub(is_bare.into())?;
        let shares = |fact: &Fact| {
            fact.mentions(&|other| is_other(other) && p.atoms().any(|own| own == other))
        };
        let (mut direct, mut detours, facts) = (Vec::new(), Vec::new(), self.facts.about(atom));
        for fact in &facts {
            let is_ordered =
                !matches!(&**fact, Fact::Natural(term) if term.polynomial.top() != Some(atom));
            if is_ordered && (is_alone || shares(fact)) {
                direct.push((Some(&**fact), 0));
            } else if fact.mentions(&is_other) {
                detours.push((Some(&**fact), 1));
            }
        }
        self.skipped_detours |= goal.detours == 0 && !detours.is_empty();
        detours.truncate(if goal.detours == 0 { 0 } else { usize::MAX });

        let mut best = None;
        for (fact, cost) in direct.into_iter().chain([(None, 0)]).chain(detours) {
            let inner = Goal { detours: goal.detours - cost, ..goal };
            let found = match fact {
                Some(Fact::Natural(fact)) => {
                    let (c, g) = fact.polynomial.split(atom);
                    match slope.over(&c) {
                        Some(times) => self.step(p, &times, fact, inner),
                        None if is_bare => {
                            self.by_rounding(&slope, &rest, [c, g], fact.reason, inner)
                        }
                        None => None,
                    }
                }
                Some(Fact::Cases(_, cases)) => self.by_cases(&slope, &rest, cases, inner),
                None => self.by_ends(&slope, &rest, atom, is_bare, inner),
            };
            match found {
                Some(bound) if !goal.is_greedy => return Some(bound),
                Some(bound) => (goal.wanted, best) = (bound.1 + 1, Some(bound)),
                None => {}
            }
        }
        best.or_else(|| self.by_another_atom(p, goal))
    }

    /// A detour that starts with a lesser atom. In `own * power`, a fact `own < count` is of no use
    /// once `power` has gone, though one about `count * power` would be.
    fn by_another_atom(&mut self, p: &Polynomial, goal: Goal) -> Option<Bound> {
        let (top, detours) = (p.top()?, goal.detours.checked_sub(1));
        let mut factors = Vec::from_iter(p.split(top).0.atoms().filter(|atom| !atom.is_fixed()));
        factors.dedup();
        self.skipped_detours |= !factors.is_empty();
        let goal = Goal { detours: detours?, ..goal };
        factors.into_iter().find_map(|atom| {
            self.facts.about(atom).iter().find_map(|fact| {
                let Fact::Natural(fact) = &**fact else { return None };
                let times = p.split(atom).0.over(&fact.polynomial.split(atom).0)?;
                self.step(p, &times, fact, goal)
            })
        })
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

    /// The step for `±atom + rest`, from a fact `c * atom + g`: the atom is within `g / c`, rounded
    /// down. That knows that the last of the tiles of 16 below 64 starts at 48.
    fn by_rounding(
        &mut self,
        sign: &Polynomial,
        rest: &Polynomial,
        [c, g]: [Polynomial; 2],
        reason: Reason,
        goal: Goal,
    ) -> Option<Bound> {
        let divisor = c.times(sign).filter(Polynomial::is_fixed)?;
        let is_positive = self.prove(&divisor.shifted(-1)?, When::Now)?;
        let (least, _) =
            self.least(&g.negated(), Goal { wanted: HOPELESS, is_greedy: true, ..goal })?;
        let quotient = self.atoms.floor(&least.polynomial.negated(), &divisor)?;
        let bound = self.least(&rest.minus(&quotient)?, goal)?;
        let reason =
            [is_positive, least.reason].into_iter().fold(reason, |a, b| self.reasons.both(a, b));
        Some(self.because(bound, reason))
    }

    /// `slope * atom + rest` is least at one end of the atom's range.
    fn by_ends(
        &mut self,
        slope: &Polynomial,
        rest: &Polynomial,
        atom: Atom,
        is_bare: bool,
        goal: Goal,
    ) -> Option<Bound> {
        let rises = [true, false].into_iter().find_map(|rises| {
            let slope = if rises { slope.clone() } else { slope.negated() };
            Some((rises, self.prove(&slope, When::Now)?))
        });
        let mut at = |is_lower| {
            let end = if is_bare {
                self.constant_end(atom, is_lower)
            } else {
                self.end(atom, is_lower, goal)
            };
            let bound = self.least(&rest.plus(&slope.times(&end.polynomial)?)?, goal)?;
            Some(self.because(bound, end.reason))
        };
        match rises {
            Some((rises, reason)) => at(rises).map(|bound| self.because(bound, reason)),
            None => at(true)
                .and_then(|first| Some((first, at(false)?)))
                .and_then(|(a, b)| self.lesser(a, b)),
        }
    }

    fn constant_end(&self, atom: Atom, is_lower: bool) -> Term {
        let Interval { low, high } = self.atoms.interval(atom);
        if is_lower { low } else { high }.into()
    }

    /// The best fixed bound of an atom on one side.
    fn end(&mut self, atom: Atom, is_lower: bool, goal: Goal) -> Term {
        let key = (atom, is_lower, goal.when, goal.detours);
        if let Some((known, skipped)) = self.facts.ends.get(&key) {
            self.skipped_detours |= skipped;
            return known.clone();
        }
        // The search may come back to this atom.
        let constant = self.constant_end(atom, is_lower);
        self.facts.ends.insert(key, (constant.clone(), false));
        let signed = |p: Polynomial| if is_lower { p } else { p.negated() };
        let wanted = self.atoms.always(&signed(atom.into())).low + 1;
        let outer = std::mem::take(&mut self.skipped_detours);
        let better = self.least(&signed(atom.into()), Goal { wanted, is_greedy: true, ..goal });
        let end = better.map_or(constant, |(x, _)| Term { polynomial: signed(x.polynomial), ..x });
        self.facts.ends.insert(key, (end.clone(), self.skipped_detours));
        self.skipped_detours |= outer;
        end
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
            let ends = std::mem::take(&mut self.facts.ends);
            self.recall(facts);
            let bound = self.least(&p, goal);
            self.facts.restore(mark);
            self.facts.ends = ends;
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
