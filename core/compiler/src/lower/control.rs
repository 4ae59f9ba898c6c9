//! Blocks, branches, loops, and the ways out of them.

use super::expression::unwrapped;
use super::pattern::Mismatch;
use super::{Exit, Flow, Lowerer, Node, Place, Slot, Stop, Val, reached};
use usm_ir::{Label, Statement};
use usm_language::twin::Ty;
use usm_syntax::{Expr, Id, Question};

/// What each of the values that control flow leads to is coerced to.
pub(super) type Expected = Option<&'static Ty>;

pub(super) fn has_pattern(test: Node) -> bool {
    match unwrapped(test) {
        Expr::Matches(..) => true,
        Expr::And(left, right) => has_pattern(left) || has_pattern(right),
        _ => false,
    }
}

impl Lowerer<'_> {
    /// An expression, which may be one whose value comes by several ways.
    pub(super) fn joined(&mut self, node: Node, expected: Expected) -> Flow {
        match node {
            Expr::At(line, inner) => self.at(*line, |this| this.joined(inner, expected)),
            Expr::Block(id, statements, tail) => {
                let body = |this: &mut Self| {
                    for statement in statements {
                        this.place(statement)?;
                    }
                    this.value_or_unit(tail.as_deref())
                };
                if id.is_some() { self.breakable(*id, expected, body) } else { body(self) }
            }
            Expr::If(test, then, otherwise) => {
                self.branch(test, then, otherwise.as_deref(), expected)
            }
            Expr::Match(scrutinee, arms) => self.choose(scrutinee, arms, expected),
            Expr::Loop(id, test, body) => self.while_loop(*id, test.as_deref(), body, expected),
            _ => self.value(node),
        }
    }

    fn value_or_unit(&mut self, node: Option<Node>) -> Flow {
        node.map_or_else(|| Ok(Val::unit()), |node| self.value(node))
    }

    /// Lowers `body` with one more exit in scope.
    pub(super) fn with_exit<T>(
        &mut self,
        target: Option<Id>,
        label: Label,
        expected: Expected,
        body: impl FnOnce(&mut Self) -> T,
    ) -> (T, Exit) {
        let slot = Slot::new("result", expected);
        self.frame_mut().exits.push(Exit { target, label, used: false, slot, next_round: None });
        let result = body(self);
        (result, self.frame_mut().exits.pop().expect("exits are pushed and popped in pairs"))
    }

    /// A labelled block, or with no target the body of a function.
    pub(super) fn breakable(
        &mut self,
        target: Option<Id>,
        expected: Expected,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let (b, label) = (self.b, self.b.label());
        let (mut block, (flow, mut exit)) =
            b.capture(|| self.with_exit(target, label, expected, body));
        let value = reached(flow)?;
        if !exit.used {
            block.into_iter().for_each(|statement| b.emit(statement));
            return value.ok_or(Stop::Diverged);
        }
        let (store, stored) =
            b.capture(|| value.map_or(Ok(()), |value| self.fill_slot(&mut exit.slot, value)));
        block.extend(store);
        b.emit(Statement::Block(label.into(), block));
        stored.and_then(|()| self.read_slot(exit.slot))
    }

    fn exit(&mut self, target: Option<Id>) -> Flow<&mut Exit> {
        match self.frame().exits.iter().rposition(|exit| exit.target == target) {
            Some(index) => Ok(&mut self.frame_mut().exits[index]),
            None => self.refuse("there is nothing here to leave"),
        }
    }

    /// `break`, or with no target `return`.
    pub(super) fn leave_with(&mut self, target: Option<Id>, value: Option<Node>) -> Flow {
        let value = self.value_or_unit(value)?;
        self.leave(target, value)
    }

    fn leave(&mut self, target: Option<Id>, value: Val) -> Flow {
        let mut slot = std::mem::replace(&mut self.exit(target)?.slot, Slot::new("", None));
        self.fill_slot(&mut slot, value)?;
        let (b, exit) = (self.b, self.exit(target)?);
        (exit.slot, exit.used) = (slot, true);
        b.emit(Statement::leave(exit.label));
        Err(Stop::Diverged)
    }

    pub(super) fn next_round(&mut self, target: Id) -> Flow {
        let b = self.b;
        b.emit(Statement::leave(
            *self.exit(Some(target))?.next_round.get_or_insert_with(|| b.label()),
        ));
        Err(Stop::Diverged)
    }

    /// Lowers one round of a loop, whose end `continue` goes to.
    pub(super) fn continuable(
        &mut self,
        target: Id,
        round: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let b = self.b;
        let (block, flow) = b.capture(|| reached(round(self)));
        flow?;
        match self.exit(Some(target))?.next_round.take() {
            Some(next) => b.emit(Statement::Block(next.into(), block)),
            None => block.into_iter().for_each(|statement| b.emit(statement)),
        }
        Ok(())
    }

    /// Emits the loop with this label.
    pub(super) fn repeat(
        &mut self,
        label: Label,
        round: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let b = self.b;
        let (block, flow) = b.capture(|| reached(round(self)));
        b.emit(Statement::Loop(label.into(), Vec::new(), block));
        flow.map(drop)
    }

    /// `?`, which needs the `From` of its error.
    pub(super) fn question_mark(&mut self, inner: Node, need: Question) -> Flow {
        let (b, whole, need) =
            (self.b, Place::from(self.value(inner)?), self.instance().need(need));
        let result = match self.frame().result {
            Some(result @ Ty::Unknown(_)) => &self.filled(result)?,
            Some(result) => result,
            None => return self.refuse("`?` has nothing to return"),
        };
        let fail = |this: &mut Self| {
            let mut held = Vec::new();
            if !whole.ty.is("Option") {
                this.offer(&need.offers);
                let error = this.read(this.part(&whole, 2))?;
                held.push(this.convert(error, need.argument, need.owner, &result.parts()[2])?);
            }
            let failure = this.construct(result, held.len(), held)?;
            this.leave(None, failure)
        };
        b.when(b.not(self.is_success(&whole)?), || reached(fail(self)))?;
        self.read(self.part(&whole, 1))
    }

    /// Lowers a condition, and its patterns' bindings. Control goes to `otherwise` if it fails.
    pub(super) fn condition(&mut self, test: Node, otherwise: Label) -> Flow<()> {
        match test {
            Expr::At(line, inner) => self.at(*line, |this| this.condition(inner, otherwise)),
            Expr::And(left, right) => {
                self.condition(left, otherwise).and_then(|()| self.condition(right, otherwise))
            }
            Expr::Matches(pattern, scrutinee) => {
                let place = self.place_for(scrutinee, pattern.borrows_mutably())?;
                self.bind(pattern, place, Mismatch::Break(otherwise))
            }
            _ => {
                self.scalar(test).and_then(|holds| self.require(holds, Mismatch::Break(otherwise)))
            }
        }
    }

    /// Lowers one of the ways to a result.
    pub(super) fn arm(&mut self, body: Option<Node>, slot: &mut Slot) -> Flow<()> {
        let value = body.map_or_else(|| Ok(Val::unit()), |body| self.joined(body, slot.expected));
        reached(value)?.map_or(Ok(()), |value| self.fill_slot(slot, value))
    }

    /// Lowers an arm that runs unless `test` breaks to the label that it is given, and then leaves
    /// for `end`.
    pub(super) fn guarded_arm(
        &mut self,
        test: impl FnOnce(&mut Self, Label) -> Flow<()>,
        body: Node,
        slot: &mut Slot,
        end: Label,
    ) -> Flow<()> {
        let (b, next) = (self.b, self.b.label());
        let (mut block, flow) =
            b.capture(|| reached(test(self, next).and_then(|()| self.arm(Some(body), slot))));
        if !matches!(block.last(), Some(Statement::Break(..))) {
            block.push(Statement::leave(end));
        }
        b.emit(Statement::Block(next.into(), block));
        flow.map(drop)
    }

    fn branch(
        &mut self,
        test: Node,
        then: Node,
        otherwise: Option<Node>,
        expected: Expected,
    ) -> Flow {
        let (b, mut slot) = (self.b, Slot::new("chosen", expected));
        if has_pattern(test) {
            let end = b.label();
            let (block, flow) = b.capture(|| {
                self.guarded_arm(|this, next| this.condition(test, next), then, &mut slot, end)?;
                self.arm(otherwise, &mut slot)
            });
            flow?;
            b.emit(Statement::Block(end.into(), block));
            return self.read_slot(slot);
        }
        let test = self.scalar(test)?;
        // What a constant rules out is not lowered at all, so it may be what no device could run.
        if let Some(bits) = b.known(test) {
            let taken = if bits == 0 { otherwise } else { Some(then) };
            return taken.map_or_else(|| Ok(Val::unit()), |taken| self.joined(taken, expected));
        }
        let (then, first) = b.capture(|| self.arm(Some(then), &mut slot));
        first?;
        let (otherwise, second) = b.capture(|| self.arm(otherwise, &mut slot));
        second?;
        b.emit(Statement::If(test, then, otherwise));
        self.read_slot(slot)
    }

    fn while_loop(&mut self, id: Id, test: Option<Node>, body: Node, expected: Expected) -> Flow {
        let label = self.b.label();
        let (flow, exit) = self.with_exit(Some(id), label, expected, |this| {
            this.repeat(label, |this| {
                this.continuable(id, |this| {
                    test.map_or(Ok(()), |test| this.condition(test, label))?;
                    this.value(body).map(drop)
                })
            })
        });
        flow.and_then(|()| if test.is_some() { Ok(Val::unit()) } else { self.read_slot(exit.slot) })
    }
}
