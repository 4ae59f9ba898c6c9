//! Finds the values that can steer a kernel: those that reach a branch, a check or an address.
//!
//! A C compiler may load racing memory twice, and so use another index than the one it checked.
//! A load of shared memory is therefore volatile if its value is one of these.

use std::collections::{HashMap, HashSet};

use crate::ir::{Binary, Builder, Op, Region, Statement, Value, walk};

fn steering_values(builder: &Builder, body: &[Statement]) -> HashSet<Value> {
    let mut pending = Vec::new();
    let mut stored = HashMap::<Region, Vec<Value>>::new();
    walk(body, &mut |statement| match statement {
        Statement::If(test, ..) | Statement::Check { ok: test, .. } => pending.push(*test),
        Statement::Store(pointer, value) => {
            stored.entry(builder.target(*pointer).0).or_default().push(*value);
        }
        Statement::Let(value) => {
            let definition = builder.definition(*value);
            match definition.op {
                Op::Offset(_) | Op::Collective(..) => pending.extend(&definition.operands[1..]),
                Op::Bitcast if matches!(definition.ty, crate::ir::Type::Pointer(..)) => {
                    pending.push(*value)
                }
                Op::Binary(Binary::Div | Binary::Rem) if !builder.scalar(*value).is_float() => {
                    pending.push(definition.operands[1]);
                }
                _ => {}
            }
        }
        _ => {}
    });

    let mut steering = HashSet::new();
    while let Some(value) = pending.pop() {
        if steering.insert(value) {
            let definition = builder.definition(value);
            if let Op::Load { .. } = definition.op {
                pending.extend(
                    stored.remove(&builder.target(definition.operands[0]).0).unwrap_or_default(),
                );
            }
            pending.extend(definition.operands);
        }
    }
    steering
}

/// Makes the loads of shared memory that steer the kernel volatile.
pub(super) fn pin_racing_loads(builder: &Builder, body: &[Statement]) {
    for value in steering_values(builder, body) {
        let definition = builder.definition(value);
        if matches!(definition.op, Op::Load { .. })
            && builder.is_shared(builder.target(definition.operands[0]).0)
        {
            builder.values.borrow_mut()[value.0].op = Op::Load { volatile: true };
        }
    }
}
