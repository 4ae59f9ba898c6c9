//! A way round a fault of PoCL 3.1. Where work-items branch apart after a conditional barrier, and
//! do not meet again inside that condition, some of them take the wrong branch.
//!
//! So in OpenCL C, a branch or a block that waits also ends in a barrier. The whole work-group
//! reaches its last statement that waits, or the kernel would have been refused. Each jump out of
//! the rest is put off until after that barrier, so the whole work-group reaches it too.

use crate::c::{Dialect, Writer};
use crate::waits;
use usm_ir::{Label, Statement, walk};

/// Holds the label of the jump that is put off, plus one. Were it not volatile, the driver could
/// put the jump back.
const FLAG: &str = "volatile uint leaving = 0;";

/// The part of a branch or a block that follows its last statement that waits.
pub(crate) struct Tail {
    number: usize,
    /// The labels of the blocks and loops inside it.
    inside: Vec<Label>,
    /// The labels of the jumps that are put off.
    leaves: Vec<Label>,
}

impl Writer<'_> {
    /// The inside of a branch or a block, which is `owner` or a part of it. Returns the jumps that
    /// are to be resumed after `owner`.
    pub(crate) fn rejoined(
        &mut self,
        owner: &Statement,
        block: &[Statement],
        looped: Option<Label>,
    ) -> Vec<Label> {
        let ends_well = matches!(block.last(), None | Some(Statement::Barrier { mask: None, .. }));
        if self.dialect != Dialect::OpenCl || ends_well || !waits(owner) {
            self.statements(block, looped);
            return Vec::new();
        }
        // If only the other branch waits, all of this one is a tail.
        let (mut jumps, mut rest) = (Vec::new(), block);
        if let Some(last) = block.iter().rposition(waits) {
            self.statements(&block[..last], looped);
            (jumps, rest) = (self.statement(&block[last], looped), &block[last + 1..]);
        }

        let (number, mut inside) = (self.text.len(), Vec::new());
        walk(rest, &mut |statement| inside.extend(statement.exit().map(|exit| exit.label)));
        self.tail = Some(Tail { number, inside, leaves: Vec::new() });
        self.resume(&jumps, looped);
        self.statements(rest, looped);
        let leaves = self.tail.take().expect("a tail does not wait, so none is inside it").leaves;
        if !leaves.is_empty() {
            self.line(format!("rejoin_{number}:;"));
            self.flag = Some(FLAG);
        }
        self.line(self.dialect.barrier());
        leaves
    }

    /// Puts off a jump if it leaves a tail, and returns whether it did.
    pub(crate) fn put_off(&mut self, label: Label) -> bool {
        let Some(tail) = self.tail.as_mut().filter(|tail| !tail.inside.contains(&label)) else {
            return false;
        };
        if !tail.leaves.contains(&label) {
            tail.leaves.push(label);
        }
        let line = format!("leaving = {}; goto rejoin_{};", label.0 + 1, tail.number);
        self.line(line);
        true
    }

    /// Makes whichever of these jumps was put off.
    pub(crate) fn resume(&mut self, jumps: &[Label], looped: Option<Label>) {
        for &label in jumps {
            self.line(format!("if (leaving == {}) {{", label.0 + 1));
            self.depth += 1;
            self.line("leaving = 0;");
            self.statement(&Statement::leave(label), looped);
            self.depth -= 1;
            self.line("}");
        }
    }
}
