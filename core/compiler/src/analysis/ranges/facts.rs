//! What is known at one place in the code, and on what grounds.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::search::Ends;
use crate::analysis::polynomial::{Atom, Polynomial};
use crate::conditions::Premises;

/// The conditions on the launch that something rests on. They bind a translation only if a pass
/// [accepts](super::Ranges::accept) it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reason(usize);

impl Reason {
    /// The reason for what holds in every launch, and so needs no condition.
    pub(crate) const NONE: Self = Self(0);
}

enum Ground {
    None,
    /// A fixed polynomial is not negative.
    Natural(Polynomial),
    Both([Reason; 2]),
}

pub(super) struct Reasons(Vec<Ground>);

impl Default for Reasons {
    fn default() -> Self {
        Self(vec![Ground::None])
    }
}

impl Reasons {
    fn add(&mut self, ground: Ground) -> Reason {
        self.0.push(ground);
        Reason(self.0.len() - 1)
    }

    pub(super) fn natural(&mut self, polynomial: Polynomial) -> Reason {
        self.add(Ground::Natural(polynomial))
    }

    pub(super) fn both(&mut self, a: Reason, b: Reason) -> Reason {
        match (a, b) {
            (Reason::NONE, only) | (only, Reason::NONE) => only,
            _ => self.add(Ground::Both([a, b])),
        }
    }

    /// A reason that is used before it is [known](Self::settle), as in a proof by induction.
    pub(super) fn pending(&mut self) -> Reason {
        self.add(Ground::None)
    }

    pub(super) fn settle(&mut self, pending: Reason, parts: [Reason; 2]) {
        self.0[pending.0] = Ground::Both(parts);
    }

    pub(super) fn require(&mut self, reason: Reason, premises: &Premises<'_>) {
        let mut unmet = vec![reason];
        while let Some(Reason(index)) = unmet.pop() {
            match std::mem::replace(&mut self.0[index], Ground::None) {
                Ground::None => {}
                Ground::Natural(polynomial) => premises.require(&polynomial),
                Ground::Both(parts) => unmet.extend(parts),
            }
        }
    }
}

/// A polynomial that stands for something, with the reason why it does.
#[derive(Clone)]
pub(crate) struct Term {
    pub(crate) polynomial: Polynomial,
    pub(crate) reason: Reason,
}

impl<T: Into<Polynomial>> From<T> for Term {
    fn from(polynomial: T) -> Self {
        Self { polynomial: polynomial.into(), reason: Reason::NONE }
    }
}

pub(super) enum Fact {
    /// It is not negative.
    Natural(Term),
    /// The atom is the value of one of these, whose facts then hold too.
    Cases(Atom, Vec<Case>),
}

pub(super) struct Case {
    pub(super) value: Term,
    pub(super) facts: Vec<Rc<Fact>>,
}

impl Fact {
    /// Whether an atom in it passes a test.
    pub(super) fn mentions(&self, test: &impl Fn(Atom) -> bool) -> bool {
        match self {
            Self::Natural(term) => term.polynomial.atoms().any(test),
            Self::Cases(_, cases) => cases.iter().any(|Case { value, facts }| {
                value.polynomial.atoms().any(test)
                    || facts
                        .iter()
                        .any(|fact| matches!(**fact, Self::Natural(_)) && fact.mentions(test))
            }),
        }
    }

    /// The atoms that it can bound.
    fn subjects(&self) -> Vec<Atom> {
        let mut atoms = match self {
            Self::Cases(atom, _) => vec![*atom],
            Self::Natural(Term { polynomial, .. }) => {
                let is_fixed = polynomial.is_fixed();
                polynomial.atoms().filter(|atom| atom.is_fixed() == is_fixed).collect()
            }
        };
        atoms.sort_unstable();
        atoms.dedup();
        atoms
    }
}

/// A stack, from which the end of a block removes what was learnt in it.
#[derive(Default)]
pub(super) struct Facts {
    all: Vec<Rc<Fact>>,
    about: FxHashMap<Atom, Vec<Rc<Fact>>>,
    /// What the search has derived from them, until they change.
    pub(super) ends: Ends,
}

impl Facts {
    pub(super) fn push(&mut self, fact: Rc<Fact>) {
        for atom in fact.subjects() {
            self.about.entry(atom).or_default().push(fact.clone());
        }
        self.all.push(fact);
        self.ends.clear();
    }

    pub(super) fn mark(&self) -> usize {
        self.all.len()
    }

    pub(super) fn restore(&mut self, mark: usize) {
        if mark < self.all.len() {
            self.ends.clear();
        }
        for atom in self.all.drain(mark..).flat_map(|fact| fact.subjects()) {
            self.about.entry(atom).or_default().pop();
        }
    }

    /// The latest of those that were learnt after a mark.
    pub(super) fn since(&self, mark: usize) -> Vec<Rc<Fact>> {
        const MOST: usize = 32;
        self.all[mark.max(self.all.len().saturating_sub(MOST))..].to_vec()
    }

    /// The facts about an atom, the latest first. If there are very many, it gives only the latest
    /// few and the earliest few.
    pub(super) fn about(&self, atom: Atom) -> Vec<Rc<Fact>> {
        const EACH_END: usize = 8;
        let all = self.about.get(&atom).map_or(&[][..], Vec::as_slice);
        let (first, rest) = all.split_at(all.len().min(EACH_END));
        rest.iter().rev().take(EACH_END).chain(first.iter().rev()).cloned().collect()
    }
}
