//! Propagates constants, gives equal values one number, and straightens control flow.
//!
//! It goes over the code once, in order. A load is numbered too, together with the number of stores
//! that its region has had, unless other work-items may write there.

mod control;
mod fold;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use usm_ir::{Binary, Block, Builder, Op, Region, Scalar, Statement, Value};

use crate::Context;
use crate::rewrite::replace_reads;
use crate::scoped::Scoped;

/// A larger value is better loaded again than kept.
const MOST_KEPT_BYTES: usize = 64;

/// All that decides a value.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Computed(Op, Scalar, SmallVec<[Value; 3]>),
    /// A pointer, and the stores to its region so far.
    Loaded(Value, usize),
    /// A check of this condition has run.
    Checked(Value),
    /// A branch has decided this condition.
    Decided(Value),
}

struct Simplifier<'a> {
    b: &'a Builder,
    /// What stands for each value that is gone.
    replaced: FxHashMap<Value, Value>,
    ambient: FxHashMap<(Op, Scalar), Value>,
    known: Scoped<Key, Value>,
    stores: FxHashMap<Region, usize>,
    /// Whether the last statement that was emitted is never passed.
    has_left: bool,
    /// Whether an item with no check stays an item, so that the code after it learns nothing from
    /// it.
    keeps_items: bool,
    /// Whether an earlier choice gives way to its arm, where a branch has decided it. That finds the length of a
    /// slice in an `Option`, but would part an index from its check.
    sees_through_choices: bool,
}

pub(crate) fn simplify(context: &Context<'_>, body: Block) -> Block {
    let mut simplifier = Simplifier {
        b: context.b,
        replaced: FxHashMap::default(),
        ambient: FxHashMap::default(),
        known: Scoped::default(),
        stores: FxHashMap::default(),
        has_left: false,
        keeps_items: context.keeps_links_apart.get(),
        sees_through_choices: context.is_reopened.get(),
    };
    simplifier.scope(body, |_| ())
}

impl Simplifier<'_> {
    /// What is used for a value everywhere.
    fn survivor(&self, mut value: Value) -> Value {
        while let Some(&other) = self.replaced.get(&value) {
            value = other;
        }
        value
    }

    /// What is used for a value here.
    fn resolve(&mut self, value: Value) -> Value {
        let value = self.survivor(value);
        let value = self.known.get(&Key::Decided(value)).copied().unwrap_or(value);
        match self.b.op(value) {
            op @ (Op::Constant(_) | Op::GroupId(_) | Op::LocalId(_)) => {
                *self.ambient.entry((op, self.b.scalar(value))).or_insert(value)
            }
            Op::Select
                if self.sees_through_choices
                    && let [test, then, otherwise] = self.b.operands(value)[..]
                    && let Some(&holds) = self.known.get(&Key::Decided(test)) =>
            {
                self.resolve(if self.b.known(holds) == Some(1) { then } else { otherwise })
            }
            _ => value,
        }
    }

    fn replace(&mut self, value: Value, with: Value) {
        if let Some(name) = self.b.definition(value).name.filter(|_| !self.b.op(with).is_ambient())
        {
            self.b.name(with, &name);
        }
        self.replaced.insert(value, with);
    }

    /// Simplifies a block, with what `given` learns at its start.
    fn scope(&mut self, block: Block, given: impl FnOnce(&mut Self)) -> Block {
        let mark = self.known.mark();
        given(self);
        let (block, ()) = self.b.capture(|| self.statements(block));
        self.known.restore(mark);
        self.has_left = false;
        block
    }

    fn statements(&mut self, block: Block) {
        for statement in block {
            if !self.has_left {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, mut statement: Statement) {
        let b = self.b;
        // A pointer keeps a condition that is false, as the verifier matches that with its checks.
        let is_offset =
            matches!(statement, Statement::Let(value) if matches!(b.op(value), Op::Offset(_)));
        replace_reads(b, &mut statement, |value| match self.resolve(value) {
            known
                if is_offset
                    && b.op(known) == Op::Constant(0)
                    && b.scalar(known) == Scalar::Bool =>
            {
                self.survivor(value)
            }
            resolved => resolved,
        });
        match statement {
            Statement::Let(value) => return self.value(value),
            Statement::Store(pointer, value) => {
                *self.stores.entry(b.target(pointer).0).or_default() += 1;
                self.loading(pointer).into_iter().for_each(|key| self.known.insert(key, value));
            }
            Statement::Check { ok, .. } => {
                if b.known(ok) == Some(1) || self.known.get(&Key::Checked(ok)).is_some() {
                    return;
                }
                self.known.insert(Key::Checked(ok), ok);
            }
            Statement::If(test, then, otherwise) => return self.branch(test, then, otherwise),
            Statement::Block(..) | Statement::Item(..) => return self.block(statement),
            Statement::Loop(exit, carried, body) => return self.repeated(exit, carried, body),
            Statement::Break(..) => self.has_left = true,
            _ => {}
        }
        b.emit(statement);
    }

    fn loading(&self, pointer: Value) -> Option<Key> {
        let (region, ty) = self.b.target(pointer);
        (!self.b.is_shared(region) && ty.bytes() <= MOST_KEPT_BYTES)
            .then(|| Key::Loaded(pointer, self.stores.get(&region).copied().unwrap_or(0)))
    }

    fn value(&mut self, value: Value) {
        use Binary::{Add, And, Eq, Mul, Ne, Or, Xor};
        let b = self.b;
        if let Some(simpler) = fold::fold(b, value) {
            return self.replace(value, simpler);
        }
        let (op, ty, mut operands) = (b.op(value), b.ty(value), b.operands(value));
        if let Op::Binary(Add | Mul | And | Or | Xor | Eq | Ne) = op {
            operands.sort_unstable();
        }
        let key = match op {
            Op::Load { volatile: false } => self.loading(operands[0]),
            // The key holds only a scalar type, so it could not tell two of these apart.
            Op::Aggregate | Op::Bitcast if ty.scalar().is_none() => None,
            Op::Load { .. } => None,
            _ => (!op.has_effect()).then(|| Key::Computed(op, ty.as_input(), operands)),
        };
        if let Some(&earlier) = key.as_ref().and_then(|key| self.known.get(key)) {
            return self.replace(value, earlier);
        }
        key.into_iter().for_each(|key| self.known.insert(key, value));
        b.emit(Statement::Let(value));
    }

    /// Learns that a condition is `holds`.
    fn decide(&mut self, test: Value, holds: bool) {
        self.known.insert(Key::Decided(test), self.b.boolean(holds));
        match (self.b.op(test), holds) {
            (Op::Not, _) => self.decide(self.b.operands(test)[0], !holds),
            (Op::Binary(Binary::And), true) | (Op::Binary(Binary::Or), false) => {
                for part in self.b.operands(test) {
                    if self.known.get(&Key::Decided(part)).is_none() {
                        self.decide(part, holds);
                    }
                }
            }
            _ => {}
        }
    }
}
