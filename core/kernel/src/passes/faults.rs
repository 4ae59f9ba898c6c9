//! Turns checks into code that notes the first fault, and keeps a faulted work-item harmless.
//!
//! In a kernel that never waits, the work-item just leaves the body. Otherwise it still has to
//! reach every barrier, so it carries on: accesses through a pointer that failed its check are
//! skipped, and loops end early. There is a flag for each [`Level`], set by the checks that are at
//! least that uniform. Code looks only at the flag of its own level, so a fault cannot make a
//! uniform value differ, and the uniformity check still holds afterwards.
//!
//! No loop may go on for ever on what a fault left behind. So after each meeting, a work-item takes
//! on the fault of any other in its group. It leaves a loop on its own if no barrier depends on
//! that; in any other loop, the members vote now and then.

use std::collections::HashMap;
use std::sync::Arc;

use super::checks::{drop_proven, gather};
use super::sensitivity::pin_racing_loads;
use super::uniformity::{Uniformity, meeting};
use crate::Refusal;
use crate::ir::{
    Atomic, Block, Builder, Collective, Input, Label, Level, Op, Scalar, Space, Statement, Struct,
    Type, Value, walk,
};
use crate::language::Combine;
use crate::launch::Variant;

/// Large enough that voting costs a loop nothing.
const ROUNDS_PER_VOTE: i128 = 1024;

/// A work-item's first fault.
struct Faults {
    site: Value,
    details: [Value; 2],
}

impl Faults {
    fn new(b: &Builder) -> Self {
        let details = [(); 2].map(|()| b.variable("fault_detail", Scalar::U64));
        Self { site: b.variable("fault_site", Scalar::U32), details }
    }

    fn note(&self, b: &Builder, site: usize, details: &[Value]) {
        b.store(self.site, b.constant(Scalar::U32, site as u64 + 1));
        self.details.iter().zip(details).for_each(|(&slot, &detail)| b.store(slot, detail));
    }

    /// Writes the fault, if there was one, to the launch's record, unless that has one already.
    fn report(&self, b: &Builder, item: [Value; 3]) {
        let words = |len| Type::from(Scalar::U64).array(len);
        let [site, step] = ["site", "step"].map(|name| (name, Scalar::U32.into()));
        let shape =
            Struct::new("fault", 8, [site, step, ("details", words(2)), ("item", words(3))]);
        let region = b.region(Some(Space::Global), true);
        let record = b.input(
            Input::Fault,
            Type::Pointer(region, Type::Struct(Arc::new(shape)).into()),
            "fault",
        );
        let step = b.input(Input::Step, Scalar::U32, "step");

        let (site, none) = (b.load(self.site), b.constant(Scalar::U32, 0));
        b.when(b.ne(site, none), || {
            let slot = b.part(record, 0);
            // The load spares the bus an atomic for each of what may be millions of faults.
            b.when(b.eq(b.define(Scalar::U32, Op::Load { volatile: true }, &[slot]), none), || {
                let before =
                    b.define(Scalar::U32, Op::Atomic(Atomic::CompareSwap), &[slot, none, site]);
                b.when(b.eq(before, none), || {
                    let details = self.details.map(|detail| b.load(detail));
                    b.store(b.part(record, 1), step);
                    b.store(b.part(record, 2), b.aggregate(words(2), &details));
                    b.store(b.part(record, 3), b.aggregate(words(3), &item));
                });
            });
        });
    }
}

/// Checks the uniformity of a kernel's body, and emits it without its checks, to report a fault as
/// that of `item`. `sub_groups` is the level at which this device needs a sub-group's operations
/// to be reached.
pub(crate) fn resolve_checks(
    b: &Builder,
    body: Block,
    variant: &Variant,
    sub_groups: Level,
    item: [Value; 3],
) -> Result<(), Refusal> {
    // A proof may rest on a value that was loaded, so that is pinned first.
    pin_racing_loads(b, &body);
    let body = drop_proven(b, body, variant);
    let (mut checks, mut waits, mut long_loops) = (false, false, Vec::new());
    walk(&body, &mut |statement| {
        checks |= matches!(statement, Statement::Check { .. });
        waits |= meeting(b, statement).is_some();
        if let Statement::Loop(label, _) = statement
            && !b.short_loops.borrow().contains(label)
        {
            long_loops.push(*label);
        }
    });
    let emit_all = |checks: Block| checks.into_iter().for_each(|check| b.emit(check));
    let body = &if waits { gather(b, body, true, &emit_all) } else { body };
    let uniformity = waits.then(|| Uniformity::of(b, body, sub_groups, &[])).transpose()?;
    if !checks {
        body.iter().for_each(|statement| b.emit(statement.clone()));
        return Ok(());
    }

    let faults = Faults::new(b);
    let Some(mut uniformity) = uniformity else {
        let (faulted, done) = (b.label(), b.label());
        let mut body = leave_on_fault(b, body.clone(), &faults, faulted);
        body.push(Statement::Break(done));
        let (whole, ()) = b.capture(|| {
            b.emit(Statement::Block(faulted, body));
            faults.report(b, item);
        });
        b.emit(Statement::Block(done, whole));
        return Ok(());
    };
    let mut loose = Vec::new();
    for &label in &long_loops {
        loose.push(label);
        match Uniformity::of(b, body, sub_groups, &loose) {
            Ok(looser) => uniformity = looser,
            Err(_) => drop(loose.pop()),
        }
    }
    let listens = long_loops.iter().any(|&label| uniformity.of_loop(label) > Level::Group);
    let alarm = (!long_loops.is_empty()).then(|| {
        let alarm = b.declare("alarm", Scalar::U32.into(), Space::Local, Vec::new());
        b.store(alarm, b.constant(Scalar::U32, 0));
        b.emit(Statement::Barrier { level: Level::Group, mask: None, site: 0 });
        alarm
    });
    let flags = ["group_faulted", "sub_group_faulted", "faulted"]
        .map(|name| b.variable(name, Scalar::Bool));
    let mut survivor = Survivor {
        b,
        faults: &faults,
        uniformity,
        long_loops,
        alarm,
        listens,
        flags,
        exit: None,
        guards: HashMap::new(),
    };
    if listens {
        // A kernel with a reduction runs its body again, and the flags last while the alarm does not.
        b.when(b.load(flags[Level::Item as usize]), || survivor.sound_alarm());
    }
    survivor.block(body);
    faults.report(b, item);
    Ok(())
}

fn any_fails(b: &Builder, checks: &[Statement]) -> Value {
    b.not(checks.iter().fold(b.boolean(true), |all, check| b.and(all, check.operands()[0])))
}

fn leave_on_fault(b: &Builder, body: Block, faults: &Faults, exit: Label) -> Block {
    // Whether a pointer may be followed no longer matters: here it always may.
    walk(&body, &mut |statement| {
        if let Statement::Let(value) = statement
            && let definition @ crate::ir::Definition { op: Op::Offset(_), .. } =
                &mut b.values.borrow_mut()[value.0]
        {
            definition.operands.truncate(2);
        }
    });
    gather(b, body, false, &|checks| {
        b.when(any_fails(b, &checks), || {
            // The first to have failed is noted last. The last has failed if no other has.
            for (nth, check) in checks.iter().rev().enumerate() {
                let Statement::Check { ok, site, details } = check else { continue };
                let note = || faults.note(b, *site, details);
                if nth == 0 { note() } else { b.when(b.not(*ok), note) }
            }
            b.emit(Statement::Break(exit));
        });
    })
}

/// Rewrites a body in which a faulted work-item carries on.
struct Survivor<'a> {
    b: &'a Builder,
    faults: &'a Faults,
    uniformity: Uniformity,
    long_loops: Vec<Label>,
    /// A word of local memory that a fault sets, if there is a loop that it could keep going.
    alarm: Option<Value>,
    /// Whether that is read at each meeting. A whole work-group's vote finds every fault anyway.
    listens: bool,
    /// For each level, whether a check of that level or a more uniform one has failed.
    flags: [Value; 3],
    /// The innermost loop around here that a work-item may leave on its own. A fault does so at
    /// once, so the accesses in it need no guards.
    exit: Option<Label>,
    guards: HashMap<Value, Guard>,
}

/// When a pointer may be followed.
#[derive(Clone, Default)]
struct Guard {
    /// The checks that it was derived under.
    conditions: Vec<Value>,
    /// Set if it came through a variable or a choice, which hides its checks.
    opaque: bool,
}

impl Survivor<'_> {
    fn inner(&mut self, block: &[Statement]) -> Block {
        self.b.capture(|| self.block(block)).0
    }

    fn block(&mut self, block: &[Statement]) {
        let b = self.b;
        let is_check = |statement: &Statement| matches!(statement, Statement::Check { .. });
        for run in block.chunk_by(|a, b| is_check(a) && is_check(b)) {
            let statement = &run[0];
            let control = self.uniformity.control(statement);
            match statement {
                Statement::If(test, then, otherwise) => {
                    b.emit(Statement::If(*test, self.inner(then), self.inner(otherwise)));
                }
                Statement::Block(label, body) => b.emit(Statement::Block(*label, self.inner(body))),
                Statement::Loop(label, body) => {
                    let is_long = self.long_loops.contains(label);
                    let mut looped = b.capture(|| is_long.then(|| self.leave_if_faulted(*label))).0;
                    let is_own = is_long && self.uniformity.of_loop(*label) == Level::Item;
                    let outer = self.exit;
                    self.exit = is_own.then_some(*label).or(outer);
                    looped.extend(self.inner(body));
                    self.exit = outer;
                    b.emit(Statement::Loop(*label, looped));
                }
                Statement::Check { .. } if run.len() == 1 && self.exit.is_none() => {
                    self.check(statement, control)
                }
                Statement::Check { .. } => b.when(any_fails(b, run), || {
                    run.iter().for_each(|check| self.check(check, control));
                    self.exit.iter().for_each(|&exit| b.emit(Statement::Break(exit)));
                }),
                Statement::Store(pointer, _) => match self.permission(*pointer, control) {
                    Some(allowed) => b.when(allowed, || b.emit(statement.clone())),
                    None => b.emit(statement.clone()),
                },
                Statement::Let(value) => self.value(*value, control),
                Statement::Print(..) => {
                    let unfaulted = b.not(b.load(self.flags[Level::Item as usize]));
                    b.when(unfaulted, || b.emit(statement.clone()));
                }
                other => b.emit(other.clone()),
            }
            if self.listens && meeting(b, statement).is_some() {
                self.hear_alarm(Level::Item);
            }
        }
    }

    fn check(&self, check: &Statement, control: Level) {
        let (b, Statement::Check { ok, site, details }) = (self.b, check) else { return };
        b.when(b.not(*ok), || {
            let first = b.not(b.load(self.flags[Level::Item as usize]));
            b.when(first, || self.faults.note(b, *site, details));
            if self.listens {
                self.sound_alarm();
            }
            self.raise(control.max(self.uniformity.value(b, *ok)), b.boolean(true));
        });
    }

    fn raise(&self, level: Level, faulted: Value) {
        for &flag in &self.flags[level as usize..] {
            self.b.store(flag, self.b.or(self.b.load(flag), faulted));
        }
    }

    fn value(&mut self, value: Value, control: Level) {
        let (b, definition) = (self.b, self.b.definition(value));
        if let Type::Pointer(..) = definition.ty {
            let mut guard = Guard { conditions: Vec::new(), opaque: true };
            if let Op::Offset(_) | Op::Part(_) = definition.op {
                guard = self.guard(definition.operands[0]);
                guard.conditions.extend(definition.operands.get(2).filter(|_| self.exit.is_none()));
            }
            self.guards.insert(value, guard);
        }
        if let Op::Load { .. } | Op::Atomic(_) = definition.op
            && let Some(allowed) = self.permission(definition.operands[0], control)
        {
            let result = b.variable("guarded", definition.ty.clone());
            b.when(allowed, || {
                b.store(result, b.define(definition.ty, definition.op, &definition.operands))
            });
            return b.redefine(value, b.load(result));
        }
        b.emit(Statement::Let(value));
    }

    /// Tells the work-group of a fault, by its next meeting.
    fn sound_alarm(&self) {
        self.alarm.iter().for_each(|&alarm| self.b.store(alarm, self.b.constant(Scalar::U32, 1)));
    }

    fn hear_alarm(&self, level: Level) {
        if let Some(alarm) = self.alarm {
            let sounded = self.b.define(Scalar::U32, Op::Load { volatile: true }, &[alarm]);
            self.raise(level, self.b.ne(sounded, self.b.like(sounded, 0)));
        }
    }

    /// What starts each round of a loop that is not short.
    fn leave_if_faulted(&self, label: Label) {
        let (b, level) = (self.b, self.uniformity.of_loop(label));
        if level == Level::Item {
            return b.break_if(b.load(self.flags[level as usize]), label);
        }
        let rounds = b.variable("rounds", Scalar::U32);
        let [zero, one, most] = [0, 1, ROUNDS_PER_VOTE].map(|n| b.number(Scalar::U32, n));
        let count = b.add(b.load(rounds), one);
        b.store(rounds, count);
        b.when(b.ge(count, most), || {
            self.vote(level);
            // The count stays, so that the loop votes at once if it is entered again.
            b.break_if(b.load(self.flags[level as usize]), label);
            b.store(rounds, zero);
        });
    }

    fn vote(&self, level: Level) {
        let (b, own) = (self.b, self.b.load(self.flags[Level::Item as usize]));
        if level == Level::Group {
            let barrier = || b.emit(Statement::Barrier { level, mask: None, site: 0 });
            b.when(own, || self.sound_alarm());
            barrier();
            self.hear_alarm(level);
            barrier();
        } else {
            let vote = Op::Collective(level, Collective::Reduce(Combine::Max), 0);
            let any = b.define(Scalar::U32, vote, &[b.convert(own, Scalar::U32)]);
            self.raise(level, b.ne(any, b.like(any, 0)));
        }
    }

    fn guard(&self, pointer: Value) -> Guard {
        self.guards.get(&pointer).cloned().unwrap_or_else(|| {
            let null = self.b.definition(pointer).op == Op::Null;
            Guard {
                conditions: null.then(|| self.b.boolean(false)).into_iter().collect(),
                opaque: false,
            }
        })
    }

    /// Whether an access through `pointer` may go ahead, unless it always may.
    fn permission(&self, pointer: Value, control: Level) -> Option<Value> {
        let (b, guard) = (self.b, self.guard(pointer));
        let level = control.max(self.uniformity.value(b, pointer));
        let unfaulted = guard.opaque.then(|| b.not(b.load(self.flags[level as usize])));
        guard.conditions.into_iter().chain(unfaulted).reduce(|all, next| b.and(all, next))
    }
}
