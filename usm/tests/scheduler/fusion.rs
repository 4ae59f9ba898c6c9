//! Fusion, on devices that can be paused and watched.

use std::sync::{Mutex, mpsc};

use usm::Result;
use usm::prelude::*;

use crate::lab::{BLOCK, N, add, check, discrete, eventually, expect_error, fail, increment};

fn eager(q: &Queue) -> Result<Queue> {
    usm::__private::fusing_eagerly(Queue::builder(q.device())).build()
}

fn fused(q: &Queue) -> u64 {
    q.device().statistics().fused_operations
}

#[test]
fn a_postponed_launch_starts_with_no_further_call() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (q, mut a) = (eager(&q)?, DeviceArray::<u32>::zeroed(&q, N)?);
        q.launch(N, increment(&mut a))?;
        drop((q, a));
        eventually("the driver has the launch", || device.counts().launches == 1);
        Ok(())
    });
}

#[test]
fn submission_runs_the_parts_while_their_kernel_is_compiled() {
    check(|lab| {
        let ((began, compiling), (finish, may_finish)) = (mpsc::channel(), mpsc::channel::<()>());
        let may_finish = Mutex::new(may_finish);
        let (_, q) = lab.open(discrete().on_compile(move |code, kernel| {
            if code.chain().is_some() && began.send(kernel.name).is_ok() {
                let _ = may_finish.lock().unwrap().recv();
            }
            Ok(())
        }))?;
        let (x, mut y, mut rounds) =
            (DeviceArray::from_slice(&q, &[1; N])?, DeviceArray::zeroed(&q, N)?, 0);
        let mut round = || {
            q.launch(N, add(&x, &mut y)).and(q.launch(N, increment(&mut y))).and(q.wait()).unwrap();
            rounds += 1;
        };
        eventually("the chain is compiled", || {
            round();
            compiling.try_recv() == Ok("add+increment")
        });
        (0..20).for_each(|_| round());
        assert_eq!(fused(&q), 0);
        drop(finish);
        eventually("the chain is fused", || {
            round();
            fused(&q) > 0
        });
        assert_eq!(y.to_vec()?, [2 * rounds; N]);
        Ok(())
    });
}

#[test]
fn a_chain_that_cannot_be_compiled_runs_as_its_parts() {
    check(|lab| {
        let (_, q) = lab.open(discrete().on_compile(|code, _| match code.chain() {
            Some(_) => Err(usm::Error::other("no chains")),
            None => Ok(()),
        }))?;
        let (q, x, mut y) =
            (eager(&q)?, DeviceArray::from_slice(&q, &[1; N])?, DeviceArray::zeroed(&q, N)?);
        for _ in 0..3 {
            let mut own = DeviceArray::zeroed(&q, N)?;
            q.launch(N, add(&x, &mut own)).and(q.launch(N, add(&own, &mut y)))?;
        }
        assert_eq!((y.to_vec()?, fused(&q)), (vec![3; N], 0));
        Ok(())
    });
}

#[test]
fn a_failure_that_is_not_yet_known_reaches_only_the_links_that_read_it() {
    check(|lab| {
        let (device, plain) = lab.open(discrete())?;
        let (q, mut stalls) = (eager(&plain)?, 0);
        while fused(&q) == 0 {
            stalls += 1;
            assert!(stalls < 10, "the chain was never fused");
            let [mut bad, mut heir, mut sound] =
                [(); 3].map(|()| DeviceArray::<u32>::zeroed(&q, N).unwrap());
            device.pause();
            plain.launch(N, fail(&mut bad))?;
            let events = [q.launch(N, add(&bad, &mut heir))?, q.launch(N, increment(&mut sound))?];
            let graph = q.graphviz();
            assert_eq!(graph.contains("fused: add, increment"), fused(&q) > 0, "{graph}");
            device.resume();
            expect_error(events[0].wait(), ErrorKind::KernelFault, &["on purpose"]);
            expect_error(heir.to_vec(), ErrorKind::KernelFault, &["on purpose"]);
            events[1].wait()?;
            assert_eq!(sound.to_vec()?, [1; N]);
        }
        Ok(())
    });
}

#[test]
fn a_temporary_without_a_block_still_counts_against_the_limit() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let q = eager(&q)?;
        q.device().set_memory_limit(4 * BLOCK);
        let mut total = DeviceArray::<u32>::zeroed(&q, N)?;
        for _ in 0..10 {
            let mut own = DeviceArray::zeroed(&q, N)?;
            q.launch(N, increment(&mut own)).and(q.launch(N, add(&own, &mut total)))?;
        }
        q.wait()?;
        q.device().trim();
        let before = q.device().statistics().allocations;
        let mut kept = [(); 3].map(|()| DeviceArray::<u32>::zeroed(&q, N).unwrap());
        assert_eq!(
            (q.device().memory().live, q.device().statistics().allocations),
            (4 * BLOCK, before)
        );
        expect_error(DeviceArray::<u32>::zeroed(&q, N), ErrorKind::OutOfMemory, &["limit"]);
        for array in &mut kept {
            q.launch(N, add(&total, array))?;
            assert_eq!(array.to_vec()?, [10; N]);
        }
        Ok(())
    });
}

#[test]
fn a_recording_lets_go_of_a_temporary_that_it_never_stores() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (q, mut total) = (eager(&q)?, DeviceArray::<u32>::zeroed(&q, N)?);
        let recording = q.record(|g| {
            let mut own = DeviceArray::zeroed(&q, N)?;
            g.fill(&mut own, 2).and(g.launch(N, add(&own, &mut total)))
        })?;
        assert_eq!(q.device().memory().live, BLOCK);
        recording.replay().and(recording.replay())?;
        assert_eq!(total.to_vec()?, [4; N]);
        Ok(())
    });
}

#[test]
fn a_queue_that_times_its_launches_or_was_told_not_to_fuses_nothing() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let builder = Queue::builder(q.device());
        let timed = usm::__private::fusing_eagerly(builder.clone()).profiling(true).build()?;
        let mut a = DeviceArray::<u32>::zeroed(&q, N)?;
        let events = [timed.launch(N, increment(&mut a))?, timed.launch(N, increment(&mut a))?];
        events.iter().try_for_each(|event| event.duration().map(drop))?;
        let off = builder.fusion(false).build()?;
        (0..2000).try_for_each(|_| off.launch(N, increment(&mut a)).map(drop))?;
        assert_eq!((a.to_vec()?, fused(&q)), (vec![2002; N], 0));
        Ok(())
    });
}
