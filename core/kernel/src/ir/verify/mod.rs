//! Checks the IR, so that a fault of the compiler is an error and not a wrong result.
//!
//! It runs in every build: on a kernel's body once that is lowered, and on the finished kernel.
//!
//! | Module | Checks that |
//! |---|---|
//! | `scopes` | each value is defined before its use, and each `break` is inside its target |
//! | `types` | operands have the right types, and pointers the right address spaces |
//! | `bounds` | each access has a check that leads to it, or a recorded reason to need none |
//! | `read_only` | nothing is stored through an argument that the kernel may only read |

mod bounds;
mod read_only;
mod scopes;
#[cfg(test)]
mod tests;
mod types;

use super::{Builder, Declaration, Definition, Op, Space, Statement, Value};

/// What is wrong, in words for a maintainer.
type Verdict = Result<(), String>;

/// How far the translation has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// The body of one work-item. The values with numbers below this one are defined around it.
    Lowered(usize),
    /// All that an emitter gets.
    Finished,
}

struct Code<'a> {
    builder: &'a Builder,
    values: &'a [Definition],
    variables: &'a [Declaration],
    spaces: Vec<Space>,
    stage: Stage,
}

impl Code<'_> {
    fn definition(&self, value: Value) -> &Definition {
        &self.values[value.0]
    }

    /// The pointer that a statement follows, and whether it writes there.
    fn access(&self, statement: &Statement) -> Option<(Value, bool)> {
        match *statement {
            Statement::Store(pointer, _) => Some((pointer, true)),
            Statement::Let(value) => match self.definition(value) {
                Definition { op: Op::Load { .. }, operands, .. } => Some((operands[0], false)),
                Definition { op: Op::Atomic(_), operands, .. } => Some((operands[0], true)),
                _ => None,
            },
            _ => None,
        }
    }

    /// How a message names a value.
    fn describe(&self, value: Value) -> String {
        match self.definition(value) {
            Definition { name: Some(name), op, .. } => format!("`{name}` ({op:?})"),
            Definition { op, .. } => format!("a value ({op:?})"),
        }
    }
}

/// Checks `body`, which `builder` wrote.
pub(crate) fn verify(builder: &Builder, body: &[Statement], stage: Stage) -> Verdict {
    let (values, variables) = (&builder.values.borrow(), &builder.variables.borrow());
    let code = Code { builder, values, variables, spaces: builder.spaces(), stage };
    // Each relies on those before it.
    scopes::check(&code, body)?;
    types::check(&code, body)?;
    bounds::check(&code, body)?;
    read_only::check(&code, body)
}
