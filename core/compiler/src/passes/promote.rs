//! Turns private variables into SSA values. A struct or a small array becomes one for each scalar.
//!
//! ```text
//! store $x, 1                  %x = '0: {
//! if %c {                          if %c { break '0 2 } else { break '0 1 }
//!     store $x, 2         →    }
//! }
//! %y = Load $x                 (%y is %x)
//! ```
//!
//! A variable stays in memory if it has an index that is not constant, or if a pointer to it is kept.
//! One that is used only inside a statement needs no join there: Rust lets no round of a loop read
//! what only an earlier round has set.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{
    Block, Builder, Carried, Exit, Label, Op, Space, Statement, Type, Value, Variable, leaves, walk,
};

use super::referents::reach_directly;
use crate::Context;
use crate::rewrite::replace_reads;
use crate::scoped::Scoped;

/// The most scalars in a variable that is taken apart. A GPU has some 250 registers for each thread.
pub(super) const MOST_SCALARS: usize = 128;

/// One scalar or pointer of a variable, by its number there.
type Leaf = (Variable, usize);

/// How many scalars and pointers come before an element or a field.
pub(super) fn leaves_before(whole: &Type, index: usize) -> usize {
    match whole {
        Type::Array(element, _) => element.width() * index,
        _ => (0..index).map(|earlier| whole.part(earlier).width()).sum(),
    }
}

fn leaf_type(ty: &Type, nth: usize) -> Type {
    match (0..ty.parts()).rfind(|&index| leaves_before(ty, index) <= nth) {
        Some(index) => leaf_type(ty.part(index), nth - leaves_before(ty, index)),
        None => ty.clone(),
    }
}

pub(crate) fn promote(context: &Context<'_>, mut body: Block) -> Block {
    let b = context.b;
    // A variable that held a pointer to another has to go first.
    loop {
        let mut survey = Survey { b, places: FxHashMap::default(), lives: FxHashMap::default() };
        survey.find(&body);
        if survey.lives.is_empty() {
            return body;
        }
        let mut joins = Vec::new();
        survey.stored(&body, &mut 0, &mut joins);
        let has_pointers = survey.lives.keys().any(|variable| {
            let mut found = false;
            b.variables.borrow()[variable.0].ty.walk(&mut |ty| found |= ty.is_pointer());
            found
        });
        let mut promoter = Promoter {
            survey,
            joins: joins.into_iter(),
            current: Scoped::default(),
            loaded: FxHashMap::default(),
            exits: FxHashMap::default(),
        };
        body = promoter.block(body, None, &mut |_| ());
        if !has_pointers {
            return body;
        }
        body = reach_directly(b, super::simplify(context, body));
        body = super::dead_code(context, body);
    }
}

struct Survey<'a> {
    b: &'a Builder,
    /// The first leaf of what each constant pointer into a small private variable points to.
    places: FxHashMap<Value, Leaf>,
    /// The first and the last statement that uses each variable that can go, in the order of the text.
    lives: FxHashMap<Variable, Range<usize>>,
}

impl Survey<'_> {
    fn place(&self, pointer: Value) -> Option<Leaf> {
        let Op::Address(variable) = self.b.op(pointer) else {
            return self.places.get(&pointer).copied();
        };
        let own = &self.b.variables.borrow()[variable.0];
        (own.space == Space::Private && (1..=MOST_SCALARS).contains(&own.ty.width()))
            .then_some((variable, 0))
    }

    fn promoted(&self, pointer: Value) -> Option<Leaf> {
        self.place(pointer).filter(|(variable, _)| self.lives.contains_key(variable))
    }

    fn find(&mut self, body: &[Statement]) {
        let (b, mut position, mut kept) = (self.b, 0, FxHashSet::default());
        walk(body, &mut |statement| {
            position += 1;
            let follows = match *statement {
                Statement::Let(value) if let Op::Part(index) = b.op(value) => {
                    let whole = b.operands(value)[0];
                    let before = || leaves_before(&b.target(whole).1, index);
                    let place =
                        self.place(whole).map(|(variable, first)| (variable, first + before()));
                    self.places.extend(place.map(|place| (value, place)));
                    true
                }
                Statement::Let(value) => b.op(value) == Op::Load { volatile: false },
                _ => matches!(statement, Statement::Store(..)),
            };
            let nexts = statement.carried().iter().map(|carried| carried.next);
            for (nth, operand) in b.reads(statement).into_iter().chain(nexts).enumerate() {
                let Some((variable, _)) = self.place(operand) else { continue };
                self.lives.entry(variable).or_insert(position..position).end = position;
                kept.extend((nth > 0 || !follows).then_some(variable));
            }
        });
        self.lives.retain(|variable, _| !kept.contains(variable));
    }

    /// The leaves that a block stores to. For each statement in it that has blocks, `joins` gains
    /// those that it stores to and that are used outside it.
    fn stored(
        &self,
        block: &[Statement],
        at: &mut usize,
        joins: &mut Vec<Vec<Leaf>>,
    ) -> BTreeSet<Leaf> {
        let mut all = BTreeSet::new();
        for statement in block {
            *at += 1;
            if let Statement::Store(pointer, value) = *statement
                && let Some((variable, first)) = self.promoted(pointer)
            {
                all.extend((first..first + self.b.ty(value).width()).map(|nth| (variable, nth)));
            } else if statement.blocks().next().is_some() {
                let (own, start) = (joins.len(), *at);
                joins.push(Vec::new());
                let inner = statement.blocks().flat_map(|inner| self.stored(inner, at, joins));
                let mut inner = BTreeSet::from_iter(inner);
                inner.retain(|(variable, _)| {
                    self.lives[variable].start < start || self.lives[variable].end > *at
                });
                joins[own].extend(&inner);
                all.extend(inner);
            }
        }
        all
    }
}

struct Promoter<'a> {
    survey: Survey<'a>,
    joins: std::vec::IntoIter<Vec<Leaf>>,
    current: Scoped<Leaf, Value>,
    /// What each load that is gone has given.
    loaded: FxHashMap<Value, Value>,
    /// The leaves that each exit has gained as results.
    exits: FxHashMap<Label, Vec<Leaf>>,
}

impl Promoter<'_> {
    fn declaration(&self, (variable, nth): Leaf) -> (String, Type) {
        let own = &self.survey.b.variables.borrow()[variable.0];
        (own.name.clone(), leaf_type(&own.ty, nth))
    }

    fn read(&self, leaf: Leaf) -> Value {
        self.current.get(&leaf).copied().unwrap_or_else(|| {
            let (_, ty) = self.declaration(leaf);
            let zero = if ty.is_pointer() { Op::Null } else { Op::Constant(0) };
            self.survey.b.define(ty, zero, &[])
        })
    }

    /// A new join, which is the value of a leaf from here on.
    fn join(&mut self, leaf: Leaf) -> Value {
        let (b, (name, ty)) = (self.survey.b, self.declaration(leaf));
        let join = b.name(b.define(ty, Op::Join, &[]), &name);
        self.current.insert(leaf, join);
        join
    }

    fn load(&self, ty: &Type, (variable, first): Leaf) -> Value {
        if !matches!(ty, Type::Array(..) | Type::Struct(_)) {
            return self.read((variable, first));
        }
        let part = |index| self.load(ty.part(index), (variable, first + leaves_before(ty, index)));
        self.survey.b.aggregate(ty.clone(), &Vec::from_iter((0..ty.parts()).map(part)))
    }

    fn store(&mut self, value: Value, (variable, first): Leaf) {
        let (b, ty) = (self.survey.b, self.survey.b.ty(value));
        if !matches!(ty, Type::Array(..) | Type::Struct(_)) {
            return self.current.insert((variable, first), value);
        }
        for index in 0..ty.parts() {
            self.store(b.extract(value, index), (variable, first + leaves_before(&ty, index)));
        }
    }

    fn new_value(&self, value: Value) -> Value {
        self.loaded.get(&value).copied().unwrap_or(value)
    }

    /// If the block runs to its end, it then breaks to `exit`. `at_end` sees the values there.
    fn block(&mut self, block: Block, exit: Option<Label>, at_end: &mut dyn FnMut(&Self)) -> Block {
        let (b, mark) = (self.survey.b, self.current.mark());
        let last = exit.filter(|_| !leaves(&block)).map(Statement::leave);
        let (block, ()) =
            b.capture(|| block.into_iter().chain(last).for_each(|each| self.statement(each)));
        at_end(self);
        self.current.restore(mark);
        block
    }

    fn statement(&mut self, mut statement: Statement) {
        let b = self.survey.b;
        // This round looks only at the pointers that the survey saw.
        let place = b.reads(&statement).first().and_then(|&first| self.survey.promoted(first));
        replace_reads(b, &mut statement, |value| self.new_value(value));
        match (statement, place) {
            (Statement::Store(_, value), Some(place)) => self.store(value, place),
            (Statement::Let(value), Some(_)) if b.op(value) != (Op::Load { volatile: false }) => {}
            (Statement::Let(value), Some(place)) => {
                let loaded = self.load(&b.ty(value), place);
                // The user's name for it says more than that of a variable which the lowering made.
                if let Some(name) = b.definition(value).name.filter(|_| !b.op(loaded).is_ambient())
                {
                    b.values.borrow_mut()[loaded.0].name = Some(name);
                }
                self.loaded.insert(value, loaded);
            }
            (Statement::Break(label, mut given), _) => {
                given.extend(self.exits[&label].iter().map(|&leaf| self.read(leaf)));
                b.emit(Statement::Break(label, given));
            }
            (simple, _) if simple.blocks().next().is_none() => b.emit(simple),
            (enclosing, _) => self.enclosing(enclosing),
        }
    }

    fn enclosing(&mut self, mut statement: Statement) {
        let (b, joined) = (self.survey.b, self.joins.next().unwrap_or_default());
        let label = statement.exit().map_or_else(|| b.label(), |exit| exit.label);
        self.exits.insert(label, joined.clone());
        if let Statement::Loop(_, carried, body) = &mut statement {
            let (old, mark) = (carried.len(), self.current.mark());
            for &leaf in &joined {
                let (first, value) = (self.read(leaf), self.join(leaf));
                carried.push(Carried { value, first, next: value });
            }
            *body = self.block(std::mem::take(body), None, &mut |this| {
                let (old, new) = carried.split_at_mut(old);
                old.iter_mut().for_each(|own| own.next = this.new_value(own.next));
                new.iter_mut().zip(&joined).for_each(|(own, &leaf)| own.next = this.read(leaf));
            });
            self.current.restore(mark);
        } else {
            let exit = (!joined.is_empty()).then_some(label);
            for inner in statement.blocks_mut() {
                *inner = self.block(std::mem::take(inner), exit, &mut |_| ());
            }
        }
        let results = Vec::from_iter(joined.into_iter().map(|leaf| self.join(leaf)));
        match statement.exit_mut() {
            Some(exit) => exit.results.extend(results),
            None if results.is_empty() => {}
            None => statement = Statement::Block(Exit { label, results }, vec![statement]),
        }
        b.emit(statement);
    }
}
