//! Allocations. All kinds are ordinary memory, which the OpenCL device reaches as system SVM.

use std::alloc::{Layout, alloc, dealloc};
use std::collections::{BTreeMap, VecDeque};
use std::ptr::with_exposed_provenance_mut;

use crate::report::{require, violation};
use crate::state::Id;

/// The bytes on each side of an allocation that belong to no other, and must not change.
const MARGIN: usize = 64;
const JUNK: u8 = 0xa5;
/// How much of each end of a new allocation is junk. The middle of a large one costs no pages.
const JUNK_BYTES: usize = 4 << 20;
/// How many freed allocations keep their addresses, so that a use of one is known for what it is.
const QUARANTINE: usize = 1024;
/// A multiple of any page size.
const PAGES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Host,
    Device,
    Shared,
}

pub(crate) struct Allocation {
    pub(crate) id: Id,
    pub(crate) context: Id,
    pub(crate) kind: Kind,
    pub(crate) start: usize,
    pub(crate) size: usize,
    /// That of the whole block, whose alignment is also the room before `start`.
    layout: Layout,
    is_freed: bool,
}

impl Allocation {
    pub(crate) fn new(context: Id, kind: Kind, size: usize, alignment: usize) -> Option<Self> {
        let before = alignment.max(MARGIN);
        let layout = Layout::from_size_align(size.checked_add(before + MARGIN)?, before).ok()?;
        // SAFETY: the margins keep the size above 0.
        let block = unsafe { alloc(layout) };
        if block.is_null() {
            return None;
        }
        let junk = size.min(JUNK_BYTES);
        // SAFETY: each range is one margin and at most `size` bytes beside it, within the block.
        unsafe {
            block.add(before - MARGIN).write_bytes(JUNK, MARGIN + junk);
            block.add(before + size - junk).write_bytes(JUNK, junk + MARGIN);
        }
        let start = block.expose_provenance() + before;
        Some(Self { id: Id::new(), context, kind, start, size, layout, is_freed: false })
    }

    /// How much of the device's memory it takes.
    fn footprint(&self) -> usize {
        if self.kind == Kind::Host { 0 } else { self.size }
    }

    /// Checks the margins, and then wipes the contents or gives their pages back.
    fn retire(&mut self) {
        let (at, end) = (with_exposed_provenance_mut::<u8>, self.start + self.size);
        for (margin, side) in [(self.start - MARGIN, "before"), (end, "after")] {
            // SAFETY: the margins are in the block, and `new` wrote them.
            let bytes = unsafe { at(margin).cast::<[u8; MARGIN]>().read() };
            require!(bytes == [JUNK; MARGIN], "something wrote just {side} the allocation");
        }
        let pages = self.start.next_multiple_of(PAGES)..end / PAGES * PAGES;
        // SAFETY: either range is within the allocation, whose contents nobody may use now.
        unsafe {
            if pages.is_empty() {
                at(self.start).write_bytes(JUNK, self.size);
            } else {
                libc::madvise(at(pages.start).cast(), pages.len(), libc::MADV_DONTNEED);
            }
        }
        self.is_freed = true;
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let block = with_exposed_provenance_mut(self.start - self.layout.align());
        // SAFETY: `new` allocated this block with this layout.
        unsafe { dealloc(block, self.layout) }
    }
}

#[derive(Default)]
pub(crate) struct Heap {
    /// By their starts.
    allocations: BTreeMap<usize, Allocation>,
    freed: VecDeque<usize>,
    /// The sum of the live footprints.
    pub(crate) used: usize,
}

impl Heap {
    pub(crate) fn add(&mut self, allocation: Allocation) {
        self.used += allocation.footprint();
        self.allocations.insert(allocation.start, allocation);
    }

    /// The allocation that holds a range; or none, if the range is far from every one.
    pub(crate) fn find(&self, context: Id, start: usize, size: usize) -> Option<&Allocation> {
        require!(start != 0, "a pointer to memory is null");
        let Some(limit) = start.checked_add(size).and_then(|end| end.checked_add(MARGIN)) else {
            violation!("{size} bytes at {start:#x} are out of bounds of any memory");
        };
        // The first of the allocations whose margins the range touches.
        let touched = self.allocations.range(..limit).rev().map(|(_, allocation)| allocation);
        let found = touched.take_while(|near| start < near.start + near.size + MARGIN).last()?;
        require!(!found.is_freed, "{start:#x} is in an allocation that has been freed");
        require!(
            found.start <= start && start + size <= found.start + found.size,
            "{size} bytes at {start:#x} are out of bounds of the {} bytes at {:#x}",
            found.size,
            found.start
        );
        require!(found.context == context, "the allocation belongs to another context");
        Some(found)
    }

    /// The allocation that has to hold a range.
    pub(crate) fn holder(&self, context: Id, start: usize, size: usize) -> &Allocation {
        self.find(context, start, size)
            .unwrap_or_else(|| violation!("{start:#x} is in no allocation"))
    }

    pub(crate) fn free(&mut self, start: usize) {
        let allocation = self.allocations.get_mut(&start).expect("the caller has found it");
        allocation.retire();
        self.used -= allocation.footprint();
        self.freed.push_back(start);
        if self.freed.len() > QUARANTINE
            && let Some(oldest) = self.freed.pop_front()
        {
            self.allocations.remove(&oldest);
        }
    }

    pub(crate) fn free_all(&mut self, context: Id) {
        let live = self.allocations.values().filter(|one| one.context == context && !one.is_freed);
        let starts: Vec<_> = live.map(|allocation| allocation.start).collect();
        starts.into_iter().for_each(|start| self.free(start));
    }
}
