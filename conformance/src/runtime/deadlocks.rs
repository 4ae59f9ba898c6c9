//! Programs with host tasks that hang other runtimes.

use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::thread;

use usm::Result;
use usm::prelude::*;

use crate::support::{add, expect_error, increment};

cases! {
    host_tasks_drop_last_handles_while_another_thread_allocates,
    host_tasks_take_the_lock_that_they_were_submitted_under,
    a_host_task_that_waits_on_its_own_queue_gets_an_error,
    a_host_task_submits_more_work,
    a_hundred_host_tasks_each_block_on_a_later_one,
    a_panic_in_a_host_task_reaches_a_waiting_thread,
}

fn host_tasks_drop_last_handles_while_another_thread_allocates(q: &Queue) -> Result<()> {
    let before = q.device().memory().live;
    thread::scope(|scope| {
        let dropper = scope.spawn(|| {
            (0..10_000).try_for_each(|_| {
                let mut doomed = DeviceArray::zeroed(q, 64)?;
                q.fill(&mut doomed, 1_u32)?;
                q.host_task((), move |()| drop(doomed)).map(drop)
            })?;
            q.wait()
        });
        let mut allocations = 0;
        while allocations < 10_000 || !dropper.is_finished() {
            DeviceArray::<u32>::zeroed(q, 64)?;
            allocations += 1;
        }
        dropper.join().unwrap()
    })?;
    q.wait()?;
    assert_eq!((q.device().memory().live, q.device().memory().pending), (before, 0));
    Ok(())
}

fn host_tasks_take_the_lock_that_they_were_submitted_under(q: &Queue) -> Result<()> {
    let count = Arc::new(Mutex::new(0));
    let work = || {
        let mut a = SharedArray::zeroed(q, 4)?;
        for _ in 0..100 {
            let (held, count) = (count.lock().unwrap(), count.clone());
            q.host_task(&a, move |_| *count.lock().unwrap() += 1)?;
            let event = q.launch(4, increment(&mut a))?;
            drop(held);
            event.wait()?;
        }
        assert_eq!(a.to_vec()?, [100; 4]);
        Ok(())
    };
    thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(|own| own.join().unwrap())
    })
    .map(|()| assert_eq!(*count.lock().unwrap(), 400))
}

fn a_host_task_that_waits_on_its_own_queue_gets_an_error(q: &Queue) -> Result<()> {
    let (own, (sender, outcome)) = (q.clone(), mpsc::channel());
    q.host_task((), move |()| sender.send(own.wait()).unwrap())?.wait()?;
    expect_error(outcome.recv().unwrap(), ErrorKind::InvalidArgument, &["its own queue"]);
    Ok(())
}

fn a_host_task_submits_more_work(q: &Queue) -> Result<()> {
    let (own, (sender, outcome)) = (q.clone(), mpsc::channel());
    // More commands than a queue lets a submitter get ahead by.
    let more = move || {
        let mut a = DeviceArray::zeroed(&own, 4)?;
        (0..1500).try_for_each(|_| own.launch(4, increment(&mut a)).map(drop))?;
        a.to_vec()
    };
    q.host_task((), move |()| sender.send(more()).unwrap())?.wait()?;
    assert_eq!(outcome.recv().unwrap()?, [1500; 4]);
    Ok(())
}

fn a_hundred_host_tasks_each_block_on_a_later_one(q: &Queue) -> Result<()> {
    let ended = Arc::new((Mutex::new(Vec::new()), Condvar::new()));
    for number in 0..=100 {
        let ended = ended.clone();
        q.host_task((), move |()| {
            let (list, changed) = &*ended;
            let later_ones_run = |list: &mut Vec<usize>| list.len() < 100 - number;
            changed.wait_while(list.lock().unwrap(), later_ones_run).unwrap().push(number);
            changed.notify_all();
        })?;
    }
    q.wait()?;
    assert_eq!(*ended.0.lock().unwrap(), Vec::from_iter((0..=100).rev()));
    Ok(())
}

fn a_panic_in_a_host_task_reaches_a_waiting_thread(q: &Queue) -> Result<()> {
    let before = q.device().memory().live;
    // More rounds than a small machine has workers.
    for _ in 0..10 {
        let (mut a, mut b) = (SharedArray::zeroed(q, 64)?, DeviceArray::zeroed(q, 64)?);
        let (waiting, told) = mpsc::channel();
        q.host_task(&mut a, move |_| {
            told.recv().unwrap();
            thread::sleep(std::time::Duration::from_millis(2));
            panic!("sensor offline");
        })?;
        q.launch(64, add(&a, &mut b))?;
        drop((a, b));
        let wait = || waiting.send(()).map(|()| q.wait()).unwrap();
        let outcome = thread::scope(|scope| scope.spawn(wait).join().unwrap());
        expect_error(outcome, ErrorKind::HostTask, &["sensor offline"]);
    }
    assert_eq!((q.device().memory().live, q.device().memory().pending), (before, 0));
    let mut a = SharedArray::zeroed(q, 1)?;
    q.host_task(&mut a, |a| a[0] = 3)?;
    assert_eq!(a.to_vec()?, [3]);
    Ok(())
}
