//! The numbers of a launch that decide which translation of its kernel runs.

use smallvec::SmallVec;
use usm_compiler::Reading;
use usm_ir::{Input, Scalar};
use usm_language::launch::Geometry;

/// What is known of an array argument before a kernel is chosen.
#[derive(Clone, Copy)]
pub(crate) struct ArrayFacts {
    pub(crate) len: usize,
    pub(crate) shape: [usize; 3],
    pub(crate) is_aligned: bool,
}

/// A launch that has been checked.
pub(crate) trait Checked {
    fn range(&self) -> &Geometry;
    fn values(&self) -> &[u8];
    fn arrays(&self) -> usize;
    fn array(&self, number: usize) -> ArrayFacts;
    /// Whether it runs even over an empty range.
    fn reduces(&self) -> bool;
}

fn read_from(
    reading: Reading,
    range: &Geometry,
    values: &[u8],
    array: impl Fn(usize) -> ArrayFacts,
) -> u64 {
    let number = match reading {
        Reading::IsAligned(number) => array(number).is_aligned.into(),
        Reading::Input(Input::Value { offset }, ty) => {
            let mut bytes = [0; 8];
            bytes[..ty.bytes()].copy_from_slice(&values[offset..][..ty.bytes()]);
            return u64::from_le_bytes(bytes);
        }
        Reading::Input(Input::Len(number), _) => array(number).len,
        Reading::Input(Input::Shape(number, axis), _) => array(number).shape[axis],
        Reading::Input(Input::Start(axis), _) => range.start[axis],
        Reading::Input(Input::Size(axis), _) => range.size[axis],
        Reading::Input(other, _) => {
            unreachable!("{other:?} is not known before a kernel is chosen")
        }
    };
    number as u64
}

pub(super) fn read(reading: Reading, launch: &impl Checked) -> u64 {
    read_from(reading, launch.range(), launch.values(), |number| launch.array(number))
}

/// All the readings of a launch, for the thread that compiles.
pub(super) struct Readings {
    range: Geometry,
    values: SmallVec<[u8; 48]>,
    arrays: Vec<ArrayFacts>,
}

impl Readings {
    pub(super) fn of(launch: &impl Checked) -> Self {
        let arrays = (0..launch.arrays()).map(|number| launch.array(number)).collect();
        Self { range: *launch.range(), values: launch.values().into(), arrays }
    }

    /// How many work-groups there are, if these `constants` fix that.
    pub(super) fn groups(&self, group: [usize; 3], constants: &[Reading]) -> Option<usize> {
        let is_fixed = |axis| constants.contains(&Reading::Input(Input::Size(axis), Scalar::U64));
        (3 - self.range.dimensions..3)
            .all(is_fixed)
            .then(|| self.range.groups(group).iter().product())
    }

    pub(super) fn read(&self, reading: Reading) -> u64 {
        read_from(reading, &self.range, &self.values, |number| self.arrays[number])
    }
}
