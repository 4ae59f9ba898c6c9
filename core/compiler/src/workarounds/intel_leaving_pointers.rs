//! Intel's driver for the CPU runs neighbouring work-items as one vector. It keeps one copy of a pointer
//! that they agree on in each round of a loop, and uses that even after they have left in different rounds:
//!
//! ```text
//! for (p = 0; p < n; p++)
//!     if (table[p].limit > own) return table[p].value;    // all get the last one's `table + p`
//! ```
//!
//! Its optimiser moves loads out of loops, so that can be any address that serves two accesses. So the
//! index of each such address gets a zero that seems to be the work-item's own.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Block, Level, Op, Statement, Value, walk};

use super::intel_racing_loads::own_zero;
use crate::Context;
use crate::analysis::pointers::root;
use crate::analysis::steering::arrivals;
use crate::analysis::uniformity::Uniformity;
use crate::rewrite::rewrite;

pub(crate) fn hide_leaving_pointers(context: &Context<'_>, body: Block) -> Block {
    if !context.features.shares_pointers {
        return body;
    }
    let (b, uniformity) = (context.b, Uniformity::of(context.b, &body, context.frame.team, &[]));
    let (mut uses, mut inside) = (FxHashMap::<Value, usize>::default(), FxHashSet::default());
    walk(&body, &mut |statement| {
        for pointer in b.reads(statement).into_iter().filter(|&value| b.ty(value).is_pointer()) {
            // An element counts for its whole array, since another index may turn out to be the same.
            let is_offset =
                matches!(*statement, Statement::Let(own) if matches!(b.op(own), Op::Offset(_)));
            *uses.entry(if is_offset { root(b, pointer) } else { pointer }).or_default() += 1;
        }
        if let Statement::Loop(_, _, code) = statement
            && is_left_apart(&uniformity, code)
        {
            walk(std::slice::from_ref(statement), &mut |each| inside.extend(each.defines()));
        }
    });
    let own = own_values(context, &body);
    let is_at_risk = |pointer: Value| {
        matches!(b.op(pointer), Op::Offset(_))
            && inside.contains(&b.operands(pointer)[1])
            && !own.contains(&pointer)
            && (b.target(pointer).1.parts() > 0
                || [pointer, root(b, pointer)].iter().any(|each| uses.get(each) > Some(&1)))
    };
    rewrite(b, body, &mut |statement| {
        if let Statement::Let(pointer) = statement
            && is_at_risk(pointer)
        {
            let mut operands = b.operands(pointer);
            operands[1] = b.add(operands[1], own_zero(context));
            b.change(pointer, b.op(pointer), &operands);
        }
        b.emit(statement);
    })
}

/// Whether the loop with this body has a way out that only some work-items take.
fn is_left_apart(uniformity: &Uniformity<'_>, body: &[Statement]) -> bool {
    let jumps = |statement: &Statement| matches!(statement, Statement::Break(..));
    let (mut inner, mut is_apart) = (FxHashSet::default(), false);
    walk(body, &mut |statement| inner.extend(statement.exit().map(|exit| exit.label)));
    let leaves =
        |statement: &Statement| matches!(statement, Statement::Break(to, _) if !inner.contains(to));
    // Once some work-items may have jumped, every later way out counts, whatever its own test is.
    let mut have_parted = false;
    walk(body, &mut |statement| match statement {
        Statement::If(test, ..) if uniformity.value(*test) != Level::Group => {
            have_parted |= statement.contains(&jumps)
        }
        _ => is_apart |= have_parted && leaves(statement),
    });
    is_apart
}

/// The values that are computed from the id along the last axis, and so differ within a vector already.
fn own_values(context: &Context<'_>, body: &[Statement]) -> FxHashSet<Value> {
    let (b, mut users, mut pending) =
        (context.b, FxHashMap::<Value, Vec<Value>>::default(), Vec::new());
    let arrivals = arrivals(body);
    walk(body, &mut |statement| {
        for value in statement.defines() {
            for source in b
                .operands(value)
                .into_iter()
                .chain(arrivals.get(&value).into_iter().flatten().copied())
            {
                users.entry(source).or_default().push(value);
                pending.extend((b.op(source) == Op::LocalId(2)).then_some(value));
            }
        }
    });
    let mut own = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if own.insert(value) {
            pending.extend(users.remove(&value).unwrap_or_default());
        }
    }
    own
}
