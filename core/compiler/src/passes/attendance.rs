//! Checks, as the kernel runs, that every member comes to a meeting where that is not proved.
//!
//! ```text
//! if %flag {                if %flag {
//!     barrier        →          %all = Collective(Group, Attendance) true
//! }                             check %all
//!                               barrier
//!                           }
//! ```
//!
//! It is a check like any other, so [`faults`](super::faults) makes its failure harmless, and
//! [`converge`](super::converge) takes the vote. The checks are added to the lowered kernel, since the
//! passes have to know from the start whether it may fault. Most go again once its variables are
//! values, and its constants have ruled out branches.

use rustc_hash::FxHashSet;
use usm_ir::{Block, Builder, Collective, Level, Op, Scalar, Statement, Value, walk};

use crate::Context;
use crate::analysis::statements::escapes;
use crate::analysis::uniformity::{Uniformity, meeting};
use crate::rewrite::rewrite;

/// The value of a statement that asks whether all are there.
pub(super) fn attendance(b: &Builder, statement: &Statement) -> Option<Value> {
    let &Statement::Let(value) = statement else { return None };
    matches!(b.op(value), Op::Collective(_, Collective::Attendance, _)).then_some(value)
}

pub(crate) fn check_attendance(context: &Context<'_>, body: Block) -> Block {
    if !context.frame.carries_on {
        return body;
    }
    let b = context.b;
    let (uniformity, mut doubts) = (Uniformity::of(b, &body, context.frame.team, &[]), Vec::new());
    walk(&body, &mut |statement| {
        doubts.extend(meeting(b, statement).map(|_| uniformity.may_be_missed(statement)));
    });
    let mut doubts = doubts.into_iter();
    rewrite(b, body, &mut |statement| {
        if let Some((level, site)) = meeting(b, &statement)
            && doubts.next() == Some(true)
        {
            let ask = Op::Collective(level, Collective::Attendance, site);
            let line = b.line.replace(b.sites.borrow()[site].line);
            b.check(b.define(Scalar::Bool, ask, &[b.boolean(true)]), level.absence(), &[]);
            b.line.set(line);
        }
        b.emit(statement);
    })
}

/// Removes each of those checks that is proved, or that follows from the one before it.
pub(crate) fn prove_attendance(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    if !body.iter().any(|each| each.contains(&|inner| attendance(b, inner).is_some())) {
        return body;
    }
    let (uniformity, mut proved) =
        (Uniformity::of(b, &body, context.frame.team, &[]), FxHashSet::default());
    find_proved(b, &uniformity, &body, Level::Item, &mut proved);
    rewrite(b, body, &mut |statement| match statement {
        Statement::Let(value) | Statement::Check { ok: value, .. } if proved.contains(&value) => {}
        other => b.emit(other),
    })
}

/// `checked` is the level at which a check has shown that all members enter the block.
fn find_proved(
    b: &Builder,
    uniformity: &Uniformity<'_>,
    block: &[Statement],
    mut checked: Level,
    proved: &mut FxHashSet<Value>,
) {
    for statement in block {
        if let Some((value, (level, _))) = attendance(b, statement).zip(meeting(b, statement)) {
            proved.extend(
                (checked <= level || !uniformity.may_be_missed(statement)).then_some(value),
            );
            checked = checked.min(level);
        }
        let inside = match *statement {
            Statement::If(test, ..) => checked.max(uniformity.value(test)),
            Statement::Loop(..) => Level::Item,
            _ => checked,
        };
        statement.blocks().for_each(|inner| find_proved(b, uniformity, inner, inside, proved));
        if checked < Level::Item && escapes(statement) {
            checked = Level::Item;
        }
    }
}
