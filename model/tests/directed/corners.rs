//! Short programs for cases that few random ones reach. Most depend on timing, so each runs often.

use usm_model::program::{Ending, Fusion, Kind, Program, QueueSetup, Step, Verb, Work};
use usm_model::{Counts, repeat, sweep};
use usm_simulated::Mode::{self, CoarseGrained, Discrete, FineGrained, System};

use crate::steps::{BLOCK, Steps, all, part, pass, prefetch, write};

const RUNS: u64 = 400;

/// A program with one queue for each device, and room for so many blocks on each.
fn program(s: Steps, devices: usize, blocks: usize) -> Program {
    let queue = |device| QueueSetup { device, in_order: false, profiling: false, staging: true };
    let queues = (0..devices).map(queue).collect();
    Program { fusion: Fusion::Eager, limits: vec![blocks * BLOCK; devices], queues, steps: s.0 }
}

fn check(s: Steps, modes: &[Mode], blocks: usize) -> Counts {
    let counts = repeat(&program(s, modes.len(), blocks), modes, RUNS);
    let counts = counts.unwrap_or_else(|text| panic!("{text}"));
    assert_eq!((counts.left_out, counts.starvable), (0, 0));
    counts
}

#[test]
fn a_fault_in_a_later_operation_of_a_recording_is_reported() {
    let mut s = Steps::default();
    let a = s.array(Kind::Device, 0);
    let operations = vec![write(Verb::Fill(4), all(a)), write(Verb::Fault, all(a))];
    let recording = s.add(Step::Record { queue: 0, operations });
    s.submit(0, &[], Work::Replay(recording));
    assert_eq!(check(s, &[Discrete], 1).kernel_fault, RUNS);
}

#[test]
fn a_prefetch_leaves_another_devices_own_arrays_where_they_are() {
    let mut s = Steps::default();
    for kind in [Kind::Device, Kind::Host] {
        let a = s.array(kind, 0);
        s.run(0, write(Verb::Bump, all(a)));
        s.run(1, prefetch(all(a)));
    }
    assert_eq!(check(s, &[Discrete, CoarseGrained], 1).migration, 0);
}

#[test]
fn a_mirror_can_be_evicted_while_the_host_is_filling_it() {
    let mut s = Steps::default();
    let a = s.array(Kind::Shared, 0);
    let b = s.array(Kind::Shared, 0);
    s.run(1, write(Verb::Bump, all(a)));
    s.run(1, write(Verb::Bump, all(b)));
    assert_eq!(check(s, &[System, FineGrained], 1).eviction, RUNS);
}

#[test]
fn a_command_that_is_skipped_after_it_has_its_mirror_leaves_nothing_to_move() {
    let mut s = Steps::default();
    let a = s.array(Kind::Device, 1);
    let [b, c] = [(); 2].map(|()| s.array(Kind::Shared, 0));
    let faulted = s.run(1, write(Verb::Fault, all(a)));
    // It waits for the host to fill the mirror of `b`, and meanwhile the fault becomes known.
    s.submit(1, &[faulted], Work::One(pass(Verb::Gather, all(b), all(c))));
    s.add(Step::Wait(faulted));
    s.add(Step::Finish(1));
    for _ in 0..2 {
        s.array(Kind::Device, 1);
    }
    assert!(check(s, &[System, FineGrained], 3).eviction > 0);
}

#[test]
fn what_a_faulting_kernel_wrote_goes_home_once() {
    let mut s = Steps::default();
    let [a, b, c] = [(); 3].map(|()| s.array(Kind::Shared, 0));
    let target = s.array(Kind::Device, 0);
    // The copy is submitted before `a` has a mirror, so it reads the home.
    let gate = s.add(Step::Gate);
    s.submit(0, &[gate], Work::One(write(Verb::Fault, all(a))));
    s.run(0, pass(Verb::Copy, all(a), all(target)));
    s.add(Step::Open(gate));
    s.add(Step::Finish(0));
    s.run(0, pass(Verb::Blend, all(b), all(c)));
    assert_eq!(check(s, &[Discrete], 3).eviction, RUNS);
}

#[test]
fn a_queue_reports_causes_in_the_order_of_submission() {
    let mut s = Steps::default();
    let a = s.array(Kind::Device, 0);
    let [first, second] = [(); 2].map(|()| s.add(Step::Gate));
    for (start, after) in [&[first, second][..], &[second], &[first]].into_iter().enumerate() {
        s.submit(0, after, Work::One(write(Verb::Fill(4), part(a, start, 1))));
    }
    s.add(Step::Cancel(first));
    s.add(Step::Cancel(second));
    s.add(Step::Finish(0));
    assert_eq!(check(s, &[Discrete], 1).cancellation, RUNS);
}

#[test]
fn two_threads_that_need_the_last_block_for_one_mirror_both_succeed() {
    let mut s = Steps::default();
    let [a, b, c] = [(); 3].map(|()| s.array(Kind::Shared, 0));
    s.run(0, write(Verb::Bump, all(a)));
    s.run(0, write(Verb::Bump, all(b)));
    s.run(0, pass(Verb::Gather, all(b), all(c)));
    s.add(Step::Address { array: c, device: 0 });
    s.run(0, pass(Verb::Task(Ending::Well), all(c), all(a)));
    assert_eq!(check(s, &[Discrete], 2).eviction, RUNS);
}

#[test]
fn a_new_array_does_not_overwrite_what_either_of_two_queues_is_reading() {
    let mut s = Steps::default();
    let [old, first, second] = [(); 3].map(|()| s.array(Kind::Device, 0));
    s.run(0, write(Verb::Store, all(old)));
    s.run(0, pass(Verb::Blend, all(old), all(first)));
    s.run(1, pass(Verb::Blend, all(old), all(second)));
    s.add(Step::DropArray(old));
    let new = s.array(Kind::Device, 0);
    s.run(0, write(Verb::Upload, all(new)));
    let mut program = program(s, 1, 3);
    program.queues.push(program.queues[0]);
    let counts = repeat(&program, &[Discrete], RUNS).unwrap_or_else(|text| panic!("{text}"));
    assert_eq!((counts.left_out, counts.out_of_memory), (0, 0));
}

#[test]
fn a_kernel_that_follows_pointers_survives_any_failed_call() {
    let mut s = Steps::default();
    let [a, b, unrelated] = [(); 3].map(|()| s.array(Kind::Device, 0));
    for array in [a, b] {
        s.add(Step::Address { array, device: 0 });
    }
    s.run(0, pass(Verb::Follow, all(a), all(b)));
    s.add(Step::DropArray(unrelated));
    s.add(Step::Trim(0));
    let program = program(s, 1, 4);
    for seed in 0..4 {
        let done = sweep(&program, &[CoarseGrained], seed).unwrap_or_else(|text| panic!("{text}"));
        assert!(done.owed > 0 && done.left_out == 0);
    }
}
