//! What is kept for each cell of an array, and what conflicts with it.

#![forbid(unsafe_code)]

use std::ops::Range;
use std::panic::Location;

use super::clock::{Moment, Stamp};

/// What a work-item does with a cell. The last three are atomic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    Write,
    Load,
    Store,
    Update,
}

pub(super) type Place = &'static Location<'static>;

/// An access, and its place in the source. A tuple of zeros takes no memory until it is written.
pub(super) type Access = (Stamp, Option<Place>);

/// What is wrong with an access.
pub(super) enum Finding {
    Unwritten,
    /// It races with this plain write.
    Write(Access),
    /// It is a plain write, and races with this other use.
    Use(Access),
}

/// The accesses to an array, for each *granule*: the largest size that no access so far has split.
pub(super) struct Shadow {
    pub(super) bytes: Range<usize>,
    pub(super) element: usize,
    pub(super) name: Option<&'static str>,
    pub(super) is_local: bool,
    pub(super) is_writable: bool,
    granule: u32,
    /// The last plain write. One with no place is the atomic store that first wrote local memory.
    writes: Vec<Access>,
    /// Two of the uses since: the earliest that no barrier has put before a later one, and the last.
    /// Work-items run in order, so a write that races with any use nearly always does with one of these.
    uses: Vec<[Access; 2]>,
}

fn split<T: Copy>(all: &[T], times: usize) -> Vec<T> {
    all.iter().flat_map(|&own| std::iter::repeat_n(own, times)).collect()
}

impl Shadow {
    pub(super) fn new(bytes: Range<usize>, element: usize, is_local: bool) -> Self {
        let (granule, writes, uses) = (usize::BITS - 1, Vec::new(), Vec::new());
        Self { bytes, element, name: None, is_local, is_writable: true, granule, writes, uses }
    }

    #[cold]
    fn refine(&mut self, granule: u32) {
        if self.writes.is_empty() {
            self.writes = vec![(0, None); self.bytes.len().div_ceil(1 << granule)];
        } else {
            let times = 1 << (self.granule - granule);
            (self.writes, self.uses) = (split(&self.writes, times), split(&self.uses, times));
        }
        self.granule = granule;
    }

    /// Takes in the commonest access, and says whether it was that: a plain read of one granule, which
    /// barriers have put after its write. It is what `note` would do, with nothing to call.
    #[inline(always)]
    pub(super) fn note_plain_read(
        &mut self,
        [offset, len]: [usize; 2],
        at: Place,
        now: &Moment,
    ) -> bool {
        let (index, least) = (offset >> self.granule, if self.is_local { now.group } else { 1 });
        let (Some(&(write, _)), Some([first, last])) =
            (self.writes.get(index), self.uses.get_mut(index))
        else {
            return false;
        };
        let is_plain = len == 1 << self.granule && offset == index << self.granule;
        if is_plain && (now.follows(write) || write == 0 && !self.is_local) {
            *if first.0 < least || now.follows(first.0) { first } else { last } =
                (now.stamp, Some(at));
            return true;
        }
        false
    }

    /// Takes in an access to so many bytes. `is_released` says whether atomics put a stamp before now.
    #[inline(always)]
    pub(super) fn note(
        &mut self,
        [offset, len]: [usize; 2],
        (how, at): (Use, Place),
        now: &Moment,
        is_released: impl Fn(Stamp) -> bool,
    ) -> Result<(), Finding> {
        if (offset | len).trailing_zeros() < self.granule {
            self.refine((offset | len).trailing_zeros());
        }
        if how != Use::Write && self.uses.is_empty() {
            self.uses = vec![[(0, None); 2]; self.writes.len()];
        }
        // What earlier work-groups did to local memory is nothing to this one.
        let (own, least) = ((now.stamp, Some(at)), if self.is_local { now.group } else { 1 });
        let is_behind = |stamp| stamp < least || now.follows(stamp);
        let races = |(stamp, _): Access| !is_behind(stamp) && !is_released(stamp);
        for index in offset >> self.granule..(offset + len) >> self.granule {
            let write = &mut self.writes[index];
            if write.1.is_some() && races(*write) {
                return Err(Finding::Write(*write));
            }
            if how == Use::Write {
                *write = own;
                // Those that are not taken for a race come before this write, and so need not be kept.
                let uses = self.uses.get_mut(index).filter(|[first, _]| first.0 >= least);
                if let Some(other) =
                    uses.and_then(|own| std::mem::take(own).into_iter().find(|&own| races(own)))
                {
                    return Err(Finding::Use(other));
                }
                continue;
            }
            if self.is_local && write.0 < least {
                if how != Use::Store {
                    return Err(Finding::Unwritten);
                }
                *write = (now.stamp, None);
            }
            let [first, last] = &mut self.uses[index];
            *if is_behind(first.0) { first } else { last } = own;
        }
        Ok(())
    }
}
