//! From a twin's syntax tree to the IR.

mod bundle;
mod call;
mod control;
mod entry;
mod expression;
mod guard;
mod intrinsics;
mod iteration;
mod matrix;
mod operators;
mod path;
mod pattern;
mod place;
mod reduction;
mod value;

use std::collections::HashMap;

pub(crate) use bundle::Bundle;
pub(crate) use entry::{Frame, lower};
use value::{Place, Slot, Val};

use crate::Refusal;
use crate::passes::Team;
use usm_ir::{Builder, Features, Label, Value};
use usm_language::twin::syntax::{Local, Target};
use usm_language::twin::{Twin, Ty};

/// Why an expression has no value.
enum Stop {
    /// Control does not reach its end, so nothing after it is lowered.
    Diverged,
    Refused(Refusal),
}

type Flow<T = Val> = Result<T, Stop>;

/// Catches divergence, where control may arrive by another way.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::Diverged) => Ok(None),
        other => other.map(Some),
    }
}

/// Where a work-item is, slowest dimension first.
#[derive(Clone, Copy)]
struct Position {
    /// The id, counted from zero.
    index: [Value; 3],
    /// The id, counted from the start of the range.
    id: [Value; 3],
    size: [Value; 3],
    group_id: [Value; 3],
}

struct Lowerer<'a> {
    b: &'a Builder,
    team: Team,
    features: Features,
    position: Position,
    frame: Function,
    /// The functions that are being inlined, outermost first.
    callers: Vec<Twin>,
    /// How many calls have been inlined.
    calls: usize,
}

/// The function that is being lowered.
#[derive(Default)]
struct Function {
    locals: HashMap<Local, Binding>,
    /// What can be left: the function itself, then each enclosing loop and labelled block.
    exits: Vec<Exit>,
    result: Option<&'static Ty>,
    /// The path of its module.
    module: &'static str,
    /// The alternatives that the pattern before a guard is being tried with.
    way: guard::Way,
}

enum Binding {
    Bound(Place),
    /// Declared without a value. Failing a type from rustc, the first assignment gives it one.
    Deferred(Slot),
}

struct Exit {
    target: Option<Target>,
    label: Label,
    /// Whether anything breaks to `label`.
    used: bool,
    /// Receives what it is left with.
    slot: Slot,
    /// The end of the body of a loop, once something continues it.
    next_round: Option<Label>,
}

impl Lowerer<'_> {
    fn refuse<T>(&self, reason: impl Into<String>) -> Flow<T> {
        Err(Stop::Refused(Refusal::new(reason, self.b.line.get())))
    }

    /// Lowers something that is on another line.
    fn at<T>(&mut self, number: u32, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.line.get();
        self.b.line.set(usm_ir::Line { number, ..outer });
        let result = lower(self);
        self.b.line.set(outer);
        result
    }
}
