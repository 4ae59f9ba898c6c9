//! Finds the values that others are computed from.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Builder, Op, Statement, Value, walk};

/// What may arrive at each join.
pub(crate) fn arrivals(body: &[Statement]) -> FxHashMap<Value, Vec<Value>> {
    let (mut results, mut arrivals) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
    walk(body, &mut |statement| {
        results.extend(statement.exit().map(|exit| (exit.label, &exit.results)));
        arrivals
            .extend(statement.carried().iter().map(|own| (own.value, vec![own.first, own.next])));
        if let Statement::Break(label, given) = statement {
            for (&result, &value) in results.get(label).copied().into_iter().flatten().zip(given) {
                arrivals.entry(result).or_default().push(value);
            }
        }
    });
    arrivals
}

/// The `pending` values, and all that they are computed from, through joins too. `more` can add to
/// what a value depends on.
pub(crate) fn sources(
    b: &Builder,
    body: &[Statement],
    mut pending: Vec<Value>,
    mut more: impl FnMut(Value, &mut Vec<Value>),
) -> FxHashSet<Value> {
    let (arrivals, mut found) = (arrivals(body), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(b.operands(value));
            pending.extend(arrivals.get(&value).into_iter().flatten());
            more(value, &mut pending);
        }
    }
    found
}

/// The values that go into an index or a comparison of integers.
pub(crate) fn compared_or_indexing(b: &Builder, body: &[Statement]) -> FxHashSet<Value> {
    let mut roots = Vec::new();
    walk(body, &mut |statement| {
        if let Statement::Let(value) = *statement {
            match b.op(value) {
                Op::Offset(_) => roots.push(b.operands(value)[1]),
                Op::Binary(op) if op.compares() && b.scalar(b.operands(value)[0]).is_integer() => {
                    roots.push(value);
                }
                _ => {}
            }
        }
    });
    sources(b, body, roots, |_, _| ())
}
