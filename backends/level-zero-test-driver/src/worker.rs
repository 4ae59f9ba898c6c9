//! The thread that runs a list's commands.

use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::MutexGuard;
use std::thread;
use std::time::Duration;

use crate::clock;
use crate::opencl::{Launch, Queue};
use crate::report::note;
use crate::state::{self, Health, Id, State};

/// How long an idle list that is not in-order lets commands gather, to have some to reorder.
const GATHERING: Duration = Duration::from_micros(20);

/// What a command does. Its addresses were checked when it was appended.
#[derive(Default)]
pub(crate) enum Work {
    #[default]
    Nothing,
    Copy {
        to: usize,
        from: usize,
        size: usize,
    },
    Fill {
        to: usize,
        pattern: Vec<u8>,
        size: usize,
    },
    Timestamp {
        to: usize,
    },
    Launch(Launch),
    LoseDevice,
}

/// Serves a list until it is destroyed. Of the commands that are ready, the newest runs first.
pub(crate) fn serve(id: Id) {
    let mut queue = Queue::default();
    let mut state = state::lock();
    while let Some(list) = state.lists.0.get_mut(&id) {
        let (mut ready, is_in_order) = (std::mem::take(&mut list.ready), list.is_in_order);
        if ready.is_empty() {
            drop(state);
            thread::park();
            if !is_in_order {
                thread::sleep(GATHERING);
            }
            state = state::lock();
        } else if ready.len() > 1 {
            note("reordered");
        }
        ready.sort_unstable();
        for command in ready.into_iter().rev() {
            state = run(state, command, &mut queue);
        }
    }
}

fn run(
    mut state: MutexGuard<'static, State>,
    command: Id,
    queue: &mut Queue,
) -> MutexGuard<'static, State> {
    if state.health != Health::Well {
        return state;
    }
    match state.pending.take_work(command) {
        Work::Nothing => {}
        Work::LoseDevice => state.health = Health::Failing,
        work => {
            state.running += 1;
            drop(state);
            // SAFETY: the command is pending, so its allocations cannot be freed. Other memory is
            // the caller's to keep.
            unsafe { perform(work, queue) };
            state = state::lock();
            state.running -= 1;
        }
    }
    if state.health == Health::Well {
        state.finish(command);
    } else if state.running == 0 {
        state.lose();
    }
    state
}

/// # Safety
///
/// The memory that the work names is live.
unsafe fn perform(work: Work, queue: &mut Queue) {
    let at = with_exposed_provenance_mut::<u8>;
    match work {
        Work::Nothing | Work::LoseDevice => {}
        // SAFETY: the append checked that the ranges are apart.
        Work::Copy { to, from, size } => unsafe {
            at(to).copy_from_nonoverlapping(with_exposed_provenance(from), size);
        },
        // SAFETY: the append checked that `size` is a multiple of the pattern's, and is not 0.
        // Each step copies from the part that is filled to the part that is not.
        Work::Fill { to, pattern, size } => unsafe {
            let mut filled = pattern.len();
            at(to).copy_from_nonoverlapping(pattern.as_ptr(), filled);
            while filled < size {
                let step = filled.min(size - filled).min(1 << 16);
                at(to + filled).copy_from_nonoverlapping(at(to), step);
                filled += step;
            }
        },
        // SAFETY: the append checked the alignment.
        Work::Timestamp { to } => unsafe { at(to).cast::<u64>().write(clock::device_ticks()) },
        // SAFETY: the append checked every argument against its parameter.
        Work::Launch(launch) => unsafe { queue.run(&launch) },
    }
}
