//! What is kept for each cell of an array, and what conflicts with it.

#![forbid(unsafe_code)]

use std::ops::Range;
use std::panic::Location;

use usm_ir::Type;

use super::clock::{Moment, Stamp};
use super::paged::Paged;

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

/// An access, and its place in the source. The default is none.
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
    element: usize,
    /// The type of an element, unless only a `Ptr` leads here.
    pub(super) layout: Option<fn() -> Type>,
    pub(super) name: Option<&'static str>,
    pub(super) is_local: bool,
    pub(super) is_writable: bool,
    granule: u32,
    /// The last plain write. One with no place is the atomic store that first wrote local memory.
    writes: Paged<Access>,
    /// Two of the uses since: the earliest that no barrier has put before a later one, and the last.
    /// Work-items run in order, so a write that races with any use nearly always does with one of these.
    uses: Paged<[Access; 2]>,
}

fn is_some(access: &Access) -> bool {
    access.0 != 0
}

impl Shadow {
    pub(super) fn new(bytes: Range<usize>, element: usize, is_local: bool) -> Self {
        let (granule, (writes, uses)) = (usize::BITS - 1, Default::default());
        Self {
            bytes,
            element,
            layout: None,
            name: None,
            is_local,
            is_writable: true,
            granule,
            writes,
            uses,
        }
    }

    /// The index of these bytes. That of a part of an element is a path, such as `[2][5]` or `[2].x`.
    pub(super) fn index(&self, [offset, len]: [usize; 2]) -> String {
        let (index, mut rest) = (offset / self.element, offset % self.element);
        let (layout, mut path) = (self.layout.map(|layout| layout()), String::new());
        let mut whole = layout.as_ref();
        while let Some(ty) = whole.take().filter(|ty| len < ty.bytes()) {
            for nth in 0..ty.parts() {
                if let Some(beyond) = rest.checked_sub(ty.part(nth).bytes()) {
                    rest = beyond;
                    continue;
                }
                path += &match ty {
                    Type::Struct(shape) => format!(".{}", shape.fields[nth].name),
                    _ => format!("[{nth}]"),
                };
                whole = Some(ty.part(nth));
                break;
            }
        }
        if path.is_empty() { index.to_string() } else { format!("[{index}]{path}") }
    }

    fn refine(&mut self, granule: u32) {
        if granule < self.granule {
            let times = 1 << (self.granule - granule);
            self.writes.stretch(times, is_some);
            self.uses.stretch(times, |[first, _]| is_some(first));
            self.granule = granule;
        }
    }

    /// The fast path of [`note`](Self::note), which returns whether it applied. It does for an access to one
    /// whole granule, whose page exists, and which barriers have put after all earlier accesses.
    #[inline(always)]
    pub(super) fn note_quickly<const LEN: usize>(
        &mut self,
        offset: usize,
        access: (Use, Place),
        now: &Moment,
    ) -> bool {
        self.granule == LEN.ilog2()
            && offset.is_multiple_of(LEN)
            && matches!(self.visit(offset / LEN, access, now, |_| false), Some(Ok(())))
    }

    /// Takes in an access to so many bytes. `is_released` says whether atomics put a stamp before now.
    pub(super) fn note(
        &mut self,
        [offset, len]: [usize; 2],
        (how, at): (Use, Place),
        now: &Moment,
        is_released: impl Fn(Stamp) -> bool,
    ) -> Result<(), Finding> {
        self.refine((offset | len).trailing_zeros());
        for index in offset >> self.granule..(offset + len) >> self.granule {
            loop {
                match self.visit(index, (how, at), now, &is_released) {
                    Some(outcome) => break outcome?,
                    None if how == Use::Write => _ = self.writes.make(index),
                    None => {
                        self.uses.make(index);
                        if self.is_local {
                            self.writes.make(index);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes in an access to a granule. If something is wrong, or a page is missing, it changes nothing.
    #[inline(always)]
    fn visit(
        &mut self,
        index: usize,
        (how, at): (Use, Place),
        now: &Moment,
        is_released: impl Fn(Stamp) -> bool,
    ) -> Option<Result<(), Finding>> {
        // What earlier work-groups did to local memory is nothing to this one.
        let (own, least) = ((now.stamp, Some(at)), if self.is_local { now.group } else { 1 });
        let is_behind = |stamp| stamp < least || now.follows(stamp);
        let races = |(stamp, _): Access| !is_behind(stamp) && !is_released(stamp);
        let (write, uses) = (self.writes.find(index), self.uses.find(index));
        if let Some(&mut write) = write
            && races(write)
            && write.1.is_some()
        {
            return Some(Err(Finding::Write(write)));
        }
        if how == Use::Write {
            let write = write?;
            if let Some(uses) = uses.filter(|[first, _]| first.0 >= least) {
                if let Some(other) = uses.iter().find(|&&own| races(own)) {
                    return Some(Err(Finding::Use(*other)));
                }
                // They come before this write, and so need not be kept.
                *uses = Default::default();
            }
            *write = own;
            return Some(Ok(()));
        }
        let [first, last] = uses?;
        if self.is_local {
            match write? {
                write if write.0 >= least => {}
                write if how == Use::Store => *write = (now.stamp, None),
                _ => return Some(Err(Finding::Unwritten)),
            }
        }
        *if is_behind(first.0) { first } else { last } = own;
        Some(Ok(()))
    }

    /// Takes over the shadow that later work-groups have made of the same global memory. Nothing orders
    /// the two, so if they conflict it returns an offset, the later access, and what is wrong with that.
    pub(super) fn absorb(&mut self, mut later: Self) -> Result<(), (usize, Use, Access, Finding)> {
        self.refine(later.granule);
        later.refine(self.granule);
        let writes = self
            .writes
            .overlap(&later.writes)
            .map(|(at, own, other)| (at, own, other, Use::Write, true));
        let reads = self
            .writes
            .overlap(&later.uses)
            .map(|(at, own, [other, _])| (at, own, other, Use::Read, true));
        let uses = self
            .uses
            .overlap(&later.writes)
            .map(|(at, [own, _], other)| (at, own, other, Use::Write, false));
        let conflict = writes
            .chain(reads)
            .chain(uses)
            .find(|(_, own, other, ..)| is_some(own) && is_some(other));
        if let Some((index, own, other, how, wrote)) = conflict {
            let finding = if wrote { Finding::Write(own) } else { Finding::Use(own) };
            return Err((index << self.granule, how, other, finding));
        }
        self.writes.absorb(later.writes, is_some);
        self.uses.absorb(later.uses, |[first, _]| is_some(first));
        Ok(())
    }
}
