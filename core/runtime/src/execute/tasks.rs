//! Host tasks: the user's own closures, as commands.
//!
//! A task is the only command that may block for a reason that the runtime cannot see. So tasks
//! have threads of their own, and neither submission nor allocation waits for one without limit.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::{NodeRef, Work, Worklist};
use crate::graph::{Phase, is_being_released, unfinished_from};
use crate::support::sync::{global, thread, thread_local};
use crate::support::{
    Because, Error, ErrorKind, Result, Workers, catching, clock, exiting, system,
};

/// How long an allocation waits for any one task.
const PATIENCE: Duration = Duration::from_secs(3);

// The address of this thread's task. It has no destructor, so it can be read during an exit.
thread_local!(static RUNNING: Cell<usize> = const { Cell::new(0) });

/// Whether this thread is running that task.
pub(crate) fn is_running_here(node: &NodeRef) -> bool {
    RUNNING.with(Cell::get) == node.address()
}

/// Runs a task whose predecessors have retired, or drops it if it is skipped, and retires it.
/// Either is the user's code, so no lock is held meanwhile.
pub(super) fn start(node: NodeRef) {
    global!(WORKERS: Workers = Workers::growing("usm-host-task", system::cores()));
    WORKERS.run(move || {
        let mut job = node.job.lock();
        let Work::Task(task) = &mut job.work else { return };
        let (task, skipped, locations) =
            (task.take(), job.progress.is_skipped, job.locations.clone());
        if !skipped {
            job.announce(&node, None);
        }
        drop(job);

        RUNNING.with(|running| running.set(node.address()));
        let began = clock::now();
        let call = || task.filter(|_| !skipped).map_or(Ok(()), |task| task(&locations));
        let outcome = catching(|| {
            let named = || call().map_err(|problem| failure(&node, "failed", &problem));
            // A driver must not release an array's memory at exit while a task is working on it.
            if locations.is_empty() {
                exiting::check().and_then(|()| named())
            } else {
                exiting::guarded(named)
            }
        });
        RUNNING.with(Cell::take);

        let (mut woken, mut job) = (Worklist::default(), node.job.lock());
        if !skipped {
            job.progress.failure =
                outcome.unwrap_or_else(|text| Err(failure(&node, "panicked", &text))).err();
            job.ran(&node, began..clock::now());
        }
        woken.retire(&node, &mut job);
        drop(job);
        woken.run();
    });
}

fn failure(node: &NodeRef, how: &str, problem: &str) -> Error {
    ErrorKind::HostTask.because(match &node.identity.label {
        Some(label) => format!("the host task `{label}` {how}: {problem}"),
        None => format!("a host task {how}: {problem}"),
    })
}

/// Fails if this thread is running a task that one of `commands` is, or has to follow.
pub(crate) fn check_wait<'a>(commands: impl IntoIterator<Item = &'a NodeRef>) -> Result<()> {
    if RUNNING.with(Cell::get) != 0
        && unfinished_from(commands, Phase::BehindHostTask).iter().any(is_running_here)
    {
        return Err(ErrorKind::InvalidArgument.because(
            "a host task cannot wait for its own queue, or for anything else that has to follow \
             the task itself; wait outside it",
        ));
    }
    Ok(())
}

/// Lets a thread that is opening a gate get as far as these commands. What it has already released, such
/// as a host task, may be running by then.
pub(crate) fn wait_for_release(commands: &[NodeRef]) {
    let began = Instant::now();
    while is_being_released(commands) && began.elapsed() < PATIENCE {
        thread::yield_now();
    }
}

/// Waits for commands that no gate holds. It gives up, and returns false, at a task that does not
/// end within a few seconds: that may be waiting for a lock that this thread holds. Unless it
/// `insists`, it gives up at once on a task that has outlasted such a wait before.
pub(crate) fn wait_with_patience(commands: &[NodeRef], insists: bool) -> bool {
    check_wait(commands).is_ok()
        && unfinished_from(commands, Phase::BehindHostTask).iter().all(|node| {
            let is_task = node.phase() == Phase::BehindHostTask && node.job.lock().is_task();
            if is_task {
                let is_worth_it = insists || !node.job.lock().has_stalled;
                let ended = is_worth_it && node.wait_for(PATIENCE);
                node.job.lock().has_stalled = !ended;
                return ended;
            }
            node.wait();
            true
        })
}
