//! The host's RAM: ordinary blocks of it, and the one budget that all pools in it share.

use std::alloc::{self, Layout};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::driver::{Allocation, Space};
use crate::support::{Because, ErrorKind, Result};

/// The bytes that the pools of every device have taken.
static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// Counts `bytes` more, unless that would make more than `capacity`. Says whether it did.
pub(crate) fn take(bytes: usize, capacity: usize) -> bool {
    let add = |taken: usize| taken.checked_add(bytes).filter(|&total| total <= capacity);
    TAKEN.fetch_update(Relaxed, Relaxed, add).is_ok()
}

pub(crate) fn give_back(bytes: usize) {
    TAKEN.fetch_sub(bytes, Relaxed);
}

pub(crate) fn taken() -> usize {
    TAKEN.load(Relaxed)
}

/// With no alignment of its own, a large block comes zeroed from the system and is not touched.
fn layout(bytes: usize, alignment: usize) -> Option<Layout> {
    Layout::array::<u8>(bytes.checked_add(alignment)?).ok()
}

/// A block of zeros from the process's own allocator. The alignment is a power of two.
pub fn allocate(space: Space, bytes: usize, alignment: usize) -> Result<Allocation> {
    // SAFETY: the layout is not empty.
    let zeroed = |layout| unsafe { alloc::alloc_zeroed(layout) }.expose_provenance();
    match layout(bytes, alignment).map_or(0, zeroed) {
        0 => Err(ErrorKind::OutOfMemory.because(format!("the system refused {bytes} bytes"))),
        handle => {
            Ok(Allocation { space, address: handle.next_multiple_of(alignment), bytes, handle })
        }
    }
}

/// Gives a block back to the process's allocator.
///
/// # Safety
///
/// It came from [`allocate`] with this alignment, and nothing uses it.
pub unsafe fn free(Allocation { handle, bytes, .. }: Allocation, alignment: usize) {
    if let Some(layout) = layout(bytes, alignment) {
        // SAFETY: the caller's promise, and the layout is the same.
        unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(handle), layout) };
    }
}
