//! From a twin's syntax tree to the IR.

mod bundle;
mod call;
mod chain;
mod closure;
mod coercion;
mod comparison;
mod constant;
mod control;
mod counted;
mod entry;
mod expression;
mod guard;
mod holes;
mod instance;
mod intrinsics;
mod iteration;
mod maths;
mod matrix;
mod operators;
mod parameters;
mod path;
mod pattern;
mod place;
mod reduction;
mod structs;
mod traits;
mod value;

use std::any::TypeId;

pub(crate) use bundle::{Bundle, Outline};
pub(crate) use entry::{Frame, lower};
use instance::Instance;
pub(crate) use maths::lower_maths;
use rustc_hash::FxHashMap;
use value::{Place, Slot, Val};

use crate::Refusal;
use crate::team::Team;
use usm_ir::{Builder, Features, Label, Value};
use usm_language::twin::Ty;
use usm_syntax::{Expr, Id};

type Node = &'static Expr;

/// Why an expression has no value.
enum Stop {
    /// Control does not reach its end, so nothing after it is lowered.
    Diverged,
    Refused(Refusal),
    /// What has been lowered rests on an [assumption](holes) that does not hold.
    Outdated,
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
    /// Whether work-items beyond the range run too.
    has_padding: bool,
    knowledge: &'a holes::Knowledge,
    offers: traits::Offers,
    /// The functions and the closures that are being inlined, outermost first.
    frames: Vec<Activation>,
    /// Which of those is being lowered. In the body of a `for`, it need not be the last.
    current: usize,
    /// The bodies that adaptors are giving their elements to.
    bodies: Vec<iteration::Body>,
    /// The memory of each `local!` in a function.
    local_arrays: FxHashMap<TypeId, Value>,
    /// How many calls have been inlined.
    calls: usize,
    /// How many values there were before, which do not count towards the limit.
    earlier_values: usize,
    /// The values that stand where a reduction [visits](chain) the element with that index.
    visits: Vec<Value>,
}

/// One call of a function or a closure.
struct Activation {
    instance: &'static Instance,
    /// Whether it is the function itself, and not a closure in it.
    is_function: bool,
    locals: FxHashMap<Id, Binding>,
    /// What can be left: the function itself, then each enclosing loop and labelled block.
    exits: Vec<Exit>,
    result: Option<&'static Ty>,
    /// The alternatives that the pattern before a guard is being tried with.
    way: guard::Way,
}

impl Activation {
    fn new(instance: &'static Instance) -> Self {
        let (locals, exits, way) = Default::default();
        Self { instance, is_function: false, locals, exits, result: None, way }
    }
}

enum Binding {
    Bound(Place),
    /// Declared without a value. The first assignment gives it its variables.
    Deferred(Slot),
}

struct Exit {
    target: Option<Id>,
    label: Label,
    /// Whether anything breaks to `label`.
    used: bool,
    /// Receives what it is left with.
    slot: Slot,
    /// The end of the body of a loop, once something continues it.
    next_round: Option<Label>,
}

impl<'a> Lowerer<'a> {
    fn new(
        b: &'a Builder,
        team: Team,
        features: Features,
        position: Position,
        knowledge: &'a holes::Knowledge,
    ) -> Self {
        Self {
            b,
            team,
            features,
            position,
            has_padding: false,
            knowledge,
            offers: Default::default(),
            frames: Vec::new(),
            current: 0,
            bodies: Vec::new(),
            local_arrays: Default::default(),
            calls: 0,
            earlier_values: 0,
            visits: Vec::new(),
        }
    }

    fn frame(&self) -> &Activation {
        &self.frames[self.current]
    }

    fn frame_mut(&mut self) -> &mut Activation {
        &mut self.frames[self.current]
    }

    fn instance(&self) -> &'static Instance {
        self.frame().instance
    }

    fn is_in_library(&self) -> bool {
        self.frames.get(self.current).is_some_and(|frame| frame.instance.definition.is_library)
    }

    /// Notes an effect that the arguments of the function at hand do not show.
    fn note_effect(&self) {
        let users = self.frames.iter().take(self.current + 1).map(|frame| frame.instance);
        let mut users = users.filter(|own| !own.definition.is_library);
        let (kernel, own) = (users.next(), users.next_back());
        let is_hidden = |own: &Instance| {
            !own.definition.waits && kernel.is_none_or(|kernel| !std::ptr::eq(own, kernel))
        };
        self.b.hides_effects.update(|already| already || own.is_some_and(is_hidden));
    }

    fn refuse<T>(&self, reason: impl Into<String>) -> Flow<T> {
        Err(Stop::Refused(Refusal::new(reason, self.b.line.get())))
    }

    /// Lowers something that is on another line. The library's code is on that of its caller.
    fn at<T>(&mut self, number: u32, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.line.get();
        if !self.is_in_library() {
            self.b.line.set(usm_ir::Line { number, ..outer });
        }
        let result = lower(self);
        self.b.line.set(outer);
        result
    }
}
