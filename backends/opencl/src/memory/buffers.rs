//! Buffers. The runtime knows only addresses, so each buffer has a range of them: its real one with
//! `cl_ext_buffer_device_address`, and otherwise one that is made up and that no kernel sees.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use cl3::ext::{
    CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, CL_MEM_DEVICE_ADDRESS_EXT,
    CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT,
};
use cl3::memory::{CL_MEM_CONTEXT, get_mem_object_info};
use opencl3::command_queue::{
    CommandQueue, enqueue_copy_buffer, enqueue_fill_buffer, enqueue_migrate_mem_object,
    enqueue_read_buffer, enqueue_write_buffer,
};
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::memory::{
    CL_MEM_READ_WRITE, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, create_buffer,
    create_buffer_with_properties, get_mem_object_data, release_mem_object,
};
use opencl3::types::{CL_NON_BLOCKING, CL_TRUE, cl_mem};
use usm_runtime::driver::{Allocation, Location, RawKind, Space};
use usm_runtime::interop::Lent;
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, DeviceKind, ErrorKind, Result};

use super::host::Staging;
use super::sub_buffer::size_of_buffer;
use super::{ALIGNMENT, Memory, Parameters, listed, refused, tell};
use crate::abilities::Abilities;
use crate::context::Context;
use crate::failed;
use crate::mode::Mode;
use crate::owned::Owned;
use crate::stream::{self, Slot};

/// Made-up addresses suit any type, so that an array starts where its buffer does.
const SPACING: usize = 1 << 29;

pub(super) struct Buffers {
    /// Each buffer by its first address. Its handle is the `cl_mem`.
    live: Mutex<BTreeMap<usize, Allocation>>,
    staging: Staging,
    /// On a GPU, a queue that makes the driver find a new buffer's memory. It would otherwise put
    /// that off until the first use, when it is too late to make room.
    committing: Option<Owned<CommandQueue>>,
    context: Arc<Context>,
    has_addresses: bool,
}

impl Buffers {
    pub(super) fn new(
        context: &Arc<Context>,
        device: &Abilities,
        mode: Mode,
    ) -> Result<Self, ClError> {
        let committing = (device.kind != DeviceKind::Cpu).then(|| stream::queue(context, 0));
        Ok(Self {
            live: Mutex::default(),
            staging: Staging::new(context, !device.is_integrated)?,
            committing: committing.transpose()?,
            context: context.clone(),
            has_addresses: mode == Mode::Address,
        })
    }

    fn create(&self, bytes: usize) -> Result<cl_mem> {
        let (context, flags, none) = (self.context.get(), CL_MEM_READ_WRITE, ptr::null_mut());
        let fixed = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE.into(), 0];
        // SAFETY: the context is valid, the flags need no pointer, and the list ends in zero.
        unsafe {
            if self.has_addresses {
                create_buffer_with_properties(context, fixed.as_ptr(), flags, bytes, none)
                    .map_err(refused("clCreateBufferWithProperties"))
            } else {
                create_buffer(context, flags, bytes, none).map_err(refused("clCreateBuffer"))
            }
        }
    }

    fn commit(&self, buffer: cl_mem) -> Result<()> {
        let Some(queue) = &self.committing else { return Ok(()) };
        let flags = CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        // SAFETY: the buffer is new, and of the queue's context.
        let event =
            unsafe { enqueue_migrate_mem_object(queue.get(), 1, &buffer, flags, 0, ptr::null()) };
        let event = Owned::new(Event::new(event.map_err(refused("clEnqueueMigrateMemObjects"))?));
        event.wait().map_err(|error| {
            let status = event.command_execution_status().map_or(error.0, |status| status.0);
            refused("clEnqueueMigrateMemObjects")(status)
        })
    }

    /// Gives a buffer its addresses.
    fn place(&self, buffer: cl_mem, bytes: usize) -> Result<Allocation> {
        let real = self.has_addresses.then(|| device_address(buffer)).transpose()?;
        let mut live = self.live.lock();
        let end = live.last_key_value().map_or(1, |(start, last)| start + last.bytes);
        let address = real.unwrap_or(end.next_multiple_of(SPACING));
        let allocation =
            Allocation { space: Space::Device, address, bytes, handle: buffer.expose_provenance() };
        live.insert(address, allocation);
        Ok(allocation)
    }

    fn find(&self, address: usize) -> Result<(cl_mem, usize)> {
        self.buffer_at(address).ok_or_else(|| {
            ErrorKind::Driver.because(format!("no buffer holds the address {address:#x}"))
        })
    }
}

fn device_address(buffer: cl_mem) -> Result<usize> {
    let bytes = get_mem_object_data(buffer, CL_MEM_DEVICE_ADDRESS_EXT)
        .map_err(failed("clGetMemObjectInfo"))?;
    match bytes.first_chunk().map_or(0, |&bytes| usize::from_ne_bytes(bytes)) {
        address @ 1.. if address.is_multiple_of(ALIGNMENT) => Ok(address),
        address => {
            Err(ErrorKind::Driver
                .because(format!("the driver gave a buffer the address {address:#x}")))
        }
    }
}

impl Memory for Buffers {
    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        if space == Space::Host {
            return self.staging.allocate(bytes);
        }
        let buffer = self.create(bytes)?;
        self.commit(buffer).and_then(|()| self.place(buffer, bytes)).inspect_err(|_| {
            // SAFETY: nothing else has seen the buffer.
            let _ = unsafe { release_mem_object(buffer) };
        })
    }

    fn offers(&self, kind: RawKind) -> bool {
        self.has_addresses && kind == RawKind::Device
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        if allocation.space == Space::Host {
            // SAFETY: the caller's promise.
            return unsafe { self.staging.free(allocation) };
        }
        self.live.lock().remove(&allocation.address);
        // SAFETY: the caller's promise, and the handle is the buffer.
        unsafe { release_mem_object(ptr::with_exposed_provenance_mut(allocation.handle)) }
            .map_err(failed("clReleaseMemObject"))
    }

    unsafe fn adopt(&self, memory: Lent, bytes: usize) -> Result<Allocation> {
        let Lent::Buffer(buffer) = memory else {
            return Err(ErrorKind::Unsupported.because("it uses buffers, and not pointers"));
        };
        let context = get_mem_object_info(buffer, CL_MEM_CONTEXT);
        let context = isize::from(context.map_err(failed("clGetMemObjectInfo"))?);
        let size = size_of_buffer(buffer)?;
        let problem = if context != self.context.get() as isize {
            "the buffer belongs to another context".into()
        } else if size < bytes {
            format!("the buffer has {size} bytes, and the array needs {bytes}")
        } else if self.has_addresses && device_address(buffer).is_err() {
            "the buffer has no device address; use the memory mode `buffers`".into()
        } else {
            return self.place(buffer, bytes);
        };
        Err(ErrorKind::InvalidArgument.because(problem))
    }

    fn disown(&self, allocation: Allocation) {
        self.live.lock().remove(&allocation.address);
    }

    fn buffer_at(&self, address: usize) -> Option<(cl_mem, usize)> {
        let live = self.live.lock();
        let (start, found) = live.range(..=address).next_back()?;
        let offset = address - start;
        (offset < found.bytes).then(|| (ptr::with_exposed_provenance_mut(found.handle), offset))
    }

    unsafe fn copy(
        &self,
        slot: Slot<'_>,
        from: Location,
        to: Location,
        bytes: usize,
    ) -> Result<Event> {
        let (queue, (count, after), blocks) = (slot.queue.get(), slot.list(), CL_NON_BLOCKING);
        let find =
            |at: Location| (at.space == Space::Device).then(|| self.find(at.address)).transpose();
        // SAFETY: the caller's promise. Each range lies in the buffer that its start is in.
        let event = unsafe {
            match (find(from)?, find(to)?) {
                (Some((source, start)), Some((target, offset))) => {
                    enqueue_copy_buffer(queue, source, target, start, offset, bytes, count, after)
                        .map_err(failed("clEnqueueCopyBuffer"))
                }
                (Some((source, start)), None) => enqueue_read_buffer(
                    queue,
                    source,
                    blocks,
                    start,
                    bytes,
                    to.pointer(),
                    count,
                    after,
                )
                .map_err(failed("clEnqueueReadBuffer")),
                (None, Some((target, offset))) => enqueue_write_buffer(
                    queue,
                    target,
                    blocks,
                    offset,
                    bytes,
                    from.pointer(),
                    count,
                    after,
                )
                .map_err(failed("clEnqueueWriteBuffer")),
                (None, None) => Err(ErrorKind::Driver.because("neither end of a copy is a buffer")),
            }
        };
        event.map(Event::new)
    }

    unsafe fn fill(
        &self,
        slot: Slot<'_>,
        to: Location,
        pattern: &[u8],
        bytes: usize,
    ) -> Result<Event> {
        let (queue, (count, after)) = (slot.queue.get(), slot.list());
        let ((buffer, offset), start) = (self.find(to.address)?, pattern.as_ptr().cast());
        // SAFETY: the caller's promise. The buffer's first address is a multiple of any pattern's
        // length, so the offset is too. The driver takes its own copy of the pattern.
        unsafe {
            enqueue_fill_buffer(queue, buffer, start, pattern.len(), offset, bytes, count, after)
        }
        .map(Event::new)
        .map_err(failed("clEnqueueFillBuffer"))
    }

    unsafe fn pass(&self, parameters: &mut Parameters<'_>, address: usize) -> Result<()> {
        let (buffer, offset) =
            if address == 0 { (ptr::null_mut(), 0) } else { self.find(address)? };
        // SAFETY: the emitter declared a buffer, which may be null, and then a `ulong`.
        unsafe { parameters.push(&buffer).and_then(|()| parameters.push(&(offset as u64))) }
    }

    unsafe fn declare(&self, kernel: &Kernel, indirect: &[Location], spare: usize) -> Result<()> {
        // SAFETY: only a device with addresses compiles a kernel that follows them. Each is 64 bits
        // wide, and lies in a buffer of this context.
        unsafe { tell(kernel, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &listed(indirect, spare)[..]) }
    }
}
