//! A part of a buffer, for a kernel that takes no offset.

use std::ptr;

use cl3::memory::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_SIZE, create_sub_buffer, get_mem_object_info,
    release_mem_object,
};
use opencl3::error_codes::CL_MISALIGNED_SUB_BUFFER_OFFSET;
use opencl3::types::cl_mem;
use usm_runtime::{Because, ErrorKind, Result};

use crate::failed;

pub(crate) struct SubBuffer(cl_mem);

pub(super) fn size_of_buffer(buffer: cl_mem) -> Result<usize> {
    get_mem_object_info(buffer, CL_MEM_SIZE).map(usize::from).map_err(failed("clGetMemObjectInfo"))
}

impl SubBuffer {
    /// So many bytes from `offset`, or else all the rest.
    ///
    /// # Safety
    ///
    /// The buffer is alive.
    pub(crate) unsafe fn new(buffer: cl_mem, offset: usize, bytes: Option<usize>) -> Result<Self> {
        let bytes = bytes.map_or_else(|| size_of_buffer(buffer).map(|all| all - offset), Ok)?;
        let region = [offset, bytes];
        let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, ptr::from_ref(&region).cast());
        // SAFETY: the caller's promise, and a `cl_buffer_region` is an origin and a size.
        match unsafe { create_sub_buffer(buffer, 0, kind, region) } {
            Err(CL_MISALIGNED_SUB_BUFFER_OFFSET) => Err(ErrorKind::Unsupported.because(format!(
                "a slice starts {offset} bytes into its buffer, which is no multiple of \
                 CL_DEVICE_MEM_BASE_ADDR_ALIGN; pass the whole array, and an offset"
            ))),
            made => made.map(Self).map_err(failed("clCreateSubBuffer")),
        }
    }

    pub(crate) fn get(&self) -> cl_mem {
        self.0
    }
}

impl Drop for SubBuffer {
    fn drop(&mut self) {
        // SAFETY: this holds one reference.
        let _ = unsafe { release_mem_object(self.0) };
    }
}
