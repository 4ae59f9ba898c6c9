//! A discrete device which does its work when and as far as `shuttle` says.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use shuttle::rand::{Rng, thread_rng};
use usm_ir::{self as ir, Features};
use usm_language::chain::Code;
use usm_language::host::{Parts, Strategy};
use usm_language::launch::Arguments;

use crate::driver::{Allocation, Driver, Location, Native, Operation, Space, Ticket};
use crate::sync::{Mutex, MutexGuard};
use crate::{DeviceKind, Info, Result, Sharing, cpu};

enum Step {
    Await(Ticket),
    /// Copies, or else fills with the byte.
    Write(Result<Location, u8>, Location, usize),
    Launch(Code, Box<Arguments>),
    Signal(u64),
}

#[derive(Default)]
struct State {
    /// Freed memory is kept, so that no address is seen twice.
    blocks: BTreeMap<usize, (Vec<u8>, bool)>,
    streams: [VecDeque<Step>; 3],
    completed: [u64; 3],
    is_torn_down: bool,
}

pub(super) struct Lazy {
    info: Info,
    state: Mutex<State>,
}

impl Lazy {
    pub(super) fn new() -> Arc<Self> {
        let info = Info {
            backend: "test",
            name: "a test driver".into(),
            driver: String::new(),
            kind: DeviceKind::Other,
            compute_units: 1,
            memory: 1 << 20,
            max_allocation: 1 << 20,
            alignment: 16,
            sharing: Sharing::Discrete,
            is_integrated: false,
            has_context_memory: false,
            memory_mode: "separate memory",
            details: Vec::new(),
            host_atomics: false,
            has_addresses: true,
            indirect_access_uses_all: false,
            runs_rust: true,
            features: Features::default(),
            max_group_size: 1,
            max_group_extent: [1; 3],
            max_groups: [1 << 20; 3],
            local_memory: 0,
            private_memory: 1 << 10,
            stack_memory: usize::MAX,
            max_argument_bytes: 1 << 10,
            max_fill_pattern: 1,
            compute_streams: 2,
            copy_streams: 1,
        };
        Arc::new(Self { info, state: Mutex::default() })
    }

    /// Does what a driver's exit handler does, after which any call would crash.
    pub(super) fn tear_down(&self) {
        let mut state = self.enter();
        assert!(state.streams.iter().all(VecDeque::is_empty), "torn down with work in flight");
        state.is_torn_down = true;
    }

    fn enter(&self) -> MutexGuard<'_, State> {
        let state = self.state.lock();
        assert!(!state.is_torn_down, "the driver was called after it was torn down");
        state
    }

    fn push(&self, stream: usize, step: Step) -> Result<()> {
        self.enter().streams[stream].push_back(step);
        Ok(())
    }
}

impl State {
    fn check_allocated(&self, at: Location) {
        let block = self.blocks.range(..=at.address).next_back();
        let block = block.filter(|(start, (bytes, _))| at.address < *start + bytes.len());
        assert!(block.is_none_or(|(_, (_, is_freed))| !is_freed), "use after free");
    }

    /// Takes the next step of a random stream, if it can.
    fn step(&mut self) {
        let stream = thread_rng().gen_range(0..self.streams.len());
        match self.streams[stream].front() {
            None => return,
            Some(Step::Await(before)) if self.completed[before.stream] < before.number => return,
            Some(Step::Await(_)) => {}
            Some(&Step::Signal(number)) => self.completed[stream] = number,
            Some(Step::Launch(code, arguments)) => {
                let arrays = arguments.arrays.iter().map(|array| array.address);
                arrays.for_each(|address| {
                    self.check_allocated(Location { space: Space::Device, address })
                });
                let launch = Parts::new(code, arguments);
                // SAFETY: the runtime's promise, and memory is never really freed.
                unsafe {
                    launch.run(Strategy::Direct, 0, 1);
                    launch.end();
                }
            }
            Some(&Step::Write(source, to, bytes)) => {
                source.into_iter().chain([to]).for_each(|at| self.check_allocated(at));
                // SAFETY: the runtime's promise, and memory is never really freed.
                unsafe {
                    match source {
                        Ok(from) => cpu::copy_between(from, to, bytes),
                        Err(byte) => cpu::bytes_mut(to, bytes).fill(byte),
                    }
                }
            }
        }
        self.streams[stream].pop_front();
    }
}

// SAFETY: a stream takes its steps in order, and counts a command only after its last one.
unsafe impl Driver for Lazy {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        let mut junk = vec![0xa5; bytes];
        let address = junk.as_mut_ptr().expose_provenance();
        self.enter().blocks.insert(address, (junk, false));
        Ok(Allocation { space, address, bytes, handle: 0 })
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        let mut state = self.enter();
        let (_, is_freed) = state.blocks.get_mut(&allocation.address).unwrap();
        assert!(!std::mem::replace(is_freed, true), "double free");
        Ok(())
    }

    fn gains_by_optimising(&self, _: &Code, _: [usize; 3]) -> bool {
        false
    }

    fn compile(&self, code: &Code, _: &ir::Kernel) -> Result<Box<Native>> {
        Ok(Box::new(code.clone()))
    }

    fn order(&self, stream: usize, after: Ticket) -> Result<()> {
        self.push(stream, Step::Await(after))
    }

    fn time(&self, _: Ticket) -> Result<()> {
        Ok(())
    }

    fn take_span(&self, _: Ticket) -> Result<Range<Duration>> {
        Err(Ticket::untimed())
    }

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        let step = match operation {
            Operation::Copy { from, to, bytes } => Step::Write(Ok(from), to, bytes),
            Operation::Fill { to, pattern, bytes } => Step::Write(Err(pattern[0]), to, bytes),
            Operation::Launch(launch) => {
                Step::Launch(launch.native::<Code>()?.clone(), launch.arguments.clone().into())
            }
            Operation::Multiply(_) | Operation::Replay(_) => return Err(Operation::foreign()),
        };
        self.push(ticket.stream, step)
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        self.push(ticket.stream, Step::Signal(ticket.number))
    }

    fn progress(&self, stream: usize) -> Result<u64> {
        let mut state = self.enter();
        (0..thread_rng().gen_range(0..6)).for_each(|_| state.step());
        Ok(state.completed[stream])
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        let mut state = self.enter();
        while state.completed[ticket.stream] < ticket.number {
            state.step();
        }
        Ok(())
    }
}
