//! Kernels, and what is set on them for the next launch.

use std::sync::{Arc, Mutex};

use level_zero_sys::*;

use super::driver::has_max_group_size;
use crate::abi::{self, Many, One, at_most};
use crate::claim::Claim;
use crate::limits::limits;
use crate::opencl::{Argument, OPENCL, expect};
use crate::report::{call, require, violation};
use crate::spirv::{Entry, Parameter};
use crate::state::{self, Id, Object};

pub(crate) struct Kernel {
    pub(crate) module: Id,
    pub(crate) entry: Entry,
    pub(crate) code: Arc<Mutex<opencl3::kernel::Kernel>>,
    pub(crate) arguments: Vec<Option<Argument>>,
    pub(crate) group: Option<[u32; 3]>,
    pub(crate) indirect: ze_kernel_indirect_access_flags_t,
    largest_group: u32,
}

impl Object for Kernel {
    const KIND: &str = "kernel";
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeKernelCreate(
    module: Id,
    description: One<ze_kernel_desc_t>,
    kernel: One<Id>,
) -> ze_result_t {
    call("zeKernelCreate", || {
        let description = description.checked();
        at_most("flags", description.flags, 0x3);
        // SAFETY: the caller promises that it is null or is a C string.
        let Some(name) = (unsafe { abi::text(description.pKernelName) }) else {
            violation!("the kernel's name is null");
        };
        let mut state = state::usable()?;
        let parent = &state.modules[module];
        let entry = parent.entries.iter().find(|entry| entry.name == name);
        let entry = entry.ok_or(ZE_RESULT_ERROR_INVALID_KERNEL_NAME)?.clone();
        let code = expect(opencl3::kernel::Kernel::create(&parent.program, &name));
        kernel.write(state.kernels.add(Kernel {
            module,
            largest_group: OPENCL.as_ref().expect("it built the module").largest_group(&code),
            code: Arc::new(Mutex::new(code)),
            arguments: vec![None; entry.parameters.len()],
            entry,
            group: None,
            indirect: 0,
        }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeKernelDestroy(kernel: Id) -> ze_result_t {
    call("zeKernelDestroy", || {
        let _claim = Claim::new(kernel, Kernel::KIND);
        let mut state = state::lock();
        state.pending.require_unused(kernel, Kernel::KIND);
        state.kernels.remove(kernel);
        state.status()
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeKernelSetGroupSize(kernel: Id, x: u32, y: u32, z: u32) -> ze_result_t {
    call("zeKernelSetGroupSize", || {
        let _claim = Claim::new(kernel, Kernel::KIND);
        let mut state = state::usable()?;
        let (kernel, group, axes) = (&mut state.kernels[kernel], [x, y, z], limits().group_axes);
        require!(!group.contains(&0), "a size of the group {group:?} is zero");
        let (most, fits) = (kernel.largest_group, (0..3).all(|axis| group[axis] <= axes[axis]));
        require!(
            fits && x * y * z <= most,
            "the group {group:?} is over {axes:?}, or {most} in all"
        );
        if let Some(required) = kernel.entry.group {
            require!(
                group == required,
                "the group is {group:?}, and the module requires {required:?}"
            );
        }
        kernel.group = Some(group);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeKernelSetArgumentValue(
    id: Id,
    index: u32,
    size: usize,
    value: Many<u8>,
) -> ze_result_t {
    call("zeKernelSetArgumentValue", || {
        let _claim = Claim::new(id, Kernel::KIND);
        let mut state = state::usable()?;
        let Kernel { entry: Entry { name, parameters, .. }, module, .. } = &state.kernels[id];
        let bytes = |wanted: usize| {
            require!(size == wanted, "argument {index} of {name} has {wanted} bytes, not {size}");
            // SAFETY: the size is that of the value.
            if value.is_null() { vec![0; size] } else { unsafe { value.read(size) }.to_vec() }
        };
        let argument = match parameters.get(index as usize) {
            None => violation!("{name} has no argument {index}"),
            Some(&Parameter::Value { size }) => Argument::Value(bytes(size)),
            Some(Parameter::Pointer { .. }) => {
                let address = usize::from_ne_bytes(bytes(8).try_into().expect("there are 8"));
                require!(
                    address != 0 || value.is_null(),
                    "argument {index} of {name} is a null pointer, which takes no value"
                );
                if address != 0 {
                    state.heap.holder(state.modules[*module].context, address, 0);
                }
                Argument::Pointer(address)
            }
            Some(Parameter::Local) => {
                require!(
                    size > 0 && value.is_null(),
                    "argument {index} of {name} is local memory, which takes a size and no value"
                );
                Argument::Local(size)
            }
        };
        state.kernels[id].arguments[index as usize] = Some(argument);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeKernelSetIndirectAccess(
    kernel: Id,
    flags: ze_kernel_indirect_access_flags_t,
) -> ze_result_t {
    call("zeKernelSetIndirectAccess", || {
        let _claim = Claim::new(kernel, Kernel::KIND);
        at_most("flags", flags, 0x7);
        state::usable()?.kernels[kernel].indirect = flags;
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeKernelGetProperties(
    kernel: Id,
    properties: One<ze_kernel_properties_t>,
) -> ze_result_t {
    call("zeKernelGetProperties", || {
        let state = state::usable()?;
        let (Kernel { entry, largest_group, .. }, sizes) =
            (&state.kernels[kernel], &limits().sub_group_sizes);
        let [x, y, z] = entry.group.unwrap_or_default();
        let sub_group = |offered: Option<&u32>| entry.sub_group.or(offered.copied()).unwrap_or(1);
        properties.answer(ze_kernel_properties_t {
            numKernelArgs: entry.parameters.len() as u32,
            requiredGroupSizeX: x,
            requiredGroupSizeY: y,
            requiredGroupSizeZ: z,
            requiredSubgroupSize: entry.sub_group.unwrap_or(0),
            maxSubgroupSize: sub_group(sizes.iter().max()),
            maxNumSubgroups: largest_group / sub_group(sizes.iter().min()),
            localMemSize: entry.local_bytes.try_into().unwrap_or(u32::MAX),
            ..Default::default()
        });
        let extension = properties.extension::<ze_kernel_max_group_size_properties_ext_t>();
        if let Some(extension) = extension.filter(|_| has_max_group_size()) {
            extension.answer(ze_kernel_max_group_size_properties_ext_t {
                maxGroupSize: *largest_group,
                ..Default::default()
            });
        }
        Ok(())
    })
}
