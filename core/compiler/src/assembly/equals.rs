//! Finds the values that are computed alike, in whatever branch. `simplify` merges two of them only if
//! one comes on every way to the other.

use rustc_hash::FxHashMap;
use usm_ir::{Builder, Op, Statement, Value, walk};

/// For each value that only computes, the first that is equal to it.
pub(super) struct Equals(FxHashMap<Value, Value>);

impl Equals {
    pub(super) fn new(b: &Builder, body: &[Statement]) -> Self {
        let (mut equals, mut firsts) = (Self(FxHashMap::default()), FxHashMap::default());
        walk(body, &mut |statement| {
            let Statement::Let(value) = *statement else { return };
            // The key below holds only a scalar type, so it could not tell two aggregates or two
            // casts of pointers apart.
            if !b.op(value).has_effect()
                && !matches!(b.op(value), Op::Load { .. } | Op::Aggregate | Op::Bitcast)
            {
                let operands =
                    Vec::from_iter(b.operands(value).iter().map(|&operand| equals.first(operand)));
                let first =
                    *firsts.entry((b.op(value), b.scalar(value), operands)).or_insert(value);
                equals.0.insert(value, first);
            }
        });
        equals
    }

    pub(super) fn has(&self, value: Value) -> bool {
        self.0.contains_key(&value)
    }

    pub(super) fn first(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }
}
