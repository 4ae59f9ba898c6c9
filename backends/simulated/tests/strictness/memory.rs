//! Allocations and frees.

use usm_runtime::ErrorKind;
use usm_runtime::driver::{Allocation, Driver, Operation, Space};
use usm_simulated::ViolationKind::*;

use crate::rig::{Rig, at, discrete, fill, peek};

#[test]
fn memory_starts_as_junk_and_runs_out() {
    let rig = Rig::new(discrete().memory(100));
    let block = rig.block(Space::Device);
    assert!(!peek(block).contains(&0));
    assert_eq!(rig.allocate(Space::Device, 64).unwrap_err().kind(), ErrorKind::OutOfMemory);
    rig.block(Space::Host);
    rig.release(block);
    rig.block(Space::Device);
    let counts = rig.counts();
    assert_eq!((counts.allocations, counts.device_bytes, counts.host_bytes), (2, 64, 64));
    rig.assert_clean();
}

#[test]
fn a_freed_address_comes_back_only_where_that_is_the_habit() {
    for reuses in [false, true] {
        let rig = Rig::new(discrete().reuses_addresses(reuses));
        let first = rig.block(Space::Device);
        rig.release(first);
        assert_eq!(rig.block(Space::Device).address == first.address, reuses);
    }
}

#[test]
fn a_use_after_free_is_caught() {
    let mut rig = Rig::new(discrete());
    let block = rig.block(Space::Device);
    rig.release(block);
    rig.run(&[], &[fill(block, &[1])]);
    rig.assert_caught(UseAfterFree, "freed allocation");
}

#[test]
fn a_free_under_a_command_is_caught_and_the_next_owner_is_unharmed() {
    let mut rig = Rig::new(discrete().needs_flush(true).reuses_addresses(true));
    let block = rig.block(Space::Device);
    let ticket = rig.submit(0, &[], &[fill(block, &[1])]);
    rig.release(block);
    let next = rig.block(Space::Device);
    rig.wait(ticket).unwrap();
    assert!(next.address == block.address && !peek(next).contains(&1));
    rig.assert_caught(EarlyFree, "command 1 of stream 0 uses it");
}

#[test]
fn a_free_is_early_until_the_command_is_reported_even_if_it_has_run() {
    let mut rig = Rig::new(discrete());
    let block = rig.block(Space::Device);
    rig.withhold_reports();
    rig.submit(0, &[], &[fill(block, &[1])]);
    assert!((0..10).all(|_| rig.progress(0).unwrap() == 0));
    assert_eq!(peek(block), [1; 64]);
    rig.release(block);
    rig.assert_caught(EarlyFree, "not reported complete");
}

#[test]
fn a_double_free_is_caught() {
    let rig = Rig::new(discrete());
    let block = rig.block(Space::Host);
    rig.release(block);
    rig.release(block);
    rig.assert_caught(InvalidFree, "already freed");
}

#[test]
fn an_interior_free_is_caught() {
    let rig = Rig::new(discrete());
    let block = rig.block(Space::Device);
    rig.release(Allocation { address: block.address + 8, ..block });
    rig.assert_caught(InvalidFree, "inside an allocation");
    assert_eq!(rig.counts().allocations, 1);
}

#[test]
fn an_operation_out_of_bounds_is_caught_and_not_performed() {
    let mut rig = Rig::new(discrete());
    let block = rig.block(Space::Device);
    rig.run(&[], &[Operation::Fill { to: at(block, 1), pattern: &[1], bytes: 64 }]);
    rig.assert_caught(OutOfBounds, "overrun");
    assert!(!peek(block).contains(&1));
}
