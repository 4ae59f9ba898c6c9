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
//!
//! A work-item that has faulted may miss a meeting that was not proved. The others take on its fault
//! there too, so the one that is reported is the cause, and not its [absence](super::attendance).

use std::sync::Arc;

use usm_ir::{
    Atomic, Block, Bounds, Builder, Collective, Combine, Exit, Input, Label, Level, Op, Scalar,
    Space, Statement, Struct, Type, Value, walk, walk_mut,
};

use super::attendance::attendance;
use crate::Context;
use crate::analysis::pointers::{conditions, is_opaque};
use crate::analysis::statements::{has_checks, is_check};
use crate::analysis::uniformity::{Uniformity, has_meetings, meeting};
use crate::rewrite::guard;
use crate::scoped::Scoped;
use crate::workarounds::own_address;

/// Large enough that voting costs a loop nothing.
const ROUNDS_PER_VOTE: i128 = 1024;

/// A work-item's first fault.
struct Faults {
    site: Value,
    details: [Value; 2],
    marks_arms: bool,
}

impl Faults {
    fn new(context: &Context<'_>) -> Self {
        let (b, marks_arms) = (context.b, context.features.only_assembles);
        let details = [(); 2].map(|()| b.variable("fault_detail", Scalar::U64));
        Self { site: b.variable("fault_site", Scalar::U32), details, marks_arms }
    }

    /// Emits what `write` does, to run if checks have `failed`.
    fn when(&self, b: &Builder, failed: Value, write: impl FnOnce()) {
        b.when(failed, || {
            self.marks_arms.then(|| b.emit(Statement::Rare));
            write();
        });
    }

    fn note(&self, b: &Builder, site: usize, details: &[Value]) {
        b.store(self.site, b.constant(Scalar::U32, site as u64 + 1));
        self.details.iter().zip(details).for_each(|(&slot, &detail)| b.store(slot, detail));
    }

    /// Writes the fault, if there was one, to the record of the item's kernel, unless that has one already.
    fn report(&self, b: &Builder, item: [Value; 3], body: &[Statement]) {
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
            let record = match link_of(b, body) {
                0 => record,
                link => b.offset(record, b.size(link), Bounds::Launch),
            };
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

/// Which link of a chain the checks of an item belong to.
fn link_of(b: &Builder, body: &[Statement]) -> usize {
    let mut link = 0;
    walk(body, &mut |statement| {
        if let Statement::Check { site, .. } = statement {
            link = b.sites.borrow()[*site].link;
        }
    });
    link
}

/// Replaces each item with its code, and its checks with what they do.
pub(crate) fn resolve_checks(context: &Context<'_>, mut body: Block) -> Block {
    let b = context.b;
    // The links that run inside a reduction's item never wait, and their faults are their own.
    walk_mut(&mut body, &mut |outer| {
        if let Statement::Item(_, _, own) = outer
            && own.iter().any(|each| each.contains(&|inner| matches!(inner, Statement::Item(..))))
        {
            *own = items(b, own, &mut |exit, id, body| leave(context, exit, id, body));
        }
    });
    let (mut long_loops, mut waiting) = (Vec::new(), None);
    walk(&body, &mut |item| {
        if let Statement::Item(_, _, body) = item
            && has_checks(body)
            && has_meetings(b, body)
        {
            waiting = Some(item);
            walk(body, &mut |statement| match statement {
                Statement::Loop(exit, ..) if !b.short_loops.borrow().contains(&exit.label) => {
                    long_loops.push(exit.label);
                }
                _ => {}
            });
        }
    });
    let analyse = |loose: &[Label]| Uniformity::of(b, &body, context.frame.team, loose);
    let doubts = |uniformity: &Uniformity<'_>| {
        let mut count = 0;
        walk(&body, &mut |statement| {
            count += usize::from(uniformity.may_hang(statement));
            count += usize::from(uniformity.may_be_missed(statement));
        });
        count
    };
    let (mut uniformity, mut loose) = (waiting.map(|_| analyse(&[])), Vec::new());
    for &label in &long_loops {
        loose.push(label);
        if let Some(known) = uniformity.as_mut().filter(|known| known.of_loop(label) < Level::Item)
        {
            let looser = analyse(&loose);
            if doubts(&looser) == doubts(known) {
                *known = looser
            } else {
                loose.pop();
            }
        }
    }
    items(b, &body, &mut |exit, id, body| match &uniformity {
        Some(uniformity) if has_checks(body) && has_meetings(b, body) => {
            carry_on(context, exit, id, body, uniformity, &long_loops)
        }
        _ => leave(context, exit, id, body),
    })
}

/// Emits an item that a fault simply ends.
fn leave(context: &Context<'_>, exit: &Exit, id: [Value; 3], body: &[Statement]) {
    let b = context.b;
    if !has_checks(body) {
        return b.emit(Statement::Block(exit.clone(), body.to_vec()));
    }
    let (faults, faulted) = (Faults::new(context), b.label());
    let mut checked = leave_on_fault(b, body, &faults, faulted);
    checked.push(Statement::leave(exit.label));
    let (whole, ()) = b.capture(|| {
        b.emit(Statement::Block(faulted.into(), checked));
        faults.report(b, id, body);
    });
    b.emit(Statement::Block(exit.clone(), whole));
}

/// A statement, with what `replace` makes of each block directly inside it.
fn rebuilt(statement: &Statement, mut replace: impl FnMut(&[Statement]) -> Block) -> Statement {
    match statement {
        Statement::If(test, then, otherwise) => {
            Statement::If(*test, replace(then), replace(otherwise))
        }
        Statement::Block(exit, body) => Statement::Block(exit.clone(), replace(body)),
        Statement::Loop(exit, _, body) => Statement::Loop(exit.clone(), Vec::new(), replace(body)),
        other => other.clone(),
    }
}

/// A copy of a block, with whatever `replace` emits for each item.
fn items(
    b: &Builder,
    block: &[Statement],
    replace: &mut impl FnMut(&Exit, [Value; 3], &[Statement]),
) -> Block {
    let write = |statement: &Statement| match statement {
        Statement::Item(exit, id, body) => replace(exit, *id, body),
        other => b.emit(rebuilt(other, |inner| items(b, inner, replace))),
    };
    b.capture(|| block.iter().for_each(write)).0
}

fn carry_on(
    context: &Context<'_>,
    exit: &Exit,
    item: [Value; 3],
    body: &[Statement],
    uniformity: &Uniformity<'_>,
    long_loops: &[Label],
) {
    let (b, faults) = (context.b, Faults::new(context));
    let listens = long_loops.iter().any(|&label| uniformity.of_loop(label) > Level::Group)
        || may_cause_absence(b, body);
    let alarm = (listens || !long_loops.is_empty()).then(|| {
        let alarm = b.declare("alarm", Scalar::U32.into(), Space::Local, Vec::new());
        b.store(alarm, b.constant(Scalar::U32, 0));
        b.emit(Statement::BARRIER);
        alarm
    });
    let flags = ["group_faulted", "sub_group_faulted", "faulted"]
        .map(|name| b.variable(name, Scalar::Bool));
    let mut survivor = Survivor {
        context,
        b,
        faults: &faults,
        uniformity,
        long_loops,
        alarm,
        listens,
        flags,
        exit: None,
        passed: Scoped::default(),
    };
    if listens {
        // A kernel with a reduction runs its body again, and the flags last while the alarm does not.
        b.when(b.load(flags[Level::Item as usize]), || survivor.sound_alarm());
    }
    b.emit(Statement::Block(exit.clone(), survivor.inner(body)));
    faults.report(b, item, body);
}

/// Whether there are checks of attendance, and others too.
fn may_cause_absence(b: &Builder, body: &[Statement]) -> bool {
    let (mut checks, mut attendances) = (0, 0);
    walk(body, &mut |statement| {
        checks += usize::from(is_check(statement));
        attendances += usize::from(attendance(b, statement).is_some());
    });
    attendances > 0 && checks > attendances
}

fn any_fails(b: &Builder, checks: &[Statement]) -> Value {
    b.not(checks.iter().fold(b.boolean(true), |all, check| b.and(all, check.operands()[0])))
}

/// The statements of a block, with neighbouring checks together.
fn runs(block: &[Statement]) -> impl Iterator<Item = &[Statement]> {
    block.chunk_by(|a, b| is_check(a) && is_check(b))
}

fn leave_on_fault(b: &Builder, block: &[Statement], faults: &Faults, exit: Label) -> Block {
    let write = |run: &[Statement]| {
        if !is_check(&run[0]) {
            return b.emit(rebuilt(&run[0], |inner| leave_on_fault(b, inner, faults, exit)));
        }
        faults.when(b, any_fails(b, run), || {
            // The checks are noted in reverse, so that the first one to fail is reported. The last
            // check needs no test of its own: if no other has failed, it has.
            for (nth, check) in run.iter().rev().enumerate() {
                let Statement::Check { ok, site, details } = check else { continue };
                let note = || faults.note(b, *site, details);
                if nth == 0 { note() } else { b.when(b.not(*ok), note) }
            }
            b.emit(Statement::leave(exit));
        });
    };
    b.capture(|| runs(block).for_each(write)).0
}

/// Rewrites a body in which a faulted work-item carries on.
struct Survivor<'a> {
    context: &'a Context<'a>,
    b: &'a Builder,
    faults: &'a Faults,
    uniformity: &'a Uniformity<'a>,
    long_loops: &'a [Label],
    /// A word of local memory that a fault sets, if it could keep a loop going or cause an absence.
    alarm: Option<Value>,
    /// Whether that is read at each meeting. A whole work-group's vote finds every fault anyway.
    listens: bool,
    /// For each level, whether a check of that level or a more uniform one has failed.
    flags: [Value; 3],
    /// The innermost loop around here that a work-item may leave on its own. A fault does so at
    /// once, so the accesses in it need no guards.
    exit: Option<Label>,
    /// The conditions that are true here, since a check in such a loop has passed.
    passed: Scoped<Value, ()>,
}

impl Survivor<'_> {
    fn inner(&mut self, block: &[Statement]) -> Block {
        let mark = self.passed.mark();
        let (block, ()) = self.b.capture(|| self.block(block));
        self.passed.restore(mark);
        block
    }

    fn block(&mut self, block: &[Statement]) {
        let b = self.b;
        for run in runs(block) {
            let statement = &run[0];
            let control = self.uniformity.control(statement);
            match statement {
                Statement::Loop(Exit { label, .. }, _, body) => {
                    let is_long = self.long_loops.contains(label);
                    let mut looped = b.capture(|| is_long.then(|| self.leave_if_faulted(*label))).0;
                    let is_own = is_long && self.uniformity.of_loop(*label) == Level::Item;
                    let outer = self.exit;
                    self.exit = is_own.then_some(*label).or(outer);
                    looped.extend(self.inner(body));
                    self.exit = outer;
                    b.emit(Statement::Loop((*label).into(), Vec::new(), looped));
                }
                Statement::Check { .. } if run.len() == 1 && self.exit.is_none() => {
                    self.check(statement, control)
                }
                Statement::Check { .. } => {
                    self.faults.when(b, any_fails(b, run), || {
                        run.iter().for_each(|check| self.check(check, control));
                        self.exit.iter().for_each(|&exit| b.emit(Statement::leave(exit)));
                    });
                    let passed = run.iter().filter(|_| self.exit.is_some());
                    passed.for_each(|check| self.passed.insert(check.operands()[0], ()));
                }
                _ if let Some((pointer, _)) = b.access(statement) => {
                    guard(b, self.permission(pointer, control), statement.clone());
                }
                Statement::Print(..) => {
                    let unfaulted = b.not(b.load(self.flags[Level::Item as usize]));
                    b.when(unfaulted, || b.emit(statement.clone()));
                }
                other => b.emit(rebuilt(other, |inner| self.inner(inner))),
            }
            if self.listens && meeting(b, statement).is_some() {
                self.hear_alarm(Level::Item);
            }
        }
    }

    fn check(&self, check: &Statement, control: Level) {
        let (b, Statement::Check { ok, site, details }) = (self.b, check) else { return };
        self.faults.when(b, b.not(*ok), || {
            let first = b.not(b.load(self.flags[Level::Item as usize]));
            b.when(first, || self.faults.note(b, *site, details));
            if self.listens {
                self.sound_alarm();
            }
            self.raise(control.max(self.uniformity.value(*ok)), b.boolean(true));
        });
    }

    /// The flag of a level, marked for the analysis that [`converge`](super::converge) makes.
    fn has_faulted(&self, level: Level) -> Value {
        let flag = self.b.load(self.flags[level as usize]);
        if level == Level::Item {
            flag
        } else {
            self.b.define(Scalar::Bool, Op::Uniform(level), &[flag])
        }
    }

    fn raise(&self, level: Level, faulted: Value) {
        for &flag in &self.flags[level as usize..] {
            self.b.store(flag, self.b.or(self.b.load(flag), faulted));
        }
    }

    /// Tells the work-group of a fault, by its next meeting.
    fn sound_alarm(&self) {
        self.alarm.iter().for_each(|&alarm| self.b.store(alarm, self.b.constant(Scalar::U32, 1)));
    }

    fn hear_alarm(&self, level: Level) {
        if let Some(alarm) = self.alarm {
            // A whole work-group reads it between two barriers, where nobody writes it.
            let alarm =
                if level == Level::Group { alarm } else { own_address(self.context, alarm) };
            let sounded = self.b.define(Scalar::U32, Op::Load { volatile: true }, &[alarm]);
            self.raise(level, self.b.ne(sounded, self.b.like(sounded, 0)));
        }
    }

    /// What starts each round of a loop that is not short.
    fn leave_if_faulted(&self, label: Label) {
        let (b, level) = (self.b, self.uniformity.of_loop(label));
        if level == Level::Item {
            return b.break_if(self.has_faulted(level), label);
        }
        let rounds = b.variable("rounds", Scalar::U32);
        let [zero, one, most] = [0, 1, ROUNDS_PER_VOTE].map(|n| b.number(Scalar::U32, n));
        let count = b.add(b.load(rounds), one);
        b.store(rounds, count);
        b.when(b.ge(count, most), || {
            self.vote(level);
            // The count stays, so that the loop votes at once if it is entered again.
            b.break_if(self.has_faulted(level), label);
            b.store(rounds, zero);
        });
    }

    fn vote(&self, level: Level) {
        let (b, own) = (self.b, self.b.load(self.flags[Level::Item as usize]));
        if level == Level::Group {
            b.when(own, || self.sound_alarm());
            b.emit(Statement::BARRIER);
            self.hear_alarm(level);
            b.emit(Statement::BARRIER);
        } else {
            let vote = Op::Collective(level, Collective::Reduce(Combine::Max), 0);
            let any = b.define(Scalar::U32, vote, &[b.convert(own, Scalar::U32)]);
            self.raise(level, b.ne(any, b.like(any, 0)));
        }
    }

    /// Whether an access through `pointer` may go ahead, unless it always may.
    fn permission(&self, pointer: Value, control: Level) -> Option<Value> {
        let (b, level) = (self.b, control.max(self.uniformity.value(pointer)));
        let unfaulted = is_opaque(b, pointer).then(|| b.not(self.has_faulted(level)));
        let unsure =
            conditions(b, pointer).into_iter().filter(|&ok| self.passed.get(&ok).is_none());
        unsure.chain(unfaulted).reduce(|all, next| b.and(all, next))
    }
}
