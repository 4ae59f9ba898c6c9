//! Statements: the order of a kernel's operations, and its structured control flow.

use nanoserde::{DeBin, SerBin};
use smallvec::SmallVec;

use crate::{Label, Level, Scope, Value};

/// A sequence of statements. A value may be used from its `Let` to the end of that block.
pub type Block = Vec<Statement>;

/// The place after a block or a loop, where its breaks arrive.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct Exit {
    /// What they name it by.
    pub label: Label,
    /// The values that each of them gives. A block that has any does not just run to its end.
    pub results: Vec<Value>,
}

impl From<Label> for Exit {
    fn from(label: Label) -> Self {
        Self { label, results: Vec::new() }
    }
}

/// A value that one round of a loop hands to the next.
#[derive(Clone, Copy, Debug, SerBin, DeBin)]
pub struct Carried {
    /// What the body knows it by.
    pub value: Value,
    /// What it is in the first round.
    pub first: Value,
    /// What it is in the next round. This is read at the end of the body.
    pub next: Value,
}

/// One step of a kernel.
#[derive(Clone, Debug, SerBin, DeBin)]
pub enum Statement {
    /// Computes a value.
    Let(Value),
    /// Writes the second value where the first points.
    Store(Value, Value),
    /// Runs the first block if the value is true, else the second.
    If(Value, Block, Block),
    /// Runs a block once.
    Block(Exit, Block),
    /// Runs a block again and again.
    Loop(Exit, Vec<Carried>, Block),
    /// Runs the user's code once, as the work-item with this id. A fault may leave it, with any
    /// results. A finished kernel has none.
    Item(Exit, [Value; 3], Block),
    /// Goes to the exit of an enclosing statement, with its results.
    Break(Label, Vec<Value>),
    /// Faults unless `ok`. A finished kernel has none.
    Check {
        /// The condition.
        ok: Value,
        /// An index into the kernel's sites.
        site: usize,
        /// The numbers that the site's message names.
        details: Vec<Value>,
    },
    /// Waits for the work-group, or for the hardware lanes in a mask, and orders their memory.
    Barrier {
        /// Who waits.
        level: Level,
        /// The lanes of a sub-group, in a finished kernel.
        mask: Option<Value>,
        /// An index into the kernel's sites.
        site: usize,
    },
    /// A sequentially consistent fence.
    Fence(Scope),
    /// Prints scalars, by an index into the kernel's prints. A finished kernel has none.
    Print(usize, Vec<Value>),
    /// Asks for the loop that it stands in to be unrolled, so that the loads of several rounds
    /// overlap.
    Unroll,
    /// Starts an arm that only a fault leads to, if the driver [only assembles](crate::Features::only_assembles).
    Rare,
    /// Says where the code that follows came from.
    Comment(String),
}

/// The list of a statement's operands, for either kind of reference to it.
macro_rules! operands {
    ($statement:expr, $iter:ident, $($borrow:tt)*) => {
        match $statement {
            Statement::Store(pointer, value) => [pointer, value].into_iter().collect(),
            Statement::If(test, ..) => [test].into_iter().collect(),
            Statement::Loop(_, carried, _) => {
                carried.$iter().map(|carried| $($borrow)* carried.first).collect()
            }
            Statement::Item(_, id, _) => id.$iter().collect(),
            Statement::Check { ok, details, .. } => [ok].into_iter().chain(details).collect(),
            Statement::Barrier { mask, .. } => mask.$iter().collect(),
            Statement::Break(_, values) | Statement::Print(_, values) => values.$iter().collect(),
            _ => SmallVec::new(),
        }
    };
}

macro_rules! blocks {
    ($statement:expr) => {
        match $statement {
            Statement::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Statement::Block(_, body)
            | Statement::Loop(_, _, body)
            | Statement::Item(_, _, body) => [Some(body), None],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    };
}

impl Statement {
    /// A barrier of the whole work-group that the compiler adds, and so has no site of its own.
    pub const BARRIER: Self = Self::Barrier { level: Level::Group, mask: None, site: 0 };

    /// A break that gives no results.
    pub fn leave(label: Label) -> Self {
        Self::Break(label, Vec::new())
    }

    /// The values that it reads as it starts. Those of a `Let` are in its value's definition.
    pub fn operands(&self) -> SmallVec<[Value; 3]> {
        let operands: SmallVec<[&Value; 3]> = operands!(self, iter, &);
        operands.into_iter().copied().collect()
    }

    /// The same, to be replaced.
    pub fn operands_mut(&mut self) -> SmallVec<[&mut Value; 3]> {
        operands!(self, iter_mut, &mut)
    }

    /// The blocks directly inside it.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        blocks!(self)
    }

    /// The same, to be changed.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        blocks!(self)
    }

    /// Its exit, if breaks can leave it.
    pub fn exit(&self) -> Option<&Exit> {
        match self {
            Self::Block(exit, _) | Self::Loop(exit, ..) | Self::Item(exit, ..) => Some(exit),
            _ => None,
        }
    }

    /// The same, to be changed.
    pub fn exit_mut(&mut self) -> Option<&mut Exit> {
        match self {
            Self::Block(exit, _) | Self::Loop(exit, ..) | Self::Item(exit, ..) => Some(exit),
            _ => None,
        }
    }

    /// What it carries from round to round, if it is a loop.
    pub fn carried(&self) -> &[Carried] {
        if let Self::Loop(_, carried, _) = self { carried } else { &[] }
    }

    /// The values that it defines itself.
    pub fn defines(&self) -> impl Iterator<Item = Value> {
        let own = if let Self::Let(value) = self { Some(*value) } else { None };
        let results = self.exit().into_iter().flat_map(|exit| exit.results.iter().copied());
        own.into_iter().chain(results).chain(self.carried().iter().map(|carried| carried.value))
    }

    /// Whether `test` holds for it, or for a statement inside it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.blocks().flatten().any(|inner| inner.contains(test))
    }
}

/// Whether every way through a block ends in a break.
pub fn leaves(block: &[Statement]) -> bool {
    match block.last() {
        Some(Statement::Break(..)) => true,
        Some(Statement::If(_, then, otherwise)) => leaves(otherwise) && leaves(then),
        _ => false,
    }
}

/// Calls `visit` for every statement, in order, each before those inside it.
pub fn walk<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        statement.blocks().for_each(|inner| walk(inner, visit));
    }
}

/// As [`walk`], where `visit` may change each.
pub fn walk_mut(block: &mut [Statement], visit: &mut impl FnMut(&mut Statement)) {
    for statement in block {
        visit(statement);
        statement.blocks_mut().for_each(|inner| walk_mut(inner, visit));
    }
}

/// How many statements there are in a block, with those inside them.
pub fn size(block: &[Statement]) -> usize {
    let mut statements = 0;
    walk(block, &mut |_| statements += 1);
    statements
}
