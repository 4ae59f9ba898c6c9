//! What values are computed by, and the statements that order them.

use super::{Label, Value, Variable};

/// Something that differs between launches, and is passed to the driver as an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// One scalar of the by-value arguments.
    Value {
        /// Where its bytes start.
        offset: usize,
    },
    /// The address of an array argument.
    Array(usize),
    /// The number of its elements.
    Len(usize),
    /// Its extent along an axis.
    Shape(usize, usize),
    /// The first id of the range along an axis.
    Start(usize),
    /// The size of the range along an axis.
    Size(usize),
    /// What to add to the driver's group id along an axis.
    FirstGroup(usize),
    /// The number of partial results of a reduction.
    Partials,
    /// How many of the range's work-groups go into each of those.
    GroupsPerPartial,
    /// One in the launch that combines the partial results, else zero.
    Finishing,
    /// The address of the fault record.
    Fault,
    /// Zero, which the driver's compiler cannot know.
    Zero,
    /// The address of the buffer that it prints to.
    Print,
    /// The address of one of the kernel's tables, which come after the array arguments.
    Table(usize),
    /// Which of its command's operations the launch is, as a `u32`.
    Step,
}

/// An operation on two scalars of one type. Integers wrap. A divisor is not zero, a division does
/// not overflow, and a shift is by less than the width: the code before sees to that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are Rust's operators")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Binary {
    pub(crate) fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

/// A function of the C library, on `F32` or `F64`; or, from `Popcount` on, on `U32` or `U64`.
/// Its name in lower case is OpenCL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are C's functions")]
pub enum Math {
    Acos,
    Acosh,
    Asin,
    Asinh,
    Atan,
    Atan2,
    Atanh,
    Cbrt,
    Ceil,
    Copysign,
    Cos,
    Cosh,
    Erf,
    Erfc,
    Exp,
    Exp2,
    Expm1,
    Fabs,
    Floor,
    Fma,
    Fmax,
    Fmin,
    Fmod,
    Hypot,
    Log,
    Log10,
    Log1p,
    Log2,
    Pow,
    Rint,
    Round,
    Rsqrt,
    Sin,
    Sinh,
    Sqrt,
    Tan,
    Tanh,
    Trunc,
    Popcount,
    Clz,
    /// The high half of the product.
    MulHi,
}

/// A relaxed read-modify-write of a 32- or 64-bit integer, or an `Add` of a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are those of `std`'s atomics")]
pub enum Atomic {
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    Swap,
    /// Takes the expected value, then the new one.
    CompareSwap,
}

/// The largest set of work-items in which a value is the same, or which act together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// A whole work-group.
    #[default]
    Group,
    /// A sub-group.
    SubGroup,
    /// One work-item.
    Item,
}

/// What work-items compute together. A finished kernel has none: see `passes::collectives`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collective {
    /// All values combined.
    Reduce(crate::language::Combine),
    /// The values up to this one's, combined.
    InclusiveScan(crate::language::Combine),
    /// The values before this one's, combined.
    ExclusiveScan(crate::language::Combine),
    /// The value of the member that the second operand names, which exists.
    Read,
}

/// Why an [`Op::Offset`] stays inside its array. The verifier looks for the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    /// A check that the index is less than the length comes first.
    Checked(Value),
    /// The same, for the index along each axis of a grid.
    CheckedAxes(Value),
    /// The source reaches it only if this is true: it is in an `Option`, or a pattern has matched.
    Tested(Value),
    /// The index counts up to the length.
    Counted,
    /// It starts a shorter slice, and is not followed itself.
    SubSlice,
    /// The runtime has checked the array's length against the range.
    Launch,
    /// The array has an element for each member of the work-group.
    Member,
}

/// How a value is computed from its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// A scalar with these bits.
    Constant(u64),
    /// A null pointer.
    Null,
    /// An argument of the launch.
    Input(Input),
    /// The driver's id of the work-group along an axis.
    GroupId(usize),
    /// The id within the work-group along an axis.
    LocalId(usize),
    /// A pointer to a variable.
    Address(Variable),
    /// What the operand points to.
    Load {
        /// Whether the memory has to be read exactly once.
        volatile: bool,
    },
    /// The negative of a float.
    Negate,
    /// The bitwise or logical complement.
    Not,
    /// Two operands combined.
    Binary(Binary),
    /// A function of the operands.
    Math(Math),
    /// Another scalar type, as by `as`. A float that becomes an integer is within its range.
    Convert,
    /// The same bits as another scalar type, or an address as a pointer to global memory.
    Bitcast,
    /// The second operand if the first is true, else the third.
    Select,
    /// An array or a struct of the operands.
    Aggregate,
    /// An element or a field of the operand.
    Extract(usize),
    /// A pointer to an element or a field of what the operand points to.
    Part(usize),
    /// A pointer moved on by so many values. A third operand says whether it may be followed.
    Offset(Bounds),
    /// The value that the first operand pointed to, before it was changed with the others.
    Atomic(Atomic),
    /// The first operand of the hardware lane that the second names, among the mask in the third.
    Shuffle,
    /// The operand, which is known to be the same at this level.
    Uniform(Level),
    /// An operation of a whole work-group or sub-group, at an index into the kernel's sites.
    Collective(Level, Collective, usize),
}

impl Op {
    /// Whether it is the same everywhere in a kernel, and so needs no statement.
    pub fn is_ambient(self) -> bool {
        use Op::{Address, Constant, GroupId, Input, LocalId, Null};
        matches!(self, Constant(_) | Null | Input(_) | GroupId(_) | LocalId(_) | Address(_))
    }

    /// Whether it has to run even if its value is not used.
    pub fn has_effect(self) -> bool {
        matches!(self, Self::Atomic(_) | Self::Shuffle | Self::Collective(..))
    }
}

/// A sequence of statements. A value may be used from its `Let` to the end of that block.
pub type Block = Vec<Statement>;

/// One step of a kernel.
#[derive(Clone, Debug)]
pub enum Statement {
    /// Computes a value.
    Let(Value),
    /// Writes the second value where the first points.
    Store(Value, Value),
    /// Runs the first block if the value is true, else the second.
    If(Value, Block, Block),
    /// Runs a block once.
    Block(Label, Block),
    /// Runs a block again and again.
    Loop(Label, Block),
    /// Leaves the enclosing `Block` or `Loop` with this label.
    Break(Label),
    /// Faults unless `ok`. A finished kernel has none: see `passes::faults`.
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
    Fence(crate::language::Scope),
    /// Prints scalars, by an index into the kernel's prints. A finished kernel has none: see
    /// `passes::printing`.
    Print(usize, Vec<Value>),
    /// Stands in a loop that may never end, which a C++ compiler must not assume away.
    MayNotEnd,
    /// Says where the code that follows came from.
    Comment(String),
}

impl Statement {
    /// The values that it uses itself. Those of a `Let` are its value's operands.
    pub(crate) fn operands(&self) -> Vec<Value> {
        match self {
            Self::Store(pointer, value) => vec![*pointer, *value],
            Self::If(condition, ..) => vec![*condition],
            Self::Check { ok, details, .. } => [*ok].iter().chain(details).copied().collect(),
            Self::Barrier { mask, .. } => mask.iter().copied().collect(),
            Self::Print(_, values) => values.clone(),
            _ => Vec::new(),
        }
    }
}

/// Calls `visit` for every statement, in order, each before those inside it.
pub(crate) fn walk<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        match statement {
            Statement::If(_, then, otherwise) => {
                walk(then, visit);
                walk(otherwise, visit);
            }
            Statement::Block(_, body) | Statement::Loop(_, body) => walk(body, visit),
            _ => {}
        }
    }
}
