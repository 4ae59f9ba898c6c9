//! What holds in every round of a loop.
//!
//! Each integer that a loop carries gets a few guesses: that it moves in equal steps and never
//! wraps; that it stays on one side of where it started; that it stays on one side of what it is
//! compared with. All are assumed at the start of a round. One that then cannot be proved for the
//! first round or the next is dropped, and the rest are tried again, until all are proved.

use rustc_hash::FxHashMap;
use usm_ir::{Binary, Carried, Counter, Op, Scalar, Statement, Value, walk};

use super::facts::{Reason, Term};
use super::{Ranges, When};
use crate::analysis::intervals::Interval;
use crate::analysis::polynomial::Polynomial;

/// The most values that one carried value is guessed to stay below or above.
const MOST_LIMITS: usize = 4;

#[derive(Clone, Copy)]
enum Claim {
    /// It is `first + rounds * step`; or with a minus, if it falls.
    Steps { step: Value, falls: bool },
    /// `sign * (limit - it) - gap` is not negative.
    Bounded { limit: Value, sign: i128, gap: i128 },
}

#[derive(Clone, Copy)]
pub(super) struct Guess {
    carried: Carried,
    claim: Claim,
    reason: Reason,
}

/// A guess that is being tried: its polynomial, and why it holds in the first round.
pub(super) type Trial = Option<(Term, Reason)>;

impl Ranges<'_> {
    /// The guesses about a loop.
    pub(super) fn guess(&mut self, repeated: &Statement, of_interest: impl Fn(Value) -> bool) {
        let (b, Statement::Loop(exit, carried, body)) = (self.b, repeated) else { return };
        let rounds = self.atoms.rounds[&exit.label];
        // For each carried value, what it is compared with, and whether for equality.
        let mut limits = FxHashMap::<Value, Vec<(Value, bool)>>::default();
        walk(body, &mut |statement| {
            if let Statement::Let(test) = *statement
                && let (Op::Binary(op), &[x, y]) = (b.op(test), &b.operands(test)[..])
                && op.compares()
                && b.scalar(x).is_integer()
            {
                for (side, limit) in [(x, y), (y, x)] {
                    let entry = (limit, matches!(op, Binary::Eq | Binary::Ne));
                    let known = limits.entry(self.origin(side)).or_default();
                    if self.atoms.of(limit) < rounds && !known.contains(&entry) {
                        known.push(entry);
                    }
                }
            }
        });

        let mut guesses = Vec::new();
        let is_wanted = |own: &&Carried| of_interest(own.value);
        for &own in carried.iter().filter(is_wanted) {
            let Some(ty) = b.ty(own.value).scalar().filter(|ty| ty.is_integer()) else { continue };
            let steps = match (b.op(own.next), &b.operands(own.next)[..]) {
                (Op::Binary(Binary::Add), &[x, step] | &[step, x]) if x == own.value => {
                    Some((step, false))
                }
                (Op::Binary(Binary::Sub), &[x, step]) if x == own.value => Some((step, true)),
                _ => None,
            };
            let steps = steps.filter(|&(step, _)| self.atoms.of(step) < rounds);
            let mut claims =
                Vec::from_iter(steps.map(|(step, falls)| Claim::Steps { step, falls }));

            let limits = limits.remove(&own.value).unwrap_or_default().into_iter();
            let limits = limits.filter(|&(_, equals)| equals || steps.is_none()).take(MOST_LIMITS);
            let mut bound = |limit, sign, gap| claims.push(Claim::Bounded { limit, sign, gap });
            for (limit, _) in limits {
                [(1, 0), (1, 1), (-1, 0)]
                    .into_iter()
                    .for_each(|(sign, gap)| bound(limit, sign, gap));
            }
            if steps.is_none() {
                [1, -1].into_iter().for_each(|sign| bound(own.first, sign, 0));
                ty.is_signed().then(|| bound(b.size(0), -1, 0));
            }
            if self.narrows && ty.bytes() >= 4 && ty != Scalar::I32 {
                bound(b.number(Scalar::I32, i32::MAX.into()), 1, 0);
                ty.is_signed().then(|| bound(b.number(Scalar::I32, i32::MIN.into()), -1, 0));
            }
            let guess = |claim| Guess { carried: own, claim, reason: self.reasons.pending() };
            guesses.extend(claims.into_iter().map(guess));
        }
        self.guesses.insert(exit.label, guesses);
    }

    /// The value that one comes from by a few casts and added constants.
    fn origin(&self, value: Value) -> Value {
        let before = |&value: &Value| match (self.b.op(value), &self.b.operands(value)[..]) {
            (Op::Convert, &[x]) => Some(x),
            (Op::Binary(Binary::Add | Binary::Sub), &[x, y]) => self.b.known(y).map(|_| x),
            _ => None,
        };
        std::iter::successors(Some(value), before).take(4).last().unwrap_or(value)
    }

    /// Assumes the guesses about a loop, at the start of a round.
    pub(super) fn begin_round(&mut self, repeated: &Statement) -> Vec<Trial> {
        let Statement::Loop(exit, carried, _) = repeated else { return Vec::new() };
        carried.iter().for_each(|own| _ = self.progressions.remove(&own.value));
        let guesses = self.guesses.get(&exit.label).cloned().unwrap_or_default();
        // Nothing is assumed before the first round's claims are proved.
        let trials = Vec::from_iter(guesses.iter().map(|guess| self.begin(guess)));
        for (guess, trial) in guesses.iter().zip(&trials) {
            let (Some((term, _)), Carried { value, first, .. }) = (trial, guess.carried) else {
                continue;
            };
            let reason = self.reasons.both(guess.reason, term.reason);
            if let Claim::Bounded { sign, gap, .. } = guess.claim {
                let slack = self.slack(term, value, sign, gap);
                slack.into_iter().for_each(|x| self.learn(Some(x.polynomial), [reason, x.reason]));
                continue;
            }
            let (first, rounds) = (self.exact(first), self.atoms.rounds[&exit.label]);
            let moved = term.polynomial.times(&rounds.into());
            // A guess that cannot be assumed cannot be proved either: see `end_round`.
            let Some(polynomial) = moved.and_then(|moved| moved.plus(&first.polynomial)) else {
                continue;
            };
            let reason = self.reasons.both(reason, first.reason);
            if !self.b.scalar(value).is_signed() {
                self.learn(Some(polynomial.clone()), [reason]);
            }
            self.exacts.insert(value, Term { polynomial: polynomial.clone(), reason });
            self.progressions.insert(value, Term { polynomial, reason });
        }
        trials
    }

    fn begin(&mut self, guess: &Guess) -> Trial {
        self.refuel();
        match guess.claim {
            Claim::Steps { step, falls } => {
                let step =
                    if self.b.known(step).is_some() { self.form(step) } else { self.exact(step) };
                let polynomial = if falls { step.polynomial.negated() } else { step.polynomial };
                Some((Term { polynomial, ..step }, Reason::NONE))
            }
            Claim::Bounded { limit, sign, gap } => {
                let limit = self.exact(limit);
                let reason = match self.is_guessing {
                    true => self.holds_of(&limit, guess.carried.first, sign, gap)?,
                    false => Reason::NONE,
                };
                Some((limit, reason))
            }
        }
    }

    fn slack(&mut self, limit: &Term, value: Value, sign: i128, gap: i128) -> Option<Term> {
        let own = self.exact(value);
        let distance = limit.polynomial.minus(&own.polynomial)?.times(&sign.into())?;
        let reason = self.reasons.both(limit.reason, own.reason);
        Some(Term { polynomial: distance.shifted(-gap)?, reason })
    }

    fn holds_of(&mut self, limit: &Term, value: Value, sign: i128, gap: i128) -> Option<Reason> {
        let slack = self.slack(limit, value, sign, gap)?;
        let reason = self.prove(&slack.polynomial, When::Now)?;
        Some(self.reasons.both(slack.reason, reason))
    }

    /// Drops the guesses about a loop that do not carry over to its next round.
    pub(super) fn end_round(&mut self, repeated: &Statement, trials: Vec<Trial>) {
        let Statement::Loop(exit, ..) = repeated else { return };
        let (mut guesses, mut trials) =
            (self.guesses.remove(&exit.label).unwrap_or_default(), trials.into_iter());
        guesses.retain(|guess| {
            self.refuel();
            let proof = trials.next().flatten().and_then(|(term, first)| {
                let Carried { value, next, .. } = guess.carried;
                let later = match guess.claim {
                    Claim::Bounded { sign, gap, .. } => self.holds_of(&term, next, sign, gap)?,
                    Claim::Steps { .. } => {
                        let own = self.progressions.get(&value)?.clone();
                        let next =
                            Term { polynomial: own.polynomial.plus(&term.polynomial)?, ..own };
                        self.lies_in(&next, Interval::of(self.b.scalar(value)))?
                    }
                };
                Some([first, later])
            });
            proof.inspect(|&parts| self.reasons.settle(guess.reason, parts));
            self.has_dropped |= proof.is_none();
            proof.is_some()
        });
        self.guesses.insert(exit.label, guesses);
    }

    /// Why the loop that starts here ends, and does so within `most` rounds if that is given.
    pub(crate) fn ends(
        &mut self,
        repeated: &Statement,
        Counter { value, first, end, is_inclusive, .. }: Counter,
        most: Option<Value>,
        when: When,
    ) -> Option<Reason> {
        let steps = |guess: &&Guess| {
            guess.carried.value == value && matches!(guess.claim, Claim::Steps { .. })
        };
        let guess = *self.guesses.get(&repeated.exit()?.label)?.iter().find(steps)?;
        let (step, _) = self.begin(&guess)?;
        let rises = self.prove(&step.polynomial.shifted(-1)?, When::Now)?;
        let mut reasons = vec![guess.reason, step.reason, rises];
        if let Some(most) = most {
            let (most, way) =
                (self.exact(most), self.distance(first, end, -i128::from(is_inclusive))?);
            let spare: Polynomial =
                most.polynomial.times(&step.polynomial)?.minus(&way.polynomial)?;
            reasons.extend([most.reason, way.reason, self.prove(&spare, when)?]);
        }
        Some(reasons.into_iter().fold(Reason::NONE, |a, b| self.reasons.both(a, b)))
    }
}
