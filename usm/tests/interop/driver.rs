//! What a user does with each driver's own calls.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use cudarc::driver::sys as cuda;
use level_zero_sys as ze;
use usm::interop::{Handles, NativeArray};

static LEVEL_ZERO: LazyLock<ze::Loader> =
    // SAFETY: the back end has already loaded it.
    LazyLock::new(|| unsafe { ze::Loader::new("libze_loader.so.1") }.unwrap());

/// Enqueues a copy. It is for CUDA, Level Zero, OpenCL's buffers and SVM.
///
/// # Safety
///
/// The queue and the arrays are those of a native command on that device, and the lengths agree.
pub(crate) unsafe fn copy(
    handles: Handles,
    queue: *mut c_void,
    from: NativeArray,
    to: NativeArray,
) {
    let (bytes, source, target) = (to.bytes(), from.pointer(), to.pointer());
    // SAFETY: the caller's promise.
    unsafe {
        match (handles, from.buffer().zip(to.buffer())) {
            (Handles::Cuda { .. }, _) => {
                cuda::cuMemcpyAsync(target as u64, source as u64, bytes, queue.cast())
                    .result()
                    .unwrap();
            }
            (Handles::LevelZero { .. }, _) => {
                let (list, none) = (queue.cast(), null_mut());
                let status = LEVEL_ZERO.zeCommandListAppendMemoryCopy(
                    list,
                    target,
                    source,
                    bytes,
                    none,
                    0,
                    null_mut(),
                );
                assert_eq!(status, ze::ZE_RESULT_SUCCESS);
            }
            (_, Some(((source, start), (target, offset)))) => {
                let event = cl3::command_queue::enqueue_copy_buffer(
                    queue,
                    source,
                    target,
                    start,
                    offset,
                    bytes,
                    0,
                    null(),
                );
                cl3::event::release_event(event.unwrap()).unwrap();
            }
            (_, None) => {
                let event = cl3::command_queue::enqueue_svm_mem_cpy(
                    queue,
                    0,
                    target,
                    source,
                    bytes,
                    0,
                    null(),
                );
                cl3::event::release_event(event.unwrap()).unwrap();
            }
        }
    }
}

/// Allocates on CUDA, on Level Zero or as coarse-grained SVM, and returns the address.
pub(crate) fn allocate(handles: Handles, bytes: usize) -> usize {
    let (mut address, mut pointer) = (0, null_mut());
    // SAFETY: the handles are alive, and the results are valid to write.
    unsafe {
        match handles {
            Handles::Cuda { context } => {
                in_context(context, || cuda::cuMemAlloc_v2(&mut address, bytes));
                return address as usize;
            }
            Handles::LevelZero { context, device, .. } => {
                let stype = ze::ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC;
                let plain = ze::ze_device_mem_alloc_desc_t { stype, ..Default::default() };
                let status = LEVEL_ZERO.zeMemAllocDevice(
                    context.cast(),
                    &plain,
                    bytes,
                    64,
                    device.cast(),
                    &mut pointer,
                );
                assert_eq!(status, ze::ZE_RESULT_SUCCESS);
            }
            Handles::OpenCl { context, .. } => {
                pointer = cl3::memory::svm_alloc(context, cl3::memory::CL_MEM_READ_WRITE, bytes, 0)
                    .unwrap();
            }
            _ => unreachable!(),
        }
    }
    pointer.expose_provenance()
}

/// # Safety
///
/// The address came from [`allocate`] with those handles, and nothing uses it.
pub(crate) unsafe fn free(handles: Handles, address: usize) {
    let pointer = std::ptr::with_exposed_provenance_mut(address);
    // SAFETY: the caller's promise.
    unsafe {
        match handles {
            Handles::Cuda { context } => in_context(context, || cuda::cuMemFree_v2(address as u64)),
            Handles::LevelZero { context, .. } => {
                assert_eq!(LEVEL_ZERO.zeMemFree(context.cast(), pointer), ze::ZE_RESULT_SUCCESS);
            }
            Handles::OpenCl { context, .. } => cl3::memory::svm_free(context, pointer).unwrap(),
            _ => unreachable!(),
        }
    }
}

/// # Safety
///
/// The context is alive.
pub(crate) unsafe fn in_context(context: *mut c_void, call: impl FnOnce() -> cuda::CUresult) {
    // SAFETY: the caller's promise.
    unsafe {
        cuda::cuCtxPushCurrent_v2(context.cast()).result().unwrap();
        call().result().unwrap();
        cuda::cuCtxPopCurrent_v2(&mut null_mut()).result().unwrap();
    }
}
