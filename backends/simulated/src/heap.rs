//! The memory behind allocations. It is the process's own, so that kernels can follow addresses.

use std::alloc::{self, Layout};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use usm_runtime::driver::{Allocation, Location, Space};

use crate::ViolationKind::{ForbiddenAccess, InvalidFree, OutOfBounds, UseAfterFree};
use crate::violation::Verdict;

pub(crate) const ALIGNMENT: usize = 128;

const JUNK: u8 = 0xa5;

/// Only this much of a block is junk, so that a huge one costs no more than what is used of it.
const MOST_JUNK: usize = 64 << 20;

/// The most freed blocks, and bytes of them, that are kept from the system. Until it has them
/// back, nothing else can be at their addresses.
const QUARANTINE: (usize, usize) = (256, 64 << 20);

/// The end of each block that belongs to a context, on any device, by its address.
fn blocks_of_contexts() -> MutexGuard<'static, BTreeMap<usize, usize>> {
    static ENDS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
    ENDS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Block {
    pub(crate) allocation: Allocation,
    /// How many allocations came before it.
    pub(crate) serial: u64,
    is_freed: bool,
}

pub(crate) struct Heap {
    /// Whether its blocks must not reach another simulated device.
    is_of_a_context: bool,
    /// By address, freed ones in quarantine included.
    blocks: BTreeMap<usize, Block>,
    /// The addresses of those, oldest first.
    freed: VecDeque<usize>,
    freed_bytes: usize,
    /// How many allocations there have been.
    pub(crate) serial: u64,
}

/// With no alignment asked for, large blocks come zeroed from the system and are not touched. The
/// slack also leaves a gap after each block, which nothing else can occupy.
fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.checked_add(ALIGNMENT)?, 1).ok()
}

impl Heap {
    pub(crate) fn new(is_of_a_context: bool) -> Self {
        let (blocks, freed, freed_bytes, serial) = Default::default();
        Self { is_of_a_context, blocks, freed, freed_bytes, serial }
    }

    /// A block of junk, unless the system refuses.
    pub(crate) fn allocate(
        &mut self,
        space: Space,
        bytes: usize,
        reuse: bool,
    ) -> Option<Allocation> {
        let recycled = if reuse { self.recycle(space, bytes) } else { None };
        let allocation = recycled.or_else(|| {
            // SAFETY: the layout is not empty.
            let handle = unsafe { alloc::alloc_zeroed(layout(bytes)?) }.expose_provenance();
            let address = handle.next_multiple_of(ALIGNMENT);
            (handle != 0).then_some(Allocation { space, address, bytes, handle })
        })?;
        let start = Location { space, address: allocation.address }.pointer::<u8>();
        // SAFETY: the block has this many bytes, and nothing uses it.
        unsafe { start.write_bytes(JUNK, bytes.min(MOST_JUNK)) };
        let block = Block { allocation, serial: self.serial, is_freed: false };
        if self.is_of_a_context {
            blocks_of_contexts().insert(allocation.address, block.range().end);
        }
        self.blocks.insert(allocation.address, block);
        self.serial += 1;
        Some(allocation)
    }

    fn recycle(&mut self, space: Space, bytes: usize) -> Option<Allocation> {
        let index = self.freed.iter().rposition(|address| {
            let old = self.blocks[address].allocation;
            (old.space, old.bytes) == (space, bytes)
        })?;
        self.freed_bytes -= bytes;
        Some(self.blocks.remove(&self.freed.remove(index)?)?.allocation)
    }

    /// The live block that a free of `allocation` names.
    pub(crate) fn to_free(&self, allocation: Allocation) -> Verdict<&Block> {
        let Allocation { space, address, bytes, handle } = allocation;
        let problem = match self.around(address) {
            None => "which is not allocated",
            Some(block) if block.is_freed => "which is already freed",
            Some(block) if block.allocation.address != address => "which is inside an allocation",
            Some(block @ Block { allocation: own, .. })
                if (own.space, own.bytes, own.handle) == (space, bytes, handle) =>
            {
                return Ok(block);
            }
            Some(_) => "which was allocated with another size, space or handle",
        };
        InvalidFree.found(format!("a free of {bytes} bytes at {address:#x}, {problem}"))
    }

    /// Frees the live block that starts at `address`.
    pub(crate) fn free(&mut self, address: usize) {
        let Some(block) = self.blocks.get_mut(&address) else { return };
        block.is_freed = true;
        self.freed_bytes += block.allocation.bytes;
        self.freed.push_back(address);
        while (self.freed.len() > QUARANTINE.0 || self.freed_bytes > QUARANTINE.1)
            && let Some(oldest) = self.freed.pop_front().and_then(|at| self.blocks.remove(&at))
        {
            self.freed_bytes -= oldest.allocation.bytes;
            oldest.release();
        }
    }

    fn around(&self, address: usize) -> Option<&Block> {
        let (_, block) = self.blocks.range(..=address).next_back()?;
        (address < block.allocation.handle + block.allocation.bytes + ALIGNMENT).then_some(block)
    }

    /// The space of the block that an address is in, if it is in one.
    pub(crate) fn space_of(&self, address: usize) -> Option<Space> {
        self.around(address).map(|block| block.allocation.space)
    }

    /// Whether an address is in another context's block.
    pub(crate) fn is_another_contexts(&self, address: usize) -> bool {
        let holds = |(_, &end): (_, &usize)| address < end;
        self.around(address).is_none()
            && blocks_of_contexts().range(..=address).next_back().is_some_and(holds)
    }

    /// The live block that holds these bytes, or `None` if they are not this driver's.
    pub(crate) fn locate(&self, at: Location, bytes: usize) -> Verdict<Option<&Block>> {
        let Location { space, address } = at;
        let Some(end) = address.checked_add(bytes) else {
            return OutOfBounds.found(format!("{bytes} bytes at {address:#x} wrap round"));
        };
        let Some(block) = self.around(address) else { return Ok(None) };
        let (own, range) = (block.allocation.space, block.range());
        if block.is_freed {
            UseAfterFree.found(format!("{bytes} bytes at {address:#x} are in a freed allocation"))
        } else if end > range.end {
            OutOfBounds.found(format!(
                "{bytes} bytes at {address:#x} overrun the allocation of {} at {:#x}",
                range.len(),
                range.start
            ))
        } else if own != space {
            ForbiddenAccess.found(format!("{address:#x} is {own:?} memory, and not {space:?}"))
        } else {
            Ok(Some(block))
        }
    }
}

impl Block {
    pub(crate) fn range(&self) -> Range<usize> {
        self.allocation.address..self.allocation.address + self.allocation.bytes
    }

    fn release(self) {
        blocks_of_contexts().remove(&self.allocation.address);
        if let Some(layout) = layout(self.allocation.bytes) {
            let start = std::ptr::with_exposed_provenance_mut(self.allocation.handle);
            // SAFETY: `allocate` got this pointer with this layout, and the block has left the heap.
            unsafe { alloc::dealloc(start, layout) };
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        std::mem::take(&mut self.blocks).into_values().for_each(Block::release);
    }
}
