//! `for` loops. The module `library::primitives` of `usm-language` says what an iterator is here.

use usm_ir::{Label, Line, Op, Scalar, Statement, Value};
use usm_language::twin::{Need, Record, Ty};
use usm_syntax::{Call, Expr, Id, Pattern, Question};

use super::expression::unwrapped;
use super::pattern::Mismatch;
use super::{Flow, Lowerer, Node, Place, Val, reached};

/// The body of a `for`, which an adaptor may run from inside its own code.
#[derive(Clone, Copy)]
pub(super) struct Body {
    frame: usize,
    line: Line,
    id: Id,
    pattern: &'static Pattern,
    code: Node,
}

impl Lowerer<'_> {
    pub(super) fn for_loop(
        &mut self,
        id: Id,
        pattern: &'static Pattern,
        over: Node,
        code: Node,
        needs: &[Question],
    ) -> Flow {
        let (b, instance, label) = (self.b, self.instance(), self.b.label());
        let body = Body { frame: self.current, line: b.line.get(), id, pattern, code };

        // A range with steps counts in its own type too, and needs no division.
        let (over, step) = match unwrapped(over) {
            Expr::Call(call @ Call { is_method: true, arguments, .. })
                if let [range, step] = &arguments[..]
                    && matches!(unwrapped(range), Expr::Range(Some(_), Some(_), false))
                    && call.name == "step_by"
                    && instance.callee(call.callee).of_trait.is_some() =>
            {
                (range, Some(step))
            }
            _ => (over, None),
        };
        let sequence = self.value(over)?;
        let step = step.map(|step| self.step(step)).transpose()?;
        needs.iter().for_each(|&need| self.offer(&instance.need(need).offers));
        let iterator = self.iterator(sequence, needs.first().map(|&need| instance.need(need)))?;
        let (flow, _) = self.with_exit(Some(id), label, None, |this| match step {
            Some(_) => this.count(iterator.into(), step, body, label),
            None => this.each(iterator.into(), false, body, label),
        });
        flow.map(|()| Val::unit())
    }

    fn step(&mut self, step: Node) -> Flow<Value> {
        let (b, step) = (self.b, self.scalar(step)?);
        let nonzero = b.ne(step, b.size(0));
        b.check(nonzero, "assertion failed: step != 0", &[]);
        Ok(b.select(nonzero, step, b.size(1)))
    }

    /// What `into_iter` gives.
    pub(super) fn iterator(&mut self, value: Val, need: Option<&Need>) -> Flow {
        let own = need.and_then(|need| self.needed(need, &value.ty, "IntoIterator", "into_iter"));
        match own.or_else(|| self.own_method(&value.ty, "IntoIterator", "into_iter")) {
            Some(function) => self.inline(function, vec![value]),
            None => self.counted_over(value),
        }
    }

    /// Runs a body for one element, in the frame that it is written in.
    pub(super) fn round(&mut self, body: Body, element: Val) -> Flow<()> {
        let b = self.b;
        let (frame, line) =
            (std::mem::replace(&mut self.current, body.frame), b.line.replace(body.line));
        let flow = self.continuable(body.id, |this| {
            this.bind(body.pattern, element.into(), Mismatch::Impossible)?;
            this.value(body.code).map(drop)
        });
        self.current = frame;
        b.line.set(line);
        flow
    }

    /// Runs a body for each element that is left, and keeps the iterator up to date if it is in memory.
    /// A break to `label` ends that.
    fn each(&mut self, iterator: Place, back: bool, body: Body, label: Label) -> Flow<()> {
        let (b, iterator) = (self.b, self.peel(iterator)?);
        match &iterator.ty {
            Ty::Record(Record::Reversed, _) => {
                self.each(self.part(&iterator, 0), !back, body, label)
            }
            ty if ty.is("Range") && !back => self.count(iterator, None, body, label),
            ty if super::counted::is_counted(ty) => self.each_position(iterator, back, body, label),
            Ty::Record(Record::Adaptor, _) => {
                let adaptor = self.in_memory("adaptor", iterator)?;
                let own = Val::record(Record::Body(self.bodies.len()), []);
                let arguments =
                    vec![self.borrow(self.part(&adaptor, 0)), own, self.plain(b.boolean(back))];
                self.bodies.push(body);
                let (block, flow) =
                    b.capture(|| reached(self.invoke(self.part(&adaptor, 1), arguments)));
                self.bodies.pop();
                b.emit(Statement::Block(label.into(), block));
                flow.map(drop)
            }
            ty => {
                let (of, name) =
                    if back { ("DoubleEndedIterator", "next_back") } else { ("Iterator", "next") };
                let Some(next) = self.own_method(ty, of, name) else {
                    return self.unmarked(of, ty);
                };
                let iterator = self.in_memory("iterator", iterator)?;
                self.repeat(label, |this| {
                    let next = Place::from(this.inline(next, vec![this.borrow(iterator)])?);
                    b.break_if(this.is_variant(&next, 0)?, label);
                    this.round(body, this.read(this.part(&next, 1))?)
                })
            }
        }
    }

    /// Goes through a range, counting in its own type.
    fn count(&mut self, range: Place, step: Option<Value>, body: Body, label: Label) -> Flow<()> {
        let (b, bounds) = (self.b, self.read(range.clone())?);
        let &[start, end] = &bounds.leaves[..] else { unreachable!("it is a range of integers") };
        let (counter, by) = (
            b.variable_with("counter", start),
            b.convert(step.unwrap_or(b.size(1)), b.scalar(start)),
        );
        self.repeat(label, |this| {
            b.bound_loop(label, start, end);
            let current = b.load(counter);
            b.break_if(b.ge(current, end), label);
            if range.in_memory {
                b.store(range.leaves[0], b.add(current, by));
            }
            this.round(body, this.plain(current))?;
            let current = b.load(counter);
            if let Some(step) = step {
                let greatest = b.like(current, b.scalar(current).limits().1);
                this.end_unless(b.le(step, this.distance(current, greatest)), label);
            }
            b.store(counter, b.add(current, by));
            Ok(())
        })
    }

    fn each_position(&mut self, iterator: Place, back: bool, body: Body, label: Label) -> Flow<()> {
        let (b, is_kept) = (self.b, iterator.in_memory);
        // An array is put in memory once, not each time that it is indexed.
        let holds_an_array = iterator.ty.holds(&|ty| ty.elements().is_some());
        let iterator =
            if holds_an_array { self.in_memory("elements", iterator)? } else { iterator };
        let extent = self.extent(&iterator)?;
        let (last, counter) =
            (b.sub(extent.last, extent.first), b.variable_with("position", b.size(0)));
        b.when(extent.any, || {
            self.repeat(label, |this| {
                b.bound_loop(label, b.size(0), last);
                let steps = b.load(counter);
                b.break_if(b.gt(steps, last), label);
                let position =
                    if back { b.sub(extent.last, steps) } else { b.add(extent.first, steps) };
                if is_kept {
                    this.consume(&iterator, &extent, position, back)?;
                }
                let element = this.element_at(&extent, position)?;
                this.round(body, element)?;
                let steps = b.load(counter);
                this.end_unless(b.lt(steps, b.size(usize::MAX)), label);
                b.store(counter, b.add(steps, b.size(1)));
                Ok(())
            })
        })
    }

    /// Ends a loop whose count would wrap. `prove` nearly always shows that it cannot, and removes
    /// this test.
    fn end_unless(&self, fits: Value, label: Label) {
        self.b.break_if(self.b.not(self.b.define(Scalar::Bool, Op::Expect, &[fits])), label);
    }

    /// `end - start` as a `U64`, where that is not negative.
    pub(super) fn distance(&self, start: Value, end: Value) -> Value {
        let b = self.b;
        b.convert(b.convert(b.sub(end, start), b.scalar(start).unsigned()), Scalar::U64)
    }
}
