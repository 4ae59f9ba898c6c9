//! Blocks, branches, loops, and the ways out of them.

use super::expression::unwrapped;
use super::operators::cast;
use super::pattern::Mismatch;
use super::{Exit, Flow, Lowerer, Place, Slot, Stop, Val, reached};
use usm_ir::{Label, Statement};
use usm_language::twin::syntax::{Expr, Node, Target};
use usm_language::twin::{Record, Ty};

pub(super) fn has_pattern(test: Node) -> bool {
    match *unwrapped(test) {
        Expr::Matches(..) => true,
        Expr::And(left, right) => has_pattern(left) || has_pattern(right),
        _ => false,
    }
}

impl Lowerer<'_> {
    pub(super) fn block(
        &mut self,
        target: Option<Target>,
        statements: &[Node],
        tail: Option<Node>,
    ) -> Flow {
        let body = |this: &mut Self| {
            for statement in statements {
                this.place(statement)?;
            }
            this.value_or_unit(tail)
        };
        if target.is_some() { self.breakable(target, body) } else { body(self) }
    }

    fn value_or_unit(&mut self, node: Option<Node>) -> Flow {
        node.map_or_else(|| Ok(Val::unit()), |node| self.value(node))
    }

    /// Lowers `body` with one more exit in scope.
    fn with_exit<T>(
        &mut self,
        target: Option<Target>,
        label: Label,
        body: impl FnOnce(&mut Self) -> T,
    ) -> (T, Exit) {
        self.frame.exits.push(Exit {
            target,
            label,
            used: false,
            slot: Slot::new("result"),
            next_round: None,
        });
        let result = body(self);
        (result, self.frame.exits.pop().expect("exits are pushed and popped in pairs"))
    }

    /// A labelled block, or with no target the body of a function.
    pub(super) fn breakable(
        &mut self,
        target: Option<Target>,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let (b, label) = (self.b, self.b.label());
        let (mut block, (flow, mut exit)) = b.capture(|| self.with_exit(target, label, body));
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

    fn exit_index(&self, target: Option<Target>) -> Flow<usize> {
        let index = self.frame.exits.iter().rposition(|exit| exit.target == target);
        index.map_or_else(|| self.refuse("there is nothing here to leave"), Ok)
    }

    /// `break`, or with no target `return`.
    pub(super) fn leave_with(&mut self, target: Option<Target>, value: Option<Node>) -> Flow {
        let value = self.value_or_unit(value)?;
        self.leave(target, value)
    }

    fn leave(&mut self, target: Option<Target>, mut value: Val) -> Flow {
        if let (None, Some(result)) = (target, self.frame.result) {
            value = self.coerce(value, result)?;
        }
        let index = self.exit_index(target)?;
        let mut slot = std::mem::replace(&mut self.frame.exits[index].slot, Slot::new(""));
        self.fill_slot(&mut slot, value)?;
        let exit = &mut self.frame.exits[index];
        (exit.slot, exit.used) = (slot, true);
        self.b.emit(Statement::leave(exit.label));
        Err(Stop::Diverged)
    }

    pub(super) fn next_round(&mut self, target: Target) -> Flow {
        let (b, index) = (self.b, self.exit_index(Some(target))?);
        b.emit(Statement::leave(
            *self.frame.exits[index].next_round.get_or_insert_with(|| b.label()),
        ));
        Err(Stop::Diverged)
    }

    /// `?`. If it `converts`, it calls `From` on the error.
    pub(super) fn question_mark(&mut self, inner: Node, converts: bool) -> Flow {
        let (b, whole) = (self.b, Place::from(self.value(inner)?));
        let Some(result) = self.frame.result else {
            return self.refuse("`?` has nothing to return");
        };
        b.when(b.not(whole.leaves[0]), || {
            let is_result = matches!(whole.ty, Ty::Record(Record::Result, _));
            let mut error = is_result.then(|| self.read(self.part(&whole, 2))).transpose()?;
            if let (Some(error), Ty::Record(_, fields), true) = (&mut error, result, converts) {
                // Only `std` can convert between numbers, and it loses nothing.
                let (Some(_), Some(to)) = (error.ty.scalar(), fields[2].1.scalar()) else {
                    return self.refuse(
                        "this `?` calls a `From`, which a device cannot run; convert the error in a `match`",
                    );
                };
                *error = self.plain(cast(b, error.leaf(), to));
            }
            reached(self.leave(None, self.variant(result, false, error)?))
        })?;
        self.read(self.part(&whole, 1))
    }

    /// Lowers a condition, and its patterns' bindings. Control goes to `otherwise` if it fails.
    pub(super) fn condition(&mut self, test: Node, otherwise: Label) -> Flow<()> {
        match *test {
            Expr::At(line, inner) => self.at(line, |this| this.condition(inner, otherwise)),
            Expr::And(left, right) => {
                self.condition(left, otherwise).and_then(|()| self.condition(right, otherwise))
            }
            Expr::Matches(pattern, scrutinee) => {
                let place = self.place(scrutinee)?;
                self.bind(pattern, place, Mismatch::Break(otherwise))
            }
            _ => self.scalar(test).map(|holds| self.b.break_if(self.b.not(holds), otherwise)),
        }
    }

    /// Lowers one of the ways to a result.
    pub(super) fn arm(&mut self, body: Option<Node>, slot: &mut Slot) -> Flow<()> {
        reached(self.value_or_unit(body))?.map_or(Ok(()), |value| self.fill_slot(slot, value))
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

    pub(super) fn branch(&mut self, test: Node, then: Node, otherwise: Option<Node>) -> Flow {
        let (b, mut slot) = (self.b, Slot::new("chosen"));
        if has_pattern(test) {
            let end = b.label();
            let (block, flow) = b.capture(|| {
                self.guarded_arm(|this, next| this.condition(test, next), then, &mut slot, end)?;
                self.arm(otherwise, &mut slot)
            });
            flow?;
            b.emit(Statement::Block(end.into(), block));
        } else {
            let test = self.scalar(test)?;
            let (then, first) = b.capture(|| self.arm(Some(then), &mut slot));
            let (otherwise, second) = b.capture(|| self.arm(otherwise, &mut slot));
            first.and(second)?;
            b.emit(Statement::If(test, then, otherwise));
        }
        self.read_slot(slot)
    }

    pub(super) fn while_loop(&mut self, target: Target, test: Option<Node>, body: Node) -> Flow {
        let slot = self.looping(
            target,
            |this, label| {
                this.b.emit(Statement::MayNotEnd);
                test.map_or(Ok(()), |test| this.condition(test, label))?;
                this.value(body).map(drop)
            },
            |_, _| (),
        )?;
        if test.is_some() { Ok(Val::unit()) } else { self.read_slot(slot) }
    }

    /// A loop whose rounds are `round` and then `step`, which `continue` goes to. Both are given
    /// the label that ends it. Returns what its `break`s stored.
    pub(super) fn looping(
        &mut self,
        target: Target,
        round: impl FnOnce(&mut Self, Label) -> Flow<()>,
        step: impl FnOnce(&mut Self, Label),
    ) -> Flow<Slot> {
        let b = self.b;
        b.repeat(|label| {
            let (block, (flow, exit)) =
                b.capture(|| self.with_exit(Some(target), label, |this| round(this, label)));
            reached(flow)?;
            match exit.next_round {
                Some(next) => b.emit(Statement::Block(next.into(), block)),
                None => block.into_iter().for_each(|statement| b.emit(statement)),
            }
            step(self, label);
            Ok(exit.slot)
        })
    }
}
