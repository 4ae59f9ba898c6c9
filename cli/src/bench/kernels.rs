//! The kernels that are timed, each for arrays and for raw pointers.

use usm::kind::Kind;
use usm::prelude::*;
use usm::{SliceMut, raw};

use super::pattern::Pattern;

pub(super) const MULTIPLIER: u32 = 1_664_525;

/// One step of a linear congruential generator. It has the full period of 2³², so a launch that is
/// lost or repeated changes every element.
#[function]
pub(super) fn next(value: u32) -> u32 {
    value.wrapping_mul(MULTIPLIER).wrapping_add(1_013_904_223)
}

/// The index below `len` that a walker goes to, having read `value`.
#[function]
pub(super) fn destination(value: u32, walker: usize, hop: u32, len: usize) -> usize {
    let seed = next(value ^ next(walker as u32)).wrapping_add(hop);
    let mixed = (seed ^ (seed >> 15)).wrapping_mul(0x2C1B_3C6D);
    ((mixed as u64).wrapping_mul(len as u64) >> 32) as usize
}

/// What the device does with the data.
pub(super) enum Task<'a> {
    /// Takes each element one step on.
    Step,
    /// Takes each element two steps on, by way of a new array that is dropped at once.
    Detour,
    /// Reads each element, and faults if one differs.
    Check(Pattern),
    /// Replaces each element.
    Write(Pattern),
    /// Sends a walker for each of `ends` through the data. Each read says where the next one is.
    Walk { hops: u32, ends: &'a mut DeviceArray<u32> },
}

#[kernel]
fn step(value: &mut u32) {
    *value = next(*value);
}

#[kernel]
fn step_into(from: &u32, to: &mut u32) {
    *to = next(*from);
}

#[kernel]
fn check(item: Item, value: &u32, expected: Pattern) {
    assert!(*value == expected.at(item.id()[0]), "wrong result");
}

#[kernel]
fn write(item: Item, value: &mut u32, pattern: Pattern) {
    *value = pattern.at(item.id()[0]);
}

#[kernel]
fn walk(item: Item, data: &[u32], hops: u32, end: &mut u32) {
    let mut value = 0;
    for hop in 0..hops {
        value = data[destination(value, item.id()[0], hop, data.len())];
    }
    *end = value;
}

#[kernel]
fn step_raw(item: Item, from: Ptr<u32>, to: Ptr<u32>) {
    let [index] = item.id();
    // SAFETY: both have an element for each work-item.
    unsafe { to.add(index).write(next(from.add(index).read())) };
}

#[kernel]
fn check_raw(item: Item, data: Ptr<u32>, expected: Pattern) {
    let [index] = item.id();
    // SAFETY: it has an element for each work-item.
    let value = unsafe { data.add(index).read() };
    assert!(value == expected.at(index), "wrong result");
}

#[kernel]
fn write_raw(item: Item, data: Ptr<u32>, pattern: Pattern) {
    let [index] = item.id();
    // SAFETY: it has an element for each work-item.
    unsafe { data.add(index).write(pattern.at(index)) };
}

#[kernel]
fn walk_raw(item: Item, data: Ptr<u32>, len: usize, hops: u32, end: &mut u32) {
    let mut value = 0;
    for hop in 0..hops {
        // SAFETY: it has `len` elements, and a destination is below that.
        value = unsafe { data.add(destination(value, item.id()[0], hop, len)).read() };
    }
    *end = value;
}

impl Task<'_> {
    pub(super) fn on_array<K: Kind>(
        self,
        q: &Queue,
        mut data: SliceMut<'_, u32, K>,
    ) -> usm::Result<Event> {
        let len = data.len();
        match self {
            Self::Step => q.launch(len, step(&mut data)),
            Self::Detour => {
                let mut temporary = Array::<u32, K>::zeroed(q, len)?;
                q.launch(len, step_into(&data, &mut temporary))?;
                q.launch(len, step_into(&temporary, &mut data))
            }
            Self::Check(expected) => q.launch(len, check(&data, expected)),
            Self::Write(pattern) => q.launch(len, write(&mut data, pattern)),
            Self::Walk { hops, ends } => q.launch(ends.len(), walk(&data, hops, ends)),
        }
    }

    /// With `prefetch`, a temporary is moved to the device before its use.
    ///
    /// # Safety
    ///
    /// `q` is in order. `data` is `len` elements of a shared allocation, which nothing but `q` uses
    /// until it has been waited for.
    pub(super) unsafe fn on_pointer(
        self,
        q: &Queue,
        data: Ptr<u32>,
        len: usize,
        prefetch: bool,
    ) -> usm::Result<Event> {
        match self {
            Self::Step => q.launch(len, step_raw(data, data)),
            Self::Detour => {
                let temporary = raw::allocate(q.device(), raw::Kind::Shared, len)?;
                let submit = || {
                    if prefetch {
                        raw::migrate(q, temporary, len, raw::Place::Device)?;
                    }
                    q.launch(len, step_raw(data, temporary))?;
                    q.launch(len, step_raw(temporary, data))
                };
                let submitted = submit();
                // SAFETY: only the commands above know of it.
                submitted.and(unsafe { raw::free(q, temporary) })
            }
            Self::Check(expected) => q.launch(len, check_raw(data, expected)),
            Self::Write(pattern) => q.launch(len, write_raw(data, pattern)),
            Self::Walk { hops, ends } => q.launch(ends.len(), walk_raw(data, len, hops, ends)),
        }
    }
}
