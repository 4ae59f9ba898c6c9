//! Takes the exits out of a loop whose checks depend on what it loads. A driver can then unroll it,
//! and have the loads of several rounds under way at once.
//!
//! ```text
//! for j in start..end {               for j in start..end {
//!     check c < len            →          if culprit < len { culprit = c }
//!     sum += x[c]                         sum += x[min(c, len - 1)]
//! }                                   }
//!                                     check culprit < len
//! ```
//!
//! The culprit sticks, so the first fault is the one that is reported. If the array may be empty, the
//! access is guarded instead, and a flag sticks. After a fault nothing is written that other
//! work-groups can see. The loop does run to its end, so it has to be short, or no longer than one
//! of the arrays.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{
    Binary, Block, Bounds, Builder, Combine, Op, SHORT_LOOP, Scalar, Space, Statement, Value, size,
    walk,
};

use crate::Context;
use crate::analysis::pointers::{conditions, is_opaque};
use crate::analysis::ranges::{Ranges, Teachers, When};
use crate::analysis::statements::{exits, is_check};
use crate::analysis::uniformity::meeting;
use crate::rewrite::{guard, rewrite, rewrite_loops};

/// With more, their bookkeeping costs what their exits did.
const MOST_CHECKS: usize = 8;

/// The most statements in a loop that the driver is asked to unroll.
const MOST_UNROLLED: usize = 24;

pub(crate) fn defer(context: &Context<'_>, mut body: Block) -> Block {
    let (b, mut is_needed) = (context.b, false);
    walk(&body, &mut |statement| is_needed = is_needed || is_suitable(b, statement));
    if !is_needed || context.features.crashes_on_sticky_values {
        return body;
    }
    let limits = [&context.lens[..], &[b.size(SHORT_LOOP)]].concat();
    // For each loop, the conditions `index < len` in it whose `len` is not zero.
    let mut chosen = FxHashMap::default();
    Ranges::walk(context, &mut body, Teachers::OutsideLoops, false, &mut |ranges, repeated| {
        let counter = repeated.counter(&b.values.borrow());
        let Some((counter, exit)) = counter.zip(repeated.exit()) else { return };
        // The checked copy that `version` leaves is not worth it: that seldom runs unless it is
        // going to fault.
        let is_wanted =
            is_suitable(b, repeated) && !context.fallbacks.borrow().contains(&exit.label);
        let mut limits = limits.iter().filter(|_| is_wanted);
        let reason = limits.find_map(|&most| ranges.ends(repeated, counter, Some(most), When::Now));
        if !ranges.accept([reason]) {
            return;
        }
        let (inner, mut nonempty) = (repeated.inner_values(), FxHashSet::default());
        walk(std::slice::from_ref(repeated), &mut |statement| {
            if let Statement::Check { ok, details, .. } = statement
                && b.op(*ok) == Op::Binary(Binary::Lt)
                && b.operands(*ok)[..] == details[..]
                && !inner.contains(&details[1])
                && let reason = ranges.is_positive(details[1])
                && ranges.accept([reason])
            {
                nonempty.insert(*ok);
            }
        });
        chosen.insert(exit.label, nonempty);
    });
    rewrite_loops(b, body, &mut |repeated| match repeated
        .exit()
        .and_then(|exit| chosen.get(&exit.label))
    {
        Some(nonempty) => put_off(b, repeated, nonempty),
        None => b.emit(repeated),
    })
}

/// Whether it is an innermost loop of the user's with checks, which only one test ends.
fn is_suitable(b: &Builder, repeated: &Statement) -> bool {
    let Statement::Loop(_, _, body) = repeated else { return false };
    let (mut checks, mut is_plain) = (0, true);
    walk(body, &mut |statement| {
        checks += usize::from(is_check(statement));
        is_plain &= meeting(b, statement).is_none()
            && !matches!(
                statement,
                Statement::Loop(..) | Statement::Item(..) | Statement::Print(..)
            );
    });
    is_plain && (1..=MOST_CHECKS).contains(&checks) && exits(body) == 1
}

/// A value of a check that sticks from the first fault on.
struct Sticky {
    variable: Value,
    /// What it is set to until then.
    source: Value,
    ty: Scalar,
}

impl Sticky {
    /// It keeps what a cast was made from, in no less than a word. That takes the fewest instructions.
    fn new(b: &Builder, value: Value, first: u64) -> Self {
        let is_cast = b.op(value) == Op::Convert && b.scalar(b.operands(value)[0]).is_integer();
        let source = if is_cast { b.operands(value)[0] } else { value };
        let kept = match b.scalar(source) {
            Scalar::I8 | Scalar::I16 => Scalar::I32,
            Scalar::U8 | Scalar::U16 | Scalar::Bool => Scalar::U32,
            word => word,
        };
        Self {
            variable: b.variable_with("culprit", b.constant(kept, first)),
            source,
            ty: b.scalar(value),
        }
    }

    fn note(&self, b: &Builder, is_clean: Value) {
        let old = b.load(self.variable);
        b.store(self.variable, b.select(is_clean, b.convert(self.source, b.scalar(old)), old));
    }

    fn read(&self, b: &Builder) -> Value {
        let kept = b.load(self.variable);
        if self.ty == Scalar::Bool { b.ne(kept, b.like(kept, 0)) } else { b.convert(kept, self.ty) }
    }
}

/// A check that is put off.
struct Deferred {
    site: usize,
    /// Its details, each with what keeps it if it changes.
    details: Vec<(Value, Option<Sticky>)>,
    /// Its condition, unless the details are an index and a length, which show whether it failed.
    flag: Option<Sticky>,
}

impl Deferred {
    fn details(&self, b: &Builder) -> Vec<Value> {
        self.details
            .iter()
            .map(|(detail, kept)| kept.as_ref().map_or(*detail, |x| x.read(b)))
            .collect()
    }

    fn has_passed(&self, b: &Builder) -> Value {
        match &self.flag {
            Some(flag) => flag.read(b),
            None => self
                .details(b)
                .into_iter()
                .reduce(|index, len| b.lt(index, len))
                .unwrap_or(b.boolean(true)),
        }
    }
}

/// Writes the loop with variables, which a later pass promotes.
fn put_off(b: &Builder, mut repeated: Statement, nonempty: &FxHashSet<Value>) {
    let (inner, mut checks) = (repeated.inner_values(), Vec::new());
    walk(std::slice::from_ref(&repeated), &mut |statement| {
        let Statement::Check { ok, site, ref details } = *statement else { return };
        let keep = |&detail| (detail, inner.contains(&detail).then(|| Sticky::new(b, detail, 0)));
        let tells = nonempty.contains(&ok)
            && b.operands(ok)[..] == details[..]
            && inner.contains(&details[0]);
        let (details, flag) =
            (details.iter().map(keep).collect(), (!tells).then(|| Sticky::new(b, ok, 1)));
        checks.push(Deferred { site, details, flag });
    });

    let only_loads = size(std::slice::from_ref(&repeated)) <= MOST_UNROLLED
        && !repeated.contains(&|statement| matches!(b.access(statement), Some((_, true))));
    let (clean, mut unmet) = (b.variable("clean", Scalar::Bool), checks.iter());
    let mut replace = |statement: Statement| match statement {
        Statement::Check { ok, .. } if let Some(Deferred { details, flag, .. }) = unmet.next() => {
            let was_clean = b.load(clean);
            for kept in details.iter().flat_map(|(_, kept)| kept).chain(flag) {
                kept.note(b, was_clean);
            }
            b.store(clean, b.and(was_clean, ok));
        }
        _ if let Some((pointer, writes)) = b.access(&statement) => {
            let region = b.target(pointer).0;
            let is_seen = writes && b.is_shared(region) && b.space(region) == Space::Global;
            let unfaulted = (is_seen || is_opaque(b, pointer)).then(|| b.load(clean));
            let all = conditions(b, pointer).into_iter().chain(unfaulted);
            guard(b, all.reduce(|all, next| b.and(all, next)), statement);
        }
        Statement::Let(value) => {
            if let (Op::Offset(Bounds::Checked(())), &[start, index, valid]) =
                (b.op(value), &b.operands(value)[..])
                && nonempty.contains(&valid)
            {
                let len = b.operands(valid)[1];
                let index = b.combine(Combine::Min, b.sub(len, b.size(1)), index);
                b.change(value, Op::Offset(Bounds::Proved), &[start, index]);
            }
            b.emit(statement);
        }
        other => b.emit(other),
    };
    for body in repeated.blocks_mut() {
        let all =
            || checks.iter().fold(b.boolean(true), |all, check| b.and(all, check.has_passed(b)));
        let (mut start, ()) = b.capture(|| b.store(clean, all()));
        // A driver would not unroll it unasked, as the bookkeeping makes it seem too long.
        start.extend(only_loads.then_some(Statement::Unroll));
        *body = [start, rewrite(b, std::mem::take(body), &mut replace)].concat();
    }
    b.emit(repeated);
    for check in checks {
        b.emit(Statement::Check {
            ok: check.has_passed(b),
            site: check.site,
            details: check.details(b),
        });
    }
}
