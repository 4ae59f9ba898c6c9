//! In-order queues.
//!
//! Each stream has a thread. But a thread that waits for a command runs the command itself, if no
//! other has begun it. So a small launch and its wait never leave the user's thread.
//!
//! For that to work, the stream's thread must not get there first. So a command that should take
//! less time than waking that thread is left *unannounced*, until more gather or the runtime asks
//! how far the stream has got. Submitting never runs anything.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use usm_language::host::can_run_here;
use usm_language::host::races::Extent;
use usm_runtime::driver::Ticket;
use usm_runtime::sync::{Condvar, Mutex, MutexGuard};
use usm_runtime::{Because, ErrorKind, Result, panic_message};

use crate::pool::{LINGER, STACK, linger};
use crate::task::Task;

/// The most work that is left unannounced.
const SHORT: Duration = Duration::from_micros(25);

/// The same, for a command that follows one which was waited for, and so is likely to be waited for
/// too. A task whose length is unknown is taken to last this long.
const AWAITED: Duration = Duration::from_millis(1);

/// The streams, and the origin of their clock.
pub(crate) struct Streams(Box<[Stream]>, Instant);

#[derive(Default)]
struct Stream {
    state: Mutex<State>,
    /// This and `signalled` are numbers of commands, and are written under the lock of `state`.
    completed: AtomicU64,
    signalled: AtomicU64,
    has_unannounced: AtomicBool,
    arrived: Condvar,
    advanced: Condvar,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Task>,
    started: bool,
    asleep: bool,
    /// Whether some thread is performing tasks.
    is_taken: bool,
    /// How long the unannounced tasks should take.
    unannounced: Duration,
    /// The last command that was waited for before it had ended.
    awaited: u64,
    waiters: usize,
    /// The message of each panic, by its command and its fault record, until the runtime takes it.
    panics: HashMap<(u64, usize), String>,
    /// When the running command started, if it is timed.
    started_at: Option<Duration>,
    spans: HashMap<u64, Range<Duration>>,
    /// What the pointers of the running command may lead to.
    declared: Option<Arc<[Extent]>>,
}

type Guard<'a> = MutexGuard<'a, State>;

impl Stream {
    /// Wakes the stream's thread if it is needed, and unlocks the state.
    fn announce(&self, mut state: Guard<'_>) {
        state.unannounced = Duration::ZERO;
        self.has_unannounced.store(false, Ordering::Relaxed);
        if !state.tasks.is_empty() && !state.is_taken && std::mem::take(&mut state.asleep) {
            drop(state);
            self.arrived.notify_one();
        }
    }
}

impl Streams {
    pub(crate) fn new(count: usize) -> Self {
        Self((0..count).map(|_| Stream::default()).collect(), Instant::now())
    }

    pub(crate) fn push(self: &Arc<Self>, index: usize, task: Task) -> Result<()> {
        let (stream, estimate) = (&self.0[index], task.estimate().unwrap_or(AWAITED));
        let mut state = stream.state.lock();
        if !state.started {
            let (streams, thread) =
                (self.clone(), std::thread::Builder::new().name("usm-stream".into()));
            thread.stack_size(STACK).spawn(move || streams.serve(&streams.0[index])).map_err(
                |error| ErrorKind::Driver.because(format!("cannot start a thread: {error}")),
            )?;
            state.started = true;
        }
        let ends = if let Task::Signal(number) = task { Some(number) } else { None };
        state.unannounced = state.unannounced.saturating_add(estimate);
        state.tasks.push_back(task);
        if let Some(number) = ends {
            stream.signalled.store(number, Ordering::Relaxed);
            match state.unannounced < if state.awaited + 1 == number { AWAITED } else { SHORT } {
                true => stream.has_unannounced.store(true, Ordering::Relaxed),
                false => stream.announce(state),
            }
        }
        Ok(())
    }

    pub(crate) fn progress(&self, stream: usize) -> u64 {
        let stream = &self.0[stream];
        if stream.has_unannounced.load(Ordering::Relaxed) {
            stream.announce(stream.state.lock());
        }
        stream.completed.load(Ordering::Acquire)
    }

    pub(crate) fn wait(&self, ticket: Ticket) {
        let stream = &self.0[ticket.stream];
        let is_complete = || stream.completed.load(Ordering::Acquire) >= ticket.number;
        let mut state = stream.state.lock();
        if !state.started {
            // The thread could not start, so the command was never taken.
            return;
        }
        if !is_complete() {
            state.awaited = ticket.number;
        }
        if !state.is_taken && can_run_here() {
            state = self.perform(stream, state, |task| !is_complete() && task.is_light());
        }
        if is_complete() {
            return stream.announce(state);
        }
        stream.announce(state);
        // The kernel may be using every other core, so this thread spins only briefly.
        if !linger(LINGER / 8, is_complete) {
            let mut state = stream.state.lock();
            state.waiters += 1;
            stream.advanced.wait_while(state, |_| !is_complete()).waiters -= 1;
        }
    }

    pub(crate) fn take_panic(&self, ticket: Ticket, record: usize) -> Option<String> {
        self.0[ticket.stream].state.lock().panics.remove(&(ticket.number, record))
    }

    pub(crate) fn take_span(&self, ticket: Ticket) -> Option<Range<Duration>> {
        self.0[ticket.stream].state.lock().spans.remove(&ticket.number)
    }

    fn serve(&self, stream: &Stream) {
        loop {
            let state = stream.arrived.wait_while(stream.state.lock(), |state| {
                state.asleep = state.tasks.is_empty() || state.is_taken;
                state.asleep
            });
            let before = stream.completed.load(Ordering::Relaxed);
            drop(self.perform(stream, state, |_| true));
            // After several commands, more are likely, so this thread stays awake. After a single
            // one, the submitter may be about to wait for the next and run it itself.
            let completed = stream.completed.load(Ordering::Relaxed);
            if completed > before + 1 {
                linger(LINGER / 4, || stream.signalled.load(Ordering::Relaxed) > completed + 1);
            }
        }
    }

    /// Performs tasks from the front, for as long as there are any that suit.
    fn perform<'a>(
        &self,
        stream: &'a Stream,
        mut state: Guard<'a>,
        suits: impl Fn(&Task) -> bool,
    ) -> Guard<'a> {
        state.is_taken = true;
        while let Some(task) = state.tasks.pop_front_if(|task| suits(task)) {
            match task {
                Task::Time => state.started_at = Some(self.1.elapsed()),
                Task::Declare(extents) => state.declared = Some(extents),
                Task::Signal(number) => {
                    if let Some(start) = state.started_at.take() {
                        state.spans.insert(number, start..self.1.elapsed());
                    }
                    state.declared = None;
                    stream.completed.store(number, Ordering::Release);
                    if state.waiters > 0 {
                        stream.advanced.notify_all();
                    }
                }
                Task::Await(ticket) => {
                    drop(state);
                    self.wait(ticket);
                    state = stream.state.lock();
                }
                Task::Work(work) => {
                    let declared = state.declared.clone();
                    drop(state);
                    // SAFETY: it came through `Driver::enqueue`, and is not yet reported complete.
                    let panics = unsafe { work.perform(declared.as_deref().unwrap_or_default()) };
                    let number = stream.completed.load(Ordering::Relaxed) + 1;
                    let panics = Vec::from_iter(
                        panics
                            .into_iter()
                            .map(|(record, payload)| ((number, record), panic_message(&*payload))),
                    );
                    state = stream.state.lock();
                    state.panics.extend(panics);
                }
            }
        }
        (state.is_taken, state.unannounced) = (false, Duration::ZERO);
        state
    }
}
