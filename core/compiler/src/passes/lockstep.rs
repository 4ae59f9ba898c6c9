//! On a CPU, runs the rounds of a strided loop that a whole work-group has in a loop of their own.
//!
//! ```text
//! for i in (own..n).step_by(128) { … }   →   let mut start = 0;
//!                                            while start + 127 < n { let i = start + own; …; start += 128 }
//!                                            for i in (start + own..n).step_by(128) { … }
//! ```
//!
//! The driver vectorises across work-items. Where each has a counter of its own, it masks and gathers
//! every access; in the first loop they are plain vectors.

use rustc_hash::FxHashMap;
use usm_ir::{Binary, Block, Builder, Carried, Counter, Exit, Op, Statement, Value, size};

use crate::Context;
use crate::analysis::statements::{exits, has_checks, has_loops, test_of};
use crate::analysis::steering::sources;
use crate::analysis::uniformity::has_meetings;
use crate::rewrite::{copy, rewrite_loops};

const MOST_STATEMENTS: usize = 100;

/// The id along the axis that a driver vectorises.
const OWN: Op = Op::LocalId(2);

pub(crate) fn lockstep(context: &Context<'_>, body: Block) -> Block {
    let (b, width) = (context.b, context.variant.group[2]);
    // A fault would leave the first loop with no place for the second to start from.
    if !context.features.is_serial || width == 1 || context.frame.carries_on && has_checks(&body) {
        return body;
    }
    rewrite_loops(b, body, &mut |repeated| {
        let counter = repeated.counter(&b.values.borrow());
        let counter = counter.filter(|counter| is_suitable(b, &repeated, counter, width));
        match counter.and_then(|counter| Some((counter, without_own(b, counter.first, 4)?))) {
            Some((counter, start)) => divide(b, repeated, counter, start, width),
            None => b.emit(repeated),
        }
    })
}

fn is_common(b: &Builder, values: Vec<Value>) -> bool {
    sources(b, &[], values, |_, _| ()).into_iter().all(|value| b.op(value) != OWN)
}

/// Whether it is a small innermost loop that only its counter ends, at the same place for all.
fn is_suitable(b: &Builder, repeated: &Statement, counter: &Counter, width: usize) -> bool {
    let Statement::Loop(_, _, body) = repeated else { return false };
    let strides = b.known(counter.step).is_none_or(|step| step >= width as u64);
    let is_plain = !has_meetings(b, body) && !has_loops(body) && !has_checks(body);
    (is_plain && exits(body) == 1 && size(body) <= MOST_STATEMENTS)
        && (strides && !counter.is_inclusive && b.scalar(counter.value).bytes() >= 4)
        && is_common(b, vec![counter.end, counter.step])
}

/// Emits `x` for a value that is `x + own`.
fn without_own(b: &Builder, value: Value, depth: usize) -> Option<Value> {
    let (depth, ty) = (depth.checked_sub(1)?, b.scalar(value));
    match (b.op(value), &b.operands(value)[..]) {
        (OWN, _) => Some(b.size(0)),
        // A wider one would not wrap where the sum did.
        (Op::Convert, &[x]) if b.scalar(x).is_integer() && ty.bytes() <= b.scalar(x).bytes() => {
            Some(b.convert(without_own(b, x, depth)?, ty))
        }
        (Op::Binary(Binary::Add), &[x, other] | &[other, x]) if is_common(b, vec![other]) => {
            Some(b.add(without_own(b, x, depth)?, other))
        }
        _ => None,
    }
}

fn divide(b: &Builder, mut rest: Statement, counter: Counter, first: Value, width: usize) {
    let Statement::Loop(_, carried, body) = &mut rest else { return };
    let (ty, last) = (b.scalar(first), b.like(first, width as i128 - 1));
    let (own, least) =
        (b.convert(b.define(usm_ir::Scalar::U64, OWN, &[]), ty), b.like(first, ty.limits().0));
    let end = b.select(b.lt(counter.end, b.add(least, last)), least, b.sub(counter.end, last));

    let joins = || Vec::from_iter(carried.iter().map(|each| b.duplicate(each.value)));
    let (values, exit) = (joins(), Exit { label: b.label(), results: joins() });
    let mut renamed: FxHashMap<_, _> =
        carried.iter().map(|each| each.value).zip(values.clone()).collect();
    let start = renamed[&counter.value];
    let (common, next) = b.capture(|| {
        b.when(b.ge(start, end), || b.emit(Statement::Break(exit.label, values.clone())));
        renamed.insert(counter.value, b.add(start, own));
        let test = test_of(body);
        let round = [&body[..test], &body[test + 1..]].concat();
        copy(b, &round, &mut renamed).into_iter().for_each(|each| b.emit(each));
        b.add(start, counter.step)
    });
    let carry = |(old, value): (&Carried, Value)| match value == start {
        true => Carried { value, first, next },
        false => Carried {
            value,
            first: old.first,
            next: renamed.get(&old.next).copied().unwrap_or(old.next),
        },
    };
    b.emit(Statement::Loop(exit.clone(), carried.iter().zip(values).map(carry).collect(), common));
    for (each, result) in carried.iter_mut().zip(exit.results) {
        each.first = if each.value == counter.value { b.add(result, own) } else { result };
    }
    b.emit(rest);
}
