//! Gives a loop a pointer that moves on in each round, in place of an index that it computes anew.
//!
//! ```text
//! for k in 0..n { … a[x + n * k] … a[x + n * k + 1] … }
//! p = a + x; for k in 0..n { … p[0] … p[1] …; p += n }
//! ```
//!
//! The pointer is computed in 64 bits. So it follows an index of 32 only through sums and products that
//! were proved not to wrap, and this pass is the last to need those proofs.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use usm_ir::{Binary, Block, Bounds, Builder, Carried, Op, Scalar, Space, Statement, Value, walk};

use crate::Context;
use crate::analysis::statements::has_loops;
use crate::rewrite::rewrite_loops;

/// A loop that would need more pointers gets none, since each takes two registers.
const MOST_POINTERS: usize = 6;

/// How many operations of an index are looked at.
const MOST_STEPS: usize = 48;

/// A factor for each product of values, modulo 2⁶⁴. The empty product has the constant.
type Sum = BTreeMap<Vec<Value>, u64>;

struct Loop<'a> {
    b: &'a Builder,
    inner: FxHashSet<Value>,
    /// Each value that it carries and adds the same to in each round, with its start and that step.
    counts: BTreeMap<Value, [Value; 2]>,
}

pub(crate) fn step_pointers(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    let body = rewrite_loops(b, body, &mut |mut repeated| {
        if !repeated.blocks().any(|body| has_loops(body)) {
            Loop::new(b, &repeated).step(&mut repeated);
        }
        b.emit(repeated);
    });
    walk(&body, &mut |statement| match *statement {
        Statement::Let(value) if let Op::Exact(op) = b.op(value) => {
            b.change(value, Op::Binary(op), &b.operands(value))
        }
        _ => {}
    });
    body
}

/// The operator of a value, if its result extended to 64 bits is that of its operands so extended.
fn faithful(b: &Builder, value: Value) -> Option<Binary> {
    match b.op(value) {
        Op::Exact(op) => Some(op),
        Op::Binary(op) if b.scalar(value).bytes() == 8 => Some(op),
        _ => None,
    }
}

impl<'a> Loop<'a> {
    fn new(b: &'a Builder, repeated: &Statement) -> Self {
        let inner = repeated.inner_values();
        let count = |own: &Carried| match (faithful(b, own.next), &b.operands(own.next)[..]) {
            (Some(Binary::Add), &[count, step] | &[step, count])
                if count == own.value && !inner.contains(&step) =>
            {
                Some((count, [own.first, step]))
            }
            _ => None,
        };
        Self { b, counts: repeated.carried().iter().filter_map(count).collect(), inner }
    }

    /// An integer in terms of the counts and of what is the same in every round.
    fn sum(&self, value: Value, steps: &mut usize) -> Option<Sum> {
        let (b, operands) = (self.b, self.b.operands(value));
        *steps = steps.checked_sub(1)?;
        if let Some(bits) = b.known(value) {
            return Some(Sum::from([(Vec::new(), b.scalar(value).integer(bits) as u64)]));
        }
        let (is_same, scales) =
            (!self.inner.contains(&value), operands.iter().any(|&x| b.known(x).is_some()));
        let op = match faithful(b, value) {
            _ if b.op(value) == Op::Convert
                && b.scalar(value).bytes() == 8
                && b.scalar(operands[0]) == Scalar::I32 =>
            {
                return self.sum(operands[0], steps);
            }
            Some(op @ (Binary::Add | Binary::Sub)) => op,
            Some(Binary::Mul) if scales || !is_same => Binary::Mul,
            _ => {
                return (is_same || self.counts.contains_key(&value))
                    .then(|| Sum::from([(vec![value], 1)]));
            }
        };
        let (left, right, mut sum) =
            (self.sum(operands[0], steps)?, self.sum(operands[1], steps)?, Sum::new());
        let mut add = |mut product: Vec<Value>, factor: u64| {
            product.sort_unstable();
            let own = sum.entry(product).or_default();
            *own = own.wrapping_add(factor);
        };
        if op == Binary::Mul {
            (left.len() * right.len() <= MOST_STEPS).then_some(())?;
            for ((x, first), (y, second)) in
                left.iter().flat_map(|x| right.iter().map(move |y| (x, y)))
            {
                add([&x[..], y].concat(), first.wrapping_mul(*second));
            }
        } else {
            left.into_iter().for_each(|(product, factor)| add(product, factor));
            right
                .into_iter()
                .for_each(|(x, n)| add(x, if op == Binary::Sub { n.wrapping_neg() } else { n }));
        }
        sum.retain(|_, factor| *factor != 0);
        Some(sum)
    }

    fn counts_in(&self, product: &[Value]) -> usize {
        product.iter().filter(|value| self.counts.contains_key(value)).count()
    }

    /// Emits a sum of terms, with the start of each count in its place, or else its step.
    fn evaluate<'s>(
        &self,
        terms: impl Iterator<Item = (&'s Vec<Value>, &'s u64)>,
        steps: bool,
    ) -> Value {
        let b = self.b;
        let wide = |value: &Value| {
            b.convert(
                self.counts.get(value).map_or(*value, |own| own[usize::from(steps)]),
                Scalar::U64,
            )
        };
        let term = |(product, &factor): (&Vec<Value>, &u64)| {
            product.iter().map(wide).fold(b.constant(Scalar::U64, factor), |x, y| b.mul(y, x))
        };
        terms.map(term).fold(b.size(0), |x, y| b.add(x, y))
    }

    fn step(&self, repeated: &mut Statement) {
        let (b, mut streams) = (self.b, BTreeMap::<(Value, Sum), Vec<(Value, u64)>>::new());
        let always = FxHashSet::from_iter(repeated.blocks().flatten().flat_map(Statement::defines));
        walk(std::slice::from_ref(repeated), &mut |statement| {
            let Statement::Let(pointer) = *statement else { return };
            let (Op::Offset(_), &[array, index]) = (b.op(pointer), &b.operands(pointer)[..]) else {
                return;
            };
            if b.space(b.target(pointer).0) == Space::Global
                && !self.inner.contains(&array)
                && let Some(mut sum) = self.sum(index, &mut { MOST_STEPS })
                && sum.keys().map(|product| self.counts_in(product)).max() == Some(1)
            {
                let constant = sum.remove(&Vec::new()).unwrap_or(0);
                // Where every round computes it and its stride is a constant, unrolling does as well for less.
                let has_own_stride =
                    sum.keys().any(|product| product.len() > 1 && self.counts_in(product) == 1);
                let is_plain = sum.len() == 1 && sum.values().all(|&factor| factor == 1);
                if has_own_stride || !is_plain && !always.contains(&pointer) {
                    streams.entry((array, sum)).or_default().push((pointer, constant));
                }
            }
        });
        let Statement::Loop(_, carried, body) = repeated else { return };
        if streams.len() > MOST_POINTERS {
            return;
        }
        // Neither the first pointer nor a step need lie in the array, which their bounds say.
        for ((array, sum), pointers) in streams {
            let first = b.offset(array, self.evaluate(sum.iter(), false), Bounds::SubSlice);
            let stride =
                self.evaluate(sum.iter().filter(|(product, _)| self.counts_in(product) == 1), true);
            let value = b.define(b.ty(array), Op::Join, &[]);
            for (pointer, constant) in pointers {
                b.change(pointer, b.op(pointer), &[value, b.constant(Scalar::U64, constant)]);
            }
            let (last, next) = b.capture(|| b.offset(value, stride, Bounds::SubSlice));
            body.extend(last);
            carried.push(Carried { value, first, next });
        }
    }
}
