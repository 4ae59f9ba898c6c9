//! No thread, however far ahead or however steady, keeps another from what it is due.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

use usm::prelude::*;

use crate::lab::*;

#[test]
fn later_arrays_leave_room_for_the_mirrors_of_earlier_commands() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        q.device().set_memory_limit(4 * BLOCK);
        let mut input = SharedArray::zeroed(&q, N)?;
        for _ in 0..10 {
            q.host_task(&mut input, |_| dawdle())?;
            q.launch(N, add(&input, &mut DeviceArray::zeroed(&q, N)?))?;
        }
        q.wait()
    });
}

#[test]
fn a_task_that_allocates_waits_for_the_block_that_another_task_holds() {
    check(|lab| {
        let ((_, q), gate) = (lab.open(discrete())?, Gate::new());
        q.device().set_memory_limit(2 * BLOCK);
        let own = q.clone();
        let allocate = move |()| DeviceArray::<u32>::zeroed(&own, N).map(drop).map_err(Into::into);
        let first = q.command().after(&gate.event()).try_host_task((), allocate)?;
        // The first task starts long before the opening of the gate has reached the second.
        let last = (0..500)
            .try_fold(gate.event(), |last, _| q.command().after(&last).host_task((), drop))?;
        let second = q.command().after(&last).host_task((), |()| dawdle())?;
        for task in [first, second] {
            q.command().after(&task).fill(&mut DeviceArray::zeroed(&q, N)?, 1u32)?;
        }
        gate.open();
        q.wait()
    });
}

#[test]
fn a_steady_submitter_lets_a_throttled_one_go_on() {
    check(|lab| {
        let ((device, q), over) = (lab.open(discrete())?, AtomicBool::new(false));
        let (mut a, mut b) = (DeviceArray::zeroed(&q, N)?, DeviceArray::zeroed(&q, N)?);
        device.pause();
        let mut window: std::collections::VecDeque<_> =
            (0..700).map(|_| q.launch(N, increment(&mut a))).collect::<usm::Result<_>>()?;
        thread::scope(|threads| {
            threads.spawn(|| {
                (0..1000).for_each(|_| drop(q.launch(N, increment(&mut b)).unwrap()));
                over.store(true, SeqCst);
            });
            dawdle();
            device.resume();
            while !over.load(SeqCst) {
                window.pop_front().unwrap().wait()?;
                window.push_back(q.launch(N, increment(&mut a))?);
            }
            q.wait()
        })
    });
}

#[test]
fn an_executor_may_go_on_with_its_future_inside_the_waker() {
    struct Inline(Queue, mpsc::Sender<Vec<u32>>);
    impl Wake for Inline {
        fn wake(self: Arc<Self>) {
            let mut a = DeviceArray::zeroed(&self.0, 1).unwrap();
            (0..3000).for_each(|_| drop(self.0.launch(1, increment(&mut a)).unwrap()));
            self.1.send(a.to_vec().unwrap()).unwrap();
        }
    }

    check(|lab| {
        let ((device, q), (sender, result)) = (lab.open(discrete())?, mpsc::channel());
        device.pause();
        let mut event = q.fill(&mut DeviceArray::zeroed(&q, 1)?, 0u8)?;
        let waker = Waker::from(Arc::new(Inline(q, sender)));
        assert!(Pin::new(&mut event).poll(&mut Context::from_waker(&waker)).is_pending());
        device.resume();
        assert_eq!(result.recv().unwrap(), [3000]);
        Ok(())
    });
}

#[test]
fn a_task_that_awaits_itself_gets_an_error() {
    check(|lab| {
        let ((_, q), gate, own) =
            (lab.open(discrete())?, Gate::new(), Arc::new(Mutex::new(None::<Event>)));
        let inside = own.clone();
        let task = q.command().after(&gate.event()).host_task((), move |()| {
            let mut event = inside.lock().unwrap().take().unwrap();
            let polled = Pin::new(&mut event).poll(&mut Context::from_waker(Waker::noop()));
            assert_eq!(
                polled.map_err(|error| error.kind()),
                Poll::Ready(Err(ErrorKind::InvalidArgument))
            );
        })?;
        *own.lock().unwrap() = Some(task.clone());
        gate.open();
        task.wait()
    });
}

#[test]
fn a_replay_never_comes_between_the_chunks_of_an_upload() {
    check(|lab| {
        const LEN: usize = 16 * N;
        let ((_, q), over) = (lab.open(discrete())?, AtomicBool::new(false));
        let (mut a, mut ends) = (DeviceArray::<u32>::zeroed(&q, LEN)?, HostArray::zeroed(&q, 2)?);
        let sample = q.record(|g| {
            g.copy(&a.slice(..1), &mut ends.slice_mut(..1))?;
            g.copy(&a.slice(LEN - 1..), &mut ends.slice_mut(1..))
        })?;
        thread::scope(|threads| {
            threads.spawn(|| {
                (1..100).for_each(|round| drop(q.upload(&vec![round; LEN], &mut a).unwrap()));
                over.store(true, SeqCst);
            });
            while !over.load(SeqCst) {
                if sample.replay().is_ok() {
                    let ends = ends.to_vec()?;
                    assert_eq!(ends[0], ends[1]);
                }
            }
            Ok(())
        })
    });
}
