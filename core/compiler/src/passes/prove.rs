//! Removes the checks, branches and choices that [ranges](crate::analysis::ranges) decide.
//!
//! A check may be decided by the launch's arguments. A branch of the user's may not, as the next
//! launch could well take its other arm, and would then need another translation.

use rustc_hash::FxHashMap;
use usm_ir::{Block, Bounds, Op, Statement};

use crate::Context;
use crate::analysis::pointers::conjuncts;
use crate::analysis::ranges::{Ranges, Teachers, When};
use crate::rewrite::{has_checks, rewrite};

pub(crate) fn prove(context: &Context<'_>, body: Block) -> Block {
    prove_with(context, body, Teachers::OutsideLoops)
}

/// The same, once it is settled which checks stay in their loops. Those then teach too.
pub(crate) fn prove_rest(context: &Context<'_>, body: Block) -> Block {
    let may_gain = has_checks(&body) && !context.frame.carries_on;
    if may_gain { prove_with(context, body, Teachers::All) } else { body }
}

fn prove_with(context: &Context<'_>, mut body: Block, teachers: Teachers) -> Block {
    let b = context.b;
    // The outcome of each choice, and the conditions that each pointer keeps.
    let (mut chosen, mut kept) = (FxHashMap::default(), FxHashMap::default());
    Ranges::walk(context, &mut body, teachers, false, &mut |ranges, statement| {
        let outcome = |ranges: &mut Ranges<'_>, test| {
            [true, false].into_iter().find(|&holds| ranges.settles(test, holds, When::Always))
        };
        match statement {
            Statement::Check { ok, .. } => {
                if ranges.settles(*ok, true, When::Now) {
                    *ok = b.boolean(true);
                }
            }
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
                    kept.extend((unproved.len() < all.len()).then_some((value, unproved)));
                }
                _ => {}
            },
            Statement::Loop(..) => {
                let counter = statement.counter(&b.values.borrow());
                if let Some(counter) = counter
                    && let Statement::Loop(_, _, body) = &*statement
                    && let Some(at) = body.iter().position(|x| matches!(x, Statement::MayNotEnd))
                    && let reason = ranges.ends(statement, counter, None)
                    && ranges.accept([reason])
                {
                    statement.blocks_mut().for_each(|body| _ = body.remove(at));
                }
            }
            _ => {}
        }
    });
    rewrite(b, body, &mut |statement| {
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
    })
}
