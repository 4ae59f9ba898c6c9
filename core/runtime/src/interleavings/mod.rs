//! The runtime's own code, with `shuttle` choosing how its threads interleave.
//!
//! In this crate's unit tests, every lock, atomic, thread and clock in [`crate::support::sync`] is
//! `shuttle`'s. A deadlock, a lost wake-up or an early release fails with a schedule to replay.
//! `USM_SCHEDULES` says how many schedules each test tries with each of two strategies.

mod driver;
mod fusion;

use std::sync::Arc;

use driver::Lazy;
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::thread::{scope, yield_now};
use shuttle::{Config, Runner};

use crate::execute::exit;
use crate::{
    Buffer, Command, Device, ErrorKind, Event, Fusion, Gate, Group, Indirect, Kind, Queue,
    QueueOptions, Result, open,
};

/// The size of every array, which is that of the smallest block.
const BYTES: usize = 256;

fn explore(test: fn(&Rig)) {
    let schedules = std::env::var("USM_SCHEDULES").map_or(500, |count| count.parse().unwrap());
    let run = move || {
        let driver = Lazy::new();
        let device = open(driver.clone());
        let queue = |in_order| {
            Queue::new(
                &device,
                QueueOptions {
                    staging: true,
                    in_order,
                    profiling: false,
                    fusion: Fusion::Eager,
                    libraries: false,
                },
            )
            .unwrap()
        };
        test(&Rig { queues: [queue(false), queue(true)], device, driver });
    };
    let config = || {
        let mut config = Config::new();
        (config.stack_size, config.silence_warnings) = (1 << 20, true);
        config
    };
    Runner::new(RandomScheduler::new_from_seed(1, schedules), config()).run(run);
    Runner::new(PctScheduler::new_from_seed(1, 4, schedules), config()).run(run);
}

struct Rig {
    driver: Arc<Lazy>,
    device: Arc<Device>,
    queues: [Arc<Queue>; 2],
}

impl Rig {
    fn array(&self, queue: usize, kind: Kind) -> Result<Buffer> {
        self.queues[queue].allocate(kind, BYTES, 1)
    }

    fn command<'a>(&'a self, queue: usize, after: &'a [Event]) -> Command<'a> {
        Command::new(&self.queues[queue], after, None)
    }

    fn fill(&self, queue: usize, to: &mut Buffer, byte: u8) -> Result<Event> {
        // SAFETY: `to` is borrowed exclusively.
        unsafe { self.command(queue, &[]).fill(to.view(), &[byte]) }
    }

    fn copy(&self, queue: usize, after: &[Event], from: &Buffer, to: &mut Buffer) -> Result<Event> {
        // SAFETY: `to` is borrowed exclusively, and is as long.
        unsafe { self.command(queue, after).copy(from.view(), to.view()) }
    }

    /// The byte that an array is full of.
    fn byte(&self, array: &Buffer) -> Result<u8> {
        let mut bytes = [0; BYTES];
        // SAFETY: `bytes` is as long as the array.
        unsafe { self.command(0, &[]).download(array.view(), bytes.as_mut_ptr()) }?;
        assert_eq!(bytes, [bytes[0]; BYTES]);
        Ok(bytes[0])
    }

    /// Passes a value through a temporary, which is dropped while its commands may be in flight.
    fn through_temporary(&self, queue: usize, kind: Kind, byte: u8) -> Result<u8> {
        let (mut temporary, mut out) = (self.array(queue, kind)?, self.array(queue, Kind::Host)?);
        self.fill(queue, &mut temporary, byte)?;
        self.copy(queue, &[], &temporary, &mut out)?;
        drop(temporary);
        self.byte(&out)
    }

    /// Waits until the device's memory is all released, without a call that retires anything.
    fn expect_no_leak(&self) {
        while self.device.memory().live + self.device.memory().pending > 0 {
            yield_now();
        }
    }
}

#[test]
fn readers_on_two_queues_outlive_a_drop_and_a_reuse() {
    explore(|rig| {
        let (mut shared, gate) = (rig.array(0, Kind::Device).unwrap(), Gate::default());
        rig.fill(0, &mut shared, 7).unwrap();
        let (shared, held) = (Arc::new(shared), [gate.event()]);
        scope(|threads| {
            for (queue, after) in [(0, &[][..]), (1, &held[..])] {
                let source = shared.clone();
                threads.spawn(move || {
                    let mut out = rig.array(queue, Kind::Host).unwrap();
                    rig.copy(queue, after, &source, &mut out).unwrap();
                    drop(source);
                    assert_eq!(rig.through_temporary(0, Kind::Device, 9).unwrap(), 9);
                    assert_eq!(rig.byte(&out).unwrap(), 7);
                });
            }
            drop(shared);
            gate.open();
        });
        rig.expect_no_leak();
    });
}

#[test]
fn wait_returns_only_when_blocks_have_left_pending() {
    explore(|rig| {
        let (mut a, gate) = (rig.array(0, Kind::Device).unwrap(), Gate::default());
        let source = rig.array(0, Kind::Host).unwrap();
        rig.copy(0, &[gate.event()], &source, &mut a).unwrap();
        rig.fill(0, &mut a, 1).unwrap();
        drop(a);
        scope(|threads| {
            threads.spawn(|| drop(gate));
            assert_eq!(rig.queues[0].wait().unwrap_err().kind(), ErrorKind::Cancelled);
            assert_eq!(rig.device.memory().pending, 0);
        });
        rig.queues[0].wait().unwrap();
    });
}

#[test]
fn threads_share_room_for_one_mirror() {
    explore(|rig| {
        rig.device.set_memory_limit(BYTES);
        scope(|threads| {
            for queue in 0..2 {
                threads.spawn(move || {
                    let byte = queue as u8 + 1;
                    let mut kept = rig.array(queue, Kind::Shared).unwrap();
                    rig.fill(queue, &mut kept, byte).unwrap();
                    assert_eq!(rig.through_temporary(queue, Kind::Shared, 5).unwrap(), 5);
                    assert_eq!(rig.byte(&kept).unwrap(), byte);
                });
            }
        });
        rig.expect_no_leak();
    });
}

#[test]
fn a_host_task_drops_the_last_handle_while_another_thread_allocates() {
    explore(|rig| {
        let (mut a, mut seen) =
            (rig.array(0, Kind::Device).unwrap(), rig.array(0, Kind::Shared).unwrap());
        rig.fill(0, &mut a, 3).unwrap();
        rig.copy(0, &[], &a, &mut seen).unwrap();
        let arrays = [Indirect { view: seen.view(), writes: true }];
        // SAFETY: `seen` is host-visible and used by no other thread, and the task stays inside it.
        unsafe {
            rig.command(1, &[])
                .host_task(&arrays, move |places| {
                    let (start, bytes) = places.next().unwrap();
                    start.write_bytes(*start + 1, bytes);
                    drop(a);
                    Ok(())
                })
                .unwrap()
        };
        assert_eq!(rig.through_temporary(0, Kind::Device, 8).unwrap(), 8);
        assert_eq!(rig.byte(&seen).unwrap(), 4);
        drop(seen);
        rig.expect_no_leak();
    });
}

#[test]
fn a_replay_races_with_a_guard_and_with_commands_in_the_other_order() {
    explore(|rig| {
        let [mut a, b] = [Kind::Shared, Kind::Device].map(|kind| rig.array(0, kind).unwrap());
        let mut group = Group::new(&rig.queues[0]);
        // SAFETY: no other thread has the arrays yet, and they are of one length.
        unsafe { group.fill(b.view(), &[2]).and_then(|()| group.copy(b.view(), a.view())) }
            .unwrap();
        let (recording, mut b) = (group.finish("recording", true), b);
        scope(|threads| {
            threads.spawn(|| match rig.command(1, &[]).replay(&recording) {
                Ok(event) => event.wait().unwrap(),
                Err(error) => assert_eq!(error.kind(), ErrorKind::InvalidArgument),
            });
            rig.copy(1, &[], &a, &mut b).unwrap();
            rig.fill(0, &mut a, 1).unwrap();
            let guard = a.view().read_on_host().unwrap();
            // SAFETY: the guard holds the array.
            let read = || unsafe { *guard.start::<u8>() };
            let first = read();
            rig.fill(0, &mut b, 0).unwrap().wait().unwrap();
            assert!(first == read() && [1, 2].contains(&first));
        });
        drop((a, b, recording));
        rig.expect_no_leak();
    });
}

#[test]
fn the_driver_is_left_alone_once_the_process_has_begun_to_exit() {
    explore(|rig| {
        rig.device.set_memory_limit(2 * BYTES);
        scope(|threads| {
            for (queue, kind) in [(0, Kind::Device), (1, Kind::Shared)] {
                threads.spawn(move || {
                    match rig.through_temporary(queue, kind, 6) {
                        Ok(byte) => assert_eq!(byte, 6),
                        Err(error) => assert_eq!(error.kind(), ErrorKind::Cancelled),
                    }
                    rig.device.trim();
                });
            }
            (0..shuttle::rand::Rng::gen_range(&mut shuttle::rand::thread_rng(), 0..400))
                .for_each(|_| yield_now());
            exit::drain();
            rig.driver.tear_down();
        });
        rig.expect_no_leak();
    });
}
