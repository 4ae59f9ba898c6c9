//! Finds the `&mut T` parameters whose old value a kernel never sees, so that the runtime need not
//! zero or migrate their arrays.

use std::collections::HashMap;

use usm_ir::{Builder, Exit, Label, Op, Region, Statement, Value};

/// Whether every way through `body` that does not fault stores to `element` before any load.
pub(crate) fn stores_first(builder: &Builder, body: &[Statement], element: Value) -> bool {
    let region = builder.target(element).0;
    let mut search = Search { builder, element, region, breaks: HashMap::new(), read_early: false };
    search.block(body, true) && !search.read_early
}

struct Search<'a> {
    builder: &'a Builder,
    element: Value,
    region: Region,
    /// For each label, whether some break to it comes before the store.
    breaks: HashMap<Label, bool>,
    read_early: bool,
}

impl Search<'_> {
    /// Says whether the element is stored wherever the end of `block` is reached.
    fn block(&mut self, block: &[Statement], mut unstored: bool) -> bool {
        for statement in block {
            match statement {
                Statement::Store(pointer, _) if *pointer == self.element => unstored = false,
                Statement::Let(value) => {
                    let definition = self.builder.definition(*value);
                    let loads = matches!(definition.op, Op::Load { .. })
                        && self.builder.target(definition.operands[0]).0 == self.region;
                    self.read_early |= loads && unstored;
                }
                Statement::Check { site, .. } => {
                    self.read_early |=
                        unstored && self.builder.sites.borrow()[*site].reads_variables;
                }
                Statement::If(_, then, otherwise) => {
                    unstored = !(self.block(then, unstored) & self.block(otherwise, unstored));
                }
                Statement::Block(Exit { label, .. }, body) => {
                    unstored =
                        !self.block(body, unstored) | self.breaks.remove(label).unwrap_or(false);
                }
                // A later round has stored at least what the first has.
                Statement::Loop(Exit { label, .. }, _, body) => {
                    self.block(body, unstored);
                    unstored = self.breaks.remove(label).unwrap_or(false);
                }
                Statement::Break(label, _) => {
                    *self.breaks.entry(*label).or_default() |= unstored;
                    return true;
                }
                _ => {}
            }
        }
        !unstored
    }
}
