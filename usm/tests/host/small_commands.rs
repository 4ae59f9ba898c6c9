//! A thread that waits may run its own command, and one that only submits never does.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex};
use std::thread;

use usm::prelude::*;
use usm::{AtomicArray, Scope};

use crate::{again_with, queue};

#[kernel]
fn increment(fails: bool, x: &mut u32) {
    assert!(!fails);
    *x += 1;
}

#[test]
fn a_small_launch_runs_on_the_thread_that_waits_for_it() {
    if again_with(&[]).is_some() {
        return;
    }
    // The hook shows where a kernel ran. A poll in the background may get to a launch first.
    let (q, threads) = (queue(), Arc::new(Mutex::new(Vec::new())));
    let (seen, hook) = (threads.clone(), std::panic::take_hook());
    std::panic::set_hook(Box::new(move |_| seen.lock().unwrap().push(thread::current().id())));
    for _ in 0..100 {
        let mut x = DeviceArray::from_slice(&q, &[0]).unwrap();
        q.launch(1, increment(true, &mut x)).unwrap().wait().unwrap_err();
    }
    std::panic::set_hook(hook);
    assert!(threads.lock().unwrap().contains(&thread::current().id()));
}

#[test]
fn a_small_launch_ends_though_nothing_waits_for_it() {
    let q = queue();
    let mut x = DeviceArray::zeroed(&q, 1).unwrap();
    for _ in 0..20 {
        q.launch(1, increment(false, &mut x)).unwrap().wait().unwrap();
    }
    let (last, (sender, receiver)) =
        (q.launch(1, increment(false, &mut x)).unwrap(), std::sync::mpsc::channel());
    q.command().after(&last).host_task((), move |()| sender.send(()).unwrap()).unwrap();
    receiver.recv().unwrap();
    assert_eq!(x.to_vec().unwrap(), [21]);
}

#[kernel]
fn until_told(flag: &[Cell<u32>], was_told: &mut u32) {
    *was_told = (0..u32::MAX).any(|_| flag[0].atomic(Acquire, Scope::Device).load() == 1) as u32;
}

#[test]
fn a_submit_does_not_wait_for_a_kernel_that_used_to_be_short() {
    let q = queue();
    let (mut flag, mut was_told) =
        (AtomicArray::<u32>::zeroed(&q, 1).unwrap(), DeviceArray::zeroed(&q, 1).unwrap());
    flag[0].atomic(Release, Scope::Device).store(1);
    for _ in 0..20 {
        q.launch(1, until_told(&mut flag, &mut was_told)).unwrap().wait().unwrap();
    }
    flag[0].atomic(Release, Scope::Device).store(0);
    q.launch(1, until_told(&mut flag, &mut was_told)).unwrap();
    flag[0].atomic(Release, Scope::Device).store(1);
    assert_eq!(was_told.to_vec().unwrap(), [1]);
}

#[kernel]
fn large(at: usize, out: &mut u32) {
    let mut table = [1u32; 60_000];
    table[at] = 5;
    *out = table[2 * at] + table[at];
}

#[kernel]
async fn total(item: NdItem, out: &mut u32) {
    let own = [1];
    let first = &own[0];
    *out = item.reduce(1, Combine::Add).await + first;
}

#[test]
fn a_thread_with_a_small_stack_or_one_that_is_ending_can_wait() {
    struct AtTheEnd;
    impl Drop for AtTheEnd {
        fn drop(&mut self) {
            sums();
        }
    }
    fn sums() {
        let q = queue();
        let mut out = DeviceArray::zeroed(&q, 2).unwrap();
        for _ in 0..10 {
            q.launch(2, large(3, &mut out)).unwrap().wait().unwrap();
            q.launch(NdRange::new([2], [2]), total(&mut out)).unwrap().wait().unwrap();
        }
        assert_eq!(out.to_vec().unwrap(), [3, 3]);
    }
    thread_local!(static END: AtTheEnd = const { AtTheEnd });
    let run = || END.with(|_| sums());
    thread::Builder::new().stack_size(200 << 10).spawn(run).unwrap().join().unwrap();
}
