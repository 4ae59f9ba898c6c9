//! Sharing contexts and allocations with other users of a driver.

use std::ffi::c_void;

use usm_runtime::interop::Lent;

use super::Handles;
use crate::{Data, Device, DeviceArray, Queue, Result};

/// Returns the driver's own handles for a device, such as its context, for a library that needs
/// them.
///
/// # Errors
///
/// Returns `Unsupported` for the host device, which has no driver. Returns the driver's error if
/// the device's context has to be created and cannot be.
pub fn handles(device: &Device) -> Result<Handles> {
    device.inner.interop()?.handles()
}

/// The memory mode of an adopted OpenCL context, which says what kind of OpenCL memory holds its
/// arrays.
///
/// The modes are those that the variable `USM_OPENCL_MEMORY` chooses from, and the manual's page
/// `docs/devices.md` compares them. SVM is OpenCL's shared virtual memory.
#[cfg(feature = "opencl")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OpenClMemory {
    /// The mode that the device would have in [`Device::all`].
    #[default]
    Best,
    /// Arrays are in Intel's unified shared memory.
    Usm,
    /// Arrays are in fine-grained system SVM.
    System,
    /// Arrays are in fine-grained buffer SVM.
    Fine,
    /// Arrays are in coarse-grained SVM.
    Coarse,
    /// Arrays are buffers that have addresses on the device.
    Address,
    /// Arrays are plain buffers, which every device has.
    Buffers,
}

/// Makes a [`Device`] that works in your own OpenCL context.
///
/// `usm` retains the context and releases it when it has finished, so you may release your own
/// reference at any time. The device is not listed by [`Device::all`].
///
/// # Errors
///
/// - `InvalidArgument` if a handle is null, or if the device is not one of the context's.
/// - `Unsupported` if the device lacks the memory mode, or something else that `usm` needs.
/// - `Driver` if a call to the driver fails.
///
/// # Safety
///
/// `context` must be a valid `cl_context`, and `device` a valid `cl_device_id`.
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

/// Makes a [`Device`] that works in your own CUDA context.
///
/// You need this only for a context that you created yourself. The devices `cuda:0`, `cuda:1` and
/// so on already use the primary contexts, which the CUDA runtime and most libraries share.
///
/// `release` tells you when the context may be destroyed. It is called on another thread, once the
/// device and everything that was made for it have been dropped and are no longer in use. It is not
/// called if this function fails, or once the process is exiting.
///
/// # Errors
///
/// - `InvalidArgument` if `context` is null.
/// - `NoDevice` if NVIDIA's driver cannot be loaded, or has no device.
/// - The driver's error, usually of the kind `Driver`, if a call to it fails.
///
/// # Safety
///
/// `context` must be a `CUcontext` that stays valid until `release` is called.
#[cfg(feature = "cuda")]
pub unsafe fn cuda_device(
    context: *mut c_void,
    release: impl FnOnce() + Send + 'static,
) -> Result<Device> {
    // SAFETY: the caller's promise.
    unsafe { usm_cuda::adopt(context, release) }.map(Device::adopted)
}

/// Makes a [`DeviceArray`] of `len` elements over memory that you allocated with the driver.
///
/// `pointer` is whatever the queue's device uses: a `CUdeviceptr`, or a pointer of Level Zero, of
/// OpenCL's SVM or of Intel's extension for unified shared memory.
///
/// `release` tells you when the memory may be freed. It is called on another thread, once the array
/// has been dropped and the last command that uses it has finished. It is not called if this
/// function fails, if the device is lost while a command uses the array, or once the process is
/// exiting.
///
/// On Level Zero and with Intel's extension, a kernel that may follow pointers counts as using
/// every allocation, so no such kernel runs while `release` does. `release` must therefore not wait
/// for commands of this device.
///
/// # Errors
///
/// - `InvalidArgument` if `len` is zero, if the pointer is null or not aligned for `T`, or if the
///   array would be larger than [`Device::max_allocation`].
/// - `Unsupported` on the host device, and on an OpenCL device that uses buffers.
/// - `OutOfMemory` if the size in bytes overflows.
///
/// # Safety
///
/// The memory must have room for `len` elements and belong to the device's context, and all earlier
/// work on it must have ended. Until `release` is called, it must stay valid, and nothing but this
/// array may use it.
pub unsafe fn adopt_pointer<T: Data>(
    queue: &Queue,
    pointer: *mut c_void,
    len: usize,
    release: impl FnOnce() + Send + 'static,
) -> Result<DeviceArray<T>> {
    // SAFETY: the caller's promise.
    unsafe { DeviceArray::lent(queue, Lent::Pointer(pointer.expose_provenance()), len, release) }
}

/// Makes a [`DeviceArray`] over the first `len` elements of your own `cl_mem`.
///
/// The queue's device has to be an OpenCL device that uses buffers. `release` is called as it is
/// for [`adopt_pointer`].
///
/// # Errors
///
/// - `InvalidArgument` if `len` is zero, if the buffer is null, too short or of another context, or
///   if the array would be larger than [`Device::max_allocation`].
/// - `InvalidArgument` in the mode `Address`, if the buffer has no address on the device.
/// - `Unsupported` if the device does not use buffers.
/// - `OutOfMemory` if the size in bytes overflows.
/// - `Driver` if a call to the driver fails.
///
/// # Safety
///
/// `buffer` must be a valid `cl_mem`, and all earlier work on it must have ended. Until `release`
/// is called, it must stay valid, and nothing but this array may use it.
pub unsafe fn adopt_buffer<T: Data>(
    queue: &Queue,
    buffer: *mut c_void,
    len: usize,
    release: impl FnOnce() + Send + 'static,
) -> Result<DeviceArray<T>> {
    // SAFETY: the caller's promise.
    unsafe { DeviceArray::lent(queue, Lent::Buffer(buffer), len, release) }
}
