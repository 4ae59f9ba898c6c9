//! Statements, and the jumps between them.

use std::fmt::Write;

use usm_ir::{Exit, Op, Statement, Value, leaves};

use super::{Writer, emit};

impl Writer<'_> {
    /// A new label, which is placed later.
    pub(crate) fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    pub(crate) fn place(&mut self, label: usize) {
        let _ = writeln!(self.code, "L{label}:");
    }

    /// Places a label that a loop jumps back to. The compiler has unrolled it as far as pays.
    pub(crate) fn loop_head(&mut self, label: usize) {
        self.place(label);
        emit!(self, ".pragma \"nounroll\"");
    }

    pub(super) fn statements(&mut self, block: &[Statement]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(value) => {
                let start = self.code.len();
                self.define(*value);
                // The user's name goes after the last instruction that it took.
                if let Some(name) =
                    self.kernel[*value].name.as_ref().filter(|_| self.code.len() > start)
                {
                    self.code.pop();
                    self.comment(" ", name);
                }
            }
            Statement::Store(pointer, value) => self.store(*pointer, *value),
            Statement::If(test, then, otherwise) => self.branch(*test, then, otherwise),
            Statement::Block(exit, body) => self.enclosing(exit, |this| this.statements(body)),
            Statement::Loop(exit, _, body) => self.enclosing(exit, |this| {
                let head = this.label();
                this.loop_head(head);
                this.statements(body);
                emit!(this, "bra L{head}");
            }),
            Statement::Break(label, _) => {
                let label = self.exits[label];
                emit!(self, "bra L{label}");
            }
            Statement::Barrier { mask, .. } => self.barrier(*mask),
            Statement::Fence(scope) => self.fence(*scope),
            // The driver would put a short arm under a predicate, where it takes time in every work-item. It
            // does not do so with this instruction, which only tells a profiler.
            Statement::Rare => emit!(self, "pmevent 0"),
            Statement::Unroll => {}
            Statement::Comment(text) => self.comment("    ", text),
            Statement::Check { .. } | Statement::Item(..) | Statement::Print(..) => {
                unreachable!("a finished kernel has none")
            }
        }
    }

    fn comment(&mut self, space: &str, text: &str) {
        // The driver refuses any other character, even here.
        let text = text.replace(|c: char| !c.is_ascii_graphic(), " ");
        let _ = writeln!(self.code, "{space}// {text}");
    }

    fn enclosing(&mut self, exit: &Exit, write: impl FnOnce(&mut Self)) {
        let end = self.label();
        self.exits.insert(exit.label, end);
        write(self);
        self.place(end);
    }

    fn jump_if(&mut self, test: Value, holds: bool, label: usize) {
        if self.kernel[test].op == Op::Not {
            return self.jump_if(self.kernel[test].operands[0], !holds, label);
        }
        let (test, not) = (self.operand(test), if holds { "" } else { "!" });
        emit!(self, "@{not}{test} bra L{label}");
    }

    fn branch(&mut self, test: Value, then: &[Statement], otherwise: &[Statement]) {
        if let [Statement::Break(label, _)] = then {
            self.jump_if(test, true, self.exits[label]);
            return self.statements(otherwise);
        }
        let second = self.label();
        self.jump_if(test, false, second);
        self.statements(then);
        let end = (!otherwise.is_empty() && !leaves(then)).then(|| self.label());
        end.inspect(|end| emit!(self, "bra L{end}"));
        self.place(second);
        self.statements(otherwise);
        end.inspect(|&end| self.place(end));
    }
}
