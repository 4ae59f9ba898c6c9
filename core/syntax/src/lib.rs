//! The syntax tree of a kernel or a function, as the macros hand it to the compiler.
//!
//! This crate is internal and has no stable API; depend on `usm`.
//!
//! A macro sees only syntax. Where the tree needs more, such as the type of a literal or the function
//! that a call runs, it holds a [`Question`], which rustc answers as it builds the user's crate. The
//! tree itself travels as a string of bytes, which costs that build next to nothing.

#![forbid(unsafe_code)]

mod expression;
mod pattern;

pub use expression::{Arm, Call, Capture, Change, Closure, Expr, Literal, Message, Operator};
use nanoserde::{DeBin, SerBin};
pub use pattern::{Bound, Pattern};

/// One function.
#[derive(Debug, SerBin, DeBin)]
pub struct Definition {
    /// Its name.
    pub name: String,
    /// The line of that name.
    pub line: u32,
    /// Whether it is `async`.
    pub waits: bool,
    /// Whether it stands in for a part of `core`. Its faults are then on its caller's line.
    pub is_library: bool,
    /// Its parameters, with their types.
    pub parameters: Vec<(Pattern, Question)>,
    /// The type that it returns.
    pub result: Question,
    /// Its body.
    pub body: Expr,
}

impl Definition {
    /// The bytes that stand for it in a user's program.
    pub fn encode(&self) -> Vec<u8> {
        self.serialize_bin()
    }

    /// The definition that [`encode`](Self::encode) gave these bytes for.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        Self::deserialize_bin(bytes).ok()
    }
}

/// The number of one of a function's answers.
#[derive(Clone, Copy, Debug, SerBin, DeBin)]
pub struct Question(pub u32);

/// A variable, a loop or a labelled block, numbered within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Id(pub u32);

/// The use of a variable or a label.
#[derive(Clone, Copy, Debug, SerBin, DeBin)]
pub enum Name {
    /// The macro could tell which is meant.
    Known(Id),
    /// It came through a `macro_rules!`, whose hygiene only rustc can see.
    Asked(Question),
}

/// The FNV-1a hash of a name, by which types refer to it.
pub const fn hash(name: &str) -> u64 {
    let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, name.as_bytes());
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        rest = tail;
    }
    hash
}
