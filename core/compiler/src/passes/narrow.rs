//! Moves index arithmetic to 32 bits, where a GPU needs half the instructions and registers.
//!
//! Each 64-bit value gets an `I32` that computes its low *half*, which is always right. Where the
//! value is proved to fit, its users take the half, and removing dead code leaves one of the two.
//! A half that cannot overflow is [`Op::Exact`], as is such an operation of the user's on 32 bits.
//! The driver may then step an address through a loop, as it does for C's `int`.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Binary, Block, Builder, Carried, Label, Op, Scalar, Statement, Value, walk};

use crate::Context;
use crate::analysis::intervals::Interval;
use crate::analysis::ranges::{Ranges, Teachers};
use crate::analysis::steering::{compared_or_indexing, sources};

use Scalar::{I32, U32, U64};

/// What is proved, each where its value is defined.
#[derive(Default)]
struct Plan {
    /// The values that are their halves, with the sign extended.
    fitting: FxHashSet<Value>,
    /// The operations that do not overflow an `I32`.
    exact: FxHashSet<Value>,
    /// The operations that can be done on this type, since their operands fit it.
    moved: FxHashMap<Value, Scalar>,
}

pub(crate) fn narrow(context: &Context<'_>, mut body: Block) -> Block {
    let b = context.b;
    let (wanted, mut plan) = (wanted(b, &body), Plan::default());
    // A join is looked at by the first statement that has it in scope.
    let mut joins = FxHashMap::<*const Statement, Vec<Value>>::default();
    note_joins(&body, &mut joins);
    Ranges::walk(context, &mut body, Teachers::All, true, &mut |ranges, statement| {
        for join in joins.remove(&std::ptr::from_ref(statement)).into_iter().flatten() {
            wanted.contains(&join).then(|| plan.fit(b, ranges, join));
        }
        if let Statement::Let(value) = *statement {
            plan.decide(b, ranges, value, wanted.contains(&value));
        }
    });
    let (halves, results) = (FxHashMap::default(), FxHashMap::default());
    Narrower { b, plan, wanted, halves, results }.block(body, &mut [])
}

/// The values that go into an index, a loop's test or a comparison of 64 bits. The rest is data.
fn wanted(b: &Builder, body: &[Statement]) -> FxHashSet<Value> {
    let (compared, mut roots) = (compared_or_indexing(b, body), Vec::new());
    walk(body, &mut |statement| {
        let Statement::Let(value) = *statement else { return };
        let operands = b.operands(value);
        match b.op(value) {
            Op::Offset(_) => roots.push(operands[1]),
            Op::Binary(op) if op.compares() && compared.contains(&value) => {
                let counts = operands.iter().any(|&side| b.op(side) == Op::Join);
                roots.extend((counts || is_wide(b, operands[0])).then_some(value));
            }
            Op::Binary(Binary::Div | Binary::Rem) if is_wide(b, value) => roots.push(value),
            Op::Convert if is_wide(b, operands[0]) && b.scalar(value).is_float() => {
                roots.push(value)
            }
            _ => {}
        }
    });
    sources(b, body, roots, |_, _| ())
}

fn note_joins(block: &[Statement], joins: &mut FxHashMap<*const Statement, Vec<Value>>) {
    for (at, statement) in block.iter().enumerate() {
        if let Some((exit, next)) = statement.exit().zip(block.get(at + 1)) {
            joins.entry(next).or_default().extend(&exit.results);
        }
        for inner in statement.blocks() {
            let carried = statement.carried().iter().map(|own| own.value);
            inner.first().inspect(|&first| joins.entry(first).or_default().extend(carried));
            note_joins(inner, joins);
        }
    }
}

fn is_wide(b: &Builder, value: Value) -> bool {
    matches!(b.ty(value).scalar(), Some(Scalar::I64 | U64))
}

fn is_word(b: &Builder, value: Value) -> bool {
    b.ty(value).scalar().is_some_and(|ty| ty.is_integer() && ty.bytes() >= 4)
}

impl Plan {
    fn fit(&mut self, b: &Builder, ranges: &mut Ranges<'_>, value: Value) {
        let reason = is_wide(b, value).then(|| ranges.fits(value, I32)).flatten();
        self.fitting.extend(ranges.accept([reason]).then_some(value));
    }

    fn decide(&mut self, b: &Builder, ranges: &mut Ranges<'_>, value: Value, is_wanted: bool) {
        use Binary::{Add, Div, Mul, Rem, Shl, Shr, Sub};
        let (op, operands) = (b.op(value), b.operands(value));
        let (natural, signed) = (Interval::new(0, i32::MAX.into()), Interval::of(I32));
        let mut attempt = |operands: &[Value], options: &[(Interval, Scalar)]| {
            options.iter().find_map(|&(interval, ty)| {
                let inside = |&operand: &Value| {
                    let form = ranges.form(operand);
                    ranges.lies_in(&form, interval)
                };
                let reasons: Option<Vec<_>> = operands.iter().map(inside).collect();
                ranges.accept(reasons?.into_iter().map(Some)).then_some(ty)
            })
        };
        let unsigned = (Interval::of(U32), U32);
        let moved = match (op, &operands[..]) {
            (Op::Offset(_), &[_, index]) if b.known(index).is_none() => {
                attempt(&[index], &[(signed, I32)])
            }
            _ if !is_wanted || !is_word(b, operands[0]) && op != Op::Select => None,
            (Op::Binary(op), &[x, _]) if op.compares() => {
                match (is_wide(b, x), b.scalar(x).is_signed()) {
                    (true, true) => attempt(&operands, &[(signed, I32), unsigned]),
                    // Extending a sign keeps the order of numbers without one, too.
                    (true, false) => attempt(&operands, &[(natural, I32), (signed, U32), unsigned]),
                    (false, false) => attempt(&operands, &[(natural, I32)]),
                    (false, true) => None,
                }
            }
            (Op::Binary(Div | Rem), _) if is_wide(b, value) => attempt(&operands, &[unsigned]),
            (Op::Binary(op @ (Shl | Shr)), &[x, amount]) if is_wide(b, value) => {
                attempt(&[amount], &[(Interval::new(0, 31), U32)])
                    .filter(|_| op == Shl || attempt(&[x], &[unsigned]).is_some())
            }
            (Op::Convert, &[x]) if is_wide(b, x) && b.scalar(value).is_float() => {
                attempt(&[x], &[(if b.scalar(x).is_signed() { signed } else { natural }, I32)])
            }
            _ => None,
        };
        self.moved.extend(moved.map(|ty| (value, ty)));
        if !is_wanted || !is_word(b, value) {
            return;
        }
        if let (Op::Binary(op @ (Add | Sub | Mul | Shl)), &[x, y]) = (op, &operands[..])
            && (op != Shl || b.known(y).is_some_and(|amount| amount < 31))
            && let Some([x, y, result]) = ranges.arithmetic(op, [x, y])
            && let Some(whole) = ranges.lies_in(&result, signed)
            && let reasons = [Some(whole), ranges.lies_in(&x, signed), ranges.lies_in(&y, signed)]
            && ranges.accept(reasons)
        {
            self.exact.insert(value);
            self.fitting.extend(is_wide(b, value).then_some(value));
        } else {
            self.fit(b, ranges, value);
        }
    }
}

struct Narrower<'a> {
    b: &'a Builder,
    plan: Plan,
    wanted: FxHashSet<Value>,
    halves: FxHashMap<Value, Value>,
    /// Which results of each exit are narrowed.
    results: FxHashMap<Label, Vec<bool>>,
}

impl Narrower<'_> {
    fn low(&self, value: Value) -> Value {
        self.halves.get(&value).copied().unwrap_or_else(|| self.b.convert(value, I32))
    }

    /// Computes a value from its half.
    fn extend(&mut self, value: Value, half: Value) {
        if let Some(name) = self.b.definition(value).name.filter(|_| !self.b.op(half).is_ambient())
        {
            self.b.name(half, &name);
        }
        self.halves.insert(value, half);
        let op = if self.b.scalar(value) == I32 {
            Op::Uniform(usm_ir::Level::Item)
        } else {
            Op::Convert
        };
        self.b.change(value, op, &[half]);
        self.b.emit(Statement::Let(value));
    }

    /// Replaces a join that fits with its half, and returns the two.
    fn narrow_join(&self, join: &mut Value) -> Option<[Value; 2]> {
        let half = self.plan.fitting.contains(join).then(|| self.b.define(I32, Op::Join, &[]))?;
        Some([std::mem::replace(join, half), half])
    }

    fn block(&mut self, block: Block, carried: &mut [Carried]) -> Block {
        let b = self.b;
        let write = || {
            let mut narrowed = Vec::new();
            for own in carried {
                if let Some([value, half]) = self.narrow_join(&mut own.value) {
                    self.extend(value, half);
                    narrowed.push(own);
                }
            }
            block.into_iter().for_each(|statement| self.statement(statement));
            narrowed.into_iter().for_each(|own| own.next = self.low(own.next));
        };
        b.capture(write).0
    }

    fn statement(&mut self, mut statement: Statement) {
        let mut results = Vec::new();
        if let Some(exit) = statement.exit_mut() {
            results.extend(exit.results.iter_mut().map(|result| self.narrow_join(result)));
            self.results.insert(exit.label, results.iter().map(Option::is_some).collect());
        }
        match &mut statement {
            Statement::Let(value) => return self.value(*value),
            Statement::Break(label, given) => {
                let narrowed = given.iter_mut().zip(&self.results[label]).filter(|(_, is)| **is);
                narrowed.for_each(|(value, _)| *value = self.low(*value));
            }
            Statement::Loop(_, carried, body) => {
                let narrowed =
                    carried.iter_mut().filter(|own| self.plan.fitting.contains(&own.value));
                narrowed.for_each(|own| own.first = self.low(own.first));
                *body = self.block(std::mem::take(body), carried);
            }
            other => other.blocks_mut().for_each(|x| *x = self.block(std::mem::take(x), &mut [])),
        }
        self.b.emit(statement);
        results.into_iter().flatten().for_each(|[value, half]| self.extend(value, half));
    }

    fn value(&mut self, value: Value) {
        use Binary::{Add, And, Mul, Or, Shl, Sub, Xor};
        let (b, moved) = (self.b, self.plan.moved.get(&value).copied());
        let (op, x) = (b.op(value), b.operands(value));
        let as_moved = |operand| b.convert(self.low(operand), moved.unwrap_or(I32));
        let has_half = is_wide(b, value) && self.wanted.contains(&value);
        let half = match op {
            Op::Binary(Shl) if self.plan.exact.contains(&value) => {
                let factor = b.constant(I32, 1 << b.known(x[1]).unwrap_or(0));
                Some(b.define(I32, Op::Exact(Mul), &[self.low(x[0]), factor]))
            }
            Op::Binary(op) if self.plan.exact.contains(&value) => {
                Some(b.define(I32, Op::Exact(op), &[self.low(x[0]), self.low(x[1])]))
            }
            Op::Binary(compare) if compare.compares() && moved.is_some() => {
                b.change(value, op, &[as_moved(x[0]), as_moved(x[1])]);
                None
            }
            Op::Binary(op) if moved.is_some() => {
                let result = b.binary(op, as_moved(x[0]), as_moved(x[1]));
                (op != Shl).then(|| b.change(value, Op::Convert, &[result]));
                Some(b.convert(result, I32))
            }
            Op::Offset(_) if moved.is_some() => {
                b.change(value, op, &[x[0], b.convert(self.low(x[1]), U64)]);
                None
            }
            Op::Convert
                if moved.is_some()
                    || is_wide(b, x[0])
                        && b.ty(value).bytes() <= 4
                        && b.scalar(value).is_integer() =>
            {
                let low = self.low(x[0]);
                let op = if b.scalar(value) == I32 { Op::Uniform(usm_ir::Level::Item) } else { op };
                b.change(value, op, &[low]);
                None
            }
            _ if !has_half => None,
            Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor)) => {
                Some(b.binary(op, self.low(x[0]), self.low(x[1])))
            }
            Op::Convert if !b.scalar(x[0]).is_float() => Some(self.low(x[0])),
            Op::Select => Some(b.select(x[0], self.low(x[1]), self.low(x[2]))),
            _ => None,
        };
        match half {
            Some(half) if self.plan.fitting.contains(&value) || !is_wide(b, value) => {
                self.extend(value, half)
            }
            _ => {
                self.halves.extend(half.map(|half| (value, half)));
                b.emit(Statement::Let(value));
            }
        }
    }
}
