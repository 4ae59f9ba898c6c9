//! Orders of execution, habits, and injected failures.

use std::collections::HashSet;
use std::sync::mpsc;
use std::time::Duration;

use usm_runtime::ErrorKind;
use usm_runtime::audit::Effect;
use usm_runtime::driver::{Driver, Operation, Space, Ticket};
use usm_simulated::{Call, Failure, Logged};

use crate::rig::{Rig, copy, discrete, fill, peek, touch};

/// Runs `call` on a thread, and checks that it returns only after `release`.
fn blocks_until<T: Send>(call: impl FnOnce() -> T + Send, release: impl FnOnce()) -> T {
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || sender.send(call()).unwrap());
        assert!(receiver.recv_timeout(Duration::from_millis(50)).is_err());
        release();
        receiver.recv().unwrap()
    })
}

#[test]
fn seeds_choose_among_the_legal_states_and_polling_finishes_the_work() {
    let first_poll = |seed| {
        let mut rig = Rig::new(discrete().seed(seed).late_reports(true));
        let [a, b, c] = [(); 3].map(|()| rig.block(Space::Device));
        let first = rig.submit(0, &[], &[fill(a, &[1])]);
        rig.order(1, first).unwrap();
        rig.submit(1, &[], &[copy(a, b)]);
        rig.submit(2, &[], &[fill(c, &[1])]);
        let state = (rig.progress(1).unwrap(), [a, b, c].map(|block| peek(block)[0] == 1));
        assert!((0..4).any(|_| rig.progress(1).unwrap() == 1));
        assert_eq!(peek(b), [1; 64]);
        rig.assert_clean();
        state
    };
    let states: HashSet<_> = (0..500).map(first_poll).collect();
    // The first two commands have four states between them, and the third has two.
    assert_eq!(states.len(), 8, "{states:?}");
    assert!((0..50).all(|seed| first_poll(seed) == first_poll(seed)));
}

#[test]
fn work_that_needs_a_flush_does_not_start_without_one() {
    let mut rig = Rig::new(discrete().needs_flush(true));
    let block = rig.block(Space::Device);
    let last = (0..100).map(|_| rig.submit(0, &[], &[fill(block, &[1])])).last();
    assert!(!peek(block).contains(&1));
    rig.wait(last.unwrap()).unwrap();
    assert_eq!((peek(block), rig.counts().host_waits), (vec![1; 64], 1));
}

#[test]
fn a_wait_on_a_paused_device_ends_when_it_resumes_or_dies() {
    let mut rig = Rig::new(discrete());
    rig.pause();
    let ticket = rig.submit(0, &[], &[]);
    blocks_until(|| rig.wait(ticket), || rig.resume()).unwrap();
    rig.pause();
    let ticket = rig.submit(0, &[], &[]);
    let error = blocks_until(|| rig.wait(ticket), || rig.die()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DeviceLost);
}

#[test]
fn a_free_can_wait_for_unrelated_work() {
    let mut rig = Rig::new(discrete().free_waits_for_idle(true));
    let (busy, idle) = (rig.block(Space::Device), rig.block(Space::Device));
    rig.pause();
    rig.submit(0, &[], &[fill(busy, &[1])]);
    blocks_until(|| rig.release(idle), || rig.resume());
    assert_eq!(peek(busy), [1; 64]);
    rig.assert_clean();
}

#[test]
fn the_chosen_call_fails_and_only_some_sorts_lose_the_device() {
    let rig = Rig::new(discrete());
    rig.inject(Failure::nth(2).of(Call::Allocate).with_kind(ErrorKind::OutOfMemory));
    let attempts = [(); 3].map(|()| rig.progress(0).and_then(|_| rig.allocate(Space::Host, 1)));
    let kinds = attempts.map(|attempt| attempt.err().map(|error| error.kind()));
    assert_eq!(kinds, [None, Some(ErrorKind::OutOfMemory), None]);
    rig.inject(Failure::nth(2));
    rig.block(Space::Host);
    assert!(rig.progress(0).is_err() && rig.is_dead());
    assert_eq!((rig.counts().all_calls(), rig.counts().injected_failures), (8, 2));
}

#[test]
fn junk_is_excused_after_a_refused_operation() {
    let mut rig = Rig::new(discrete());
    let block = rig.block(Space::Device);
    rig.inject(Failure::next(Call::Enqueue));
    // SAFETY: the block is allocated and unused.
    unsafe { rig.enqueue(Ticket { stream: 0, number: 1 }, fill(block, &[0])) }.unwrap_err();
    rig.run(&[], &[]);
    rig.run(&[touch(1, block, Effect::Read)], &[]);
    rig.assert_clean();
}

#[test]
fn timed_commands_have_spans_in_order() {
    let mut rig = Rig::new(discrete());
    let spans = [1, 2].map(|number| {
        rig.time(Ticket { stream: 0, number }).unwrap();
        let ticket = rig.run(&[], &[]);
        rig.take_span(ticket).unwrap()
    });
    assert!(!spans[0].is_empty() && spans[0].end <= spans[1].start);
    let untimed = rig.run(&[], &[]);
    rig.take_span(untimed).unwrap_err();
}

#[test]
fn a_recording_runs_and_is_logged_only_when_replayed() {
    let mut rig = Rig::new(discrete().native_recordings(true).logged());
    let (own, host) = (rig.block(Space::Device), rig.block(Space::Host));
    let work = [fill(own, &[7]), copy(own, host)];
    // SAFETY: the blocks outlive the recording.
    let record = |rig: &Rig| unsafe { rig.record(&mut |sink| work.into_iter().try_for_each(sink)) };
    assert!(record(&Rig::new(discrete())).unwrap().is_none());
    let recording = record(&rig).unwrap().unwrap();
    assert_eq!(rig.log(), [Space::Device, Space::Host].map(|space| Logged::Allocate(space, 64)));
    rig.run(&[], &[Operation::Replay(&*recording)]);
    assert_eq!(rig.log(), [Logged::Replay, Logged::Fill(64), Logged::ToHost(64)]);
    assert_eq!((peek(host), rig.counts().bytes_to_host), (vec![7; 64], 64));
}
