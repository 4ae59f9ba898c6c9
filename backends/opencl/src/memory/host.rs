//! Host memory that is no allocation of a shared kind: ordinary, or pinned for a GPU's copies.

use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;

use opencl3::command_queue::{CommandQueue, enqueue_map_buffer};
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::memory::{
    CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, create_buffer,
    release_mem_object,
};
use opencl3::types::CL_BLOCKING;
use usm_runtime::driver::{Allocation, Space};
use usm_runtime::sync::Mutex;
use usm_runtime::{Result, ram};

use super::ALIGNMENT;
use crate::context::Context;
use crate::owned::Owned;
use crate::{failed, stream};

pub(super) fn allocate(space: Space, bytes: usize) -> Result<Allocation> {
    ram::allocate(space, bytes, ALIGNMENT)
}

/// # Safety
///
/// It came from [`allocate`], and nothing uses it.
pub(super) unsafe fn free(allocation: Allocation) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { ram::free(allocation, ALIGNMENT) };
    Ok(())
}

/// The host's end of copies, for a device whose kernels never touch host memory.
pub(super) struct Staging(Option<Pins>);

/// OpenCL pins memory only as a buffer's. No command uses that buffer: the host holds its pointer
/// from allocation until the free.
struct Pins {
    queue: Owned<CommandQueue>,
    context: Arc<Context>,
    /// The pointer of each buffer, by its handle.
    pointers: Mutex<HashMap<usize, usize>>,
}

impl Staging {
    pub(super) fn new(context: &Arc<Context>, is_pinned: bool) -> Result<Self, ClError> {
        let queue = is_pinned.then(|| stream::queue(context, 0)).transpose()?;
        Ok(Self(queue.map(|queue| Pins {
            queue,
            context: context.clone(),
            pointers: Mutex::default(),
        })))
    }

    /// Memory that cannot be pinned is only slower to copy.
    pub(super) fn allocate(&self, bytes: usize) -> Result<Allocation> {
        match self.0.as_ref().and_then(|pins| pins.allocate(bytes)) {
            Some(pinned) => Ok(pinned),
            None => allocate(Space::Host, bytes),
        }
    }

    /// # Safety
    ///
    /// It came from [`Self::allocate`], and nothing uses it.
    pub(super) unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        let start =
            self.0.as_ref().and_then(|pins| pins.pointers.lock().remove(&allocation.handle));
        // SAFETY: the caller's promise, and a pinned block's handle is the buffer that `start` is of.
        unsafe {
            let Some((pins, start)) = self.0.as_ref().zip(start) else { return free(allocation) };
            let [buffer, start] = [allocation.handle, start].map(ptr::with_exposed_provenance_mut);
            let unmapped = pins.queue.enqueue_unmap_mem_object(buffer, start, &[]);
            unmapped
                .and_then(|event| Owned::new(event).wait())
                .map_err(failed("clEnqueueUnmapMemObject"))?;
            release_mem_object(buffer).map_err(failed("clReleaseMemObject"))
        }
    }
}

impl Pins {
    fn allocate(&self, bytes: usize) -> Option<Allocation> {
        // A buffer's pointer on the host need not be aligned as it is on the device.
        let (padded, mut start) = (bytes.checked_add(ALIGNMENT)?, ptr::null_mut());
        let (flags, access) =
            (CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, CL_MAP_READ | CL_MAP_WRITE);
        let (context, queue) = (self.context.get(), self.queue.get());
        // SAFETY: the context is valid, and the flags need no pointer.
        let buffer = unsafe { create_buffer(context, flags, padded, ptr::null_mut()) }.ok()?;
        // SAFETY: the buffer is new, of this length, and of the queue's context.
        let mapped = unsafe {
            enqueue_map_buffer(
                queue,
                buffer,
                CL_BLOCKING,
                access,
                0,
                padded,
                &mut start,
                0,
                ptr::null(),
            )
        };
        if mapped.map(Event::new).map(Owned::new).is_err() {
            // SAFETY: nothing else has seen the buffer.
            let _ = unsafe { release_mem_object(buffer) };
            return None;
        }
        let (start, handle) = (start.expose_provenance(), buffer.expose_provenance());
        self.pointers.lock().insert(handle, start);
        Some(Allocation {
            space: Space::Host,
            address: start.next_multiple_of(ALIGNMENT),
            bytes,
            handle,
        })
    }
}
