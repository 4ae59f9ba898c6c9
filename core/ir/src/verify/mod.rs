//! Checks the IR, so that a fault of the compiler is an error and not a wrong result.
//!
//! It runs in every build, on the lowered kernel and on the finished one. A build with debug
//! assertions, as every test is, also runs it after each pass.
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

use super::{Builder, Declaration, Definition, Space, Statement, Value};

/// What is wrong, in words for a maintainer.
type Verdict = Result<(), String>;

/// How far the translation has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// As the lowering wrote it.
    Lowered,
    /// Between two passes.
    Underway,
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

    /// How a message names a value.
    fn describe(&self, value: Value) -> String {
        match self.definition(value) {
            Definition { name: Some(name), op, .. } => format!("`{name}` ({op:?})"),
            Definition { op, .. } => format!("a value ({op:?})"),
        }
    }
}

/// Checks `body`, which `builder` wrote.
pub fn verify(builder: &Builder, body: &[Statement], stage: Stage) -> Result<(), String> {
    let (values, variables) = (&builder.values.borrow(), &builder.variables.borrow());
    let code = Code { builder, values, variables, spaces: builder.spaces(), stage };
    // Each relies on those before it.
    scopes::check(&code, body)?;
    types::check(&code, body)?;
    bounds::check(&code, body)?;
    read_only::check(&code, body)
}
