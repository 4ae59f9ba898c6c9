//! Counted loops. A `for` and a `while` that count are the same loop here:
//!
//! ```text
//! '0: loop %k = 0 {          // counts %k from 0 below %n by 1
//!     %1: bool = Ge %k, %n
//!     if %1 {
//!         break '0
//!     }
//!     …
//!     %2: u64 = Add %k, 1
//!     next %2
//! }
//! ```
//!
//! A loop reads its counter off its own code, so no pass can leave that out of date.

use rustc_hash::FxHashSet;

use crate::{Binary, Definition, Op, Statement, Value, walk};

/// How a loop counts. `end` and `step` are the same in every round. The count may wrap.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    /// The count in the current round.
    pub value: Value,
    /// Where it starts.
    pub first: Value,
    /// Where it stops.
    pub end: Value,
    /// Whether there is a round for `end` itself.
    pub is_inclusive: bool,
    /// What each round adds.
    pub step: Value,
}

impl Statement {
    /// The values that it and the statements inside it define.
    pub fn inner_values(&self) -> FxHashSet<Value> {
        let mut values = FxHashSet::default();
        walk(std::slice::from_ref(self), &mut |inner| values.extend(inner.defines()));
        values
    }

    /// Its counter, if it is a loop whose rounds each start by testing one.
    pub fn counter(&self, values: &[Definition]) -> Option<Counter> {
        use Binary::{Add, Ge, Gt, Le, Lt};
        let Self::Loop(exit, carried, body) = self else { return None };
        let is_quiet = |statement: &&Self| match statement {
            Self::Let(value) => !values[value.0].op.has_effect(),
            other => matches!(other, Self::Unroll | Self::Comment(_)),
        };
        let Self::If(stops, then, otherwise) = body.iter().find(|each| !is_quiet(each))? else {
            return None;
        };
        if !matches!((&then[..], &otherwise[..]), ([Self::Break(to, _)], []) if *to == exit.label) {
            return None;
        }
        let is_negated = values[stops.0].op == Op::Not;
        let test = &values[if is_negated { values[stops.0].operands[0] } else { *stops }.0];
        let (Op::Binary(op), &[left, right]) = (test.op, &test.operands[..]) else { return None };
        let (value, end, is_inclusive) = match (op, is_negated) {
            (Ge, false) | (Lt, true) => (left, right, false),
            (Gt, false) | (Le, true) => (left, right, true),
            (Le, false) | (Gt, true) => (right, left, false),
            (Lt, false) | (Ge, true) => (right, left, true),
            _ => return None,
        };

        let own = carried.iter().find(|carried| carried.value == value)?;
        let next = &values[own.next.0];
        let step = match (next.op, &next.operands[..]) {
            (Op::Binary(Add) | Op::Exact(Add), &[count, step] | &[step, count])
                if count == value =>
            {
                step
            }
            _ => return None,
        };
        let inner = self.inner_values();
        (next.ty.as_input().is_integer() && !inner.contains(&end) && !inner.contains(&step))
            .then_some(Counter { value, first: own.first, end, is_inclusive, step })
    }
}
