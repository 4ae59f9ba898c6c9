//! All that one launch is given, and the ways to change it.

use std::fmt::Write;

use fastrand::Rng;

use super::case::{Array, Case, Number, Role};
use super::limits::{MOST_COUNT, MOST_SIZE, MOST_START};
use super::store::Store;

/// The byte around each array, which no arbitrary value has.
pub(super) const GUARD: u8 = 0xa5;

/// A launch. In one dimension, its range and its arrays are one row.
#[derive(Clone, PartialEq)]
pub(super) struct Launch {
    pub(super) start: [usize; 2],
    pub(super) size: [usize; 2],
    /// The integer arguments, before they are cast to their type.
    pub(super) numbers: Vec<i64>,
    /// The shape of each array; for chunks, of one of them.
    pub(super) extents: Vec<[usize; 2]>,
    /// What is added to every loaded index.
    pub(super) shift: i64,
    /// The place of one loaded index, and what is added to it besides.
    pub(super) bump: (usize, i64),
}

/// One value of a launch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Knob {
    Number(usize),
    /// The length of the array with this number, whose role is [`Role::Short`].
    Length(usize),
    Start(usize),
    Size(usize),
    Shift,
    /// The loaded index at this place.
    Loaded(usize),
}

/// The arrays of a launch at their ample extents, of which it uses the first elements.
pub(super) type Contents = Vec<Box<dyn Store>>;

impl Launch {
    pub(super) fn items(&self) -> usize {
        self.size[0] * self.size[1]
    }
}

impl Case {
    /// A launch with small values and ample arrays. Its range has at most `width` in a row.
    pub(super) fn small_launch(&self, rng: &mut Rng, width: usize) -> Launch {
        let count = |rng: &mut Rng| rng.usize(2..MOST_COUNT);
        let number = |&(_, kind): &(&str, Number)| match kind {
            Number::Count => count(rng) as i64,
            Number::Offset => rng.i64(0..6),
        };
        let numbers = self.numbers.iter().map(number).collect();
        let extents = self.arrays.iter().map(|array| match array.role {
            Role::Short => [1, count(rng)],
            _ => [1, 1],
        });
        let extents = extents.collect();
        let (mut start, mut size) = ([0; 2], [1; 2]);
        for axis in 2 - self.dimensions..2 {
            size[axis] = rng.usize(2..=width.min(MOST_SIZE[self.dimensions - 1] * 3 / 4));
            match self.group {
                Some(group) if rng.bool() => size[axis] = size[axis].next_multiple_of(group[axis]),
                None if self.starts_far || rng.bool() => start[axis] = rng.usize(..6),
                _ => {}
            }
        }
        self.ample(&Launch { start, size, numbers, extents, shift: 0, bump: (0, 0) })
    }

    /// The same launch with ample arrays.
    pub(super) fn ample(&self, launch: &Launch) -> Launch {
        let mut launch = launch.clone();
        for (array, extents) in self.arrays.iter().zip(&mut launch.extents) {
            for &(axis, [_, ample]) in array.role.fitted() {
                extents[axis] = ample;
            }
        }
        launch
    }

    /// The values that a launch has, but for single loaded indices.
    pub(super) fn knobs(&self) -> Vec<Knob> {
        let mut knobs: Vec<_> = (0..self.numbers.len()).map(Knob::Number).collect();
        for axis in 2 - self.dimensions..2 {
            knobs.push(Knob::Size(axis));
            knobs.extend(self.group.is_none().then_some(Knob::Start(axis)));
        }
        for (at, array) in self.arrays.iter().enumerate() {
            knobs.extend((array.role == Role::Short).then_some(Knob::Length(at)));
            knobs.extend(array.role.holds_indices().then_some(Knob::Shift));
        }
        knobs
    }

    /// Whether no loop gets long, whatever this value is.
    pub(super) fn is_free(&self, knob: Knob) -> bool {
        match knob {
            Knob::Number(at) => self.numbers[at].1 == Number::Offset,
            Knob::Start(_) => self.starts_far,
            Knob::Length(_) | Knob::Size(_) => false,
            Knob::Shift | Knob::Loaded(_) => true,
        }
    }

    /// The launch with one value changed, unless that would pass a limit.
    pub(super) fn turned(&self, launch: &Launch, knob: Knob, by: i64) -> Option<Launch> {
        let mut launch = launch.clone();
        let moved = |value: usize, least: usize, most: usize| {
            let value = value.checked_add_signed(by as isize)?;
            (value >= least && (value <= most || self.is_free(knob))).then_some(value)
        };
        match knob {
            Knob::Number(at) if self.is_free(knob) => launch.numbers[at] += by,
            Knob::Number(at) => {
                launch.numbers[at] = moved(launch.numbers[at] as usize, 0, MOST_COUNT)? as i64;
            }
            Knob::Length(at) => {
                launch.extents[at][1] = moved(launch.extents[at][1], 0, MOST_COUNT)?;
            }
            Knob::Start(axis) => launch.start[axis] = moved(launch.start[axis], 0, MOST_START)?,
            Knob::Size(axis) => {
                launch.size[axis] = moved(launch.size[axis], 1, MOST_SIZE[self.dimensions - 1])?;
            }
            Knob::Shift => launch.shift += by,
            Knob::Loaded(at) => launch.bump = (at, by),
        }
        Some(launch)
    }

    /// How many elements array number `at` has in a launch.
    pub(super) fn len(&self, launch: &Launch, at: usize) -> usize {
        let [rows, columns] = launch.extents[at];
        match self.arrays[at].role {
            Role::Out | Role::Chunks => launch.items() * columns,
            Role::Local => 0,
            _ => rows * columns,
        }
    }

    /// The first `len` loaded indices of a launch.
    pub(super) fn indices(&self, launch: &Launch, role: Role, len: usize) -> Vec<u64> {
        let (mut rng, mut value) = (Rng::with_seed(self.seed), 0);
        let index = |at| {
            value = match role {
                Role::Rows if at == 0 => 0,
                Role::Rows => value + rng.i64(0..4),
                _ => rng.i64(0..16),
            };
            (value + launch.shift + if at == launch.bump.0 { launch.bump.1 } else { 0 }) as u64
        };
        (0..len).map(index).collect()
    }

    /// The elements of each array. A longer array starts with those of a shorter one.
    pub(super) fn contents(&self, launch: &Launch) -> Contents {
        let array = |(at, array): (usize, &Array)| {
            let (len, mut rng) = (self.len(launch, at), Rng::with_seed(!self.seed + at as u64));
            // No byte is zero, as a guarded read gives, or has the high bit of `GUARD`.
            let arbitrary = |_| rng.u64(..) & 0x7f7f_7f7f_7f7f_7f7f | 0x0101_0101_0101_0101;
            (array.make)(&match array.role {
                Role::Indices | Role::Rows => self.indices(launch, array.role, len),
                Role::Total => vec![0],
                _ => (0..len).map(arbitrary).collect(),
            })
        };
        self.arrays.iter().enumerate().map(array).collect()
    }

    /// A launch in words.
    pub(super) fn describe(&self, launch: &Launch) -> String {
        let range = |axis: usize| launch.start[axis]..launch.start[axis] + launch.size[axis];
        let ranges: Vec<_> = (2 - self.dimensions..2).map(range).collect();
        let mut text = format!("range {ranges:?}");
        if let Some(group) = self.group {
            let _ = write!(text, " in groups of {:?}", &group[2 - self.dimensions..]);
        }
        for ((name, _), value) in self.numbers.iter().zip(&launch.numbers) {
            let _ = write!(text, ", {name} = {value}");
        }
        for (array, &[rows, len]) in self.arrays.iter().zip(&launch.extents) {
            let name = array.name;
            let _ = match array.role {
                Role::Out | Role::Total => Ok(()),
                Role::Grid => write!(text, ", {name}.shape() = {:?}", [rows, len]),
                _ => write!(text, ", {name}.len() = {len}"),
            };
            if array.role.holds_indices() {
                let first = self.indices(launch, array.role, len.min(64));
                let first: Vec<_> = first.into_iter().map(u64::cast_signed).collect();
                let _ = write!(text, ", {name} starts {first:?}");
            }
        }
        text
    }
}
