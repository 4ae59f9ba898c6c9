//! Kernels.

use std::sync::mpsc;

use usm::prelude::{DeviceArray, Queue, kernel};
use usm_ir as ir;
use usm_language::chain::Code;
use usm_language::launch::{Arguments, ArrayValue, FaultRecord, Geometry};
use usm_runtime::audit::{Effect, Touch};
use usm_runtime::driver::{Allocation, Driver, Launch, Location, Native, Operation, Space};
use usm_runtime::{Because, ErrorKind};
use usm_simulated::ViolationKind::*;
use usm_simulated::{Builder, Mode, Simulated};

use crate::rig::{Rig, at, discrete, fill, peek, touch};

#[kernel]
fn halve(y: &mut u8) {
    assert!(*y > 0, "nothing to halve");
    *y /= 2;
}

/// `halve` as the runtime gives it to a driver, in work-groups of 16.
fn translated() -> (Code, ir::Kernel) {
    let (sender, receiver) = mpsc::channel();
    let spy = discrete().info(|info| info.max_group_size = 16).on_compile(move |code, kernel| {
        sender.send((code.clone(), kernel.clone())).unwrap();
        Err(ErrorKind::Compile.because("it is only wanted for its translation"))
    });
    let q = Queue::new(&usm::__private::device_on(spy.build())).unwrap();
    q.launch(64, halve(&mut DeviceArray::zeroed(&q, 64).unwrap())).unwrap_err();
    receiver.recv().unwrap()
}

/// A launch of `halve` over one block.
struct Halving {
    block: Allocation,
    kernel: ir::Kernel,
    native: Box<Native>,
    arguments: Arguments,
}

impl Halving {
    fn new(builder: Builder, space: Space) -> (Rig, Self) {
        let (rig, (code, kernel)) = (Rig::new(builder), translated());
        let block = rig.block(space);
        let arguments = Arguments {
            geometry: Geometry { dimensions: 1, start: [0; 3], size: [1, 1, 64], group: None },
            group: kernel.group,
            first_group: [0; 3],
            stage: None,
            step: 3,
            values: Default::default(),
            arrays: [ArrayValue { address: block.address, len: 64, ..Default::default() }][..]
                .into(),
            fault: rig.block(Space::Device).address,
            print: 0,
        };
        let native = rig.compile(&code, &kernel).unwrap();
        (rig, Self { block, kernel, native, arguments })
    }

    fn launch<'a>(&'a self, groups: usize, indirect: &'a [Location]) -> Operation<'a> {
        let Self { kernel, native, arguments, .. } = self;
        let groups = [1, 1, groups];
        Operation::Launch(Launch { native: &**native, kernel, arguments, groups, indirect })
    }

    fn declared(&self) -> Touch {
        touch(1, self.block, Effect::Overwrite)
    }
}

#[test]
fn a_launch_runs_only_its_own_work_groups() {
    let (mut rig, mut call) = Halving::new(discrete(), Space::Device);
    call.arguments.first_group = [0, 0, 1];
    rig.run(&[call.declared()], &[fill(call.block, &[8]), call.launch(2, &[])]);
    assert_eq!(peek(call.block), [[8; 16], [4; 16], [4; 16], [8; 16]].concat());
    rig.assert_clean();
}

#[test]
fn a_panic_is_marked_in_the_fault_record_and_its_message_is_kept() {
    let (mut rig, call) = Halving::new(discrete(), Space::Device);
    let record = Allocation { address: call.arguments.fault, bytes: 8, ..call.block };
    let work = [fill(record, &[0]), fill(call.block, &[0]), call.launch(4, &[])];
    let ticket = rig.run(&[call.declared()], &work);
    assert_eq!(peek(record), [FaultRecord::PANIC, 3].map(u32::to_ne_bytes).concat());
    assert_eq!(rig.take_panic(ticket, 0).as_deref(), Some("nothing to halve"));
}

#[test]
fn an_argument_that_is_only_partly_declared_is_caught() {
    let (mut rig, call) = Halving::new(discrete(), Space::Device);
    let before = peek(call.block);
    rig.run(&[Touch { bytes: 63, ..call.declared() }], &[call.launch(4, &[])]);
    rig.assert_caught(UndeclaredArgument, "`halve` is given 64 bytes");
    assert_eq!(peek(call.block), before);
}

#[test]
fn too_many_work_groups_are_caught() {
    let (mut rig, call) = Halving::new(discrete().max_groups([3; 3]), Space::Device);
    rig.run(&[call.declared()], &[call.launch(4, &[])]);
    rig.assert_caught(BrokenPromise, "[1, 1, 4] work-groups");
}

#[test]
fn too_large_a_work_group_is_caught() {
    let (rig, _) = Halving::new(discrete().info(|info| info.max_group_size = 8), Space::Device);
    rig.assert_caught(BrokenPromise, "work-group of [1, 1, 16]");
}

#[test]
fn kernels_work_on_host_blocks_only_in_modes_that_allow_it() {
    for mode in Mode::ALL {
        let (mut rig, call) = Halving::new(Simulated::builder(mode), Space::Host);
        rig.run(&[call.declared()], &[call.launch(4, &[])]);
        match mode {
            Mode::Discrete | Mode::FineGrained | Mode::System => rig.assert_clean(),
            _ => rig.assert_caught(ForbiddenAccess, "host memory"),
        }
    }
}

#[test]
fn kernels_work_on_other_memory_only_in_the_system_mode() {
    for mode in Mode::ALL {
        let (mut rig, mut call) = Halving::new(Simulated::builder(mode), Space::Host);
        let mut own = [2_u8; 64];
        call.block.address = own.as_mut_ptr().expose_provenance();
        call.arguments.arrays[0].address = call.block.address;
        rig.run(&[call.declared()], &[call.launch(4, &[])]);
        match mode {
            Mode::System => assert_eq!(own, [1; 64]),
            _ => rig.assert_caught(ForbiddenAccess, "did not allocate"),
        }
    }
}

#[test]
fn following_an_address_in_plain_buffers_is_caught() {
    let (mut rig, call) = Halving::new(Simulated::builder(Mode::PlainBuffers), Space::Device);
    rig.run(&[call.declared()], &[call.launch(4, &[at(call.block, 0)])]);
    rig.assert_caught(ForbiddenAccess, "follows addresses");
}

#[test]
fn indirect_access_may_hold_every_allocation_that_existed_at_the_launch() {
    for uses_all in [false, true] {
        let (mut rig, call) =
            Halving::new(discrete().indirect_access_uses_all(uses_all), Space::Device);
        let older = rig.block(Space::Device);
        rig.submit(0, &[call.declared()], &[call.launch(4, &[at(call.block, 0)])]);
        rig.release(rig.block(Space::Device));
        rig.assert_clean();
        rig.release(older);
        match uses_all {
            true => rig.assert_caught(EarlyFree, "may reach every allocation"),
            false => rig.assert_clean(),
        }
    }
}
