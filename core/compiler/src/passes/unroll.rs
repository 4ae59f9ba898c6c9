//! Writes out a loop of a constant length, where that makes every index into a private array
//! constant, or an index into a constant table. The array can then be registers.
//!
//! On a GPU it also writes out a short loop that fills local memory from an array. The driver can then have
//! all its loads under way at once, where each round would have waited for its own.
//!
//! Any other unrolling is left to the driver.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Block, Builder, Op, Space, Statement, Value, Variable, size, walk};

use super::promote::MOST_SCALARS;
use crate::Context;
use crate::analysis::pointers::root;
use crate::analysis::rounds::{Rounds, rounds};
use crate::analysis::uniformity::meeting;
use crate::rewrite::{copy, rewrite_loops};

const MOST_ROUNDS: usize = 64;

/// The most statements that one loop may become, and that all of a kernel's may add.
const MOST_STATEMENTS: usize = 4096;
const MOST_GROWTH: usize = 16_384;

pub(crate) fn unroll(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    let (wanted, mut room) = (counters_of_arrays(b, &body), MOST_GROWTH);
    rewrite_loops(b, body, &mut |repeated| {
        let is_wanted = repeated.carried().iter().any(|own| wanted.contains(&own.value))
            || !context.features.is_serial && fills_local_memory(b, &repeated);
        let found = is_wanted.then(|| rounds(b, &repeated, MOST_ROUNDS)).flatten();
        let cost = |found: &Rounds| found.whole * size(std::slice::from_ref(&repeated));
        match found.filter(|found| cost(found) <= MOST_STATEMENTS.min(room)) {
            Some(found) => {
                room -= cost(&found);
                write_out(b, repeated, found.whole, found.exit);
            }
            None => b.emit(repeated),
        }
    })
}

/// Whether a loop loads from global memory and stores to local memory, with no loop or barrier in it.
fn fills_local_memory(b: &Builder, repeated: &Statement) -> bool {
    let has = |test: &dyn Fn(&Statement) -> bool| {
        repeated.blocks().flatten().any(|own| own.contains(&test))
    };
    let accesses = |space: Space, writes: bool| {
        has(&|own| {
            b.access(own).is_some_and(|x| (b.space(b.target(x.0).0), x.1) == (space, writes))
        })
    };
    accesses(Space::Global, false)
        && accesses(Space::Local, true)
        && !has(&|own| matches!(own, Statement::Loop(..)) || meeting(b, own).is_some())
}

/// The carried values whose loops have to be written out.
fn counters_of_arrays(b: &Builder, body: &[Statement]) -> FxHashSet<Value> {
    // For each value that would be constant, the carried values that it depends on.
    let mut constant = FxHashMap::<Value, Vec<Value>>::default();
    let (mut wanted, mut in_vain) = (Vec::<(Variable, Value)>::new(), FxHashSet::default());
    walk(body, &mut |statement| {
        let carried = rounds(b, statement, MOST_ROUNDS).map(|found| found.constants);
        constant.extend(carried.into_iter().flatten().map(|value| (value, vec![value])));
        let Statement::Let(value) = *statement else { return };
        let operands = b.operands(value);
        let counters = |operands: &[Value]| {
            let varying = operands.iter().filter(|&&operand| b.known(operand).is_none());
            let all = varying.map(|operand| constant.get(operand)).collect::<Option<Vec<_>>>()?;
            let mut all = Vec::from_iter(all.into_iter().flatten().copied());
            all.sort_unstable();
            all.dedup();
            Some(all)
        };
        if let Op::Offset(_) = b.op(value) {
            let Op::Address(variable) = b.op(root(b, value)) else { return };
            let own = &b.variables.borrow()[variable.0];
            let is_small = own.space == Space::Private && own.ty.width() <= MOST_SCALARS;
            match counters(&operands[1..2]) {
                Some(all) if is_small || own.space == Space::Constant => {
                    wanted.extend(all.into_iter().map(|counter| (variable, counter)));
                }
                _ => in_vain.extend(is_small.then_some(variable)),
            }
        } else if b.ty(value).scalar().is_some_and(|ty| !ty.is_float())
            && let Some(all) = counters(&operands)
        {
            constant.insert(value, all);
        }
    });
    wanted.into_iter().filter(|(variable, _)| !in_vain.contains(variable)).map(|x| x.1).collect()
}

/// Emits so many `rounds` of a loop, and then its body as far as the branch at `test`, which leaves.
pub(crate) fn write_out(b: &Builder, repeated: Statement, rounds: usize, test: usize) {
    let Statement::Loop(exit, carried, mut body) = repeated else { return };
    let Statement::If(_, leaving, _) = &body[test] else { return };
    let mut last = [&body[..test], leaving].concat();
    for round in [&mut body, &mut last] {
        round.retain(|statement| !matches!(statement, Statement::Unroll));
    }
    let (mut given, mut all) = (Vec::from_iter(carried.iter().map(|own| own.first)), Vec::new());
    for round in std::iter::repeat_n(&body, rounds).chain([&last]) {
        let mut renamed = carried.iter().map(|own| own.value).zip(given).collect();
        all.extend(copy(b, round, &mut renamed));
        given =
            carried.iter().map(|own| renamed.get(&own.next).copied().unwrap_or(own.next)).collect();
    }
    b.emit(Statement::Block(exit, all));
}
