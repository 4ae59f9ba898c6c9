//! Stale copies, conflicts, and what the host may touch.

use usm_runtime::audit::Effect::*;
use usm_runtime::audit::{Auditor, Touch};
use usm_runtime::driver::{Allocation, Driver, Space};
use usm_simulated::ViolationKind::*;
use usm_simulated::{Mode, Simulated};

use crate::rig::{Rig, at, copy, discrete, fill, touch};

#[test]
fn a_read_of_what_was_never_written_is_caught() {
    let mut rig = Rig::new(discrete());
    let block = rig.block(Space::Device);
    rig.run(&[touch(1, block, Overwrite)], &[]);
    rig.run(&[touch(2, block, Read)], &[]);
    rig.assert_caught(StaleCopy, "array 2");
}

#[test]
fn a_read_of_a_mirror_is_caught_where_the_host_has_written_since() {
    let mut rig = Rig::new(discrete());
    let (home, mirror) = (rig.block(Space::Host), rig.block(Space::Device));
    rig.elsewhere(touch(1, home, Overwrite));
    rig.run(&[touch(1, home, Read), touch(1, mirror, Refresh)], &[copy(home, mirror)]);
    rig.elsewhere(Touch { offset: 8, bytes: 4, at: at(home, 8), ..touch(1, home, Update) });
    rig.run(&[Touch { bytes: 8, ..touch(1, mirror, Read) }], &[]);
    rig.assert_clean();
    rig.run(&[touch(1, mirror, Read)], &[]);
    rig.assert_caught(StaleCopy, "[0..8, 12..64] are current");
}

#[test]
fn a_host_read_of_a_home_that_a_command_made_stale_is_caught() {
    let mut rig = Rig::new(discrete());
    let (home, mirror) = (rig.block(Space::Host), rig.block(Space::Device));
    rig.elsewhere(touch(1, home, Overwrite));
    rig.run(&[touch(1, mirror, Overwrite)], &[]);
    rig.elsewhere(touch(1, home, Read));
    rig.assert_caught(StaleCopy, "in Host memory");
}

#[test]
fn refreshing_a_current_copy_is_caught() {
    let mut rig = Rig::new(discrete());
    let block = rig.block(Space::Device);
    rig.run(&[Touch { bytes: 1, ..touch(1, block, Overwrite) }], &[]);
    rig.run(&[touch(1, block, Refresh)], &[]);
    rig.assert_caught(NeedlessRefresh, "[0..1] are current");
}

#[test]
fn a_new_mirror_in_its_predecessors_block_starts_stale() {
    let mut rig = Rig::new(discrete());
    let block = rig.block(Space::Device);
    for effect in [Refresh, Refresh, Read] {
        rig.fresh(at(block, 0));
        rig.run(&[touch(1, block, effect)], &[]);
    }
    rig.assert_caught(StaleCopy, "[] are current");
}

#[test]
fn a_conflict_between_streams_is_caught_whatever_the_seed() {
    for seed in 0..20 {
        let mut rig = Rig::new(discrete().seed(seed));
        let (a, b) = (rig.block(Space::Device), rig.block(Space::Device));
        rig.submit(0, &[], &[copy(a, b)]);
        rig.submit(1, &[], &[fill(a, &[1])]);
        rig.assert_caught(UnorderedConflict, "command 1 of stream 0");
    }
}

#[test]
fn writes_to_two_copies_of_one_array_conflict() {
    let mut rig = Rig::new(discrete());
    let (home, mirror) = (rig.block(Space::Host), rig.block(Space::Device));
    rig.submit(0, &[touch(1, home, Overwrite)], &[]);
    rig.submit(1, &[touch(1, mirror, Overwrite)], &[]);
    rig.assert_caught(UnorderedConflict, "array 1");
}

#[test]
fn order_carries_through_a_third_stream_even_once_that_is_reported() {
    for waits in [false, true] {
        let mut rig = Rig::new(discrete());
        let block = rig.block(Space::Device);
        let first = rig.submit(0, &[], &[fill(block, &[1])]);
        rig.order(1, first).unwrap();
        let second = rig.submit(1, &[], &[]);
        if waits {
            rig.wait(second).unwrap();
        }
        rig.order(2, second).unwrap();
        rig.submit(2, &[], &[fill(block, &[2])]);
        rig.assert_clean();
    }
}

#[test]
fn the_host_may_read_beside_a_reader_but_not_write() {
    let mut rig = Rig::new(discrete());
    let block = rig.block(Space::Host);
    rig.elsewhere(touch(1, block, Overwrite));
    rig.submit(0, &[touch(1, block, Read)], &[]);
    rig.elsewhere(touch(1, block, Read));
    rig.assert_clean();
    rig.elsewhere(touch(1, block, Update));
    rig.assert_caught(HostConflict, "command 1 of stream 0");
}

#[test]
fn a_failed_wait_gives_back_the_callers_memory_but_not_the_drivers() {
    let (mut rig, mut slice) = (Rig::new(discrete()), [0_u8; 64]);
    let pinned = rig.block(Space::Host);
    let own = Allocation { address: slice.as_mut_ptr().expose_provenance(), ..pinned };
    let ticket = rig.submit(0, &[touch(1, own, Overwrite), touch(2, pinned, Overwrite)], &[]);
    rig.die();
    rig.wait(ticket).unwrap_err();
    rig.elsewhere(touch(3, own, Overwrite));
    rig.assert_clean();
    rig.elsewhere(touch(2, pinned, Overwrite));
    rig.assert_caught(HostConflict, "array 2");
}

#[test]
fn the_host_touches_device_memory_only_in_modes_that_share_it() {
    for mode in Mode::ALL {
        let rig = Rig::new(Simulated::builder(mode));
        rig.elsewhere(touch(1, rig.block(Space::Device), Overwrite));
        match mode {
            Mode::FineGrained | Mode::System => rig.assert_clean(),
            _ => rig.assert_caught(ForbiddenAccess, "the device's own memory"),
        }
    }
}
