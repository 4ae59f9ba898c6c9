//! Launching a kernel.

use std::sync::atomic::{AtomicU64, Ordering};

use level_zero_sys::*;

use super::kernel::Kernel;
use super::list::{Events, List, append};
use crate::abi::{Many, One};
use crate::claim::Claim;
use crate::heap::Kind;
use crate::limits::limits;
use crate::opencl::{Argument, Launch};
use crate::report::{call, note, require, violation};
use crate::schedule::Request;
use crate::settings::SETTINGS;
use crate::spirv::Parameter;
use crate::state::{Id, Object, State};
use crate::worker::Work;

const INDIRECT: [(ze_kernel_indirect_access_flags_t, Kind, &str); 3] = [
    (ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, Kind::Host, "indirect:host"),
    (ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, Kind::Device, "indirect:device"),
    (ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED, Kind::Shared, "indirect:shared"),
];

static LAUNCHES: AtomicU64 = AtomicU64::new(0);

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListAppendLaunchKernel(
    list: Id,
    kernel: Id,
    groups: One<ze_group_count_t>,
    signal: Id,
    count: u32,
    waits: Many<Id>,
) -> ze_result_t {
    call("zeCommandListAppendLaunchKernel", || {
        let _claim = Claim::new(kernel, Kernel::KIND);
        // SAFETY: the count is that of the array.
        let events = unsafe { Events::new(signal, count, waits) };
        let ze_group_count_t { groupCountX: x, groupCountY: y, groupCountZ: z } = groups.read();
        let (groups, most) = ([x, y, z], SETTINGS.most_groups);
        require!(!groups.contains(&0), "a count of the groups {groups:?} is zero");
        require!(x.max(y).max(z) <= most, "a count of the groups {groups:?} is over {most}");
        append(list, events, |state, list| describe(state, list, kernel, groups))
    })
}

fn describe(state: &State, list: &List, id: Id, groups: [u32; 3]) -> Request {
    let kernel = &state.kernels[id];
    let name = &kernel.entry.name;
    require!(list.engine.computes, "{name} is launched on a copy-only engine");
    let context = state.modules[kernel.module].context;
    require!(context == list.context, "{name} belongs to another context");
    let Some(group) = kernel.group else { violation!("the group size of {name} is unset") };

    let mut request = Request { uses: vec![id], ..Request::default() };
    let (mut arguments, mut local_bytes) = (Vec::new(), kernel.entry.local_bytes);
    for (index, argument) in kernel.arguments.iter().enumerate() {
        let Some(argument) = argument else { violation!("argument {index} of {name} is unset") };
        match *argument {
            Argument::Value(_) | Argument::Pointer(0) => {}
            Argument::Pointer(address) => request.uses.push(reach(state, kernel, index, address)),
            Argument::Local(size) => local_bytes = local_bytes.saturating_add(size),
        }
        arguments.push(argument.clone());
    }
    let room = limits().local_bytes as usize;
    require!(local_bytes <= room, "{name} has {local_bytes} bytes of local memory, over {room}");
    for (flag, kind, feature) in INDIRECT {
        if kernel.indirect & flag != 0 {
            note(feature);
            request.indirect.push(kind);
        }
    }

    let number = LAUNCHES.fetch_add(1, Ordering::Relaxed) + 1;
    request.work = if SETTINGS.fatal_launch == Some(number) {
        Work::LoseDevice
    } else {
        let group = group.map(|size| size as usize);
        let global = [0, 1, 2].map(|axis| group[axis] * groups[axis] as usize);
        Work::Launch(Launch { kernel: kernel.code.clone(), arguments, group, global })
    };
    request
}

/// The allocation that a pointer argument leads to, which has to suit the kernel.
fn reach(state: &State, kernel: &Kernel, index: usize, address: usize) -> Id {
    let (module, name) = (&state.modules[kernel.module], &kernel.entry.name);
    let allocation = state.heap.holder(module.context, address, 0);
    if allocation.size > SETTINGS.largest_allocation {
        require!(
            module.takes_large_allocations,
            "argument {index} of {name} is in an allocation over maxMemAllocSize, and the module \
             was built without -ze-opt-greater-than-4GB-buffer-required"
        );
        note("launch:large");
    }
    if matches!(kernel.entry.parameters[index], Parameter::Pointer { has_atomics: true }) {
        require!(
            allocation.kind != Kind::Host
                || SETTINGS.profile.has_host_atomics
                || SETTINGS.is_concurrent,
            "{name} uses atomics on argument {index}, and the device has none on host memory"
        );
    }
    allocation.id
}
