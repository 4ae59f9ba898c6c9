//! What a translation takes for granted about a launch, and how the host tests that.
//!
//! The compiler is shown the launch that it compiles for. Where a proof comes down to something
//! that only arguments decide, such as `rows * n <= a.len()`, it looks whether that holds in this
//! launch. If so, it becomes a condition of the translation, and the check goes. The runtime uses
//! the translation for just the launches that meet its conditions.

use std::cell::{Cell, RefCell};

use nanoserde::{DeBin, SerBin};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use usm_ir::{Input, Op, Scalar};

use crate::analysis::intervals::{Interval, mask};
use crate::analysis::polynomial::{Atom, Polynomial};

/// A number that the host knows of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Reading {
    /// The bits of a by-value argument, a length, an extent, or the start or the size of the range.
    Input(Input, Scalar),
    /// One if an array argument starts at a multiple of [`WIDE`](usm_language::launch::WIDE).
    IsAligned(usize),
}

impl Reading {
    /// The reading of an input, if the host knows that input before it chooses a translation.
    pub(crate) fn of(input: Input, ty: Scalar) -> Option<Self> {
        use Input::{Len, Shape, Size, Start, Value};
        matches!(input, Value { .. } | Len(_) | Shape(..) | Start(_) | Size(_))
            .then_some(Self::Input(input, ty))
    }

    fn integer(self, bits: u64) -> i128 {
        if let Self::Input(_, ty) = self { ty.integer(bits) } else { bits.into() }
    }
}

/// Gives the readings of one launch.
pub type Launch<'a> = &'a dyn Fn(Reading) -> u64;

/// What a fixed atom stands for, in terms of lesser ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[expect(unreachable_pub, reason = "the derives take no other visibility")]
pub enum Formula {
    Read(Reading),
    Constant(i128),
    /// An operation of the kernel's, which wraps as it does there.
    Compute(Op, Scalar, Vec<(Atom, Scalar)>),
    /// The quotient, rounded down. The divisor is positive.
    Floor([Polynomial; 2]),
    Least([Polynomial; 2]),
    /// Two to this power, which is taken to be between 0 and 63.
    Power(Polynomial),
    /// All ones, up to the highest one in either.
    Mask([Polynomial; 2]),
}

impl Formula {
    fn evaluate(&self, launch: Launch<'_>, value: &impl Fn(Atom) -> Option<i128>) -> Option<i128> {
        let both = |[a, b]: &[Polynomial; 2]| a.evaluate(value).zip(b.evaluate(value));
        match self {
            Self::Read(reading) => Some(reading.integer(launch(*reading))),
            Self::Constant(constant) => Some(*constant),
            Self::Compute(op, ty, operands) => {
                let bits =
                    operands.iter().map(|&(atom, ty)| Some(ty.truncate(value(atom)? as u64)));
                let bits: SmallVec<[u64; 3]> = bits.collect::<Option<_>>()?;
                op.evaluate(*ty, operands[0].1, &bits).map(|bits| ty.integer(bits))
            }
            Self::Floor(pair) => both(pair).filter(|&(_, b)| b > 0).map(|(a, b)| a.div_euclid(b)),
            Self::Least(pair) => both(pair).map(|(a, b)| a.min(b)),
            Self::Power(exponent) => Some(1 << exponent.evaluate(value)?.clamp(0, 63)),
            Self::Mask(pair) => both(pair).map(|(a, b)| mask(a.max(b).max(0))),
        }
    }

    /// Calls `visit` for each atom in it, and puts the result in its place.
    fn rename(&mut self, visit: impl Fn(Atom) -> Atom) {
        match self {
            Self::Read(_) | Self::Constant(_) => {}
            Self::Compute(_, _, operands) => operands.iter_mut().for_each(|x| x.0 = visit(x.0)),
            Self::Floor(pair) | Self::Least(pair) | Self::Mask(pair) => {
                pair.iter_mut().for_each(|side| side.rename(&visit));
            }
            Self::Power(exponent) => exponent.rename(visit),
        }
    }
}

/// What has to hold for a launch, if it is to use a translation.
#[derive(Debug, Default, SerBin, DeBin)]
pub struct Conditions {
    formulas: Vec<Formula>,
    /// None of these is negative.
    naturals: Vec<Polynomial>,
}

impl Conditions {
    /// Whether a launch meets them.
    pub fn hold_for(&self, launch: Launch<'_>) -> bool {
        let mut values = SmallVec::<[i128; 48]>::new();
        for formula in &self.formulas {
            match formula.evaluate(launch, &|atom| Some(values[atom.0 as usize])) {
                Some(value) => values.push(value),
                None => return false,
            }
        }
        let value = |natural: &Polynomial| natural.evaluate(|atom| Some(values[atom.0 as usize]));
        self.naturals.iter().all(|natural| value(natural).is_some_and(|value| value >= 0))
    }

    /// All that they depend on.
    pub fn readings(&self) -> impl Iterator<Item = Reading> {
        self.formulas.iter().filter_map(|formula| match formula {
            Formula::Read(reading) => Some(*reading),
            _ => None,
        })
    }
}

/// The conditions of a translation that is under way, and the fixed atoms that they are made of.
#[derive(Default)]
pub(crate) struct Premises<'a> {
    /// The launch that is being compiled for. Without one, there can be no conditions.
    launch: Option<Launch<'a>>,
    /// For each atom: its formula, its bounds in every launch, and its value in this one.
    atoms: RefCell<Vec<(Formula, Interval, Option<i128>)>>,
    known: RefCell<FxHashMap<Formula, Atom>>,
    /// For each polynomial without a constant term, the least value that it may have.
    least: RefCell<FxHashMap<Polynomial, i128>>,
}

impl<'a> Premises<'a> {
    pub(crate) fn new(launch: Option<Launch<'a>>) -> Self {
        Self { launch, ..Self::default() }
    }

    pub(crate) fn atom(&self, formula: Formula, interval: Interval) -> Atom {
        *self.known.borrow_mut().entry(formula).or_insert_with_key(|formula| {
            let sample = |atom| self.sample(atom);
            let value = self.launch.and_then(|launch| formula.evaluate(launch, &sample));
            let atoms = &mut self.atoms.borrow_mut();
            atoms.push((formula.clone(), interval, value));
            Atom(atoms.len() as u32 - 1)
        })
    }

    pub(crate) fn interval(&self, atom: Atom) -> Interval {
        self.atoms.borrow()[atom.0 as usize].1
    }

    /// The value of a fixed atom in this launch.
    pub(crate) fn sample(&self, atom: Atom) -> Option<i128> {
        self.atoms.borrow()[atom.0 as usize].2
    }

    /// Makes it a condition that a fixed polynomial is not negative. That holds in this launch.
    pub(crate) fn require(&self, natural: &Polynomial) {
        let (rest, constant) = natural.apart();
        let mut all = self.least.borrow_mut();
        let least = all.entry(rest).or_insert(-constant);
        *least = (-constant).max(*least);
    }

    /// Makes it a condition that a reading stays as it is, and returns its bits.
    pub(crate) fn pin(&self, reading: Reading) -> Option<u64> {
        let bits = self.launch?(reading);
        let ty = if let Reading::Input(_, ty) = reading { ty } else { Scalar::Bool };
        let atom = Polynomial::from(self.atom(Formula::Read(reading), Interval::of(ty)));
        let difference = atom.shifted(-reading.integer(bits))?;
        self.require(&difference);
        self.require(&difference.negated());
        Some(bits)
    }

    /// Whether a reading is one in this launch, in which case it has to stay so.
    pub(crate) fn expect(&self, reading: Reading) -> bool {
        self.launch.is_some_and(|launch| launch(reading) == 1) && self.pin(reading).is_some()
    }

    /// The conditions, with only the formulas that they need.
    pub(crate) fn finish(&self) -> Conditions {
        let naturals =
            self.least.take().into_iter().map(|(rest, least)| rest.with_constant(-least));
        let mut naturals = Vec::from_iter(naturals);
        let mut formulas =
            Vec::from_iter(self.atoms.take().into_iter().map(|(formula, ..)| formula));

        let needed = vec![Cell::new(false); formulas.len()];
        let need = |atom: Atom| {
            needed[atom.0 as usize].set(true);
            atom
        };
        naturals.iter_mut().for_each(|natural| natural.rename(need));
        let used = formulas.iter_mut().zip(&needed).rev().filter(|(_, needed)| needed.get());
        used.for_each(|(formula, _)| formula.rename(need));

        let kept = Vec::from_iter((0..formulas.len()).filter(|&index| needed[index].get()));
        let renumber = |atom: Atom| Atom(kept.partition_point(|&i| i < atom.0 as usize) as u32);
        let mut formulas = Vec::from_iter(kept.iter().map(|&index| formulas[index].clone()));
        formulas.iter_mut().for_each(|formula| formula.rename(renumber));
        naturals.iter_mut().for_each(|natural| natural.rename(renumber));
        Conditions { formulas, naturals }
    }
}
