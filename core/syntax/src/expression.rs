//! Expressions and statements.

use nanoserde::{DeBin, SerBin};

use crate::{Id, Name, Pattern, Question};

/// The kinds of expression. A question is about the expression's type, unless its variant says more.
#[derive(Debug, SerBin, DeBin)]
#[expect(missing_docs, reason = "the variants are Rust's expressions, with their parts in order")]
pub enum Expr {
    /// What follows is on this line.
    At(u32, Box<Expr>),
    /// The whole body of a method that only the host can run, with the reason.
    Refused(String),
    Literal(Literal, Question),
    Truth(bool),
    /// The argument of `expect`.
    Text(String),
    /// What rustc computes, with its name.
    Constant(String, Question),
    /// A path that is a constant if the question has a value, and otherwise a function.
    Path(Question, Call),
    Local(Name),
    /// An operator has a question for the user's implementation.
    Negate(Box<Expr>, Question),
    Not(Box<Expr>, Question),
    Binary(Operator, Box<Expr>, Box<Expr>, Question),
    /// It also asks whether each side is known, even in generic code, to be one of Rust's own numbers.
    Compound(Operator, Box<Expr>, Box<Expr>, Question, Vec<Question>),
    /// It asks for `Index`, and where the place may be changed for `IndexMut` too.
    Index(Box<Expr>, Box<Expr>, Question, Option<Question>),
    Assign(Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Question),
    Deref(Box<Expr>),
    /// The flag says whether it is `&mut`.
    Borrow(bool, Box<Expr>),
    Field(Box<Expr>, String),
    /// The flag says whether the end is included.
    Range(Option<Box<Expr>>, Option<Box<Expr>>, bool),
    Tuple(Vec<Expr>),
    Array(Question, Vec<Expr>),
    /// The second question is about the length.
    Repeat(Question, Box<Expr>, Question),
    /// A struct or a variant with this name, its fields, and what follows `..`.
    Struct(Question, String, Vec<(String, Expr)>, Option<Box<Expr>>),
    Call(Call),
    /// A call of a value.
    Invoke(Box<Expr>, Vec<Expr>),
    /// The same, with a tuple of the arguments.
    Spread(Box<Expr>, Box<Expr>),
    Closure(Box<Closure>),
    /// It has an id if it has a label.
    Block(Option<Id>, Vec<Expr>, Option<Box<Expr>>),
    /// A statement, with the type that it names, its value and its `else`.
    Let(Pattern, Option<Question>, Box<Expr>, Option<Box<Expr>>),
    /// A `let` without a value: each variable, with its name and its type.
    Declare(Vec<(Id, String, Question)>),
    /// A value, or each that control flow leads to, with the type that rustc coerced it to.
    Typed(Question, Box<Expr>),
    /// The `let` of a condition.
    Matches(Pattern, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Match(Box<Expr>, Vec<Arm>),
    /// A `while` has a condition.
    Loop(Id, Option<Box<Expr>>, Box<Expr>),
    /// It asks for the user's `IntoIterator` and `Iterator`.
    For(Id, Pattern, Box<Expr>, Box<Expr>, Vec<Question>),
    Break(Name, Option<Box<Expr>>),
    Continue(Name),
    Return(Option<Box<Expr>>),
    /// `?`, which asks for the `From` of the error.
    Try(Box<Expr>, Question),
    Assert(Box<Expr>, Message),
    Panic(Message),
    /// It asks for what formats the values.
    Print(Question, Vec<Expr>),
    /// `local!`, which asks for the array's type, and for one that tells this array from others.
    LocalArray(Question, Question),
}

/// What a literal says. Its type decides what that means.
#[derive(Debug, SerBin, DeBin)]
pub enum Literal {
    /// A whole number.
    Integer(i128),
    /// The bits of a float, read as `f32` and as `f64`.
    Float(u32, u64),
    /// A byte string.
    Bytes(Vec<u8>),
}

/// An operator between two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
#[expect(missing_docs, reason = "the variants are Rust's operators")]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Operator {
    /// The name of its trait, which has `Assign` added if it `assigns`.
    pub fn trait_name(self, assigns: bool) -> String {
        match self {
            Self::Eq | Self::Ne => "PartialEq".into(),
            Self::Lt | Self::Le | Self::Gt | Self::Ge => "PartialOrd".into(),
            _ => format!("{self:?}{}", if assigns { "Assign" } else { "" }),
        }
    }

    /// Whether it borrows its operands, and gives a truth value.
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

/// A call of a function, a method or a constructor by its name.
#[derive(Debug, SerBin, DeBin)]
pub struct Call {
    /// The last word of its path.
    pub name: String,
    /// What runs.
    pub callee: Question,
    /// The user's implementations of the traits that the callee's bounds name.
    pub needs: Vec<Question>,
    /// The type of the result.
    pub result: Question,
    /// Whether it is written as a method, with the first argument before the dot.
    pub is_method: bool,
    /// For a method that every type has, the types whose bounds may give them another of its name.
    pub bounded: Vec<Question>,
    /// The arguments.
    pub arguments: Vec<Expr>,
    /// Whether `.await` follows.
    pub awaited: bool,
}

/// A closure.
#[derive(Debug, SerBin, DeBin)]
pub struct Closure {
    /// Whether it is `move`.
    pub moves: bool,
    /// The variables from outside that it names.
    pub captures: Vec<Capture>,
    /// Its parameters, with their types.
    pub parameters: Vec<(Pattern, Question)>,
    /// The type that it returns.
    pub result: Question,
    /// Its body.
    pub body: Expr,
}

/// A variable that a closure names.
#[derive(Debug, SerBin, DeBin)]
pub struct Capture {
    /// Which one.
    pub id: Id,
    /// Whether it is declared as `mut`.
    pub is_mutable: bool,
    /// The parts of it that the closure may change.
    pub changes: Vec<Change>,
}

/// A use of a variable that may change it.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Change {
    /// The fields that lead to the part.
    pub fields: Vec<String>,
    /// Whether it is an index, a `*` or a call, which change what a reference refers to and not the
    /// reference.
    pub is_indirect: bool,
}

/// One arm of a `match`.
#[derive(Debug, SerBin, DeBin)]
pub struct Arm {
    /// What it matches.
    pub pattern: Pattern,
    /// What follows `if`.
    pub guard: Option<Expr>,
    /// Its value.
    pub body: Expr,
}

/// What a panic says.
#[derive(Debug, SerBin, DeBin)]
pub struct Message {
    /// The text, as it is written.
    pub text: String,
    /// Whether the host formats values into that.
    pub has_values: bool,
}
