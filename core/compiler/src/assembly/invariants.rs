//! Moves out of a loop all that each round computes alike, and keeps in a register an element that each
//! round reads or writes. So `*out += x` in a loop costs one load and one store in all.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Binary, Block, Builder, Label, Op, Region, Statement, Value, walk, walk_mut};

use super::is_rare;
use crate::Context;
use crate::analysis::statements::{escapes, has_loops};
use crate::rewrite::{replace_reads, rewrite_loops};

pub(crate) fn hoist_invariants(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    rewrite_loops(b, body, &mut |mut repeated| {
        let mut inner = repeated.inner_values();
        // What left an outer loop would take a register throughout the inner ones.
        let is_innermost = !repeated.blocks().any(|body| has_loops(body));
        if is_innermost {
            let mut labels = FxHashSet::default();
            repeated.blocks().for_each(|body| {
                walk(body, &mut |own| labels.extend(own.exit().map(|exit| exit.label)))
            });
            repeated.blocks_mut().for_each(|body| hoist(b, body, &mut inner, &labels, true));
        }
        keep_in_registers(b, repeated, &inner);
    })
}

/// Emits the invariants of a body, and takes them from it. In PTX no arithmetic can fail. What may be
/// skipped goes only if it is on integers, as that may be all of the work that a branch spares.
fn hoist(
    b: &Builder,
    body: &mut Block,
    inner: &mut FxHashSet<Value>,
    labels: &FxHashSet<Label>,
    always_runs: bool,
) {
    body.retain_mut(|statement| {
        let Statement::Let(value) = *statement else {
            // What a loop does as it ends, it does once; and what it does for a fault, hardly ever.
            let is_branch = matches!(statement, Statement::If(..));
            let arms = statement
                .blocks_mut()
                .filter(|arm| !is_branch || !leaves_the_loop(arm, labels) && !is_rare(arm));
            arms.for_each(|arm| hoist(b, arm, inner, labels, false));
            return true;
        };
        let is_cheap = || {
            !b.scalar(value).is_float()
                && !matches!(b.op(value), Op::Binary(Binary::Div | Binary::Rem))
        };
        let stays = b.op(value).has_effect()
            || b.access(statement).is_some()
            || !always_runs && !is_cheap()
            || b.operands(value).iter().any(|operand| inner.contains(operand));
        if !stays {
            inner.remove(&value);
            b.emit(Statement::Let(value));
        }
        stays
    });
}

/// Whether an arm ends by going to none of the labels that are inside its loop.
fn leaves_the_loop(arm: &[Statement], labels: &FxHashSet<Label>) -> bool {
    matches!(arm.last(), Some(Statement::Break(to, _)) if !labels.contains(to))
}

/// The pointer that another is a constant distance from, and the bytes of the scalar that it points to.
fn place(b: &Builder, pointer: Value) -> Option<(Value, usize)> {
    b.target(pointer).1.scalar()?;
    let (mut whole, mut bytes) = (pointer, 0);
    while let Op::Part(index) = b.op(whole) {
        whole = b.operands(whole)[0];
        bytes += b.target(whole).1.offset_of(index);
    }
    Some((whole, bytes))
}

/// Emits a loop, with a variable for each element that can have one.
fn keep_in_registers(b: &Builder, mut repeated: Statement, inner: &FxHashSet<Value>) {
    let counter = repeated.counter(&b.values.borrow());
    let Some(counter) = counter else { return b.emit(repeated) };
    let mut accesses = FxHashMap::<Region, Vec<(Value, bool)>>::default();
    walk(std::slice::from_ref(&repeated), &mut |statement| {
        if let Some(access) = b.access(statement) {
            accesses.entry(b.target(access.0).0).or_default().push(access);
        }
    });
    // Only what the first round is sure to reach may be followed before it.
    let Statement::Loop(_, _, body) = &repeated else { return b.emit(repeated) };
    let (before, after) = body.split_at(body.iter().position(escapes).map_or(0, |test| test + 1));
    let is_passed = |statement: &&Statement| {
        !escapes(statement) && !statement.contains(&|inner| matches!(inner, Statement::Loop(..)))
    };
    let is_early =
        |pointer: Value| before.iter().any(|each| b.access(each) == Some((pointer, false)));
    let reached = after.iter().take_while(is_passed).filter_map(|each| b.access(each));
    let (may_escape, mut kept) = (escapes(&repeated), Vec::<(Value, Value, bool)>::new());
    for (pointer, _) in reached {
        let (region, ty) = b.target(pointer);
        let Some((whole, bytes)) = place(b, pointer) else { continue };
        let is_apart =
            |other: Value| place(b, other).is_some_and(|own| own.0 == whole && own.1 != bytes);
        let all = &accesses[&region];
        let is_written = all.contains(&(pointer, true));
        let is_alone = all
            .iter()
            .all(|&(other, writes)| other == pointer || !writes && !is_written || is_apart(other));
        let is_new = !is_early(pointer) && kept.iter().all(|&(known, ..)| known != pointer);
        if is_new
            && is_alone
            && !inner.contains(&pointer)
            && !b.is_shared(region)
            && !(is_written && may_escape)
        {
            kept.push((pointer, b.variable("element", ty), is_written));
        }
    }
    if kept.is_empty() {
        return b.emit(repeated);
    }
    walk_mut(std::slice::from_mut(&mut repeated), &mut |statement| {
        let own = b
            .access(statement)
            .and_then(|(at, _)| kept.iter().find(|(pointer, ..)| *pointer == at));
        if let Some(&(pointer, variable, _)) = own {
            replace_reads(b, statement, |value| if value == pointer { variable } else { value });
        }
    });
    let runs = if counter.is_inclusive {
        b.le(counter.first, counter.end)
    } else {
        b.lt(counter.first, counter.end)
    };
    let if_it_runs =
        |write: &dyn Fn()| if b.known(runs) == Some(1) { write() } else { b.when(runs, write) };
    if_it_runs(&|| {
        kept.iter().for_each(|&(pointer, variable, _)| b.store(variable, b.load(pointer)))
    });
    b.emit(repeated);
    let written = kept.iter().filter(|(.., is_written)| *is_written);
    if_it_runs(&|| {
        written.clone().for_each(|&(pointer, variable, _)| b.store(pointer, b.load(variable)))
    });
}
