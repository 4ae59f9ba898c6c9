//! The numbers of a launch that decide which translation of its kernel runs.

use smallvec::SmallVec;
use usm_compiler::Reading;
use usm_ir::{Input, Scalar};
use usm_language::launch::Geometry;

use crate::command::{ArrayArgument, Call};

#[derive(Clone, Copy)]
struct Array {
    len: usize,
    shape: [usize; 3],
    is_aligned: bool,
}

impl From<&ArrayArgument<'_>> for Array {
    fn from(array: &ArrayArgument<'_>) -> Self {
        let shape = array.shape.map_or([0; 3], |(_, shape)| shape);
        Self { len: array.len, shape, is_aligned: array.is_aligned() }
    }
}

fn read_from(
    reading: Reading,
    range: &Geometry,
    values: &[u8],
    array: impl Fn(usize) -> Array,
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

pub(super) fn read(reading: Reading, range: &Geometry, call: &Call<'_>) -> u64 {
    read_from(reading, range, &call.values, |number| (&call.arrays[number]).into())
}

/// All the readings of a launch, for the thread that compiles.
pub(super) struct Readings {
    range: Geometry,
    values: SmallVec<[u8; 48]>,
    arrays: Vec<Array>,
}

impl Readings {
    pub(super) fn of(range: &Geometry, call: &Call<'_>) -> Self {
        let arrays = call.arrays.iter().map(Array::from).collect();
        Self { range: *range, values: call.values.clone(), arrays }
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
