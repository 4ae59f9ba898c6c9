//! Launches, right and wrong.

use std::ptr::null_mut;

use level_zero_sys::*;

use crate::child::{caught, caught_with, passes};
use crate::rig::{COMPUTE, COPY, NONE, Rig, read};
use crate::spirv::{Kernel, SOURCE};
use crate::violations::contend;

fn adder(rig: &Rig) -> Kernel {
    rig.adder(rig.module(), rig.memory(16))
}

fn launch(rig: &Rig, kernel: Kernel) {
    rig.launch(rig.list(COMPUTE), kernel, 1, NONE, &[]);
}

#[test]
#[ignore = "needs SPIR-V"]
fn a_launch_keeps_the_arguments_that_it_was_appended_with() {
    passes(&[("PROFILE", "integrated")], |rig| {
        let (list, values, zeroed) = (rig.list(COMPUTE), rig.host(32), rig.event());
        let kernel = rig.adder(rig.module(), values);
        rig.launch(list, kernel, 2, NONE, &[zeroed]);
        rig.set(kernel, 1, 100u32);
        rig.launch(list, kernel, 1, NONE, &[zeroed]);
        rig.set(kernel, 0, values.wrapping_byte_add(32));
        ok!(rig.zeKernelSetArgumentValue(kernel, 0, 8, std::ptr::null()));
        rig.fill(list, values, &[0], 32, zeroed, &[]);
        rig.drain(list);
        assert_eq!(read::<[u32; 8]>(values), [105, 105, 105, 105, 5, 5, 5, 5]);

        rig.launch(list, rig.sharer(values.wrapping_byte_add(12), 4), 1, NONE, &[]);
        rig.drain(list);
        assert_eq!(read::<[u32; 6]>(values), [105, 105, 105, 105, 105, 5]);
        rig.free(values);
    });
}

#[test]
#[ignore = "needs SPIR-V"]
fn a_launch_uses_its_arguments_and_all_that_it_may_reach() {
    caught("the allocation is in use by a zeCommandListAppendLaunchKernel", |rig| {
        let values = rig.memory(32);
        launch(rig, rig.adder(rig.module(), values.wrapping_byte_add(16)));
        rig.free(values);
    });
    let launch_indirect = |rig: &Rig| {
        let (kernel, list) = (adder(rig), rig.list(COMPUTE));
        ok!(rig.zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
        rig.launch(list, kernel, 1, NONE, &[]);
        list
    };
    caught("indirect access to Device memory", |rig| {
        let other = rig.memory(8);
        launch_indirect(rig);
        rig.free(other);
    });
    passes(&[], |rig| {
        let (earlier, of_another_kind) = (rig.memory(8), rig.host(8));
        let list = launch_indirect(rig);
        rig.free(of_another_kind);
        rig.free(rig.memory(8));
        rig.drain(list);
        rig.free(earlier);
    });
    caught("the kernel is in use", |rig| {
        let kernel = adder(rig);
        launch(rig, kernel);
        ok!(rig.zeKernelDestroy(kernel));
    });
}

#[test]
#[ignore = "needs SPIR-V"]
fn bad_arguments_are_caught() {
    caught("argument 0 of add is unset", |rig| {
        let kernel = rig.kernel(rig.module(), c"add");
        ok!(rig.zeKernelSetGroupSize(kernel, 4, 1, 1));
        rig.set(kernel, 1, 5u32);
        launch(rig, kernel);
    });
    caught("argument 1 of add has 4 bytes, not 8", |rig| rig.set(adder(rig), 1, 5u64));
    caught("argument 0 of add has 8 bytes, not 4", |rig| rig.set(adder(rig), 0, 0u32));
    caught("add has no argument 2", |rig| rig.set(adder(rig), 2, 0u32));
    caught("is in no allocation", |rig| rig.set(adder(rig), 0, &mut [0u32; 4]));
    caught("out of bounds", |rig| rig.set(adder(rig), 0, rig.memory(16).wrapping_byte_add(17)));
    caught("has been freed", |rig| {
        let values = rig.memory(16);
        let kernel = rig.adder(rig.module(), values);
        rig.free(values);
        launch(rig, kernel);
    });
    caught("takes a size and no value", |rig| rig.set(rig.sharer(rig.memory(8), 4), 1, 0u32));
    caught("a null pointer, which takes no value", |rig| rig.set(adder(rig), 0, 0usize));
    caught("bytes of local memory", |rig| launch(rig, rig.sharer(rig.memory(8), 1 << 20)));
    caught("none on host memory", |rig| launch(rig, rig.adder(rig.module(), rig.host(16))));
    caught("wrote just after the allocation", |rig| {
        let (list, values) = (rig.list(COMPUTE), rig.memory(12));
        rig.launch(list, rig.adder(rig.module(), values), 1, NONE, &[]);
        rig.drain(list);
        rig.free(values);
    });
}

#[test]
#[ignore = "needs SPIR-V"]
fn bad_ranges_and_engines_are_caught() {
    for (words, [x, y]) in [("is zero", [4, 0]), ("is over", [64, 64]), ("requires", [8, 1])] {
        caught(words, |rig| ok!(rig.zeKernelSetGroupSize(adder(rig), x, y, 1)));
    }
    caught("the group size of add is unset", |rig| launch(rig, rig.kernel(rig.module(), c"add")));
    for (words, groups) in [("is zero", 0), ("is over 3", 4)] {
        caught_with(&[("MAX_GROUP_COUNT", "3")], words, |rig| {
            rig.launch(rig.list(COMPUTE), adder(rig), groups, NONE, &[]);
        });
    }
    caught("copy-only engine", |rig| rig.launch(rig.list(COPY), adder(rig), 1, NONE, &[]));
}

#[test]
#[ignore = "needs SPIR-V"]
fn two_threads_in_one_kernel_are_caught() {
    caught("two threads are in kernel", |rig| {
        contend(adder(rig), |kernel| rig.set(kernel, 1, 1u32))
    });
}

#[test]
#[ignore = "needs SPIR-V"]
fn a_large_allocation_needs_a_module_that_was_built_for_it() {
    let (settings, flag) =
        ([("MAX_ALLOCATION", "15")], c"-ze-opt-greater-than-4GB-buffer-required");
    // The flags that count are those of the build that made the binary.
    let case = |first, second| {
        move |rig: &Rig| {
            let binary = rig.native(rig.module_of(SOURCE, first));
            let module = rig.build(ZE_MODULE_FORMAT_NATIVE, &binary, second).0.unwrap();
            let list = rig.list(COMPUTE);
            rig.launch(list, rig.adder(module, rig.try_memory(16, true).unwrap()), 1, NONE, &[]);
            rig.drain(list);
        }
    };
    caught_with(&settings, "built without -ze-opt-greater", case(c"", flag));
    let run = passes(&settings, case(flag, c""));
    assert!(run.is_none_or(|run| run.calls["launch:large"] == 1));
}

#[test]
#[ignore = "needs SPIR-V"]
fn the_device_is_lost_at_the_chosen_launch() {
    passes(&[("LOSE_AT_LAUNCH", "2")], |rig| {
        let (list, values, [first, second]) =
            (rig.list(COMPUTE), rig.memory(16), [rig.event(), rig.event()]);
        let kernel = rig.adder(rig.module(), values);
        rig.launch(list, kernel, 1, first, &[]);
        rig.wait(first);
        ok!(rig.zeContextGetStatus(rig.context));
        rig.launch(list, kernel, 1, second, &[]);
        let results = [
            ze!(rig.zeEventHostSynchronize(second, u64::MAX)),
            ze!(rig.zeEventQueryStatus(first)),
            ze!(rig.zeContextGetStatus(rig.context)),
            ze!(rig.zeCommandListAppendBarrier(list, NONE, 0, null_mut())),
            rig.try_memory(8, false).unwrap_err(),
            ze!(rig.zeMemFree(rig.context, values)),
            ze!(rig.zeCommandListDestroy(list)),
        ];
        assert_eq!(results, [ZE_RESULT_ERROR_DEVICE_LOST; 7]);
    });
}
