//! A function's syntax, with the types and callees that rustc found.
//!
//! A tree is built once for each function and never freed, so its nodes are plain references.
//! What builds one is never inlined, which would only make a user's build slower.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{Reflect, Ty};
pub use usm_ir::Binary;
use usm_ir::print::Format;

/// Builds the tree of one function.
pub type Twin = fn() -> Function;

/// An expression or a statement.
pub type Node = &'static Expr;

/// Keeps a value for the rest of the process.
#[inline(never)]
pub fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// Keeps a list for the rest of the process.
#[inline(never)]
pub fn list<T: Copy>(items: &[T]) -> &'static [T] {
    items.to_vec().leak()
}

/// The description of a type.
#[inline(never)]
pub fn ty<T: Reflect + ?Sized>() -> &'static Ty {
    keep(T::__ty())
}

/// A value that rustc computed.
#[inline(never)]
pub fn constant<T: Reflect>(name: &'static str, value: &T) -> Node {
    let mut bits = Vec::new();
    value.__scalars(&mut bits);
    keep(Expr::Constant(name, ty::<T>(), bits.leak()))
}

/// An operator on this line that is taken to be built in, and that may be a compound assignment.
#[inline(never)]
pub fn built_in(line: u32, op: Binary, assigns: bool, left: Node, right: Node) -> Node {
    let expr = match assigns {
        true => Expr::Compound(op, left, right, None, true),
        false => Expr::Binary(op, left, right, None),
    };
    keep(Expr::At(line, keep(expr)))
}

/// Where the builder of a large function keeps its trees, by their numbers.
#[derive(Default)]
pub struct Pins {
    /// Its expressions and statements.
    pub nodes: Pinned<Expr>,
    /// Its patterns.
    pub patterns: Pinned<Pattern>,
}

/// Trees of one sort.
pub struct Pinned<T: 'static>(RefCell<HashMap<u32, &'static T>>);

impl<T> Default for Pinned<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Pinned<T> {
    /// Keeps a tree.
    #[inline(never)]
    pub fn set(&self, number: u32, tree: &'static T) {
        self.0.borrow_mut().insert(number, tree);
    }

    /// Builds a tree, and keeps it.
    #[inline(never)]
    pub fn build(&self, number: u32, build: &dyn Fn() -> &'static T) {
        self.set(number, build());
    }

    /// A tree that has been kept.
    #[inline(never)]
    pub fn get(&self, number: u32) -> &'static T {
        self.0.borrow()[&number]
    }
}

/// Each field of a variable that is a tuple of type `ty`.
pub fn spread(tuple: Local, ty: &Ty) -> &'static [Node] {
    let Ty::Record(_, fields) = ty else { unreachable!("arguments are a tuple") };
    let whole = keep(Expr::Local(tuple));
    Vec::from_iter(fields.iter().map(|(name, _)| keep(Expr::Field(whole, name)))).leak()
}

/// One function, with its generic parameters chosen.
#[derive(Debug)]
pub struct Function(pub Definition);

/// The parts of a [`Function`].
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    /// Its name.
    pub name: &'static str,
    /// The path of the module that it is in, which decides what fields it sees.
    pub module: &'static str,
    /// The file that it is in.
    pub file: &'static str,
    /// Whether it is `async`.
    pub waits: bool,
    /// Its parameters.
    pub parameters: &'static [(&'static Pattern, &'static Ty)],
    /// What it returns.
    pub result: &'static Ty,
    /// Its body.
    pub body: Node,
}

impl Function {
    /// Vouches for a tree.
    ///
    /// # Safety
    ///
    /// It is the tree of a function that rustc accepts. The translation does not check again who
    /// may write what.
    pub unsafe fn new(definition: Definition) -> Self {
        Self(definition)
    }
}

/// A variable, numbered within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local(pub u32);

/// A loop or a labelled block, numbered within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(pub u32);

/// What a call runs.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// A function of the user's.
    Function(Twin),
    /// The constructor of this tuple struct.
    Constructor(&'static Ty),
    /// Something built in, which its name and its receiver identify.
    Intrinsic,
    /// Nothing, since it is not certain what rustc chose. The reason follows the function's name.
    Refused(&'static str),
}

/// A call of a function or a method.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// What runs.
    pub callee: Callee,
    /// The last word of its path.
    pub name: &'static str,
    /// The arguments, after any receiver.
    pub arguments: &'static [Node],
    /// The receiver of a method.
    pub receiver: Option<Node>,
    /// The result's type, for the conversions that depend on it.
    pub result: Option<&'static Ty>,
    /// Whether `.await` follows.
    pub awaited: bool,
}

/// One arm of a `match`.
#[derive(Clone, Copy, Debug)]
pub struct Arm(pub &'static Pattern, pub Option<Node>, pub Node);

/// What a panic says, as it is written; and whether the host formats values into that.
#[derive(Clone, Copy, Debug)]
pub struct Message(pub &'static str, pub bool);

/// The kinds of expression. An operator has the twin of the user's implementation, if it is one.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants are Rust's expressions, with their parts in order")]
pub enum Expr {
    /// What follows is on this line.
    At(u32, Node),
    Constant(&'static str, &'static Ty, &'static [u64]),
    Local(Local),
    Negate(Node, Option<Twin>),
    Not(Node, Option<Twin>),
    Binary(Binary, Node, Node, Option<Twin>),
    /// The flag says whether both sides are known, even in generic code, to be Rust's own numbers.
    Compound(Binary, Node, Node, Option<Twin>, bool),
    Assign(Node, Node),
    And(Node, Node),
    Or(Node, Node),
    Cast(Node, &'static Ty),
    Deref(Node),
    Borrow(Node),
    Field(Node, &'static str),
    Index(Node, Node),
    /// The flag says whether the end is included.
    Range(Option<Node>, Option<Node>, bool),
    Tuple(&'static [Node]),
    Array(&'static Ty, &'static [Node]),
    Repeat(&'static Ty, Node),
    Struct(&'static Ty, &'static [(&'static str, Node)], Option<Node>),
    /// `Some` or `Ok` if the flag is set, else `None` or `Err`.
    Variant(&'static Ty, bool, Option<Node>),
    Call(Call),
    Block(Option<Target>, &'static [Node], Option<Node>),
    /// A statement, with its type, its value and its `else`.
    Let(&'static Pattern, Option<&'static Ty>, Node, Option<Node>),
    /// A `let` without a value: each variable, with its name and its type.
    Declare(&'static [(Local, &'static str, Option<&'static Ty>)]),
    /// Control flow, with the type that rustc coerced each of its values to.
    Typed(Option<&'static Ty>, Node),
    /// The `let` of a condition.
    Matches(&'static Pattern, Node),
    If(Node, Node, Option<Node>),
    Match(Node, &'static [Arm]),
    /// A `while` has a condition.
    Loop(Target, Option<Node>, Node),
    For(Target, &'static Pattern, Node, Node),
    Break(Target, Option<Node>),
    Continue(Target),
    Return(Option<Node>),
    /// The `?` operator. The flag says whether the error changes its type.
    Try(Node, bool),
    Assert(Node, Message),
    Panic(Message),
    Print(Format, &'static [Node]),
}

/// A value in a pattern.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// An integer or a truth value, of the type that is matched.
    Integer(i128),
    /// The bits of a float, read as `f32` and as `f64`.
    Float(u32, u64),
    /// A constant.
    Constant(Node),
}

/// The kinds of pattern.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants are Rust's patterns, with their parts in order")]
pub enum Pattern {
    Any,
    Bind {
        local: Local,
        name: &'static str,
        by_ref: bool,
        mutable: bool,
        inner: Option<&'static Pattern>,
    },
    Equal(Bound),
    /// The flag says whether the end is included.
    Range(Option<Bound>, Option<Bound>, bool),
    /// A tuple, a tuple struct, an array or a slice: what is before `..`, at it and after it.
    Sequence(&'static [&'static Pattern], Option<&'static Pattern>, &'static [&'static Pattern]),
    Struct(&'static [(&'static str, &'static Pattern)]),
    /// `Some` or `Ok` if the flag is set, else `None` or `Err`.
    Variant(bool, Option<&'static Pattern>),
    Deref(&'static Pattern),
    Or(&'static [&'static Pattern]),
}

impl Pattern {
    /// The patterns directly inside it.
    pub fn children(&self) -> Vec<&'static Self> {
        match *self {
            Self::Any | Self::Equal(_) | Self::Range(..) => Vec::new(),
            Self::Bind { inner, .. } | Self::Variant(_, inner) => inner.into_iter().collect(),
            Self::Sequence(before, rest, after) => {
                before.iter().chain(&rest).chain(after).copied().collect()
            }
            Self::Struct(fields) => fields.iter().map(|(_, pattern)| *pattern).collect(),
            Self::Deref(inner) => vec![inner],
            Self::Or(alternatives) => alternatives.to_vec(),
        }
    }

    /// Whether it declares a variable.
    pub fn binds(&self) -> bool {
        matches!(self, Self::Bind { .. }) || self.children().into_iter().any(Self::binds)
    }

    /// Whether it does so inside a `|`.
    pub fn binds_in_alternatives(&self) -> bool {
        matches!(self, Self::Or(_)) && self.binds()
            || self.children().into_iter().any(Self::binds_in_alternatives)
    }
}
