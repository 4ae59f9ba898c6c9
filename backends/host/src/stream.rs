//! In-order queues, each run by a thread of its own.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use smallvec::SmallVec;
use usm_language::launch::Arguments;
use usm_runtime::driver::library::Product;
use usm_runtime::driver::{Location, Ticket};
use usm_runtime::sync::{Condvar, Mutex};
use usm_runtime::{Because, ErrorKind, Result, cpu, panic_message};

use crate::kernels::{Program, STACK};
use crate::products::multiply;

#[expect(clippy::large_enum_variant, reason = "a box would cost every launch an allocation")]
pub(crate) enum Task {
    Await(Ticket),
    /// Starts the clock for a command.
    Time,
    Copy {
        from: Location,
        to: Location,
        bytes: usize,
    },
    Fill {
        to: Location,
        pattern: SmallVec<[u8; 16]>,
        bytes: usize,
    },
    Launch {
        program: Arc<Program>,
        arguments: Arguments,
        number: u64,
    },
    Multiply(Product, [Location; 3]),
    /// Ends the command with this number.
    Signal(u64),
}

/// The streams, and the origin of their clock.
pub(crate) struct Streams(Box<[Stream]>, Instant);

#[derive(Default)]
struct Stream {
    state: Mutex<State>,
    /// Written under the lock of `state`.
    completed: AtomicU64,
    arrived: Condvar,
    advanced: Condvar,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Task>,
    started: bool,
    asleep: bool,
    waiters: usize,
    /// The message of each panic, by its command and its fault record, until the runtime takes it.
    panics: HashMap<(u64, usize), String>,
    /// When the running command started, if it is timed.
    started_at: Option<Duration>,
    spans: HashMap<u64, Range<Duration>>,
}

impl Streams {
    pub(crate) fn new(count: usize) -> Self {
        Self((0..count).map(|_| Stream::default()).collect(), Instant::now())
    }

    pub(crate) fn push(self: &Arc<Self>, index: usize, task: Task) -> Result<()> {
        let mut state = self.0[index].state.lock();
        if !state.started {
            let (streams, thread) =
                (self.clone(), std::thread::Builder::new().name("usm-stream".into()));
            thread.stack_size(STACK).spawn(move || streams.serve(&streams.0[index])).map_err(
                |error| ErrorKind::Driver.because(format!("cannot start a thread: {error}")),
            )?;
            state.started = true;
        }
        // The thread is woken once for a whole command.
        let wake = matches!(task, Task::Signal(_)) && std::mem::take(&mut state.asleep);
        state.tasks.push_back(task);
        drop(state);
        if wake {
            self.0[index].arrived.notify_all();
        }
        Ok(())
    }

    pub(crate) fn progress(&self, stream: usize) -> u64 {
        self.0[stream].completed.load(Ordering::Acquire)
    }

    pub(crate) fn wait(&self, ticket: Ticket) {
        let stream = &self.0[ticket.stream];
        let mut state = stream.state.lock();
        if !state.started {
            // The thread could not start, so the command was never taken.
            return;
        }
        state.waiters += 1;
        stream
            .advanced
            .wait_while(state, |_| self.progress(ticket.stream) < ticket.number)
            .waiters -= 1;
    }

    pub(crate) fn take_panic(&self, ticket: Ticket, record: usize) -> Option<String> {
        self.0[ticket.stream].state.lock().panics.remove(&(ticket.number, record))
    }

    pub(crate) fn take_span(&self, ticket: Ticket) -> Option<Range<Duration>> {
        self.0[ticket.stream].state.lock().spans.remove(&ticket.number)
    }

    fn serve(&self, stream: &Stream) {
        loop {
            let mut state = stream.arrived.wait_while(stream.state.lock(), |state| {
                state.asleep = state.tasks.is_empty();
                state.asleep
            });
            match state.tasks.pop_front() {
                Some(Task::Time) => state.started_at = Some(self.1.elapsed()),
                Some(Task::Signal(number)) => {
                    if let Some(start) = state.started_at.take() {
                        state.spans.insert(number, start..self.1.elapsed());
                    }
                    stream.completed.store(number, Ordering::Release);
                    if state.waiters > 0 {
                        stream.advanced.notify_all();
                    }
                }
                Some(task) => {
                    drop(state);
                    // SAFETY: the task came through `Driver::enqueue`, and is not yet reported complete.
                    unsafe { self.perform(stream, task) };
                }
                None => {}
            }
        }
    }

    /// # Safety
    ///
    /// The task's memory is allocated, and no conflicting access is unordered with it.
    unsafe fn perform(&self, stream: &Stream, task: Task) {
        // SAFETY: the caller's promise, which covers a launch's fault record too.
        unsafe {
            match task {
                Task::Await(ticket) => self.wait(ticket),
                Task::Copy { from, to, bytes } => cpu::copy_between(from, to, bytes),
                Task::Fill { to, pattern, bytes } => cpu::fill(cpu::bytes_mut(to, bytes), &pattern),
                Task::Launch { program, arguments, number } => {
                    for (record, payload) in program.run(&arguments) {
                        stream
                            .state
                            .lock()
                            .panics
                            .insert((number, record), panic_message(&*payload));
                    }
                }
                Task::Multiply(product, matrices) => multiply(&product, matrices),
                Task::Time | Task::Signal(_) => {}
            }
        }
    }
}
