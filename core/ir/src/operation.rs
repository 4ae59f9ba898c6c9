//! What values are computed by.

use crate::Variable;
use nanoserde::{DeBin, SerBin};

/// Something that differs between launches, and is passed to the driver as an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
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
/// not overflow, and a shift is by less than the width: the code before sees to that. `Rem` is for
/// integers only, since floats have [`Math::Fmod`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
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
    /// How Rust and C write it.
    pub fn symbol(self) -> &'static str {
        use Binary::{Add, And, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Rem, Shl, Shr, Sub, Xor};
        match self {
            Add => "+",
            Sub => "-",
            Mul => "*",
            Div => "/",
            Rem => "%",
            And => "&",
            Or => "|",
            Xor => "^",
            Shl => "<<",
            Shr => ">>",
            Eq => "==",
            Ne => "!=",
            Lt => "<",
            Le => "<=",
            Gt => ">",
            Ge => ">=",
        }
    }

    /// Whether it gives a truth value.
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

/// A function of the C library, on `F32` or `F64`; or, from `Popcount` on, on `U32` or `U64`.
/// Its name in lower case is OpenCL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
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
    /// The high half of the product. In PTX it may be of signed integers too.
    MulHi,
}

/// What a GPU's own instructions estimate, on `F32`; and the last two on `F64` too, to 20 bits.
/// A subnormal operand or result is taken as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[expect(missing_docs, reason = "the variants are the functions")]
pub enum Estimate {
    Exp2,
    Log2,
    Sin,
    Cos,
    Recip,
    Rsqrt,
}

/// A relaxed read-modify-write of a 32- or 64-bit integer, or an `Add` of a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, SerBin, DeBin)]
pub enum Level {
    /// A whole work-group.
    #[default]
    Group,
    /// A sub-group.
    SubGroup,
    /// One work-item.
    Item,
}

impl Level {
    /// The fault of a barrier or a group operation that only some of these work-items reach.
    pub fn absence(self) -> &'static str {
        match self {
            Self::Group => "only some work-items of a work-group reach this `.await`",
            _ => "only some work-items of a sub-group reach this `.await`",
        }
    }
}

/// Says how a reduction or a scan combines the values of a work-group or a sub-group.
///
/// For example, `item.reduce(x, Combine::Add).await` gives each work-item the sum of `x` over its
/// work-group. In a kernel, the way to combine has to be a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Combine {
    /// Adds the values. Integers wrap on overflow.
    Add,
    /// Multiplies the values. Integers wrap on overflow.
    Mul,
    /// Takes the least value, as `min` does.
    Min,
    /// Takes the greatest value, as `max` does.
    Max,
    /// Keeps the bits that are set in every value. It is for integers and `bool`.
    And,
    /// Keeps the bits that are set in any value. It is for integers and `bool`.
    Or,
    /// Keeps the bits that are set in an odd number of values. It is for integers and `bool`.
    Xor,
}

/// Says which other work-items a fence or an ordered atomic operation synchronises with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The ordering holds among the work-items of one work-group.
    WorkGroup,
    /// The ordering holds among all the work-items on the device.
    Device,
}

/// What work-items compute together. A finished kernel has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Collective {
    /// All values combined.
    Reduce(Combine),
    /// The values up to this one's, combined.
    InclusiveScan(Combine),
    /// The values before this one's, combined.
    ExclusiveScan(Combine),
    /// The value of the member that the second operand names, which exists.
    Read,
    /// A `U64` with a bit for each member of a sub-group whose truth value holds.
    Ballot,
    /// A `U64` with a bit for each member of a sub-group whose integer equals this one's.
    Match,
    /// Whether every member gets here, if any does. The operand is `true`.
    Attendance,
}

impl Collective {
    /// Whether it is a reduction or a scan.
    #[inline]
    pub fn combines(self) -> bool {
        matches!(self, Self::Reduce(_) | Self::InclusiveScan(_) | Self::ExclusiveScan(_))
    }
}

/// Why an [`Op::Offset`] stays inside its array. The verifier looks for the checks.
///
/// A condition `C` is given to the builder, which makes it the third operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bounds<C = ()> {
    /// A check that the index is less than the length comes first.
    Checked(C),
    /// The same, for the index along each axis of a grid.
    CheckedAxes(C),
    /// The source reaches it only if this is true: it is in an `Option`, or a pattern has matched.
    Tested(C),
    /// One of those conditions was proved to hold here.
    Proved,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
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
    /// A result of an [`Exit`](crate::Exit), or what a loop [carries](crate::Carried).
    Join,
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
    /// A sum, difference or product of `I32`s that was proved not to wrap.
    Exact(Binary),
    /// The operand, a condition that only extreme arguments make false.
    Expect,
    /// A function of the operands.
    Math(Math),
    /// An estimate of a function of the operand. Only a device with
    /// [`estimates`](crate::Features::estimates) has it.
    Estimate(Estimate),
    /// Another scalar type, as by `as`. A float that becomes an integer is within its range.
    Convert,
    /// The same bits as another scalar type; an address as a pointer to global memory; or a
    /// pointer as one to another type.
    Bitcast,
    /// The second operand if the first is true, else the third. They are scalars or pointers.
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
    /// A `U32` with a bit for each hardware lane, of the mask in the second operand, whose first is
    /// true. Only a device with [`lanes`](crate::Features::lanes) has it.
    Ballot,
    /// The operand, which is known to be the same at this level. At [`Level::Item`] that says
    /// nothing, so passes use it as a plain copy.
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
        matches!(self, Self::Atomic(_) | Self::Shuffle | Self::Ballot | Self::Collective(..))
    }
}
