//! Removes values that nothing uses, and stores to private variables that nothing reads.

use std::collections::HashSet;

use crate::ir::{Block, Builder, Op, Region, Space, Statement, Value, walk};

struct Liveness<'a> {
    builder: &'a Builder,
    spaces: Vec<Space>,
    values: Vec<bool>,
    read: HashSet<Region>,
}

/// Returns the rest, and which values it uses.
pub(crate) fn remove(builder: &Builder, body: Block) -> (Block, Vec<bool>) {
    let values = vec![false; builder.values.borrow().len()];
    let mut live = Liveness { builder, spaces: builder.spaces(), values, read: HashSet::new() };
    loop {
        let regions = live.read.len();
        walk(&body, &mut |statement| match statement {
            Statement::Let(value) if builder.definition(*value).op.has_effect() => {
                live.mark(vec![*value])
            }
            _ if live.keeps(statement) => live.mark(statement.operands()),
            _ => {}
        });
        if live.read.len() == regions {
            break;
        }
    }
    let body = super::rewrite(builder, body, &mut |statement| {
        if live.keeps(&statement) {
            builder.emit(statement);
        }
    });
    (body, live.values)
}

impl Liveness<'_> {
    fn keeps(&self, statement: &Statement) -> bool {
        match statement {
            Statement::Let(value) => self.values[value.0],
            Statement::Store(pointer, _) => {
                let region = self.builder.target(*pointer).0;
                self.spaces[region.0] != Space::Private || self.read.contains(&region)
            }
            _ => true,
        }
    }

    fn mark(&mut self, mut pending: Vec<Value>) {
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut self.values[value.0], true) {
                let definition = self.builder.definition(value);
                if let Op::Load { .. } = definition.op {
                    self.read.insert(self.builder.target(definition.operands[0]).0);
                }
                pending.extend(definition.operands);
            }
        }
    }
}
