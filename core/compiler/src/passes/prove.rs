//! Removes the checks, branches and choices that [ranges](crate::analysis::ranges) decide. A loop
//! that runs at most once, as one that strides by the whole range often does, becomes a branch.
//!
//! A check may be decided by the launch's arguments. A branch of the user's may not, as the next
//! launch could well take its other arm, and would then need another translation.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Block, Bounds, Op, Statement};

use super::unroll::write_out;
use crate::Context;
use crate::analysis::pointers::conjuncts;
use crate::analysis::ranges::{Ranges, Teachers, When};
use crate::analysis::statements::{has_checks, test_of};
use crate::rewrite::{rewrite, rewrite_loops};

pub(crate) fn prove(context: &Context<'_>, body: Block) -> Block {
    prove_with(context, body, Teachers::OutsideLoops)
}

/// The same, once it is settled which checks stay in their loops, so that the analysis can learn
/// from those too. It learns from no check in a kernel that carries on after a fault. A second run
/// still gains there, since the length of a sub-slice is known only once the check that made it has
/// gone.
pub(crate) fn prove_rest(context: &Context<'_>, body: Block) -> Block {
    let teachers = if context.frame.carries_on { Teachers::OutsideLoops } else { Teachers::All };
    if has_checks(&body) { prove_with(context, body, teachers) } else { body }
}

fn prove_with(context: &Context<'_>, mut body: Block, teachers: Teachers) -> Block {
    let b = context.b;
    // The outcome of each choice, and the conditions that each pointer keeps.
    let (mut chosen, mut kept) = (FxHashMap::default(), FxHashMap::default());
    let mut runs_once = FxHashSet::default();
    let mut guards = FxHashSet::default();
    Ranges::walk(context, &mut body, teachers, false, &mut |ranges, statement| {
        let outcome = |ranges: &mut Ranges<'_>, test| {
            [true, false].into_iter().find(|&holds| ranges.settles(test, holds, When::Always))
        };
        match statement {
            Statement::Check { ok, .. } if ranges.settles(*ok, true, When::Now) => {
                *ok = b.boolean(true);
            }
            // The guard of an access stays while its pointer asks for it.
            Statement::If(test, ..) if conjuncts(b, *test).iter().any(|x| guards.contains(x)) => {}
            Statement::If(test, ..) => {
                *test = outcome(ranges, *test).map_or(*test, |x| b.boolean(x))
            }
            &mut Statement::Let(value) => match (b.op(value), &b.operands(value)[..]) {
                (Op::Select, &[test, ..]) => {
                    chosen.extend(outcome(ranges, test).map(|x| (value, x)))
                }
                (Op::Expect, _) if ranges.settles(value, true, When::Now) => {
                    chosen.insert(value, true);
                }
                (Op::Offset(bounds), &[_, _, valid]) => {
                    let when = if bounds == Bounds::Tested(()) { When::Always } else { When::Now };
                    let all = conjuncts(b, valid);
                    let unproved = all.iter().filter(|&&part| !ranges.settles(part, true, when));
                    let unproved = Vec::from_iter(unproved.copied());
                    guards.extend(unproved.iter().copied().filter(|_| when == When::Now));
                    kept.extend((unproved.len() < all.len()).then_some((value, unproved)));
                }
                _ => {}
            },
            Statement::Loop(exit, ..) => {
                let (label, counter) = (exit.label, statement.counter(&b.values.borrow()));
                let reason = counter
                    .and_then(|own| ranges.ends(statement, own, Some(b.size(1)), When::Always));
                runs_once.extend(ranges.accept([reason]).then_some(label));
            }
            _ => {}
        }
    });
    let body = rewrite(b, body, &mut |statement| {
        if let Statement::Let(value) = statement {
            let mut operands = b.operands(value);
            if let Some(&holds) = chosen.get(&value) {
                operands[0] = b.boolean(holds);
            } else if let Some(unproved) = kept.get(&value) {
                operands[2] = unproved.iter().fold(b.boolean(true), |all, &next| b.and(all, next));
            }
            b.change(value, b.op(value), &operands);
        }
        b.emit(statement);
    });
    rewrite_loops(b, body, &mut |repeated| {
        let test = repeated.blocks().next().map(|body| test_of(body));
        match test.filter(|_| repeated.exit().is_some_and(|exit| runs_once.contains(&exit.label))) {
            Some(test) => write_out(b, repeated, 1, test),
            None => b.emit(repeated),
        }
    })
}
