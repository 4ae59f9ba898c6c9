//! Memory of one thread, for one part of a launch.

use std::alloc::{self, Layout};

/// A vector that starts here is within one line of the cache.
pub(super) const CACHE_LINE: usize = 64;

/// Room for some `T`s. It comes straight from the allocator, so the optimiser sees that it overlaps
/// nothing else, and vectorises a loop over it without testing for that.
pub(super) struct Buffer {
    pub(super) start: *mut u8,
    layout: Layout,
}

impl Buffer {
    #[inline(always)]
    pub(super) fn new<T>(len: usize, alignment: usize) -> Self {
        let bytes = size_of::<T>().saturating_mul(len).max(1);
        let layout = Layout::from_size_align(bytes, alignment.max(align_of::<T>()));
        let layout = layout.expect("the runtime has limited a kernel's memory");
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc(layout) };
        if start.is_null() {
            alloc::handle_alloc_error(layout);
        }
        Self { start, layout }
    }

    #[inline(always)]
    pub(super) fn zeroed<T>(len: usize) -> Self {
        let buffer = Self::new::<T>(len, CACHE_LINE);
        // SAFETY: it has so many bytes.
        unsafe { buffer.start.write_bytes(0, buffer.layout.size()) };
        buffer
    }
}

impl Drop for Buffer {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `new` allocated it so.
        unsafe { alloc::dealloc(self.start, self.layout) }
    }
}
