//! Work that piles up behind host tasks.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

use usm::Result;
use usm::prelude::*;

use crate::lab::*;
use crate::tally;

const MIB: usize = 1 << 20;

#[kernel]
fn add_first(table: &[u32], y: &mut u32) {
    *y += table[0];
}

/// The heap bytes that it takes to submit reads of a table, whole and by rows, while a task writes it.
fn cost_of_rows(q: &Queue, rows: usize) -> Result<usize> {
    let (mut table, mut out) = (SharedArray::zeroed(q, rows)?, DeviceArray::zeroed(q, rows)?);
    let (sender, receiver) = mpsc::channel();
    q.host_task(&mut table, move |table| table.fill(receiver.recv().unwrap()))?;
    let before = tally::requested_here();
    for i in 0..rows {
        q.launch(1, add_first(&table, &mut out.slice_mut(i..=i)))?;
        q.launch(1, add_first(&table.slice(i..=i), &mut out.slice_mut(i..=i)))?;
    }
    let cost = tally::requested_here() - before;
    sender.send(3).unwrap();
    assert_eq!(out.to_vec()?, vec![6; rows]);
    Ok(cost)
}

#[test]
fn reading_a_table_whole_and_by_rows_takes_work_in_proportion() {
    check(|lab| {
        let ((_, first), (_, second)) = (lab.open(discrete())?, lab.open(discrete())?);
        let (few, many) = (cost_of_rows(&first, 300)?, cost_of_rows(&second, 3000)?);
        assert!(many < 15 * few, "{few} bytes, and then {many}");
        Ok(())
    });
}

#[test]
fn a_future_is_woken_ahead_of_unrelated_tasks() {
    /// Reports how many tasks have run.
    struct Reporter(Arc<AtomicUsize>, mpsc::Sender<usize>);

    impl Wake for Reporter {
        fn wake(self: Arc<Self>) {
            self.1.send(self.0.load(SeqCst)).unwrap();
        }
    }

    check(|lab| {
        static IS_WOKEN: AtomicBool = AtomicBool::new(false);
        let ((_, q), gate, ran) =
            (lab.open(discrete())?, Gate::new(), Arc::new(AtomicUsize::new(0)));
        let mut event =
            q.command().after(&gate.event()).fill(&mut DeviceArray::zeroed(&q, 1)?, 1u8)?;
        let tasks = 2000 * std::thread::available_parallelism().unwrap().get();
        for ran in std::iter::repeat_n(ran.clone(), tasks) {
            q.host_task((), move |()| {
                let began = Instant::now();
                while !IS_WOKEN.load(SeqCst) && began.elapsed() < Duration::from_millis(5) {
                    std::hint::spin_loop();
                }
                ran.fetch_add(1, SeqCst);
            })?;
        }
        let (sender, woken) = mpsc::channel();
        let waker = Waker::from(Arc::new(Reporter(ran, sender)));
        assert!(Pin::new(&mut event).poll(&mut Context::from_waker(&waker)).is_pending());
        gate.open();
        let before = woken.recv().unwrap();
        IS_WOKEN.store(true, SeqCst);
        assert!(before < tasks / 2, "{before} of {tasks} tasks came first");
        q.wait()
    });
}

#[test]
fn uploads_behind_slow_tasks_hold_bounded_memory() {
    check_alone(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (frame, mut a, mut peak) = (vec![1u8; 4 * MIB], SharedArray::zeroed(&q, 4 * MIB)?, 0);
        for _ in 0..200 {
            q.upload(&frame, &mut a)?;
            q.host_task(&a, |_| std::thread::sleep(Duration::from_millis(8)))?;
            peak = q.device().memory().host.pending.max(peak);
        }
        assert!(peak < 300 * MIB, "{peak} bytes were pending");
        q.wait()
    });
}

#[test]
fn a_task_that_waits_for_its_submitter_does_not_stop_the_uploads_behind_it() {
    check(|lab| {
        let ((_, q), (sender, receiver)) = (lab.open(discrete())?, mpsc::channel());
        let mut a = SharedArray::zeroed(&q, 4 * MIB)?;
        q.host_task(&mut a, move |_| receiver.recv().unwrap())?;
        (0..80u8).try_for_each(|value| q.upload(&vec![value; 4 * MIB], &mut a).map(drop))?;
        assert!(q.device().memory().host.pending >= 320 * MIB);
        sender.send(()).unwrap();
        assert_eq!(a.read()?[MIB], 79);
        Ok(())
    });
}
