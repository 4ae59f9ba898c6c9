//! The graph stays small, however much is submitted.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use usm::Result;
use usm::prelude::*;

use crate::lab::*;
use crate::tally;

const MILLION: u32 = 1_000_000;

/// Far fewer heap blocks than a million commands take, and more than a queue keeps for reuse.
const FEW_BLOCKS: usize = 20_000;

/// Chains a million commands behind a gate, and keeps only the last event. On a small
/// stack it then gives the gate to `release`, waits, and drops the event.
fn chain_of_a_million(lab: &Lab, first_fails: bool, release: fn(Gate)) -> Result<u32> {
    let (_, q) = lab.open(discrete())?;
    let (mut a, gate, before) = (DeviceArray::zeroed(&q, 1)?, Gate::new(), tally::blocks());
    let first = if first_fails { fail(&mut a) } else { increment(&mut a) };
    let mut last = q.command().after(&gate.event()).launch(1, first)?;
    for _ in 1..MILLION {
        last = q.command().after(&last).launch(1, increment(&mut a))?;
    }
    assert!(tally::blocks() > before + 10 * FEW_BLOCKS, "held commands do not show in the count");
    let end = move || {
        release(gate);
        let outcome = last.wait();
        eventually("the chain is freed", || tally::blocks() < before + FEW_BLOCKS);
        drop(last);
        outcome.and_then(|()| Ok(a.to_vec()?[0]))
    };
    let outcome = thread::Builder::new().stack_size(128 << 10).spawn(end).unwrap().join().unwrap();
    q.wait().expect("one cause, which has been reported");
    assert_eq!(q.device().memory().pending, 0);
    outcome
}

#[test]
fn a_million_held_commands_run_and_are_freed_on_a_small_stack() {
    check_alone(|lab| {
        assert_eq!(chain_of_a_million(lab, false, Gate::open)?, MILLION);
        Ok(())
    });
}

#[test]
fn a_million_held_commands_fail_with_the_first_and_are_freed_on_a_small_stack() {
    check_alone(|lab| {
        let outcome = chain_of_a_million(lab, true, Gate::open);
        expect_error(outcome, ErrorKind::KernelFault, &["failed on purpose"]);
        Ok(())
    });
}

#[test]
fn a_million_held_commands_are_cancelled_and_freed_on_a_small_stack() {
    check_alone(|lab| {
        expect_error(chain_of_a_million(lab, false, drop), ErrorKind::Cancelled, &[]);
        Ok(())
    });
}

/// What a stretch of launches took.
#[derive(Debug)]
struct Work {
    heap_bytes: usize,
    driver_calls: u64,
}

/// Launches a million steps with no wait, checks that the heap stays flat, and measures each tenth.
fn tenths_of_a_million_steps(lab: &Lab, fusion: bool) -> Result<Vec<Work>> {
    let (device, first) = lab.open(discrete())?;
    let q = Queue::builder(first.device()).fusion(fusion).build()?;
    let (a, mut b) = (SharedArray::from_slice(&q, &[1; 4])?, DeviceArray::zeroed(&q, 4)?);
    let handed_over = || {
        use usm_simulated::Call::{Allocate, Enqueue, Order, Signal};
        [Allocate, Enqueue, Order, Signal]
            .map(|sort| device.counts().calls(sort))
            .iter()
            .sum::<u64>()
    };
    // The queue is as full as it gets before anything is measured.
    device.pause();
    (0..990).try_for_each(|_| q.launch(4, add(&a, &mut b)).map(drop))?;
    let full = tally::bytes();
    device.resume();

    let mut tenths = Vec::new();
    for _ in 0..10 {
        let (requested, calls, mut peak) = (tally::requested_here(), handed_over(), 0);
        for _ in 0..MILLION / 10 {
            q.launch(4, add(&a, &mut b))?;
            peak = tally::bytes().max(peak);
        }
        assert!(peak < full + (1 << 20), "the heap grew from {full} to {peak} bytes");
        let heap_bytes = tally::requested_here() - requested;
        tenths.push(Work { heap_bytes, driver_calls: handed_over() - calls });
    }
    assert_eq!(b.to_vec()?, [MILLION + 990; 4]);
    Ok(tenths)
}

#[test]
fn a_million_steps_that_never_wait_take_flat_memory_and_flat_work() {
    check_alone(|lab| {
        // Timing decides how often a node is recycled, and where chains are cut. Growth would show
        // as far more than twice. Without fusion, the driver's calls do not depend on timing.
        for (fusion, spread_of_calls) in [(false, 1), (true, 2)] {
            let tenths = tenths_of_a_million_steps(lab, fusion)?;
            let is_flat = |later: &Work| {
                later.heap_bytes <= 2 * tenths[0].heap_bytes
                    && later.driver_calls <= spread_of_calls * tenths[0].driver_calls
            };
            assert!(tenths.iter().all(is_flat), "with fusion {fusion}: {tenths:?}");
        }
        Ok(())
    });
}

#[test]
fn retirement_merges_the_ranges_that_commands_cut_an_array_into() {
    check_alone(|lab| {
        const LEN: usize = 200_000;
        let (_, q) = lab.open(discrete())?;
        let (mut a, mut before) = (SharedArray::zeroed(&q, LEN)?, 0);
        for i in 0..LEN {
            q.launch(1, increment(&mut a.slice_mut(i..=i)))?;
            if i == LEN / 10 {
                q.wait()?;
                before = tally::bytes();
            }
        }
        q.wait()?;
        // A record for each element would take many times this.
        assert!(tally::bytes() < before + (2 << 20), "from {before} to {} bytes", tally::bytes());
        assert_eq!(a.to_vec()?, vec![1; LEN]);
        Ok(())
    });
}

#[test]
fn submission_waits_at_about_a_thousand_unfinished_commands_parked_or_not() {
    check(|lab| {
        for parked in [false, true] {
            let ((slow, first), (_, other)) = (lab.open(discrete())?, lab.open(discrete())?);
            let q = if parked { &other } else { &first };
            let (mut a, submitted) = (SharedArray::zeroed(&first, 4)?, AtomicUsize::new(0));
            slow.pause();
            first.launch(4, increment(&mut a))?;
            let reached = thread::scope(|scope| {
                let submitter = scope.spawn(|| {
                    (0..3000).try_for_each(|_| {
                        q.launch(4, increment(&mut a)).map(|_| _ = submitted.fetch_add(1, SeqCst))
                    })
                });
                eventually("the queue fills", || submitted.load(SeqCst) >= 900);
                dawdle();
                let reached = submitted.load(SeqCst);
                slow.resume();
                submitter.join().unwrap().map(|()| reached)
            })?;
            assert!(reached <= 1100, "{reached} commands were submitted");
            assert_eq!(a.to_vec()?, [3001; 4]);
        }
        Ok(())
    });
}

#[test]
fn submission_does_not_wait_for_commands_that_need_a_host_task() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut a, (sender, receiver)) = (SharedArray::zeroed(&q, 4)?, std::sync::mpsc::channel());
        q.host_task(&mut a, move |a| a.fill(receiver.recv().unwrap()))?;
        (0..3000).try_for_each(|_| q.launch(4, increment(&mut a)).map(drop))?;
        sender.send(5).unwrap();
        assert_eq!(a.to_vec()?, [3005; 4]);
        Ok(())
    });
}
