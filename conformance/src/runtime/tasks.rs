//! Host tasks.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use usm::Result;
use usm::kind::HostVisible;
use usm::prelude::*;

use crate::support::{add, expect_error, fail, increment, sized};

cases! {
    a_task_takes_turns_with_kernels<HostVisible>,
    a_task_takes_slices_and_empty_arrays<HostVisible>,
    a_task_reports_its_error_with_the_sources,
    a_task_behind_a_failure_is_dropped_unrun<HostVisible>,
    a_task_cannot_wait_for_what_follows_it,
    nothing_waits_to_submit_behind_a_blocked_task,
}

fn a_task_takes_turns_with_kernels<K: HostVisible>(q: &Queue) -> Result<()> {
    let (mut x, mut y) = (Array::<u32, K>::zeroed(q, 100)?, Array::<u32, K>::zeroed(q, 100)?);
    for _ in 0..5 {
        q.launch(100, increment(&mut x))?;
        q.host_task((&x, &mut y), |(x, y)| y[0] += x.iter().sum::<u32>())?;
        q.launch(100, add(&x, &mut y))?;
    }
    drop(x);
    assert_eq!(y.to_vec()?[..2], [1515, 15]);
    Ok(())
}

fn a_task_takes_slices_and_empty_arrays<K: HostVisible>(q: &Queue) -> Result<()> {
    let mut a = Array::<u16, K>::from_slice(q, &[1, 2, 3, 4, 5])?;
    let mut none = Array::<f64, K>::zeroed(q, 0)?;
    let (low, mut high) = a.split_at_mut(2);
    q.host_task((&mut none, (&low, &mut high)), |(none, (low, high))| {
        high[none.len()] = low[1] * 10 + high.len() as u16;
    })?;
    assert_eq!(a.to_vec()?, [1, 2, 23, 4, 5]);
    Ok(())
}

fn a_task_reports_its_error_with_the_sources(q: &Queue) -> Result<()> {
    let mut a = HostArray::<u32>::zeroed(q, 1)?;
    q.try_host_task(&mut a, |a| "12".parse().map(|number| a[0] = number).map_err(Into::into))?;
    assert_eq!(a.to_vec()?, [12]);
    let text = std::ffi::CString::new([0xff]).unwrap();
    q.command().label("decode").try_host_task(&mut a, |a| {
        a[0] = text.into_string()?.len() as u32;
        Ok(())
    })?;
    expect_error(a.to_vec(), ErrorKind::HostTask, &["`decode` failed", "non-utf8", "from index 0"]);
    Ok(())
}

fn a_task_behind_a_failure_is_dropped_unrun<K: HostVisible>(q: &Queue) -> Result<()> {
    let (mut a, ran) = (Array::<u32, K>::zeroed(q, 4)?, Arc::new(AtomicBool::new(false)));
    let (flag, owned) = (ran.clone(), DeviceArray::<u8>::zeroed(q, 1)?);
    q.launch(4, fail(&mut a))?;
    let task = q.host_task(&a, move |_| flag.store(!owned.is_empty(), SeqCst))?;
    expect_error(task.wait(), ErrorKind::KernelFault, &["on purpose"]);
    assert!(!Arc::into_inner(ran).expect("the closure is gone").into_inner());
    Ok(())
}

fn a_task_cannot_wait_for_what_follows_it(q: &Queue) -> Result<()> {
    let (later, gate) = (Arc::new(Mutex::new(None::<(Event, SharedArray<u32>)>)), Gate::new());
    let (mut a, other) = (SharedArray::zeroed(q, 4)?, DeviceArray::from_slice(q, &[7u8])?);
    let (seen, queue) = (later.clone(), q.clone());
    let task = q.command().after(&gate.event()).host_task(&mut a, move |_| {
        let (event, a) = seen.lock().unwrap().take().unwrap();
        for result in [queue.wait(), event.wait(), a.to_vec().map(drop), a.read().map(drop)] {
            expect_error(result, ErrorKind::InvalidArgument, &["host task cannot wait"]);
        }
        assert_eq!(other.to_vec().unwrap(), [7]);
    })?;
    *later.lock().unwrap() = Some((q.launch(4, increment(&mut a))?, a));
    gate.open();
    task.wait()
}

fn nothing_waits_to_submit_behind_a_blocked_task(q: &Queue) -> Result<()> {
    let len = sized(1 << 19, 64);
    let ((release, released), mut a) = (mpsc::channel(), SharedArray::<u32>::zeroed(q, len)?);
    q.host_task(&mut a, move |_| released.recv().unwrap())?;
    for staging in [true, false] {
        Queue::builder(q.device()).staging(staging).build()?.upload(&vec![5; len], &mut a)?;
    }
    for _ in 0..3000 {
        q.launch(1, increment(&mut a.slice_mut(..1)))?;
    }
    release.send(()).unwrap();
    assert_eq!(a.slice(..2).to_vec()?, [3005, 5]);
    Ok(())
}
