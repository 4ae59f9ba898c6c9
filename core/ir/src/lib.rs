//! The intermediate representation of `usm`'s kernels, between Rust and the drivers' languages.
//!
//! This crate is internal and has no stable API; depend on `usm`.
//!
//! A kernel is one function: calls are inlined, and tuples, options and slices are taken apart into
//! scalars, arrays, structs and pointers. Rust's rules are spelled out (bounds checks, saturating
//! casts, masked shifts), so an emitter has none to know. Take this loop:
//!
//! ```text
//! let mut sum = 0;
//! for k in 0..n { sum += a[k]; }
//! ```
//!
//! Once its variables are values, it [prints](text()) as:
//!
//! ```text
//! %sum.5: u32 = '0: loop %k.0 = 0, %sum.1 = 0 {    // counts %k.0 from 0 below %n by 1
//!     %2: bool = Ge %k.0, %n
//!     if %2 {
//!         break '0 %sum.1
//!     }
//!     %3: bool = Lt %k.0, %a_len
//!     check %3, %k.0, %a_len
//!     %4: *global u32 = Offset(Checked) %a, %k.0, %3
//!     %6: u32 = Load %4
//!     %7: u32 = Add %sum.1, %6
//!     %8: u64 = Add %k.0, 1
//!     next %8, %7
//! }
//! ```
//!
//! - **Values are in SSA form.** Each [`Value`] has one [`Definition`]: a type, an [`Op`] and
//!   operands. A `Let` computes it, and it can be used until the end of that block. Constants,
//!   inputs and ids need no `Let`.
//! - **Control flow is structured.** There are branches, blocks and loops, and a `break` leaves an
//!   enclosing one. So what is in scope is what dominates, and no pass builds a graph.
//! - **Values meet at joins,** which other IRs write as φ. A loop [carries](Carried) values from
//!   one round to the next, and each `break` gives the results of an [`Exit`].
//! - **A loop knows its [`Counter`],** with the bounds and the step, if it has one.
//! - **A `check` faults unless its condition holds.** Each pointer into an array says, in its
//!   [`Bounds`], why it may be followed.
//! - **Memory is explicit.** A pointer's type has a [`Region`], which lies in one [`Space`]. Pointers
//!   of different regions never overlap where a kernel writes, unless both regions are shared.
//!
//! The lowering writes variables, loads and stores, and no joins. The optimiser turns those into
//! joins, and back again at its end. So a finished [`Kernel`] has no joins, and no checks either.
//!
//! A [`Builder`] writes IR, and [`verify()`] checks it.

#![forbid(unsafe_code)]

mod arithmetic;
mod builder;
mod counter;
mod evaluate;
mod footprint;
mod operation;
pub mod print;
mod statement;
mod stored;
mod text;
mod types;
mod verify;

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use builder::{Builder, SHORT_LOOP, Stride};
pub use counter::Counter;
pub use footprint::copied_at_once;
use nanoserde::{DeBin, SerBin};
pub use operation::{
    Atomic, Binary, Bounds, Collective, Combine, Estimate, Input, Level, Math, Op, Scope,
};
use smallvec::SmallVec;
pub use statement::{Block, Carried, Exit, Statement, leaves, size, walk, walk_mut};
pub use text::text;
pub use types::{Field, Pointee, Region, Scalar, Source, Space, Struct, Type};
pub use verify::{Stage, verify};

/// Names a [`Definition`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerBin, DeBin)]
pub struct Value(pub usize);

/// Names a [`Declaration`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerBin, DeBin)]
pub struct Variable(pub usize);

/// Names an [`Exit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Label(pub usize);

/// How a value is computed.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Its type.
    pub ty: Type,
    /// The operation.
    pub op: Op,
    /// The values that the operation takes.
    pub operands: SmallVec<[Value; 3]>,
    /// What the source calls it.
    pub name: Option<Arc<str>>,
}

/// A variable. It exists throughout the kernel.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct Declaration {
    /// What the source calls it.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// What its address is a multiple of, which may be more than its type needs.
    pub alignment: usize,
    /// Whether it starts as zero. A private one does, unless all of it is written before any is read.
    pub is_zeroed: bool,
    /// Where it lives. No variable of a finished kernel is in global memory. Lowering puts a
    /// temporary there to hide it from the first passes, and the pass `join_links` then makes it
    /// private.
    pub space: Space,
    /// The bits of each scalar of a constant, in order.
    pub contents: Vec<u64>,
}

impl Declaration {
    /// The contents of a constant, as they lie in a device's memory.
    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        let scalars = self.ty.scalars().into_iter().zip(&self.contents);
        scalars.flat_map(|(ty, bits)| bits.to_le_bytes().into_iter().take(ty.bytes()))
    }
}

/// A line of the user's source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    /// The file.
    pub file: &'static str,
    /// The line, counted from one.
    pub number: u32,
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.number)
    }
}

/// A place where a kernel may fault, or waits.
#[derive(Clone, Debug)]
pub struct Site {
    /// Where it is.
    pub line: Line,
    /// Which of the kernels that were fused it is in. Each has a fault record of its own.
    pub link: usize,
    /// What goes wrong there, with `{0}` and `{1}` for the details; or what waits there.
    pub message: &'static str,
    /// Whether it has details. The user's own messages have none, whatever they look like.
    pub has_details: bool,
    /// Whether the host formats values into the message, by code that is not in the IR.
    pub reads_variables: bool,
}

/// Data that a kernel only reads, and that the runtime puts in global memory for it.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Table {
    /// Its bytes.
    pub contents: Contents,
    /// What its address has to be a multiple of.
    pub alignment: usize,
}

/// The bytes of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    /// These bytes of the by-value arguments.
    Argument(Range<usize>),
    /// The same in every launch.
    Constant(Arc<[u8]>),
}

impl Site {
    /// The message, with its details.
    pub fn describe(&self, details: [u64; 2]) -> String {
        if !self.has_details {
            return self.message.into();
        }
        self.message.replace("{0}", &details[0].to_string()).replace("{1}", &details[1].to_string())
    }
}

/// What a device offers to kernels, and which faults of its driver the compiler has to work round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, SerBin, DeBin)]
pub struct Features {
    /// `f64`.
    pub f64: bool,
    /// Atomics on 64-bit values.
    pub atomics64: bool,
    /// Fences, and atomics that are not relaxed.
    pub fences: bool,
    /// `f32` division and square root are correctly rounded, and subnormals are kept.
    pub exact_f32: bool,
    /// An instruction that adds floats atomically. Without it, a loop does.
    pub float_atomics: bool,
    /// Whether it has the instructions of [`Estimate`], and no library of functions.
    pub estimates: bool,
    /// Whether its driver takes assembly language, and so leaves to us what a compiler of C would do.
    pub only_assembles: bool,
    /// Whether its driver has a library of functions, which promises less accuracy than ours.
    pub loose_maths: bool,
    /// How many consecutive work-items the hardware shuffles among, in any subset; or zero.
    pub lanes: usize,
    /// If `lanes` is zero, the sizes that a kernel can require its sub-groups to have. Each is a
    /// power of two, and so one bit of this number. Such a sub-group shuffles only as a whole.
    pub sub_group_sizes: usize,
    /// Whether one core runs a whole work-group, as a loop that its driver vectorises.
    pub is_serial: bool,
    /// Whether its driver simplifies arithmetic on a constant zero wrongly.
    pub folds_zeros: bool,
    /// Whether its driver may crash on a loop that keeps the first of its values to pass a limit.
    pub crashes_on_sticky_values: bool,
    /// Whether its driver takes a volatile load from one address to give all work-items one value.
    pub shares_racing_loads: bool,
    /// Whether its driver gives work-items one pointer, after they have left a loop in different rounds.
    pub shares_pointers: bool,
    /// Whether its driver miscounts a loop that runs from zero up to and with its end.
    pub miscounts_loops: bool,
    /// Whether its driver interleaves private arrays, and then chooses wrongly between pointers into them.
    pub interleaves_arrays: bool,
    /// Whether its driver gets branches wrong, unless no barrier is inside a condition.
    /// That includes the barriers that the driver itself puts into loops.
    pub needs_flat_barriers: bool,
}

/// A kernel that is ready for an emitter.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its name in the source.
    pub name: &'static str,
    /// The shape of its work-groups, slowest dimension first.
    pub group: [usize; 3],
    /// How many consecutive work-items of the range each member of a work-group runs.
    pub bundle: usize,
    /// Whether it has a loop, and so may take any time.
    pub loops: bool,
    /// How many of its work-groups a compute unit should have registers for, unless the driver is to choose.
    pub resident_groups: Option<usize>,
    /// Whether a device may trade accuracy for speed.
    pub fast_math: bool,
    /// How many consecutive work-items its shuffles and sub-group barriers are among, if it has any.
    pub lanes: Option<usize>,
    /// The inputs that it uses, in the order in which the driver is passed them.
    pub inputs: Vec<Value>,
    /// The variables that it uses.
    pub used_variables: Vec<Variable>,
    /// Its code.
    pub body: Block,
    /// Whether any check is left in it.
    pub can_fault: bool,
    /// Where it may fault.
    pub sites: Vec<Site>,
    /// What it prints.
    pub prints: Vec<crate::print::Site>,
    /// What its [`Input::Table`]s point to, in order.
    pub tables: Vec<Table>,
    /// For each axis, a line that takes a stride which is wrong if the range has padding there.
    pub strides: [Option<Line>; 3],
    /// For each array argument: whether every work-item stores its element before any load of it.
    pub stores_first: Vec<bool>,
    /// Which of `f64`, `atomics64` and `fences` it uses.
    pub needs: Features,
    /// Whether it follows a stored address.
    pub follows_pointers: bool,
    /// Whether it reads an array that other work-items may write, or uses one atomically.
    pub reads_shared: bool,
    /// Whether a call may have an effect that its arguments do not show, which the host's loops
    /// cannot allow for. That is so if a function that is not `async` prints, follows a stored
    /// address or has local memory; or if there is a `std::cell::Cell`.
    pub hides_effects: bool,
    /// Whether a work-item may go round a loop until another has done something, as on a lock.
    pub may_spin: bool,
    /// Whether its atomics, atomic loads and device-wide fences on global memory have to reach the host.
    pub with_host: bool,
    /// The pointer inputs that it only reads through.
    pub read_only: Vec<Value>,
    /// The pointer inputs to memory that no other input and no other work-item writes.
    pub unaliased: Vec<Value>,
    /// The regions that nothing writes while it runs.
    pub unchanging: HashSet<Region>,
    /// The definition of each value.
    pub values: Vec<Definition>,
    /// The declaration of each variable.
    pub variables: Vec<Declaration>,
    /// The space of each region.
    pub spaces: Vec<Space>,
    /// See [`Self::is_copied_at_once`].
    pub copied_at_once: HashSet<Value>,
}

impl Kernel {
    /// Each input, with its type.
    pub fn typed_inputs(&self) -> impl Iterator<Item = (Input, &Type)> {
        self.inputs.iter().filter_map(|&value| match &self[value] {
            Definition { op: Op::Input(input), ty, .. } => Some((*input, ty)),
            _ => None,
        })
    }
}

macro_rules! index {
    ($($id:ty => $table:ident: $entry:ty),*) => {$(
        impl std::ops::Index<$id> for Kernel {
            type Output = $entry;

            fn index(&self, id: $id) -> &$entry {
                &self.$table[id.0]
            }
        }
    )*};
}

index!(Value => values: Definition, Variable => variables: Declaration, Region => spaces: Space);
