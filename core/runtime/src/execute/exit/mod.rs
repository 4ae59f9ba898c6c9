//! Leaving the process while work is in flight.
//!
//! Drivers tear themselves down in `atexit` handlers, and crash if they are still working. So the
//! runtime stops dispatch first, and waits a bounded time for what the drivers already have.
//! Then it logs the host tasks that were cut off, and the failures that nothing has read.
//!
//! Say that `main` returns while one kernel runs, and another is parked behind a host task:
//!
//! 1. The hook calls [`drain`], which sets the flag of `support::exiting`.
//! 2. The task ends, and frees the second kernel. Dispatch tests the flag under the stream's lock,
//!    so the kernel is either cancelled, or counted by the time that `drain` can take that lock.
//! 3. The device's own thread retires the first kernel. `drain` only watches the counts.
//!
//! Any other call of a driver counts itself first and tests the flag second, so it too is either
//! refused or waited for. `drain` takes the list of devices, a device's queues and a queue one at a
//! time, and only tries a stream's lock: a thread may be stuck in the driver with that.
//!
//! A driver's teardown also frees its memory, under any thread that is still using that. Such a
//! thread cannot be stopped, so the process ends without the teardown (see `hooks`):
//!
//! | If | It skips |
//! |---|---|
//! | a driver or a task is still busy after the wait | the remaining handlers, and libraries' destructors |
//! | an array in a driver's host memory is alive, which a thread may be holding | only the destructors |

#[cfg(not(test))]
mod hooks;

use std::sync::{Arc, Weak};
use std::time::Duration;

use super::observer::observer;
use super::retire::is_drained;
use super::tasks::is_running_here;
use super::{Device, NodeRef, names};
use crate::support::sync::{Instant, Mutex, global, thread};
use crate::support::{error, exiting, log};

/// The longest that an exit is delayed.
const PATIENCE: Duration = Duration::from_secs(10);

global!(DEVICES: Mutex<Vec<Weak<Device>>> = Mutex::default());

/// Has the exit wait for this device.
pub(crate) fn register(device: &Arc<Device>) {
    let mut devices = DEVICES.lock();
    devices.retain(|device| device.strong_count() > 0);
    devices.push(Arc::downgrade(device));
    hook();
}

/// Every device of the process.
pub(crate) fn devices() -> Vec<Arc<Device>> {
    DEVICES.lock().iter().filter_map(Weak::upgrade).collect()
}

/// Puts the exit's wait ahead of the handlers that drivers have installed so far.
pub(crate) fn hook() {
    // A test of interleavings calls `drain` itself.
    #[cfg(not(test))]
    {
        hooks::hook_thread();
        hooks::hook_process();
    }
}

/// Stops dispatch, and waits for what the drivers already have. Says whether that has all ended.
pub(crate) fn drain() -> bool {
    let devices = devices();
    // What is postponed would have been with a driver by now.
    wait_until(PATIENCE / 100, || devices.iter().all(|device| device.postponed.is_empty()));
    let is_other_task = |node: &NodeRef| node.identity.is_task() && !is_running_here(node);
    let mut tasks =
        Vec::from_iter(devices.iter().flat_map(|d| d.unfinished()).filter(is_other_task));
    if !exiting::begin() {
        return true;
    }
    let calls = exiting::calls_elsewhere;
    // The devices' own threads go on retiring, so nothing here calls a driver that may be stuck.
    let has_ended = wait_until(PATIENCE, || calls() == 0 && devices.iter().all(|d| is_drained(d)));
    observer().inspect(|observer| observer.exit());

    let stuck = calls();
    tasks.retain(|task| {
        !task.is_settled() || task.failure().is_some_and(|cause| cause.is(&exiting::CAUSE))
    });
    if !tasks.is_empty() {
        let (count, names) = (tasks.len(), names(&tasks));
        let tasks = if count == 1 { "a host task".into() } else { format!("{count} host tasks") };
        let advice = "call `wait` on the queue before the process ends";
        log::loss(exiting::CAUSE.kind(), format!("the exit cancelled {tasks} ({names}); {advice}"));
    }
    error::log_unnoticed();
    wait_until(PATIENCE / 10, || calls() <= stuck);
    if has_ended {
        devices.iter().for_each(|device| close(device));
    }
    has_ended
}

fn wait_until(limit: Duration, holds: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while !holds() {
        if began.elapsed() > limit {
            return false;
        }
        thread::sleep(Duration::from_micros(200));
    }
    true
}

/// Returns all that no array and no recording holds, if the driver asks for that.
fn close(device: &Device) {
    if device.driver.is_closed_at_exit() && device.check().is_ok() {
        device.streams.iter().for_each(|stream| stream.release());
        device.programs.clear();
        device.pools.all().iter().for_each(|pool| _ = pool.trim());
        device.pools.own.iter().for_each(|pool| _ = pool.trim());
        device.driver.close();
    }
}
