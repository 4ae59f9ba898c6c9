//! Takes the exits out of a loop whose checks depend on what it loads. A driver can then unroll it,
//! and have the loads of several rounds under way at once.
//!
//! ```text
//! for j in start..end {               for j in start..end {
//!     check c < x.len()        →          if clean { culprit = c }
//!     sum += x[c]                         clean &= c < x.len()
//! }                                       sum += if c < x.len() { x[c] } else { 0 }
//!                                     }
//!                                     check clean, culprit
//! ```
//!
//! Nothing is stored after a check has failed, and the first to fail is the one that is reported.
//! The loop does run to its end, so it has to be short, or no longer than one of the arrays.

use rustc_hash::FxHashSet;
use usm_ir::{Block, Builder, Op, Scalar, Statement, Value, walk};

use super::short_loops::MOST_ROUNDS;
use crate::Context;
use crate::analysis::pointers::{conditions, is_opaque};
use crate::analysis::ranges::{Ranges, Teachers};
use crate::analysis::uniformity::meeting;
use crate::rewrite::{is_check, rewrite, rewrite_loops};

/// With more, their bookkeeping costs what their exits did.
const MOST_CHECKS: usize = 8;

pub(crate) fn defer(context: &Context<'_>, mut body: Block) -> Block {
    let (b, mut is_needed) = (context.b, false);
    walk(&body, &mut |statement| is_needed = is_needed || is_suitable(b, statement));
    if !is_needed {
        return body;
    }
    let limits = [&context.lens[..], &[b.size(MOST_ROUNDS)]].concat();
    let mut chosen = FxHashSet::default();
    Ranges::walk(context, &mut body, Teachers::OutsideLoops, false, &mut |ranges, statement| {
        let counter = statement.counter(&b.values.borrow());
        if let Some((counter, exit)) = counter.zip(statement.exit())
            && is_suitable(b, statement)
            && let reason =
                limits.iter().find_map(|&most| ranges.ends(statement, counter, Some(most)))
            && ranges.accept([reason])
        {
            chosen.insert(exit.label);
        }
    });
    rewrite_loops(b, body, &mut |repeated| match repeated.exit() {
        Some(exit) if chosen.contains(&exit.label) => put_off(b, repeated),
        _ => b.emit(repeated),
    })
}

/// Whether it is an innermost loop with checks, which only one test ends.
fn is_suitable(b: &Builder, repeated: &Statement) -> bool {
    let Statement::Loop(_, _, body) = repeated else { return false };
    let (mut checks, mut exits, mut inner) = (0, 0, FxHashSet::default());
    let mut is_plain = true;
    walk(body, &mut |statement| {
        inner.extend(statement.exit().map(|exit| exit.label));
        checks += usize::from(is_check(statement));
        exits += usize::from(matches!(statement, Statement::Break(to, _) if !inner.contains(to)));
        is_plain &= meeting(b, statement).is_none()
            && !matches!(statement, Statement::Loop(..) | Statement::Print(..));
    });
    is_plain && exits == 1 && (1..=MOST_CHECKS).contains(&checks)
}

/// Writes the loop with variables, which a later pass promotes.
fn put_off(b: &Builder, mut repeated: Statement) {
    let inner = repeated.inner_values();
    let clean = b.variable_with("clean", b.boolean(true));
    let last = b.variable_with("last_check", b.constant(Scalar::U32, 0));
    let mut checks = Vec::new();
    let mut replace = |statement: Statement| {
        if let Statement::Check { ok, site, details } = statement {
            let was_clean = b.load(clean);
            let note =
                |variable, value| b.store(variable, b.select(was_clean, value, b.load(variable)));
            note(last, b.constant(Scalar::U32, checks.len() as u64));
            // Each detail that changes is kept in a variable, as narrow as it was at first.
            let keep = |&detail: &Value| {
                let is_cast =
                    b.op(detail) == Op::Convert && b.scalar(b.operands(detail)[0]).is_integer();
                let source = if is_cast { b.operands(detail)[0] } else { detail };
                let variable = inner.contains(&detail).then(|| b.variable("culprit", b.ty(source)));
                (detail, variable.inspect(|&variable| note(variable, source)))
            };
            checks.push((site, Vec::from_iter(details.iter().map(keep))));
            return b.store(clean, b.and(was_clean, ok));
        }
        let Some((pointer, writes)) = b.access(&statement) else { return b.emit(statement) };
        let unfaulted = (writes || is_opaque(b, pointer)).then(|| b.load(clean));
        let all = conditions(b, pointer).into_iter().chain(unfaulted);
        guard(b, all.reduce(|all, next| b.and(all, next)), statement);
    };
    for body in repeated.blocks_mut() {
        *body = rewrite(b, std::mem::take(body), &mut replace);
    }
    b.emit(repeated);
    let (clean, last, is_alone) = (b.load(clean), b.load(last), checks.len() == 1);
    for (nth, (site, details)) in checks.into_iter().enumerate() {
        let ok = if is_alone { clean } else { b.or(clean, b.ne(last, b.like(last, nth as i128))) };
        let details = details.into_iter().map(|(detail, variable)| {
            variable.map_or(detail, |variable| b.convert(b.load(variable), Scalar::U64))
        });
        b.emit(Statement::Check { ok, site, details: details.collect() });
    }
}

/// Emits an access, to run only if it is `allowed`. A load that does not run gives zero.
pub(super) fn guard(b: &Builder, allowed: Option<Value>, access: Statement) {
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
