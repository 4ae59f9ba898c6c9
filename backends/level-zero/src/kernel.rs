//! Making and launching kernels.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use level_zero_sys::*;
use usm_emit::{entry_point, spirv};
use usm_ir as ir;
use usm_runtime::driver::Launch;
use usm_runtime::interop::{self, Argument};
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, ErrorKind, Info, Result};

use crate::api::{Handle, call, check, status, structure};
use crate::context::Context;
use crate::module::Module;
use crate::stream::Slot;

pub(crate) struct Kernel {
    /// It holds its arguments, so it is locked from setting them until it is appended.
    handle: Mutex<Handle<_ze_kernel_handle_t>>,
    module: Arc<Module>,
    pub(crate) group_limit: usize,
}

impl Kernel {
    pub(crate) fn compile(
        context: &Arc<Context>,
        info: &Info,
        kernel: &ir::Kernel,
    ) -> Result<Self> {
        let words = spirv::module(kernel, context.properties.emitter)
            .map_err(|why| ErrorKind::Unsupported.because(why))?;
        let bytes: Vec<_> = words.into_iter().flat_map(u32::to_ne_bytes).collect();
        let options: &[_] = match (kernel.fast_math, info.features.exact_f32) {
            (true, _) => &["-ze-unsafe-math-optimizations"],
            (false, true) => &["-ze-fp32-correctly-rounded-divide-sqrt"],
            (false, false) => &[],
        };
        // SAFETY: the emitter's modules are valid, and the runtime has checked what this one needs.
        let module = unsafe { Module::build(context, info, kernel.name, &bytes, options) }?;
        let name = CString::new(entry_point(kernel)).unwrap_or_default();
        let (mut built, properties) = Self::new(module, &name)?
            .ok_or_else(|| ErrorKind::Compile.because("the built module lacks its kernel"))?;

        let (handle, size) = (*built.handle.get_mut(), kernel.group.iter().product::<usize>());
        let [z, y, x] = kernel.group.map(|extent| extent as u32);
        if size <= built.group_limit {
            // SAFETY: the kernel is not yet shared.
            match unsafe { status!(zeKernelSetGroupSize(handle.0, x, y, z)) } {
                // An older driver has no other way to say that the kernel has a limit of its own.
                ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION => {
                    let most =
                        properties.maxSubgroupSize as usize * properties.maxNumSubgroups as usize;
                    built.group_limit = if (1..size).contains(&most) { most } else { size / 2 };
                }
                status => check(status, "zeKernelSetGroupSize")?,
            }
        }
        if kernel.follows_pointers {
            built.allow_indirect_access()?;
        }
        Ok(built)
    }

    /// The module's kernel of that name, if it has one.
    pub(crate) fn new(
        module: Arc<Module>,
        name: &CStr,
    ) -> Result<Option<(Self, ze_kernel_properties_t)>> {
        let description =
            structure!(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: name.as_ptr());
        let mut handle = Handle(ptr::null_mut());
        // SAFETY: the module is alive, and the name outlives the call.
        match unsafe { status!(zeKernelCreate(module.handle.0, &description, &mut handle.0)) } {
            ZE_RESULT_ERROR_INVALID_KERNEL_NAME => return Ok(None),
            status => check(status, "zeKernelCreate")?,
        }
        let has_limits = module.context.properties.has_kernel_limits;
        let mut kernel = Self { handle: Mutex::new(handle), module, group_limit: usize::MAX };

        let mut limits = structure!(
            ze_kernel_max_group_size_properties_ext_t,
            ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES,
        );
        let mut properties = structure!(
            ze_kernel_properties_t,
            ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
            pNext: if has_limits { ptr::from_mut(&mut limits).cast() } else { ptr::null_mut() },
        );
        // SAFETY: the kernel is not yet shared, and both answers outlive the call.
        unsafe { call!(zeKernelGetProperties(handle.0, &mut properties)) }?;
        if limits.maxGroupSize > 0 {
            kernel.group_limit = limits.maxGroupSize as usize;
        }
        Ok(Some((kernel, properties)))
    }

    pub(crate) fn allow_indirect_access(&mut self) -> Result<()> {
        let kinds = self.module.context.properties.access.indirect();
        // SAFETY: the kernel is not shared.
        unsafe { call!(zeKernelSetIndirectAccess(self.handle.get_mut().0, kinds)) }
    }

    /// # Safety
    ///
    /// As for `Driver::enqueue`, and the slot is of the context that built this.
    pub(crate) unsafe fn launch(&self, launch: &Launch<'_>, slot: Slot) -> Result<()> {
        let kernel = self.handle.lock();
        for (index, (input, ty)) in (0..).zip(launch.kernel.typed_inputs()) {
            let value = u64::from_ne_bytes(launch.arguments.input(input, ty.as_input()));
            // Intel's older drivers look up any pointer that they are given, and refuse a null one.
            let is_null = value == 0 && matches!(ty, ir::Type::Pointer(..));
            let value = if is_null { ptr::null() } else { ptr::from_ref(&value).cast() };
            // SAFETY: the emitter declared a parameter of this size for each input, in this order.
            unsafe { call!(zeKernelSetArgumentValue(kernel.0, index, ty.bytes(), value)) }?;
        }
        // SAFETY: the caller's promise, and the group's size and every argument are set.
        unsafe { append(kernel.0, launch.groups, slot) }
    }

    /// # Safety
    ///
    /// As for `Interop::launch`, and the slot is of the context that built this.
    pub(crate) unsafe fn launch_foreign(
        &self,
        launch: &interop::Launch<'_>,
        slot: Slot,
    ) -> Result<()> {
        let (kernel, [z, y, x]) = (self.handle.lock(), launch.group.map(|extent| extent as u32));
        if launch.group.iter().product::<usize>() > self.group_limit {
            let most = self.group_limit;
            return Err(ErrorKind::InvalidArgument
                .because(format!("its work-groups may have at most {most} work-items")));
        }
        for (index, argument) in (0..).zip(launch.arguments) {
            let (size, value) = match argument {
                Argument::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                Argument::Local(bytes) => (*bytes, ptr::null()),
                Argument::Pointer { address: 0, .. } => (size_of::<usize>(), ptr::null()),
                Argument::Pointer { address, .. } => {
                    (size_of::<usize>(), ptr::from_ref(address).cast())
                }
            };
            // SAFETY: the caller's promise.
            unsafe { call!(zeKernelSetArgumentValue(kernel.0, index, size, value)) }?;
        }
        // SAFETY: the caller's promise, and every argument is set.
        unsafe {
            call!(zeKernelSetGroupSize(kernel.0, x, y, z))?;
            append(kernel.0, launch.groups, slot)
        }
    }
}

/// # Safety
///
/// The kernel is locked and ready, and may run.
unsafe fn append(kernel: ze_kernel_handle_t, groups: [usize; 3], slot: Slot) -> Result<()> {
    let (Slot { list, signal, count, waits }, [z, y, x]) = (slot, groups.map(|n| n as u32));
    let groups = ze_group_count_t { groupCountX: x, groupCountY: y, groupCountZ: z };
    // SAFETY: the caller's promise.
    unsafe { call!(zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, count, waits)) }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: the runtime keeps a kernel until its commands are complete.
        let _ = unsafe { call!(zeKernelDestroy(self.handle.get_mut().0)) };
    }
}
