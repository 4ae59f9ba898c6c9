//! Drops the operations that the constant bounds of their operands make needless: most masks of a
//! shift, a remainder of an id by the size of its work-group, a test in an unrolled round.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Binary, Block, Builder, Counter, Op, Scalar, Statement, Value};

use crate::Context;
use crate::analysis::intervals::{Interval, mask};
use crate::analysis::statements::test_of;
use crate::rewrite::rewrite;

/// The bounds of each integer, wherever it is used.
pub(super) struct Bounds<'a> {
    b: &'a Builder,
    group: [usize; 3],
    /// The interval of a loop's counter holds only after the loop has tested that counter.
    found: FxHashMap<Value, Interval>,
    /// What loops compute before that test.
    untested: FxHashSet<Value>,
}

impl<'a> Bounds<'a> {
    pub(super) fn new(context: &Context<'a>, body: &[Statement]) -> Self {
        let (found, untested) = Default::default();
        let mut bounds = Self { b: context.b, group: context.variant.group, found, untested };
        bounds.block(body);
        bounds
    }

    fn block(&mut self, block: &[Statement]) {
        let b = self.b;
        for statement in block {
            let counter = statement.counter(&b.values.borrow());
            match (statement, counter.and_then(|own| Some((own, self.of_count(own)?)))) {
                (&Statement::Let(value), _)
                    if b.ty(value).scalar().is_some_and(Scalar::is_integer) =>
                {
                    let operands = b.operands(value);
                    if operands.iter().all(|&operand| !b.scalar(operand).is_float()) {
                        let operands =
                            Vec::from_iter(operands.iter().map(|&operand| self.of(operand)));
                        self.found.insert(
                            value,
                            Interval::after(b.op(value), b.scalar(value), &operands),
                        );
                    }
                }
                (Statement::Loop(_, _, body), Some((counter, all))) => {
                    let (before, after) = body.split_at(test_of(body));
                    self.found.insert(counter.value, all);
                    self.block(before);
                    self.untested.extend(before.iter().flat_map(Statement::defines));
                    let last = self.of(counter.end).high - i128::from(!counter.is_inclusive);
                    self.found.insert(counter.value, Interval::new(all.low, last.max(all.low)));
                    self.block(after);
                }
                _ => statement.blocks().for_each(|inner| self.block(inner)),
            }
        }
    }

    pub(super) fn of(&self, value: Value) -> Interval {
        match self.b.op(value) {
            Op::LocalId(axis) => Interval::new(0, self.group[axis] as i128 - 1),
            // No driver that takes PTX has more work-groups.
            Op::GroupId(_) => Interval::new(0, i32::MAX.into()),
            op => self
                .found
                .get(&value)
                .copied()
                .unwrap_or_else(|| Interval::after(op, self.b.scalar(value), &[])),
        }
    }

    /// The bounds of a counter that rises and cannot wrap. They include the count that ends the
    /// loop.
    pub(super) fn of_count(&self, counter: Counter) -> Option<Interval> {
        let [first, end, step] =
            [counter.first, counter.end, counter.step].map(|value| self.of(value));
        let last = end.high - i128::from(!counter.is_inclusive) + step.high;
        let all = Interval::new(first.low, first.high.max(last));
        (step.low >= 0 && all.is_within(Interval::of(self.b.scalar(counter.value)))).then_some(all)
    }
}

pub(crate) fn use_bounds(context: &Context<'_>, body: Block) -> Block {
    let (b, bounds) = (context.b, Bounds::new(context, &body));
    rewrite(b, body, &mut |statement| match statement {
        Statement::Let(value) if let Some(simpler) = simpler(b, &bounds, value) => {
            b.redefine(value, simpler)
        }
        other => b.emit(other),
    })
}

fn simpler(b: &Builder, bounds: &Bounds<'_>, value: Value) -> Option<Value> {
    use Binary::{And, Div, Eq, Ge, Gt, Le, Lt, Ne, Rem};
    (!bounds.untested.contains(&value)).then_some(())?;
    let (own, operands) = (bounds.of(value), b.operands(value));
    if own.low == own.high && b.scalar(value).is_integer() {
        return Some(b.like(value, own.low));
    }
    let (Op::Binary(op), &[left, right]) = (b.op(value), &operands[..]) else { return None };
    let (ty, x, y) = (b.scalar(left), bounds.of(left), bounds.of(right));
    ty.is_integer().then_some(())?;
    let is_less =
        |x: Interval, y: Interval| (x.high < y.low || x.low >= y.high).then_some(x.high < y.low);
    let is_within_mask =
        |x: Interval, y: Interval| y.low == y.high && x.low >= 0 && mask(x.high) & !y.low == 0;
    let as_type =
        |to: Scalar| b.convert(b.binary(op, b.convert(left, to), b.convert(right, to)), ty);
    let fit = |to: Scalar| x.union(y).is_within(Interval::of(to));
    match op {
        Lt | Ge => is_less(x, y).map(|less| b.boolean(less == (op == Lt))),
        Gt | Le => is_less(y, x).map(|greater| b.boolean(greater == (op == Gt))),
        Eq | Ne => (x.high < y.low || y.high < x.low).then(|| b.boolean(op == Ne)),
        And if is_within_mask(x, y) => Some(left),
        And if is_within_mask(y, x) => Some(right),
        Rem if x.low >= 0 && x.high < y.low => Some(left),
        Div | Rem if ty != Scalar::U32 && fit(Scalar::U32) => Some(as_type(Scalar::U32)),
        _ => None,
    }
}
