//! Statements, as basic blocks. Those are written in the order of the source, so each follows the
//! blocks that dominate it, and one that cannot be reached is never written.

use rspirv::dr;
use rspirv::spirv::{Op as Code, Word};

use super::{Writer, ids};
use usm_ir::{Exit, Label, Statement};

impl Writer<'_> {
    pub(crate) fn begin(&mut self, label: Word) {
        let label = Some(dr::Instruction::new(Code::Label, None, Some(label), Vec::new()));
        self.blocks.push(dr::Block { label, instructions: Vec::new() });
        self.is_open = true;
    }

    /// Ends the current block with a jump, if there is such a block. Says whether there was.
    pub(crate) fn jump(&mut self, to: Word) -> bool {
        if self.is_open {
            self.perform(Code::Branch, ids(&[to]));
        }
        std::mem::take(&mut self.is_open)
    }

    pub(crate) fn statements(&mut self, block: &[Statement]) {
        for statement in block {
            if self.is_open {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(value) if self.kernel.is_copied_at_once(*value) => {}
            Statement::Let(value) => {
                let id = self.operation(*value);
                self.define(*value, id);
            }
            Statement::Store(pointer, value) => self.store(*pointer, *value),
            Statement::If(test, then, otherwise) => {
                let (test, [yes, no, after]) =
                    (self.value(*test), [(); 3].map(|()| self.globals.id()));
                let no = if otherwise.is_empty() { after } else { no };
                self.perform(Code::BranchConditional, ids(&[test, yes, no]));
                let mut goes_on = no == after;
                for (label, branch) in [(yes, then), (no, otherwise)] {
                    if label != after {
                        self.begin(label);
                        self.statements(branch);
                        goes_on |= self.jump(after);
                    }
                }
                if goes_on {
                    self.begin(after);
                }
            }
            Statement::Block(Exit { label, .. }, body) => {
                self.statements(body);
                self.close(*label);
            }
            Statement::Loop(Exit { label, .. }, _, body) => {
                let head = self.globals.id();
                self.jump(head);
                self.begin(head);
                self.statements(body);
                self.jump(head);
                self.close(*label);
            }
            Statement::Break(label, _) => {
                let exit = *self.exits.entry(*label).or_insert_with(|| self.globals.id());
                self.jump(exit);
            }
            Statement::Barrier { mask, .. } => self.barrier(mask.is_some()),
            Statement::Fence(scope) => self.fence(*scope),
            // SPIR-V lets no compiler assume that a loop ends.
            Statement::Unroll | Statement::Rare | Statement::Comment(_) => {}
            Statement::Check { .. } | Statement::Item(..) | Statement::Print(..) => {
                unreachable!("a finished kernel has none")
            }
        }
    }

    /// Goes on after a labelled statement, where its breaks arrive.
    fn close(&mut self, label: Label) {
        if let Some(exit) = self.exits.remove(&label) {
            self.jump(exit);
            self.begin(exit);
        }
    }
}
