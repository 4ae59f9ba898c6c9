//! Proves inequalities between integers, such as `y * n + k < a.len()`.
//!
//! A pass [walks](Ranges::walk) the code, and asks what holds at each statement.
//!
//! | Module | Job |
//! |---|---|
//! | `atoms` | names the unknowns. A *fixed* one is the same throughout a launch. |
//! | `forms` | writes an integer as a polynomial of atoms |
//! | `facts` | keeps the polynomials that are known not to be negative |
//! | `truths` | turns branches and checks into facts, and conditions into questions |
//! | `induction` | finds the facts that hold in every round of a loop |
//! | `search` | bounds a polynomial by a fixed one, using facts |
//!
//! The sign of a fixed polynomial is looked up in the launch, which makes it one of the
//! translation's [conditions](crate::conditions). Each answer has a [`Reason`] that lists those.
//!
//! Each statement adds some fuel, and each step of a proof takes some. So the time grows with the
//! code and no faster, and a proof that runs out just fails.

mod atoms;
mod facts;
mod forms;
mod induction;
mod search;
mod truths;

use std::rc::Rc;

use atoms::Atoms;
use facts::{Fact, Facts, Reasons};
pub(crate) use facts::{Reason, Term};
use induction::Guess;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use search::When;
use usm_ir::{Builder, Input, Label, Scalar, Statement, Value, leaves, size, walk};

use super::polynomial::Polynomial;
use super::steering;
use crate::Context;
use crate::conditions::Reading;
use crate::scoped::Scoped;

/// The fuel for a whole kernel. Each statement adds an equal share of it, within the two limits
/// below.
const FUEL: usize = 200_000;
const FUEL_PER_STATEMENT: [usize; 2] = [30, 400];
const MOST_FUEL: usize = 4000;

/// How often guesses about loops are tried, before all are given up.
const MOST_ATTEMPTS: usize = 8;

/// Nothing but constant bounds is known of a result that more ways lead to.
const MOST_ARRIVALS: usize = 6;

/// Which checks the analysis learns from, by assuming their conditions in the code that follows.
/// That is sound only for a check whose failure stops the work-item at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Teachers {
    /// Only the checks outside loops, since `defer` may still move the others to after their loop.
    OutsideLoops,
    All,
}

/// One way to the exit of a block or a loop.
struct Arrival {
    given: Vec<Value>,
    /// What was learnt on the way.
    facts: Vec<Rc<Fact>>,
}

#[derive(Clone, Copy)]
struct Mark {
    facts: usize,
    maps: [usize; 3],
}

pub(crate) struct Ranges<'a> {
    b: &'a Builder,
    context: &'a Context<'a>,
    teachers: Teachers,
    /// Whether it matters which carried values fit in 32 bits.
    narrows: bool,
    atoms: Atoms<'a>,
    reasons: Reasons,
    facts: Facts,
    forms: Scoped<Value, Term>,
    exacts: Scoped<Value, Term>,
    truths: Scoped<Value, bool>,
    /// For each exit around here: where its facts start, and the ways to it so far.
    exits: FxHashMap<Label, (usize, Vec<Arrival>)>,
    /// The ways to each result, and its place among what they give.
    results: FxHashMap<Value, (Rc<[Arrival]>, usize)>,
    guesses: FxHashMap<Label, Vec<Guess>>,
    /// The carried values that move in equal steps.
    progressions: FxHashMap<Value, Term>,
    is_guessing: bool,
    has_dropped: bool,
    fuel: usize,
    ration: usize,
    /// The polynomials whose sign a long search has failed to find.
    given_up: FxHashSet<Polynomial>,
    skipped_detours: bool,
    /// How many loops, and how many choices, are being looked into.
    loops: usize,
    choices: usize,
}

impl<'a> Ranges<'a> {
    /// Calls `visit` for each statement, before those inside it. It may replace the condition of a
    /// branch or a check with the constant that it has proved, and may change nothing else yet.
    pub(crate) fn walk(
        context: &'a Context<'a>,
        body: &mut [Statement],
        teachers: Teachers,
        narrows: bool,
        visit: &mut dyn FnMut(&mut Self, &mut Statement),
    ) {
        let mut this = Self {
            b: context.b,
            context,
            teachers,
            narrows,
            atoms: Atoms::new(context, body),
            reasons: Reasons::default(),
            facts: Facts::default(),
            forms: Scoped::default(),
            exacts: Scoped::default(),
            truths: Scoped::default(),
            exits: FxHashMap::default(),
            results: FxHashMap::default(),
            guesses: FxHashMap::default(),
            progressions: FxHashMap::default(),
            is_guessing: true,
            has_dropped: false,
            fuel: MOST_FUEL,
            ration: (FUEL / (1 + size(body))).clamp(FUEL_PER_STATEMENT[0], FUEL_PER_STATEMENT[1]),
            given_up: FxHashSet::default(),
            skipped_detours: false,
            loops: 0,
            choices: 0,
        };
        this.learn_range();
        let compared = steering::compared_or_indexing(context.b, body);
        walk(body, &mut |statement| this.guess(statement, |value| compared.contains(&value)));
        let has_guesses = this.guesses.values().any(|guesses| !guesses.is_empty());
        let mut are_proved = |_| {
            this.scope(body, &mut |_, _| ());
            !std::mem::take(&mut this.has_dropped)
        };
        if has_guesses && !(0..MOST_ATTEMPTS).any(&mut are_proved) {
            this.guesses.clear();
        }
        this.is_guessing = false;
        this.scope(body, visit);
    }

    /// Makes the conditions behind a reason those of the translation.
    fn rely_on(&mut self, reason: Reason) {
        self.reasons.require(reason, &self.context.premises);
    }

    /// Whether all of the reasons are given, in which case it relies on them.
    pub(crate) fn accept(&mut self, reasons: impl IntoIterator<Item = Option<Reason>>) -> bool {
        let reasons: Option<Vec<_>> = reasons.into_iter().collect();
        reasons.map(|all| all.into_iter().for_each(|reason| self.rely_on(reason))).is_some()
    }

    /// Whether a truth value is `wanted` here, in which case it relies on that.
    pub(crate) fn settles(&mut self, test: Value, wanted: bool, when: When) -> bool {
        let reason = self.decide(test, wanted, when);
        self.accept([reason])
    }

    /// No work-group starts beyond the range.
    fn learn_range(&mut self) {
        let Context { variant, frame, .. } = self.context;
        let Some(extent) = frame.group_extent.filter(|_| variant.is_small) else { return };
        for (axis, width) in extent.into_iter().enumerate().skip(3 - variant.dimensions) {
            let reading = Reading::Input(Input::Size(axis), Scalar::U64);
            let size = match self.context.constant(reading) {
                Some(size) => Polynomial::from(i128::from(size)),
                None => self.atoms.read(reading).into(),
            };
            let first = Polynomial::from(width as i128).times(&self.atoms.group_id(axis).into());
            self.learn(first.and_then(|first| size.minus(&first)?.shifted(-1)), []);
        }
    }

    fn refuel(&mut self) {
        self.fuel = MOST_FUEL.min(self.fuel + self.ration);
    }

    fn mark(&self) -> Mark {
        let maps = [self.forms.mark(), self.exacts.mark(), self.truths.mark()];
        Mark { facts: self.facts.mark(), maps }
    }

    fn restore(&mut self, Mark { facts, maps: [forms, exacts, truths] }: Mark) {
        self.facts.restore(facts);
        self.forms.restore(forms);
        self.exacts.restore(exacts);
        self.truths.restore(truths);
    }

    fn scope(&mut self, block: &mut [Statement], visit: &mut dyn FnMut(&mut Self, &mut Statement)) {
        let mark = self.mark();
        self.block(block, visit);
        self.restore(mark);
    }

    fn block(&mut self, block: &mut [Statement], visit: &mut dyn FnMut(&mut Self, &mut Statement)) {
        for statement in block {
            self.refuel();
            let test = match *statement {
                Statement::If(test, ..) | Statement::Check { ok: test, .. } => test,
                _ => Value(0),
            };
            let mark = self.mark();
            visit(self, statement);
            // What could not be proved exact before a test may be so once the test is assumed.
            if matches!(*statement, Statement::If(own, ..) | Statement::Check { ok: own, .. } if own == test)
            {
                self.restore(mark);
            }
            match statement {
                Statement::Check { ok, .. } if *ok != test => self.truths.insert(test, true),
                Statement::Check { .. } => {
                    let may_wait = self.teachers == Teachers::OutsideLoops && self.loops > 0;
                    if !may_wait && !self.context.frame.carries_on {
                        self.assume(test, true);
                    }
                }
                Statement::If(_, then, otherwise) => {
                    for (holds, arm) in [(true, &mut *then), (false, &mut *otherwise)] {
                        let mark = self.mark();
                        (!arm.is_empty()).then(|| self.assume(test, holds));
                        self.block(arm, visit);
                        self.restore(mark);
                    }
                    if leaves(then) != leaves(otherwise) {
                        self.assume(test, leaves(otherwise));
                    }
                }
                Statement::Break(label, given) => self.arrive(*label, given),
                _ => self.enclosed(statement, visit),
            }
        }
    }

    fn arrive(&mut self, label: Label, given: &[Value]) {
        if let Some((mark, arrivals)) = self.exits.get_mut(&label)
            && arrivals.len() <= MOST_ARRIVALS
        {
            arrivals.push(Arrival { given: given.to_vec(), facts: self.facts.since(*mark) });
        }
    }

    /// A block, a loop or an item.
    fn enclosed(
        &mut self,
        statement: &mut Statement,
        visit: &mut dyn FnMut(&mut Self, &mut Statement),
    ) {
        let Some(exit) = statement.exit().cloned() else { return };
        let (mark, is_loop) = (self.mark(), matches!(statement, Statement::Loop(..)));
        self.exits.insert(exit.label, (mark.facts, Vec::new()));
        let trials = self.begin_round(statement);
        self.loops += usize::from(is_loop);
        statement.blocks_mut().for_each(|body| self.block(body, visit));
        self.loops -= usize::from(is_loop);
        if is_loop && self.is_guessing {
            self.end_round(statement, trials);
        } else if !is_loop && !statement.blocks().all(|body| leaves(body)) {
            self.arrive(exit.label, &[]);
        }
        self.restore(mark);

        let arrivals: Rc<[_]> = self.exits.remove(&exit.label).unwrap_or_default().1.into();
        if arrivals.len() > MOST_ARRIVALS || self.context.may_be_cut_short(statement) {
            return;
        }
        if let ([only], false) = (&arrivals[..], is_loop) {
            self.recall(&only.facts);
        }
        let results = exit.results.into_iter().enumerate();
        self.results.extend(results.map(|(nth, result)| (result, (arrivals.clone(), nth))));
    }
}
