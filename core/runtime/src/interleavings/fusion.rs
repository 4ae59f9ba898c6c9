//! Windows of postponed launches, beside the timer and all else that makes them enter the graph.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use shuttle::thread::{scope, yield_now};
use usm_language::launch::{Entry, Geometry};

use super::{BYTES, Rig, explore};
use crate::{
    ArrayArgument, Buffer, Call, ErrorKind, Event, Gate, Group, Kind, Result, Role, Source,
    statistics,
};

#[usm::kernel]
fn successor(x: &u8, y: &mut u8) {
    *y = x.wrapping_add(1);
}

/// A call is the only way to a kernel's entry. Its arrays are of the ordinary build of this crate.
static ENTRY: LazyLock<&Entry> = LazyLock::new(|| {
    let q = usm::Queue::new(&usm::Device::select("host").unwrap()).unwrap();
    let [x, mut y] = [(); 2].map(|()| usm::DeviceArray::zeroed(&q, 0).unwrap());
    usm::__private::unwrap_call(successor(&x, &mut y)).entry
});

impl Rig {
    fn step(&self, queue: usize, after: &[Event], from: &Buffer, to: &mut Buffer) -> Result<Event> {
        let argument = |view, mutable| ArrayArgument {
            name: "array",
            role: Role::Element { mutable, optional: false },
            source: Source::View(view),
            len: BYTES,
            shape: None,
        };
        let arrays =
            [argument(from.view(), false), argument(to.view(), true)].into_iter().collect();
        let call = Call { entry: *ENTRY, values: Default::default(), arrays };
        let range = Geometry { dimensions: 1, start: [0; 3], size: [1, 1, BYTES], group: None };
        // SAFETY: those are the kernel's arguments, and `to` is borrowed exclusively.
        unsafe { self.command(queue, after).launch(range, call, &[]) }
    }

    /// Adds two, through a temporary.
    fn two_steps(
        &self,
        queue: usize,
        after: &[Event],
        from: &Buffer,
        to: &mut Buffer,
    ) -> Result<[Event; 2]> {
        let mut temporary = self.array(queue, Kind::Device)?;
        Ok([self.step(queue, after, from, &mut temporary)?, self.step(queue, &[], &temporary, to)?])
    }
}

#[test]
fn two_queues_fuse_chains_that_share_an_input_which_is_dropped() {
    static ELIDED: AtomicU64 = AtomicU64::new(0);
    explore(|rig| {
        let mut shared = rig.array(0, Kind::Device).unwrap();
        rig.fill(0, &mut shared, 7).unwrap();
        let shared = Arc::new(shared);
        scope(|threads| {
            for (queue, source) in [(0, shared.clone()), (1, shared)] {
                threads.spawn(move || {
                    let [mut own, mut other] =
                        [Kind::Shared, Kind::Device].map(|kind| rig.array(queue, kind).unwrap());
                    rig.two_steps(queue, &[], &source, &mut own).unwrap();
                    drop(source);
                    rig.two_steps(1 - queue, &[], &own, &mut other).unwrap();
                    assert_eq!([rig.byte(&other).unwrap(), rig.byte(&own).unwrap()], [11, 9]);
                });
            }
        });
        rig.expect_no_leak();
        ELIDED.fetch_add(statistics(&rig.device).elided_bytes, Relaxed);
    });
    assert!(ELIDED.load(Relaxed) > 0, "no schedule fused anything");
}

#[test]
fn each_event_of_a_chain_ends_while_other_threads_wait_and_cancel() {
    explore(|rig| {
        let [source, mut out] = [(); 2].map(|()| rig.array(0, Kind::Device).unwrap());
        let gate = Gate::default();
        let events = rig.two_steps(0, &[gate.event()], &source, &mut out).unwrap();
        drop((source, out));
        scope(|threads| {
            for event in &events {
                threads
                    .spawn(|| assert_eq!(event.wait().unwrap_err().kind(), ErrorKind::Cancelled));
            }
            drop(gate);
            let _ = rig.queues[0].wait();
            assert!(events.iter().all(Event::is_complete));
        });
        rig.expect_no_leak();
    });
}

#[test]
fn a_replay_on_another_thread_comes_before_or_after_each_postponed_launch() {
    explore(|rig| {
        let [a, mut b] = [(); 2].map(|()| rig.array(0, Kind::Device).unwrap());
        let mut group = Group::new(&rig.queues[1]);
        // SAFETY: no other thread has the array yet.
        unsafe { group.fill(a.view(), &[10]) }.unwrap();
        let recording = group.finish("recording", true);
        scope(|threads| {
            threads.spawn(|| rig.command(1, &[]).replay(&recording).unwrap());
            rig.two_steps(0, &[], &a, &mut b).unwrap();
        });
        let first = rig.byte(&b).unwrap();
        rig.two_steps(0, &[], &a, &mut b).unwrap();
        assert!([2, 12].contains(&first) && rig.byte(&b).unwrap() == 12);
    });
}

#[test]
fn an_allocation_finds_the_memory_that_another_threads_window_holds() {
    explore(|rig| {
        rig.device.set_memory_limit(3 * BYTES);
        let [source, mut out] = [(); 2].map(|()| rig.array(0, Kind::Device).unwrap());
        rig.two_steps(0, &[], &source, &mut out).unwrap();
        drop(source);
        scope(|threads| {
            for queue in 0..2 {
                threads.spawn(move || {
                    assert_eq!(rig.through_temporary(queue, Kind::Device, 5).unwrap(), 5)
                });
            }
            yield_now();
            assert_eq!(rig.byte(&out).unwrap(), 2);
        });
    });
}
