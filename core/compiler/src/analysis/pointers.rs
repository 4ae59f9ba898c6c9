//! Where a pointer comes from, and when it may be followed.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Binary, Builder, Op, Region, Value};

/// A pointer, the one that it is a part or an offset of, and so on.
pub(crate) fn chain(b: &Builder, pointer: Value) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(pointer), |&pointer| {
        let is_derived = matches!(b.op(pointer), Op::Offset(_) | Op::Part(_) | Op::Bitcast);
        is_derived.then(|| b.operands(pointer)[0]).filter(|&base| b.ty(base).is_pointer())
    })
}

/// The pointer that another is derived from in the end: the last of its [`chain`].
pub(crate) fn root(b: &Builder, pointer: Value) -> Value {
    chain(b, pointer).last().unwrap_or(pointer)
}

/// Whether a pointer has come through a join, a choice or memory, which hides its conditions. It
/// may then be followed only by a work-item that has not faulted.
pub(crate) fn is_opaque(b: &Builder, pointer: Value) -> bool {
    !b.op(root(b, pointer)).is_ambient()
}

/// The parts of a condition that all have to hold.
pub(crate) fn conjuncts(b: &Builder, test: Value) -> Vec<Value> {
    let (mut pending, mut seen, mut parts) = (vec![test], FxHashSet::default(), Vec::new());
    while let Some(test) = pending.pop() {
        match b.op(test) {
            _ if !seen.insert(test) => {}
            Op::Binary(Binary::And) => pending.extend(b.operands(test).into_iter().rev()),
            _ => parts.push(test),
        }
    }
    parts
}

/// What all has to be true, if a pointer is to be followed.
pub(crate) fn conditions(b: &Builder, pointer: Value) -> Vec<Value> {
    let of_link = |link| match b.op(link) {
        Op::Null => Some(b.boolean(false)),
        Op::Offset(_) => b.operands(link).get(2).copied(),
        _ => None,
    };
    chain(b, pointer).filter_map(of_link).flat_map(|test| conjuncts(b, test)).collect()
}

/// How many variables each region has. The accesses to a region describe one variable only if it is
/// alone there.
pub(crate) fn tenants(b: &Builder) -> FxHashMap<Region, usize> {
    let mut tenants = FxHashMap::default();
    for address in b.all_values().filter(|&value| matches!(b.op(value), Op::Address(_))) {
        *tenants.entry(b.target(address).0).or_default() += 1;
    }
    tenants
}
