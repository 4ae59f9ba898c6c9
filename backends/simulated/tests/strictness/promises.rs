//! The runtime's promises about the form and the order of calls.

use usm_runtime::driver::{Driver, Operation, STREAM_DEPTH, Space, Ticket};
use usm_simulated::ViolationKind::BrokenPromise;

use crate::rig::{Rig, at, copy, discrete, fill};

#[test]
fn each_malformed_operation_is_caught() {
    for case in 0..8 {
        let mut rig = Rig::new(discrete().max_fill_pattern(4));
        let [own, host, other] = [Space::Device, Space::Host, Space::Host].map(|s| rig.block(s));
        let (start, next) = (at(own, 0), at(own, 1));
        let (operation, words) = [
            (Operation::Copy { from: start, to: next, bytes: 0 }, "a copy is empty"),
            (Operation::Copy { from: start, to: next, bytes: 2 }, "overlap"),
            (copy(host, other), "from host memory to host memory"),
            (Operation::Fill { to: start, pattern: &[1], bytes: 0 }, "a fill is empty"),
            (fill(own, &[1; 3]), "pattern has 3 bytes"),
            (fill(own, &[1; 8]), "pattern has 8 bytes"),
            (Operation::Fill { to: next, pattern: &[1; 2], bytes: 2 }, "not aligned"),
            (fill(host, &[1]), "of host memory"),
        ][case];
        rig.run(&[], &[operation]);
        rig.assert_caught(BrokenPromise, words);
    }
}

#[test]
fn an_allocation_beyond_the_limit_is_caught() {
    let rig = Rig::new(discrete().info(|info| info.max_allocation = 10));
    rig.allocate(Space::Device, 11).unwrap_err();
    rig.assert_caught(BrokenPromise, "11 bytes");
}

#[test]
fn a_skipped_number_is_caught() {
    let rig = Rig::new(discrete());
    rig.signal(Ticket { stream: 0, number: 2 }).unwrap();
    rig.assert_caught(BrokenPromise, "next number is 1");
}

#[test]
fn an_overfull_stream_is_caught() {
    let mut rig = Rig::new(discrete());
    for _ in 0..STREAM_DEPTH {
        rig.submit(0, &[], &[]);
    }
    rig.assert_clean();
    rig.submit(0, &[], &[]);
    rig.assert_caught(BrokenPromise, "1024 commands");
}

#[test]
fn following_or_awaiting_an_unsignalled_command_is_caught() {
    let (ticket, rigs) = (Ticket { stream: 0, number: 1 }, [(); 2].map(|()| Rig::new(discrete())));
    rigs[0].order(1, ticket).unwrap();
    rigs[1].wait(ticket).unwrap_err();
    rigs.iter().for_each(|rig| rig.assert_caught(BrokenPromise, "not signalled"));
}

#[test]
fn two_threads_handing_over_one_command_are_caught() {
    let (rig, ticket) = (Rig::new(discrete()), Ticket { stream: 0, number: 1 });
    rig.time(ticket).unwrap();
    std::thread::scope(|scope| drop(scope.spawn(|| rig.signal(ticket).unwrap())));
    rig.assert_caught(BrokenPromise, "two threads");
}

#[test]
fn a_recording_that_is_dropped_under_its_replay_is_caught() {
    let mut rig = Rig::new(discrete().native_recordings(true));
    let block = rig.block(Space::Device);
    // SAFETY: the block outlives the recording.
    let recording = unsafe { rig.record(&mut |sink| sink(fill(block, &[1]))) }.unwrap().unwrap();
    rig.run(&[], &[Operation::Replay(&*recording)]);
    rig.assert_clean();
    let ticket = rig.submit(0, &[], &[Operation::Replay(&*recording)]);
    drop(recording);
    rig.wait(ticket).unwrap();
    rig.assert_caught(BrokenPromise, "outlived its recording");
}
