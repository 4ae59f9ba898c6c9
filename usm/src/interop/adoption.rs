//! Sharing contexts and allocations with other users of a driver.

use std::ffi::c_void;

use usm_runtime::interop::Lent;

use super::Handles;
use crate::{Data, Device, DeviceArray, Queue, Result};

/// The driver's own handles for a device. The host has none.
pub fn handles(device: &Device) -> Result<Handles> {
    device.inner.interop()?.handles()
}

/// How an adopted OpenCL context holds arrays. Each is a value of `USM_OPENCL_MEMORY`.
#[cfg(feature = "opencl")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OpenClMemory {
    /// Whichever the device would have in [`Device::all`].
    #[default]
    Best,
    /// Intel's unified shared memory.
    Usm,
    /// Fine-grained system SVM.
    System,
    /// Fine-grained buffer SVM.
    Fine,
    /// Coarse-grained SVM.
    Coarse,
    /// Buffers with device addresses.
    Address,
    /// Plain buffers, which every device has.
    Buffers,
}

/// A device in the caller's own OpenCL context, which it retains.
///
/// # Safety
///
/// `context` is a valid `cl_context`, and `device` a valid `cl_device_id`.
#[cfg(feature = "opencl")]
pub unsafe fn opencl_device(
    context: *mut c_void,
    device: *mut c_void,
    memory: OpenClMemory,
) -> Result<Device> {
    let mode = (memory != OpenClMemory::Best).then(|| format!("{memory:?}").to_lowercase());
    // SAFETY: the caller's promise.
    unsafe { usm_opencl::adopt(context, device, mode.as_deref()) }.map(Device::adopted)
}

/// A device in the caller's own CUDA context. `cuda:0` and its like already use the primary
/// contexts, which the CUDA runtime and most libraries share.
///
/// `release` is called, on another thread, once the device and all that was made for it are
/// dropped and unused. It is not called if this fails, or once the process is exiting.
///
/// # Safety
///
/// `context` is a `CUcontext` that stays valid until then.
#[cfg(feature = "cuda")]
pub unsafe fn cuda_device(
    context: *mut c_void,
    release: impl FnOnce() + Send + 'static,
) -> Result<Device> {
    // SAFETY: the caller's promise.
    unsafe { usm_cuda::adopt(context, release) }.map(Device::adopted)
}

/// An array over `len` elements of the caller's own allocation: a `CUdeviceptr`, or a pointer of
/// Level Zero, of SVM or of Intel's extension, whichever the queue's device uses.
///
/// `release` is called, on another thread, once the array is dropped and its last use has retired.
/// It is not called if this fails, if the device is lost under a use, or once the process is exiting.
///
/// On Level Zero and with Intel's extension, a kernel that may follow pointers uses every allocation.
/// None runs while `release` does, so `release` must not wait for commands of this device.
///
/// # Safety
///
/// The memory belongs to the device's context, and earlier work on it has ended. Until `release` is
/// called it stays valid, and only this array uses it.
pub unsafe fn adopt_pointer<T: Data>(
    queue: &Queue,
    pointer: *mut c_void,
    len: usize,
    release: impl FnOnce() + Send + 'static,
) -> Result<DeviceArray<T>> {
    // SAFETY: the caller's promise.
    unsafe { DeviceArray::lent(queue, Lent::Pointer(pointer.expose_provenance()), len, release) }
}

/// As [`adopt_pointer`], for the first `len` elements of a `cl_mem`, on a device that uses buffers.
///
/// # Safety
///
/// As for [`adopt_pointer`].
pub unsafe fn adopt_buffer<T: Data>(
    queue: &Queue,
    buffer: *mut c_void,
    len: usize,
    release: impl FnOnce() + Send + 'static,
) -> Result<DeviceArray<T>> {
    // SAFETY: the caller's promise.
    unsafe { DeviceArray::lent(queue, Lent::Buffer(buffer), len, release) }
}
