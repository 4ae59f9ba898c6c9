//! The ways in which passes change code.

use rustc_hash::FxHashMap;
use usm_ir::{Block, Builder, Label, Statement, Value, walk_mut};

/// Rebuilds `block`, with whatever `replace` emits for each statement that has no block inside.
pub(crate) fn rewrite(b: &Builder, block: Block, replace: &mut impl FnMut(Statement)) -> Block {
    let write = || {
        for mut statement in block {
            if statement.blocks().next().is_none() {
                replace(statement);
                continue;
            }
            for inner in statement.blocks_mut() {
                *inner = rewrite(b, std::mem::take(inner), replace);
            }
            b.emit(statement);
        }
    };
    b.capture(write).0
}

/// Rebuilds `block`, with whatever `replace` emits for each loop, the inner ones first.
pub(crate) fn rewrite_loops(
    b: &Builder,
    block: Block,
    replace: &mut impl FnMut(Statement),
) -> Block {
    let write = || {
        for mut statement in block {
            for inner in statement.blocks_mut() {
                *inner = rewrite_loops(b, std::mem::take(inner), replace);
            }
            if let Statement::Loop(..) = statement { replace(statement) } else { b.emit(statement) }
        }
    };
    b.capture(write).0
}

/// Replaces the values that a statement reads as it starts.
pub(crate) fn replace_reads(
    b: &Builder,
    statement: &mut Statement,
    mut new: impl FnMut(Value) -> Value,
) {
    if let Statement::Let(value) = *statement {
        let operands = Vec::from_iter(b.operands(value).into_iter().map(new));
        b.change(value, b.op(value), &operands);
    } else {
        statement.operands_mut().into_iter().for_each(|operand| *operand = new(*operand));
    }
}

/// A copy of a block, which defines values and labels of its own. `renamed` has what the copy uses
/// in place of values from outside, and gains those of the copy.
pub(crate) fn copy(
    b: &Builder,
    block: &[Statement],
    renamed: &mut FxHashMap<Value, Value>,
) -> Block {
    let (mut block, mut labels) = (block.to_vec(), FxHashMap::<Label, Label>::default());
    walk_mut(&mut block, &mut |statement| {
        renamed.extend(statement.defines().map(|value| (value, b.duplicate(value))));
    });
    let new = |value: Value| renamed.get(&value).copied().unwrap_or(value);
    walk_mut(&mut block, &mut |statement| {
        match statement {
            Statement::Let(value) => *value = new(*value),
            Statement::Break(label, _) => *label = labels.get(label).copied().unwrap_or(*label),
            Statement::Loop(_, carried, _) => {
                carried
                    .iter_mut()
                    .for_each(|own| (own.value, own.next) = (new(own.value), new(own.next)));
            }
            _ => {}
        }
        if let Some(exit) = statement.exit_mut() {
            let (label, short) = (b.label(), &mut b.short_loops.borrow_mut());
            short.contains(&exit.label).then(|| short.insert(label));
            labels.insert(std::mem::replace(&mut exit.label, label), label);
            exit.results.iter_mut().for_each(|result| *result = new(*result));
        }
        replace_reads(b, statement, new);
    });
    block
}

/// Emits an access, to run only if it is `allowed`. A load of a scalar that does not run gives zero.
pub(crate) fn guard(b: &Builder, allowed: Option<Value>, access: Statement) {
    match (allowed, access) {
        (None, access) => b.emit(access),
        (Some(allowed), Statement::Let(value)) => {
            let ty = b.ty(value);
            let result = b.variable("guarded", ty.clone());
            ty.scalar().inspect(|&ty| b.store(result, b.constant(ty, 0)));
            b.when(allowed, || b.store(result, b.define(ty, b.op(value), &b.operands(value))));
            b.redefine(value, b.load(result));
        }
        (Some(allowed), store) => b.when(allowed, || b.emit(store)),
    }
}
