//! The unknowns of the range analysis: an atom for each integer, with its constant bounds.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use usm_ir::{Binary, Builder, Input, Label, Op, Scalar, Space, Statement, Value};
use usm_language::launch::SMALL;

use crate::Context;
use crate::analysis::intervals::Interval;
use crate::analysis::pointers;
use crate::analysis::polynomial::{Atom, Polynomial};
use crate::conditions::{Formula, Reading};

pub(super) struct Atoms<'a> {
    context: &'a Context<'a>,
    of_value: FxHashMap<Value, Atom>,
    /// The ids, and the inputs that the host does not know in time.
    of_ambient: FxHashMap<Op, Atom>,
    /// For each loop, the number of rounds before the current one.
    pub(super) rounds: FxHashMap<Label, Atom>,
    /// The bounds of the varying atoms.
    intervals: Vec<Interval>,
    /// The bounds of the scalars of each type in each constant table.
    tables: FxHashMap<(Value, Scalar), Interval>,
}

/// If a value is the lesser or the greater of two integers, whether it is the lesser.
pub(super) fn extreme(b: &Builder, value: Value) -> Option<bool> {
    let (Op::Select, &[test, then, otherwise]) = (b.op(value), &b.operands(value)[..]) else {
        return None;
    };
    let is_less = match b.op(test) {
        _ if !b.ty(value).scalar()?.is_integer() => return None,
        Op::Binary(Binary::Lt | Binary::Le) => true,
        Op::Binary(Binary::Gt | Binary::Ge) => false,
        _ => return None,
    };
    let compared = b.operands(test);
    let is_in_order = compared[..] == [then, otherwise];
    (is_in_order || compared[..] == [otherwise, then]).then_some(is_in_order == is_less)
}

impl<'a> Atoms<'a> {
    pub(super) fn new(context: &'a Context<'a>, body: &[Statement]) -> Self {
        let mut this = Self {
            context,
            of_value: FxHashMap::default(),
            of_ambient: FxHashMap::default(),
            rounds: FxHashMap::default(),
            intervals: Vec::new(),
            tables: FxHashMap::default(),
        };
        for axis in 0..3 {
            let last = context.variant.group[axis] as i128 - 1;
            this.ambient(Op::LocalId(axis), Interval::new(0, last));
        }
        for axis in 0..3 {
            let covered = context.frame.group_extent.map_or(1, |extent| extent[axis]);
            this.ambient(Op::GroupId(axis), this.small(covered));
        }
        this.block(body, &mut FxHashMap::default());
        this
    }

    /// The bounds of a size or an id, divided by `divisor`.
    fn small(&self, divisor: usize) -> Interval {
        match self.context.variant.is_small {
            true => Interval::new(0, (SMALL / divisor) as i128),
            false => Interval::of(Scalar::U64),
        }
    }

    fn varying(&mut self, interval: Interval) -> Atom {
        // Each takes two numbers. The second stands for two to the power of the first: see `power`.
        let shift = |bound: i128| 1 << bound.clamp(0, 63);
        self.intervals.extend([interval, Interval::new(shift(interval.low), shift(interval.high))]);
        Atom(Atom::VARYING.0 + self.intervals.len() as u32 - 2)
    }

    fn ambient(&mut self, op: Op, interval: Interval) -> Atom {
        self.of_ambient.get(&op).copied().unwrap_or_else(|| {
            let atom = self.varying(interval);
            self.of_ambient.insert(op, atom);
            atom
        })
    }

    pub(super) fn group_id(&self, axis: usize) -> Atom {
        self.of_ambient[&Op::GroupId(axis)]
    }

    /// `arrived` has the bounds of what breaks have given to each result.
    fn block(&mut self, block: &[Statement], arrived: &mut FxHashMap<(Label, usize), Interval>) {
        let b = self.context.b;
        let any = |value| Interval::of(b.scalar(value));
        for statement in block {
            match statement {
                &Statement::Let(value) => _ = self.of(value),
                Statement::Break(label, given) => {
                    for (nth, &value) in given.iter().enumerate() {
                        let own = self.bounds(value);
                        let all = arrived.entry((*label, nth)).or_insert(own);
                        *all = all.union(own);
                    }
                }
                Statement::Loop(exit, carried, _) => {
                    let rounds = self.varying(Interval::new(0, 1 << 64));
                    self.rounds.insert(exit.label, rounds);
                    for carried in carried {
                        let atom = self.varying(any(carried.value));
                        self.of_value.insert(carried.value, atom);
                    }
                }
                _ => {}
            }
            statement.blocks().for_each(|inner| self.block(inner, arrived));
            let Some(exit) = statement.exit() else { continue };
            for (nth, &result) in exit.results.iter().enumerate() {
                let given = arrived.remove(&(exit.label, nth));
                let given = given.filter(|_| !self.context.may_be_cut_short(statement));
                let atom = self.varying(given.unwrap_or(any(result)));
                self.of_value.insert(result, atom);
            }
        }
    }

    /// The atom that is equal to a value.
    pub(super) fn of(&mut self, value: Value) -> Atom {
        self.of_value.get(&value).copied().unwrap_or_else(|| {
            let atom = self.make(value);
            self.of_value.insert(value, atom);
            atom
        })
    }

    fn make(&mut self, value: Value) -> Atom {
        let b = self.context.b;
        let (op, Some(ty)) = (b.op(value), b.ty(value).scalar()) else {
            return self.varying(Interval::ALL);
        };
        let operands = b.operands(value);
        let atoms: SmallVec<[_; 3]> = operands.iter().map(|&x| (self.of(x), b.scalar(x))).collect();
        let bounds = |&(atom, ty): &(Atom, Scalar)| match ty.is_float() {
            true => Interval::ALL,
            false => self.interval(atom),
        };
        let bounds: SmallVec<[_; 3]> = atoms.iter().map(bounds).collect();
        let mut interval = Interval::after(op, ty, &bounds);
        match extreme(b, value) {
            Some(true) => interval.high = bounds[1].high.min(bounds[2].high),
            Some(false) => interval.low = bounds[1].low.max(bounds[2].low),
            None => {}
        }
        // Evaluating it with 1 for each operand shows whether the host can compute it at all.
        let is_fixed = || {
            atoms.iter().all(|(atom, _)| atom.is_fixed())
                && self.agrees_with_host(atoms[0].1, ty)
                && op.evaluate(ty, atoms[0].1, &[1; 3][..atoms.len()]).is_some()
        };
        match op {
            Op::Constant(bits) => self.fixed(Formula::Constant(ty.integer(bits)), interval),
            Op::Input(input) if let Some(reading) = Reading::of(input, ty) => self.read(reading),
            _ if op.is_ambient() => self.ambient(op, interval),
            Op::Load { .. } => {
                let interval = self.in_table(operands[0], ty).unwrap_or(interval);
                self.varying(interval)
            }
            _ if (1..=3).contains(&atoms.len()) && is_fixed() => {
                self.fixed(Formula::Compute(op, ty, atoms.into_vec()), interval)
            }
            _ => self.varying(interval),
        }
    }

    /// Whether the device gives the host's bits for an operation. One that makes a float may change
    /// a NaN, and a comparison may take a subnormal for zero.
    fn agrees_with_host(&self, from: Scalar, to: Scalar) -> bool {
        let is_exact = self.context.features.exact_f32 && !self.context.options.fast_math;
        !to.is_float() && (!from.is_float() || is_exact)
    }

    pub(super) fn read(&self, reading: Reading) -> Atom {
        let interval = match reading {
            Reading::Input(Input::Start(_) | Input::Size(_), _) => self.small(1),
            Reading::Input(_, ty) => Interval::of(ty),
            Reading::IsAligned(_) => Interval::of(Scalar::Bool),
        };
        self.fixed(Formula::Read(reading), interval)
    }

    /// The bounds of a load from a constant table. One that a fault has kept from running gives zero.
    fn in_table(&mut self, pointer: Value, ty: Scalar) -> Option<Interval> {
        let (b, root) = (self.context.b, pointers::root(self.context.b, pointer));
        let Op::Address(variable) = b.op(root) else { return None };
        let table = &b.variables.borrow()[variable.0];
        (table.space == Space::Constant && ty.is_integer()).then(|| {
            *self.tables.entry((root, ty)).or_insert_with(|| {
                let scalars = table.ty.scalars().into_iter().zip(&table.contents);
                let values = scalars.filter(|(own, _)| *own == ty).map(|(_, &x)| ty.integer(x));
                values.map(Interval::point).fold(Interval::point(0), Interval::union)
            })
        })
    }

    pub(super) fn fixed(&self, formula: Formula, interval: Interval) -> Atom {
        self.context.premises.atom(formula, interval)
    }

    /// Two to the power of a varying atom, which is the amount of a shift.
    pub(super) fn power(atom: Atom) -> Atom {
        Atom(atom.0 + 1)
    }

    pub(super) fn interval(&self, atom: Atom) -> Interval {
        match atom.0.checked_sub(Atom::VARYING.0) {
            Some(index) => self.intervals[index as usize],
            None => self.context.premises.interval(atom),
        }
    }

    /// The constant bounds of a value.
    pub(super) fn bounds(&mut self, value: Value) -> Interval {
        let atom = self.of(value);
        self.interval(atom)
    }

    /// The bounds of a polynomial in every launch.
    pub(super) fn always(&self, polynomial: &Polynomial) -> Interval {
        polynomial.interval(|atom| self.interval(atom))
    }

    /// Its bounds in the launch that is being compiled for.
    pub(super) fn now(&self, polynomial: &Polynomial) -> Interval {
        let premises = &self.context.premises;
        let sample = |atom: Atom| atom.is_fixed().then(|| premises.sample(atom)).flatten();
        polynomial
            .interval(|atom| sample(atom).map_or_else(|| self.interval(atom), Interval::point))
    }

    /// The quotient of fixed polynomials, rounded down. The divisor is positive.
    pub(super) fn floor(&self, dividend: &Polynomial, divisor: &Polynomial) -> Option<Polynomial> {
        let (mut whole, mut rest) = (Polynomial::default(), dividend.clone());
        if let Some(by) = divisor.constant() {
            (whole, rest) = dividend.partition(|_, coefficient| coefficient % by == 0);
            whole = whole.over(divisor)?;
            if let Some(rest) = rest.constant() {
                return whole.shifted(rest.div_euclid(by));
            }
        }
        let (above, by) = (self.always(&rest), self.always(divisor).low.max(1));
        let [low, high] = [above.low.min(0), above.high.max(0)].map(|end| match end {
            _ if end == Interval::ALL.low || end == Interval::ALL.high => end,
            _ => end.div_euclid(by),
        });
        let formula = Formula::Floor([rest, divisor.clone()]);
        whole.plus(&self.fixed(formula, Interval::new(low, high)).into())
    }
}
