//! Unrolls loops. That saves their tests, and lets the driver start several rounds' loads at once.
//!
//! A short loop of a known length is written out. Another does many rounds at a time while that
//! many are left, then a few at a time, and then one.

use rustc_hash::FxHashMap;
use usm_ir::{Block, Builder, Carried, Counter, Exit, Op, Statement, Value, walk};

use super::bounds::Bounds;
use crate::Context;
use crate::analysis::rounds::rounds;
use crate::passes::write_out;
use crate::rewrite::{copy, escapes, has_loops, rewrite_loops};

/// The most rounds and the most instructions of a loop that is written out.
const MOST_ROUNDS: usize = 64;
const MOST_WRITTEN_OUT: usize = 640;

/// How many rounds a loop may do at a time, and the most instructions that those may have.
const AT_A_TIME: [usize; 4] = [16, 8, 4, 2];
const MOST_AT_A_TIME: usize = 200;

/// The most instructions that one pass may add to a kernel.
const MOST_GROWTH: usize = 16_384;

/// About how many instructions a round has, apart from its count and its test.
fn cost(b: &Builder, repeated: &Statement) -> usize {
    let mut cost = 0usize;
    walk(std::slice::from_ref(repeated), &mut |statement| {
        cost += match *statement {
            Statement::Let(value) => match b.op(value) {
                Op::Convert if b.scalar(value).is_integer() => 0,
                Op::Uniform(_)
                | Op::Part(_)
                | Op::Extract(_)
                | Op::Aggregate
                | Op::Bitcast
                | Op::Not => 0,
                Op::Binary(usm_ir::Binary::Div | usm_ir::Binary::Rem)
                | Op::Math(usm_ir::Math::Sqrt) => 8,
                _ => 1,
            },
            Statement::Store(..)
            | Statement::If(..)
            | Statement::Barrier { .. }
            | Statement::Fence(_) => 1,
            _ => 0,
        };
    });
    cost.saturating_sub(3).max(1)
}

/// A loop that starts each round by testing a counter.
struct Counted {
    counter: Counter,
    /// The place of that test in the body.
    test: usize,
    /// The fewest and the most rounds that it has, if its counter cannot wrap.
    rounds: Option<[usize; 2]>,
}

impl Counted {
    fn new(b: &Builder, bounds: &Bounds<'_>, repeated: &Statement) -> Option<Self> {
        let counter = repeated.counter(&b.values.borrow())?;
        let test =
            repeated.blocks().flatten().position(|each| matches!(each, Statement::If(..)))?;
        let [first, end, step] =
            [counter.first, counter.end, counter.step].map(|value| bounds.of(value));
        let count = |distance: i128, step: i128| {
            let distance = (distance + i128::from(counter.is_inclusive)).max(0);
            usize::try_from((distance + step - 1) / step).unwrap_or(usize::MAX)
        };
        let rounds = (step.low > 0 && bounds.of_count(counter).is_some()).then(|| {
            [count(end.low - first.high, step.high), count(end.high - first.low, step.low)]
        });
        Some(Self { counter, test, rounds })
    }

    fn length(&self) -> Option<usize> {
        self.rounds.and_then(|[fewest, most]| (fewest == most).then_some(most))
    }
}

pub(crate) fn unroll_wholly(context: &Context<'_>, body: Block) -> Block {
    let (b, bounds, mut room) = (context.b, Bounds::new(context, &body), MOST_GROWTH);
    rewrite_loops(b, body, &mut |repeated| {
        let counted =
            Counted::new(b, &bounds, &repeated).and_then(|own| Some((own.length()?, own.test)));
        let found =
            counted.or_else(|| rounds(b, &repeated, MOST_ROUNDS).map(|own| (own.whole, own.exit)));
        let is_asked_for =
            repeated.blocks().flatten().any(|each| matches!(each, Statement::Unroll));
        let (each, most) =
            (cost(b, &repeated), if is_asked_for { room } else { MOST_WRITTEN_OUT.min(room) });
        let has_loops = repeated.blocks().any(|body| has_loops(body));
        match found.filter(|&(whole, _)| {
            whole <= 1 || !has_loops && whole <= MOST_ROUNDS && whole * each <= most
        }) {
            Some((whole, test)) => {
                room = room.saturating_sub(whole * each);
                write_out(b, repeated, whole, test);
            }
            None => b.emit(repeated),
        }
    })
}

pub(crate) fn unroll_partly(context: &Context<'_>, body: Block) -> Block {
    let (b, bounds, mut room) = (context.b, Bounds::new(context, &body), MOST_GROWTH);
    rewrite_loops(b, body, &mut |repeated| {
        let each = cost(b, &repeated);
        let counted = Counted::new(b, &bounds, &repeated).filter(|own| is_plain(b, &repeated, own));
        let most = counted.as_ref().and_then(|own| own.rounds).map_or(usize::MAX, |[_, most]| most);
        let factor = AT_A_TIME
            .into_iter()
            .find(|&rounds| rounds <= most && rounds * each <= MOST_AT_A_TIME.min(room));
        match counted.zip(factor) {
            Some((counted, factor)) => {
                room -= factor * each;
                in_steps(b, repeated, &counted, factor);
            }
            None => b.emit(repeated),
        }
    })
}

/// Whether it has no loop inside, no way out but its test, and nothing that work-items have to do in step.
fn is_plain(b: &Builder, repeated: &Statement, counted: &Counted) -> bool {
    let is_awkward = |statement: &Statement| match *statement {
        Statement::Let(value) => matches!(b.op(value), Op::Shuffle | Op::Ballot),
        _ => matches!(statement, Statement::Loop(..) | Statement::Barrier { .. }),
    };
    let mut rest = repeated.blocks().flatten().enumerate().filter(|&(at, _)| at != counted.test);
    b.scalar(counted.counter.value).bytes() >= 4
        && rest.all(|(_, each)| !escapes(each) && !each.contains(&is_awkward))
}

fn in_steps(b: &Builder, mut repeated: Statement, counted: &Counted, factor: usize) {
    let few = (factor > 4 && counted.length().is_none()).then_some(4);
    for factor in [factor].into_iter().chain(few) {
        let left = rounds_together(b, &repeated, counted, factor);
        if let Statement::Loop(_, carried, _) = &mut repeated {
            carried.iter_mut().zip(left).for_each(|(own, value)| own.first = value);
        }
    }
    match counted.length() {
        Some(length) => write_out(b, repeated, length % factor, counted.test),
        None => b.emit(repeated),
    }
}

/// Emits a loop that does `factor` rounds of another at a time, and gives what it carries at its end.
fn rounds_together(
    b: &Builder,
    repeated: &Statement,
    counted: &Counted,
    factor: usize,
) -> Vec<Value> {
    let Statement::Loop(_, carried, body) = repeated else { return Vec::new() };
    let Counter { value: count, end, step, is_inclusive, .. } = counted.counter;
    // A count below the limit has that many rounds before it. Where the limit would wrap, none is below.
    let (least, greatest) = b.scalar(count).limits();
    let reach =
        b.sub(b.mul(step, b.like(step, factor as i128 - 1)), b.like(step, is_inclusive.into()));
    let is_small =
        b.and(b.gt(step, b.like(step, 0)), b.le(step, b.like(step, greatest / factor as i128)));
    let lowest = b.add(b.like(end, least), reach);
    let limit = b.select(b.and(is_small, b.ge(end, lowest)), b.sub(end, reach), b.like(end, least));

    let joins = || Vec::from_iter(carried.iter().map(|own| b.duplicate(own.value)));
    let (label, starts, results) = (b.label(), joins(), joins());
    let round = [&body[..counted.test], &body[counted.test + 1..]].concat();
    let renaming = |given: &[Value]| {
        FxHashMap::from_iter(carried.iter().map(|own| own.value).zip(given.iter().copied()))
    };
    let (together, nexts) = b.capture(|| {
        b.when(b.ge(renaming(&starts)[&count], limit), || {
            b.emit(Statement::Break(label, starts.clone()))
        });
        (0..factor).fold(starts.clone(), |given, _| {
            let mut renamed = renaming(&given);
            copy(b, &round, &mut renamed).into_iter().for_each(|statement| b.emit(statement));
            carried.iter().map(|own| renamed.get(&own.next).copied().unwrap_or(own.next)).collect()
        })
    });
    let all = carried.iter().zip(starts).zip(nexts);
    let carried =
        all.map(|((own, value), next)| Carried { value, first: own.first, next }).collect();
    b.emit(Statement::Loop(Exit { label, results: results.clone() }, carried, together));
    results
}
