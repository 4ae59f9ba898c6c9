//! Unrolls loops. That saves their tests, and lets the driver start several rounds' loads at once.
//!
//! A short loop of a known length is written out. Another does many rounds at a time while that
//! many are left, then a few at a time, and then one.

use rustc_hash::FxHashMap;
use usm_ir::{
    Binary, Block, Builder, Carried, Counter, Exit, Math, Op, Space, Statement, Value, walk,
};

use super::bounds::Bounds;
use crate::Context;
use crate::analysis::rounds::rounds;
use crate::analysis::statements::{escapes, has_loops, test_of};
use crate::passes::write_out;
use crate::rewrite::{copy, rewrite_loops};

/// The most rounds and the most instructions of a loop that is written out.
const MOST_ROUNDS: usize = 64;
const MOST_WRITTEN_OUT: usize = 640;

/// How many rounds a loop may do at a time, and the most instructions that those may have.
const AT_A_TIME: [usize; 4] = [16, 8, 4, 2];
const MOST_AT_A_TIME: usize = 200;

/// How many it does at a time near its end, or where more would gain nothing.
const FEW: usize = 4;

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
                Op::Binary(Binary::Div | Binary::Rem) | Op::Math(Math::Sqrt) => 8,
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

/// The greatest step that still fits its type when many rounds take it at once.
fn greatest_step(b: &Builder, step: Value) -> i128 {
    b.scalar(step).limits().1 / AT_A_TIME[0] as i128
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
        let test = test_of(repeated.blocks().next()?);
        let [first, end, step] =
            [counter.first, counter.end, counter.step].map(|value| bounds.of(value));
        let count = |distance: i128, step: i128| {
            let distance = (distance + i128::from(counter.is_inclusive)).max(0);
            usize::try_from((distance + step - 1) / step).unwrap_or(usize::MAX)
        };
        let is_small = step.low > 0 && step.high <= greatest_step(b, counter.step);
        let rounds = (is_small && bounds.of_count(counter).is_some()).then(|| {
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
        let counted = Counted::new(b, &bounds, &repeated);
        let most = counted.as_ref().map_or(0, |own| most_at_a_time(b, &repeated, own));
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

/// How many rounds of a loop are worth doing at a time, whatever its size.
fn most_at_a_time(b: &Builder, repeated: &Statement, counted: &Counted) -> usize {
    let rest = || {
        repeated
            .blocks()
            .flatten()
            .enumerate()
            .filter(|&(at, _)| at != counted.test)
            .map(|(_, each)| each)
    };
    let has = |test: &dyn Fn(&Statement) -> bool| rest().any(|each| each.contains(&test));
    let computes = |test: &dyn Fn(Op, Value) -> bool| {
        has(&|each| matches!(*each, Statement::Let(own) if test(b.op(own), own)))
    };
    // Work-items with different counts would come to different copies of a barrier.
    let is_in_step = has(&|each| matches!(each, Statement::Barrier { .. }))
        || computes(&|op, _| matches!(op, Op::Shuffle | Op::Ballot));
    let loads = computes(&|op, own| {
        op == Op::Load { volatile: false }
            && b.space(b.target(b.operands(own)[0]).0) == Space::Global
    });
    let divides = computes(&|op, _| {
        matches!(op, Op::Binary(Binary::Div | Binary::Rem) | Op::Math(Math::Sqrt))
    });
    let has_loops = has(&|each| matches!(each, Statement::Loop(..)));
    let (is_awkward, is_known) = (is_in_step || rest().any(escapes), counted.length().is_some());
    let most = match () {
        () if has_loops || b.scalar(counted.counter.value).bytes() < 4 => 1,
        () if is_awkward && !is_known => 1,
        () if is_awkward => FEW,
        () if is_known => AT_A_TIME[0],
        // A division has a branch in it, which no load is moved across.
        () if divides => 1,
        // Only loads from global memory take so long that many have to be under way.
        () if loads => AT_A_TIME[0],
        () => FEW,
    };
    most.min(counted.rounds.map_or(most, |[_, rounds]| rounds))
}

fn in_steps(b: &Builder, mut repeated: Statement, counted: &Counted, factor: usize) {
    // The copies of a round keep their breaks, which now leave a block around all the loops.
    let Some(exit) = repeated.exit().cloned() else { return };
    let (block, ()) = b.capture(|| {
        let few = (factor > FEW && counted.length().is_none()).then_some(FEW);
        for factor in [factor].into_iter().chain(few) {
            let left = rounds_together(b, &repeated, counted, factor);
            if let Statement::Loop(_, carried, _) = &mut repeated {
                carried.iter_mut().zip(left).for_each(|(own, value)| own.first = value);
            }
        }
        let Some(last) = copy(b, &[repeated], &mut FxHashMap::default()).pop() else { return };
        let results = last.exit().map(|own| own.results.clone()).unwrap_or_default();
        match counted.length() {
            Some(length) => write_out(b, last, length % factor, counted.test),
            None => b.emit(last),
        }
        b.emit(Statement::Break(exit.label, results));
    });
    b.emit(Statement::Block(exit, block));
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
    let least = b.scalar(count).limits().0;
    let reach =
        b.sub(b.mul(step, b.like(step, factor as i128 - 1)), b.like(step, is_inclusive.into()));
    let is_small =
        b.and(b.gt(step, b.like(step, 0)), b.le(step, b.like(step, greatest_step(b, step))));
    let lowest = b.add(b.like(end, least), reach);
    let limit = b.select(b.and(is_small, b.ge(end, lowest)), b.sub(end, reach), b.like(end, least));

    let stride = b.mul(step, b.like(step, factor as i128));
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
        let mut nexts: Vec<Value> = (0..factor).fold(starts.clone(), |given, _| {
            let mut renamed = renaming(&given);
            copy(b, &round, &mut renamed).into_iter().for_each(|statement| b.emit(statement));
            carried.iter().map(|own| renamed.get(&own.next).copied().unwrap_or(own.next)).collect()
        });
        // In one step, so that the new loop is counted too.
        for (nth, _) in carried.iter().enumerate().filter(|(_, own)| own.value == count) {
            nexts[nth] = b.add(starts[nth], stride);
        }
        nexts
    });
    let all = carried.iter().zip(starts).zip(nexts);
    let carried =
        all.map(|((own, value), next)| Carried { value, first: own.first, next }).collect();
    b.emit(Statement::Loop(Exit { label, results: results.clone() }, carried, together));
    results
}
