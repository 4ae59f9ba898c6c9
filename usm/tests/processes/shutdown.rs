//! Ending a process while work is running or compiling.

use std::any::Any;
use std::cell::RefCell;
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use usm::Result;
use usm::prelude::*;

use crate::children::{Variables, Work, run, start, start_work};

pub(crate) fn child(how: &str) -> Result<()> {
    static KEPT: Mutex<Option<Work>> = Mutex::new(None);
    thread_local!(static LOCAL: RefCell<Option<Work>> = const { RefCell::new(None) });
    let work = || start_work(Device::best()?);
    match how {
        "drop" => drop(work()?),
        "static" => *KEPT.lock().unwrap() = Some(work()?),
        "thread-local" => LOCAL.set(Some(work()?)),
        "other-thread" => std::mem::forget(thread::spawn(work).join().unwrap()?),
        "exit" => std::process::exit(work().map(std::mem::forget).map_or(1, |()| 0)),
        "compiling" => {
            let (device, (sender, begun)) = (Device::best()?, mpsc::channel());
            thread::spawn(move || sender.send(()).map(|()| start_work(device).map(drop)));
            begun.recv().unwrap();
            thread::sleep(Duration::from_millis(30));
        }
        "guards" => {
            let (q, (sender, begun)) = (Queue::new(&Device::best()?)?, mpsc::channel());
            for sender in [sender.clone(), sender] {
                let mut a = HostArray::<u32>::zeroed(&q, 4 << 20)?;
                thread::spawn(move || {
                    let mut guard = a.write().unwrap();
                    sender.send(()).unwrap();
                    loop {
                        std::hint::black_box(&mut *guard).fill(1);
                    }
                });
            }
            assert_eq!(begun.iter().take(2).count(), 2);
        }
        order => {
            let (device, q, a, event, _gate) = work()?;
            let mut handles: Vec<(char, Box<dyn Any>)> = vec![
                ('d', Box::new(device)),
                ('q', Box::new(q)),
                ('a', Box::new(a)),
                ('e', Box::new(event)),
            ];
            order.chars().for_each(|next| handles.retain(|(name, _)| *name != next));
            assert!(handles.is_empty());
        }
    }
    Ok(())
}

pub(crate) fn exits_are_quiet(device: &str) {
    for how in ["drop", "static", "thread-local", "other-thread", "exit", "compiling", "guards"] {
        // With nothing cached, PoCL is still compiling when the process ends.
        let cold = tempfile::tempdir().unwrap();
        run(
            &format!("shutdown {how}"),
            &[("USM_DEVICE", &device), ("POCL_CACHE_DIR", &cold.path())],
        );
    }
}

fn orders(letters: &str) -> Vec<String> {
    if letters.is_empty() {
        return vec![String::new()];
    }
    let starting_with = |first: char| {
        orders(&letters.replace(first, "")).into_iter().map(move |rest| format!("{first}{rest}"))
    };
    letters.chars().flat_map(starting_with).collect()
}

pub(crate) fn device_queue_array_and_event_drop_in_every_order(device: &str) {
    let (cache, orders) = (tempfile::tempdir().unwrap(), orders("dqae"));
    let variables: Variables<'_> = &[("USM_DEVICE", &device), ("USM_CACHE", &cache.path())];
    assert_eq!(orders.len(), 24);
    for pair in orders.chunks(2) {
        let children = pair.iter().map(|order| start(&format!("shutdown {order}"), variables));
        Vec::from_iter(children).into_iter().for_each(|child| _ = child.finish());
    }
}
