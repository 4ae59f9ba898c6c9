//! The back end for the plain CPU: it runs kernels as rustc has compiled them, on threads of its own.
//!
//! This crate is internal and has no stable API; depend on `usm`.

mod contest;
mod dump;
mod kernels;
mod pool;
mod products;
mod strategy;
mod stream;
mod task;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use usm_ir::{self as ir, Features};
use usm_language::chain::Code;
use usm_language::host::races::{self, Extent};
use usm_runtime::driver::library::{Library, Multiply};
use usm_runtime::driver::{Allocation, Discovery, Driver, Native, Operation, Space, Ticket};
use usm_runtime::{DeviceKind, Info, Result, Sharing, ram, system};

use kernels::Program;
use stream::Streams;
use task::{Task, Work};

/// Two cache lines, and twice the widest vector.
const ALIGNMENT: usize = 128;

/// Kernels use every core, so more streams only keep one queue from waiting behind another.
const STREAMS: usize = 2;

/// The host device.
pub fn discover() -> Discovery {
    let info = Info {
        backend: "host",
        name: processor_name().unwrap_or_else(|| format!("{} CPU", std::env::consts::ARCH)),
        driver: concat!("usm ", env!("CARGO_PKG_VERSION")).into(),
        kind: DeviceKind::Cpu,
        compute_units: system::cores(),
        memory: system::physical_memory(),
        max_allocation: system::physical_memory(),
        alignment: ALIGNMENT,
        sharing: Sharing::System,
        is_integrated: true,
        has_context_memory: false,
        memory_mode: "system memory",
        details: Vec::new(),
        host_atomics: true,
        has_addresses: true,
        indirect_access_uses_all: false,
        runs_rust: true,
        features: Features {
            f64: true,
            atomics64: true,
            fences: true,
            exact_f32: true,
            float_atomics: true,
            estimates: false,
            only_assembles: false,
            loose_maths: false,
            lanes: 1024,
            sub_group_sizes: 0,
            is_serial: false,
            folds_zeros: false,
            crashes_on_sticky_values: false,
            shares_racing_loads: false,
            shares_pointers: false,
            miscounts_loops: false,
            interleaves_arrays: false,
            needs_flat_barriers: false,
        },
        max_group_size: 1024,
        max_group_extent: [1024; 3],
        max_groups: [usize::MAX; 3],
        local_memory: 1 << 20,
        private_memory: usize::MAX,
        stack_memory: usize::MAX,
        max_argument_bytes: 64 << 10,
        max_fill_pattern: 16,
        compute_streams: STREAMS,
        copy_streams: 0,
    };
    Discovery::of(Ok(vec![Ok(Host { info, streams: Arc::new(Streams::new(STREAMS)) })]))
}

fn processor_name() -> Option<String> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let description = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = description.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}

struct Host {
    info: Info,
    streams: Arc<Streams>,
}

// SAFETY: a stream runs its tasks in order, and counts a command only after its last one.
unsafe impl Driver for Host {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Allocation> {
        ram::allocate(space, bytes, ALIGNMENT)
    }

    fn needs_indirect_list(&self) -> bool {
        false
    }

    unsafe fn free(&self, allocation: Allocation) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { ram::free(allocation, ALIGNMENT) };
        Ok(())
    }

    fn gains_by_optimising(&self, code: &Code, group: [usize; 3]) -> bool {
        strategy::wants_proofs(code, group)
    }

    fn compile(&self, code: &Code, kernel: &ir::Kernel) -> Result<Box<Native>> {
        Ok(Box::new(Arc::new(Program::new(code, kernel)?)))
    }

    fn checks_pointers(&self) -> bool {
        races::is_on()
    }

    fn declare(&self, stream: usize, extents: Vec<Extent>) -> Result<()> {
        self.streams.push(stream, Task::Declare(extents.into()))
    }

    fn order(&self, stream: usize, after: Ticket) -> Result<()> {
        self.streams.push(stream, Task::Await(after))
    }

    fn time(&self, ticket: Ticket) -> Result<()> {
        self.streams.push(ticket.stream, Task::Time)
    }

    fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>> {
        self.streams.take_span(ticket).ok_or_else(Ticket::untimed)
    }

    unsafe fn enqueue(&self, ticket: Ticket, operation: Operation<'_>) -> Result<()> {
        let work = match operation {
            Operation::Copy { from, to, bytes } => Work::Copy { from, to, bytes },
            Operation::Fill { to, pattern, bytes } => {
                Work::Fill { to, pattern: pattern.into(), bytes }
            }
            Operation::Launch(launch) => {
                Work::Launch(launch.native::<Arc<Program>>()?.clone(), launch.arguments.clone())
            }
            Operation::Multiply(Multiply { product, matrices, .. }) => {
                Work::Multiply(*product, matrices)
            }
            Operation::Replay(_) => return Err(Operation::foreign()),
        };
        self.streams.push(ticket.stream, Task::Work(work))
    }

    fn signal(&self, ticket: Ticket) -> Result<()> {
        self.streams.push(ticket.stream, Task::Signal(ticket.number))
    }

    fn progress(&self, stream: usize) -> Result<u64> {
        Ok(self.streams.progress(stream))
    }

    fn wait(&self, ticket: Ticket) -> Result<()> {
        self.streams.wait(ticket);
        Ok(())
    }

    fn take_panic(&self, ticket: Ticket, record: usize) -> Option<String> {
        self.streams.take_panic(ticket, record)
    }

    fn library(&self) -> Option<&dyn Library> {
        Some(&products::MatrixMultiply)
    }
}
