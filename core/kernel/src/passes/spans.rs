//! Works out between which bounds each integer lies, from the launch's limits and the branches
//! that lead to it. Nothing is known of what is loaded, and a check teaches nothing, since a
//! faulted work-item may carry on.

use std::collections::HashMap;

use crate::ir::{Binary, Block, Builder, Input, Op, Scalar, Statement, Type, Value};
use crate::launch::{SMALL, Variant};

/// A value equals one of these integers, modulo the size of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) low: i128,
    pub(super) high: i128,
}

fn span(low: i128, high: i128) -> Span {
    Span { low, high }
}

impl Span {
    pub(super) fn of(ty: Scalar) -> Self {
        let (low, high) = if ty == Scalar::Bool { (0, 1) } else { ty.limits() };
        Self { low, high }
    }

    pub(super) fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// The integers themselves, where `ty` holds them all.
    fn exact(self, ty: Scalar) -> Self {
        if self.is_within(Self::of(ty)) { self } else { Self::of(ty) }
    }

    /// The bounds of a function that is monotonic in each operand.
    fn corners(self, other: Self, f: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let [a, b] = [f(self.low, other.low)?, f(self.low, other.high)?];
        let [c, d] = [f(self.high, other.low)?, f(self.high, other.high)?];
        Some(span(a.min(b).min(c).min(d), a.max(b).max(c).max(d)))
    }
}

/// The span of `left op right`, for operands of the type `ty`, if anything is known of it.
fn binary(op: Binary, ty: Scalar, left: Span, right: Span) -> Option<Span> {
    let (a, b) = (left.exact(ty), right.exact(ty));
    let truth = |always: bool, never: bool| Some(span(always.into(), (!never).into()));
    let (are_natural, is_shift) = (a.low >= 0 && b.low >= 0, b.is_within(span(0, 63)));
    match op {
        Binary::Lt => truth(a.high < b.low, a.low >= b.high),
        Binary::Le => truth(a.high <= b.low, a.low > b.high),
        Binary::Gt => binary(Binary::Lt, ty, right, left),
        Binary::Ge => binary(Binary::Le, ty, right, left),
        Binary::Ne => truth(a.high < b.low || b.high < a.low, false),
        Binary::And if ty == Scalar::Bool => Some(span(a.low & b.low, a.high & b.high)),
        Binary::Add => left.corners(right, i128::checked_add),
        Binary::Sub => left.corners(right, i128::checked_sub),
        Binary::Mul => left.corners(right, i128::checked_mul),
        Binary::Shl if is_shift => left.corners(b, |a, b| a.checked_mul(1 << b)),
        Binary::Shr if is_shift => a.corners(b, |a, b| Some(a >> b)),
        Binary::Div if b.low > 0 => a.corners(b, i128::checked_div),
        Binary::Rem if are_natural && b.low > 0 => Some(span(0, a.high.min(b.high - 1))),
        Binary::And if are_natural => Some(span(0, a.high.min(b.high))),
        Binary::Or | Binary::Xor if are_natural => {
            Some(span(0, (a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1))
        }
        _ => None,
    }
}

pub(super) struct Spans<'a> {
    b: &'a Builder,
    variant: &'a Variant,
    known: HashMap<Value, Span>,
    /// What `known` held before each change, so that a block's facts end with it.
    before: Vec<(Value, Option<Span>)>,
    /// Pairs of which a branch has shown the first to be less, as a loop's does for its counter.
    less: Vec<[Value; 2]>,
}

impl<'a> Spans<'a> {
    pub(super) fn new(b: &'a Builder, variant: &'a Variant) -> Self {
        Self { b, variant, known: HashMap::new(), before: Vec::new(), less: Vec::new() }
    }

    /// As [`super::rewrite`], where `replace` can ask what holds at each statement.
    pub(super) fn rewrite(
        &mut self,
        block: Block,
        replace: &mut impl FnMut(&mut Self, Statement),
    ) -> Block {
        self.scoped(None, block, replace)
    }

    fn scoped(
        &mut self,
        given: Option<(Value, bool)>,
        block: Block,
        replace: &mut impl FnMut(&mut Self, Statement),
    ) -> Block {
        let (b, outset, pairs) = (self.b, self.before.len(), self.less.len());
        given.into_iter().for_each(|(test, holds)| self.assume(test, holds));
        let leaves = |block: &Block| matches!(block.last(), Some(Statement::Break(_)));
        let (block, ()) = b.capture(|| {
            for statement in block {
                match statement {
                    Statement::If(test, then, otherwise) => {
                        let then = self.scoped(Some((test, true)), then, replace);
                        let otherwise = self.scoped(Some((test, false)), otherwise, replace);
                        if leaves(&then) != leaves(&otherwise) {
                            self.assume(test, leaves(&otherwise));
                        }
                        b.emit(Statement::If(test, then, otherwise));
                    }
                    Statement::Block(label, body) => {
                        b.emit(Statement::Block(label, self.rewrite(body, replace)));
                    }
                    Statement::Loop(label, body) => {
                        b.emit(Statement::Loop(label, self.rewrite(body, replace)));
                    }
                    simple => {
                        // Going forwards keeps `of` from recursing down a long chain.
                        if let Statement::Let(value) = simple {
                            self.of(value);
                        }
                        replace(self, simple);
                    }
                }
            }
        });
        self.less.truncate(pairs);
        for (value, old) in self.before.drain(outset..).rev() {
            match old {
                Some(old) => self.known.insert(value, old),
                None => self.known.remove(&value),
            };
        }
        block
    }

    pub(super) fn holds(&mut self, condition: Value) -> bool {
        self.of(condition) == span(1, 1)
    }

    pub(super) fn of(&mut self, value: Value) -> Span {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let ty = self.b.scalar(value);
        let found = self.compute(value).filter(|found| found.is_within(span(-1 << 64, 1 << 64)));
        self.note(value, found.unwrap_or(Span::of(ty)))
    }

    fn note(&mut self, value: Value, span: Span) -> Span {
        self.before.push((value, self.known.insert(value, span)));
        span
    }

    fn exact(&mut self, value: Value) -> Span {
        self.of(value).exact(self.b.scalar(value))
    }

    fn compute(&mut self, value: Value) -> Option<Span> {
        let definition = self.b.definition(value);
        let (x, group) = (&definition.operands, self.variant.group);
        let is_whole = |value| matches!(self.b.ty(value), Type::Scalar(ty) if !ty.is_float());
        if !is_whole(value) || !x.iter().all(|&operand| is_whole(operand)) {
            return None;
        }
        let small = |divisor: usize| self.variant.is_small.then(|| span(0, (SMALL / divisor) as _));
        let ty = definition.ty.as_input();
        match definition.op {
            Op::Constant(bits) => Some(span(ty.integer(bits), ty.integer(bits))),
            Op::LocalId(axis) => Some(span(0, group[axis] as i128 - 1)),
            Op::GroupId(axis) => small(group[axis]),
            Op::Input(Input::Len(_) | Input::Shape(..) | Input::Start(_) | Input::Size(_)) => {
                small(1)
            }
            Op::Uniform(_) => Some(self.of(x[0])),
            Op::Convert if ty != Scalar::Bool => Some(self.exact(x[0])),
            Op::Not if ty == Scalar::Bool => binary(Binary::Sub, ty, span(1, 1), self.exact(x[0])),
            Op::Select if self.holds(x[0]) => Some(self.of(x[1])),
            Op::Select => {
                let (a, b) = (self.of(x[1]), self.of(x[2]));
                Some(span(a.low.min(b.low), a.high.max(b.high)))
            }
            Op::Binary(Binary::Lt) if self.less.contains(&[x[0], x[1]]) => Some(span(1, 1)),
            Op::Binary(op) => binary(op, self.b.scalar(x[0]), self.of(x[0]), self.of(x[1])),
            _ => None,
        }
    }

    fn assume(&mut self, test: Value, holds: bool) {
        let definition = self.b.definition(test);
        let x = &definition.operands;
        let (less, greater, gap) = match (definition.op, holds) {
            (Op::Not, _) => return self.assume(x[0], !holds),
            (Op::Binary(Binary::And), true) | (Op::Binary(Binary::Or), false) => {
                return x.iter().for_each(|&part| self.assume(part, holds));
            }
            (Op::Binary(Binary::Lt), true) | (Op::Binary(Binary::Ge), false) => (x[0], x[1], 1),
            (Op::Binary(Binary::Le), true) | (Op::Binary(Binary::Gt), false) => (x[0], x[1], 0),
            (Op::Binary(Binary::Gt), true) | (Op::Binary(Binary::Le), false) => (x[1], x[0], 1),
            (Op::Binary(Binary::Ge), true) | (Op::Binary(Binary::Lt), false) => (x[1], x[0], 0),
            _ => return,
        };
        if self.b.scalar(less).is_integer() {
            self.less.extend((gap == 1).then_some([less, greater]));
            let (a, b) = (self.exact(less), self.exact(greater));
            // Otherwise this code is never reached.
            if a.low + gap <= b.high {
                self.note(less, span(a.low, a.high.min(b.high - gap)));
                self.note(greater, span(b.low.max(a.low + gap), b.high));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate<const SIGNED: bool>(op: Binary, a: i128, b: i128) -> Option<i128> {
        let [a, b] = [a, b].map(|n| if SIGNED { (n as i8).into() } else { i128::from(n as u8) });
        Some(match op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a.checked_div(b)?,
            Binary::Rem => a.checked_rem(b)?,
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::Shl => (0..8).contains(&b).then(|| a << b)?,
            Binary::Shr => (0..8).contains(&b).then(|| a >> b)?,
            Binary::Eq => (a == b).into(),
            Binary::Ne => (a != b).into(),
            Binary::Lt => (a < b).into(),
            Binary::Le => (a <= b).into(),
            Binary::Gt => (a > b).into(),
            Binary::Ge => (a >= b).into(),
        })
    }

    #[test]
    fn every_result_lies_in_its_span() {
        use Binary::{Add, And, Div, Ge, Gt, Le, Lt, Mul, Ne, Or, Rem, Shl, Shr, Sub, Xor};
        let starts = [-130, -128, -7, -1, 0, 1, 4, 7, 123, 127, 250, 255, 258];
        let spans = Vec::from_iter(starts.iter().flat_map(|&n| [0, 1, 5].map(|w| span(n, n + w))));
        let pairs = || spans.iter().flat_map(|&a| spans.iter().map(move |&b| (a, b)));
        let types =
            [(Scalar::U8, evaluate::<false> as fn(_, _, _) -> _), (Scalar::I8, evaluate::<true>)];
        for op in [Add, And, Div, Ge, Gt, Le, Lt, Mul, Ne, Or, Rem, Shl, Shr, Sub, Xor] {
            let mut checked = 0;
            for ((ty, evaluate), (a, b)) in types.iter().flat_map(|&t| pairs().map(move |p| (t, p)))
            {
                let Some(found) = binary(op, ty, a, b) else { continue };
                for (x, y) in (a.low..=a.high).flat_map(|x| (b.low..=b.high).map(move |y| (x, y))) {
                    let Some(result) = evaluate(op, x, y) else { continue };
                    let above = (result - found.low).rem_euclid(256);
                    assert!(above <= found.high - found.low, "{x} {op:?} {y} as {ty:?}: {found:?}");
                    checked += 1;
                }
            }
            assert!(checked > 100, "{op:?}");
        }
    }
}
