//! What the runtime and the back ends know of a kernel and of one launch of it.
//!
//! Every extent here has three dimensions, slowest first. A range with fewer has ones in front.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use smallvec::SmallVec;

use crate::host::Strategy;
use crate::twin::{Parameter, Twin};
use usm_ir::{Input, Scalar};

/// The bytes of a GPU's widest load.
pub const WIDE: usize = 16;

/// The bound of a [small](Variant::is_small) launch. An id, with its padding, then fits an `i32`.
pub const SMALL: usize = 1 << 30;

/// One kernel, with its generic parameters chosen.
#[derive(Debug)]
pub struct Entry {
    /// Its name in the source.
    pub name: &'static str,
    /// What `#[kernel(…)]` and its signature ask for.
    pub options: Options,
    /// The dimensions of its `Item` or `NdItem`, if it has one.
    pub dimensions: Option<usize>,
    /// Whether it has an `NdItem` or is `async`, and so runs only over an `NdRange`.
    pub needs_groups: bool,
    /// Tells it from every other kernel.
    pub id: fn() -> TypeId,
    /// Describes its parameters.
    pub parameters: fn() -> Vec<Parameter>,
    /// Builds its tree.
    pub twin: Twin,
    /// Whether the kernel has code of its own for a strategy. If not, the host runs a simpler one.
    pub has: fn(Strategy) -> bool,
    /// Why a kernel that waits is not cut into loops, if it is not. The text follows the word "it".
    pub why_uncut: fn() -> Option<&'static str>,
    /// Why it has no code for lockstep, if it has none. The text follows the word "it".
    pub why_no_lockstep: &'static str,
    /// Runs a part of a launch on this thread. The range is of work-groups if the kernel needs
    /// groups, and else of work-items. The last argument is the number of the part, under which a
    /// reduction leaves its partial result.
    ///
    /// The caller promises that the arguments have been checked against the kernel and the range,
    /// that the strategy is allowed, and that nothing is run twice.
    pub run: unsafe fn(&Arguments, Strategy, Range<usize>, usize),
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.id)() == (other.id)()
    }
}

impl Eq for Entry {}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.id)().hash(hasher);
    }
}

/// How a kernel is compiled and run.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether it is `async`, and so may wait at barriers.
    pub waits: bool,
    /// Whether a device may trade accuracy for speed.
    pub fast_math: bool,
    /// Whether a product and a sum may be fused, with one rounding.
    pub fp_contract: bool,
    /// The size of its sub-groups, a power of two.
    pub sub_group_size: usize,
    /// How many of its work-groups a compute unit should have registers for.
    pub resident_groups: Option<usize>,
}

/// The work-items of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// How many dimensions the user gave.
    pub dimensions: usize,
    /// The id of the first work-item.
    pub start: [usize; 3],
    /// How many there are, without padding.
    pub size: [usize; 3],
    /// The shape of a work-group, if the user chose one.
    pub group: Option<[usize; 3]>,
}

impl Geometry {
    /// Puts `extent` in the last places of three, and `padding` in the others.
    pub fn widen<const D: usize>(extent: [usize; D], padding: usize) -> [usize; 3] {
        const { assert!(1 <= D && D <= 3, "ranges and grids have one, two or three dimensions") };
        std::array::from_fn(|axis| (axis + D).checked_sub(3).map_or(padding, |own| extent[own]))
    }

    /// The last `D` places of `extent`.
    #[inline(always)]
    pub fn narrow<const D: usize>(extent: [usize; 3]) -> [usize; D] {
        std::array::from_fn(|axis| extent[3 - D + axis])
    }

    /// How many work-groups of this shape cover the range.
    pub fn groups(&self, group: [usize; 3]) -> [usize; 3] {
        std::array::from_fn(|axis| self.size[axis].div_ceil(group[axis]))
    }
}

/// The coordinates of the point with this number in a box of this extent, in row-major order.
#[inline(always)]
pub(crate) fn coordinates(index: usize, [_, height, width]: [usize; 3]) -> [usize; 3] {
    [index / width / height, index / width % height, index % width]
}

/// How an array argument is laid out, as far as that changes the compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// In global memory. An element or chunk belongs to the work-item with that place in the range.
    Flat,
    /// In global memory, with a shape. An element belongs to the work-item with that id.
    Grid,
    /// As `Flat`, in memory where the host uses atomics while the kernel runs.
    WithHost,
    /// So many elements of local memory.
    Local(usize),
}

/// All that is compiled into a kernel besides its source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The dimensions of the range.
    pub dimensions: usize,
    /// The shape of a work-group.
    pub group: [usize; 3],
    /// Whether the user left that shape open, so that a smaller one will do.
    pub may_shrink: bool,
    /// Whether the kernel may count on no end of the range exceeding [`SMALL`], and on one launch
    /// of the driver being enough.
    pub is_small: bool,
    /// Whether a thread may run several work-items, to move their elements in wide accesses. The
    /// range then has one dimension, and each array is flat and starts at a multiple of [`WIDE`].
    pub may_bundle: bool,
    /// The form of each array argument.
    pub forms: SmallVec<[Form; 4]>,
}

/// An array argument of a launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArrayValue {
    /// Its first element, as the device addresses it. It is zero for an empty array, and for
    /// local memory.
    pub address: usize,
    /// Its number of elements.
    pub len: usize,
    /// Its shape, if it is a grid; the width of a chunk comes last.
    pub shape: Option<[usize; 3]>,
    /// Its bytes, if the launch is to write them all and read none first. Until then they are
    /// whatever their block held before.
    pub replaced_bytes: usize,
    /// How many elements come before the one at `address`. Only the host's chains leave any out.
    pub skipped: usize,
}

/// Which of its two launches a kernel with a reduction is in.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    /// How many work-groups share the first launch. Each leaves one partial result. If there is only
    /// one, it leaves the result itself, and there is no second launch.
    pub partials: usize,
    /// Whether this is the second, in which one work-group combines those.
    pub finishing: bool,
}

/// The values of one launch.
#[derive(Clone, Debug)]
pub struct Arguments {
    /// The range.
    pub geometry: Geometry,
    /// The work-items of a work-group, whoever chose them. See [`usm_ir::Kernel::bundle`].
    pub group: [usize; 3],
    /// The id of the first work-group, where a range takes several launches of the driver.
    pub first_group: [usize; 3],
    /// Set if the kernel has a reduction.
    pub stage: Option<Stage>,
    /// The by-value arguments, end to end.
    pub values: SmallVec<[u8; 48]>,
    /// The array arguments, in order, and then the kernel's tables.
    pub arrays: SmallVec<[ArrayValue; 4]>,
    /// The address of a zeroed [`FaultRecord`], or of one for each link of a chain.
    pub fault: usize,
    /// The address of the buffer of [`usm_ir::print`], if the kernel needs one.
    pub print: usize,
    /// Which of its command's operations this is, for that record.
    pub step: u32,
}

impl Arguments {
    /// The value of an input of type `ty`, in the leading bytes. A pointer counts as `U64`.
    pub fn input(&self, input: Input, ty: Scalar) -> [u8; 8] {
        let groups = || self.geometry.groups(self.group);
        let partials = self.stage.map_or(1, |stage| stage.partials);
        let word = match input {
            Input::Value { offset } => {
                let mut bytes = [0; 8];
                bytes[..ty.bytes()].copy_from_slice(&self.values[offset..offset + ty.bytes()]);
                return bytes;
            }
            Input::Array(array) | Input::Table(array) => self.arrays[array].address,
            Input::Len(array) => self.arrays[array].len,
            Input::Shape(array, axis) => self.arrays[array].shape.map_or(0, |shape| shape[axis]),
            Input::Start(axis) => self.geometry.start[axis],
            Input::Size(axis) => self.geometry.size[axis],
            Input::FirstGroup(axis) => self.first_group[axis],
            Input::Partials => partials,
            Input::GroupsPerPartial => groups().iter().product::<usize>().div_ceil(partials),
            Input::Finishing => self.stage.is_some_and(|stage| stage.finishing).into(),
            Input::Fault => self.fault,
            Input::Zero => 0,
            Input::Print => self.print,
            Input::Step => {
                let mut bytes = [0; 8];
                bytes[..4].copy_from_slice(&self.step.to_ne_bytes());
                return bytes;
            }
        };
        word.to_ne_bytes()
    }
}

/// Where the first work-item to fault says so.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct FaultRecord {
    /// Zero, [`Self::PANIC`], or one more than an index into [`usm_ir::Kernel::sites`].
    pub site: u32,
    /// The [`Arguments::step`] of the launch.
    pub step: u32,
    /// The numbers that the site's message names.
    pub details: [u64; 2],
    /// The id of the work-item.
    pub item: [u64; 3],
}

impl FaultRecord {
    /// The site of a fault that was a panic on the host.
    pub const PANIC: u32 = u32::MAX;
}
