//! Gives a loop a second copy without its checks, and one test that chooses between the two.
//!
//! This is for bounds that are loaded, which the host cannot see:
//!
//! ```text
//! for j in start..end {             if start < a.len() && end - 1 < a.len() {
//!     sum += a[j];             →        for j in start..end { sum += a[j] /* unchecked */ }
//! }                                 } else { the loop as it was }
//! ```
//!
//! The test evaluates each index at both ends of the count. Nothing rests on that being right:
//! [`prove`] removes the copy's checks, if the test implies them. If it removes none, the loop stays
//! as it was.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{
    Binary, Block, Builder, Counter, Exit, Op, Scalar, Statement, Value, size, walk, walk_mut,
};

use super::prove;
use crate::Context;
use crate::analysis::statements::has_loops;
use crate::analysis::uniformity::has_meetings;
use crate::rewrite::{copy, rewrite_loops};

/// A longer loop gains too little for its copy.
const MOST_STATEMENTS: usize = 400;

/// The bits that a term, the count and a factor may have, so that no index wraps in the test.
const TERM_BITS: u32 = 40;
const COUNT_BITS: u32 = 33;
const FACTOR_BITS: u32 = 26;

/// The most operations in an index.
const MOST_DEPTH: usize = 12;

pub(crate) fn version(context: &Context<'_>, body: Block) -> Block {
    let (b, mut versioned) = (context.b, FxHashMap::default());
    let body = rewrite_loops(b, body, &mut |repeated| {
        let Some(test) = choosing_test(b, &repeated) else { return b.emit(repeated) };
        let Some(Exit { label: slow, results }) = repeated.exit().cloned() else { return };
        let exit = Exit { label: b.label(), results };
        let [fast, checked] = [(); 2].map(|()| {
            let mut arm = copy(b, std::slice::from_ref(&repeated), &mut FxHashMap::default());
            let own = arm[0].exit().cloned().unwrap_or(slow.into());
            arm.push(Statement::Break(exit.label, own.results));
            (arm, own.label)
        });
        versioned.insert(exit.label, (checked.1, repeated));
        b.emit(Statement::Block(exit, vec![Statement::If(test, fast.0, checked.0)]));
    });
    if versioned.is_empty() {
        return body;
    }
    let mut body = prove(context, body);
    walk_mut(&mut body, &mut |statement| {
        if let Statement::Block(exit, inner) = statement
            && let (Some((label, original)), [Statement::If(test, fast, checked)]) =
                (versioned.remove(&exit.label), &inner[..])
        {
            if checks(b, fast) < checks(b, checked) {
                context.fallbacks.borrow_mut().insert(label);
            } else if b.known(*test).is_none() {
                // Neither copy will do, as each is simplified by what the test says there.
                *statement = original;
            }
        }
    });
    body
}

fn checks(b: &Builder, block: &[Statement]) -> usize {
    let mut count = 0;
    walk(block, &mut |statement| {
        count += usize::from(
            matches!(statement, Statement::Check { ok, .. } if b.known(*ok) != Some(1)),
        );
    });
    count
}

/// Emits the test of an innermost counted loop, if there is a check that one could stand for.
fn choosing_test(b: &Builder, repeated: &Statement) -> Option<Value> {
    let counter = repeated.counter(&b.values.borrow())?;
    let body = repeated.blocks().next()?;
    if has_meetings(b, body) || has_loops(body) || size(body) > MOST_STATEMENTS {
        return None;
    }
    let (inner, mut all) = (repeated.inner_values(), None);
    // A check in a branch may rightly fail at an end.
    for statement in body {
        let Statement::Check { ok, .. } = *statement else { continue };
        let mut ends = Ends { b, counter, inner: &inner, tests: Vec::new() };
        let (code, found) = b.capture(|| ends.test(ok));
        if found.is_some() {
            code.into_iter().for_each(|statement| b.emit(statement));
            all = ends.tests.into_iter().chain(all).reduce(|all, next| b.and(all, next));
        }
    }
    all
}

struct Ends<'a> {
    b: &'a Builder,
    counter: Counter,
    inner: &'a FxHashSet<Value>,
    /// What all has to hold, in the order in which it is learnt.
    tests: Vec<Value>,
}

impl Ends<'_> {
    fn test(&mut self, ok: Value) -> Option<()> {
        let (b, Counter { first, end, is_inclusive, .. }) = (self.b, self.counter);
        if !self.inner.contains(&ok) {
            self.tests.push(ok);
            return b.known(ok).is_none().then_some(());
        }
        let (op @ Op::Binary(Binary::Lt | Binary::Le), &[index, limit]) =
            (b.op(ok), &b.operands(ok)[..])
        else {
            return None;
        };
        (b.scalar(index) == Scalar::U64 && !self.inner.contains(&limit)).then_some(())?;
        self.small(limit, TERM_BITS);
        let [first, end] = [first, end].map(|value| self.small(value, COUNT_BITS));
        for count in [first, b.sub(end, b.like(end, (!is_inclusive).into()))] {
            let index = b.convert(self.at(index, count, MOST_DEPTH)?, Scalar::U64);
            self.tests.push(b.define(Scalar::Bool, op, &[index, limit]));
        }
        Some(())
    }

    /// An integer as an `I64`, with a test that it has no more bits than these.
    fn small(&mut self, value: Value, bits: u32) -> Value {
        let (b, ty) = (self.b, self.b.scalar(value));
        if ty.bits() > bits && b.known(value).is_none() {
            let below = b.lt(value, b.like(value, 1 << bits));
            let above = ty.is_signed().then(|| b.gt(value, b.like(value, -1 << bits)));
            let expect = |test| b.define(Scalar::Bool, Op::Expect, &[test]);
            self.tests.extend(above.into_iter().chain([below]).map(expect));
        }
        b.convert(value, Scalar::I64)
    }

    /// What an index is for a count, as an `I64`, if it is linear in that.
    fn at(&mut self, value: Value, count: Value, depth: usize) -> Option<Value> {
        let (b, depth) = (self.b, depth.checked_sub(1)?);
        b.scalar(value).is_integer().then_some(())?;
        if value == self.counter.value {
            return Some(count);
        } else if !self.inner.contains(&value) {
            return Some(self.small(value, TERM_BITS));
        }
        match (b.op(value), &b.operands(value)[..]) {
            (Op::Convert, &[x]) => self.at(x, count, depth),
            (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[x, y]) => {
                Some(b.binary(op, self.at(x, count, depth)?, self.at(y, count, depth)?))
            }
            (Op::Binary(Binary::Mul), &[x, by] | &[by, x]) if !self.inner.contains(&by) => {
                Some(b.mul(self.at(x, count, depth)?, self.small(by, FACTOR_BITS)))
            }
            (Op::Binary(Binary::Shl), &[x, by]) => {
                Some(b.mul(self.at(x, count, depth)?, b.constant(Scalar::I64, 1 << b.known(by)?)))
            }
            _ => None,
        }
    }
}
