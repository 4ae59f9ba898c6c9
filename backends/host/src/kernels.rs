//! Sharing a launch among threads.

use std::any::Any;
use std::time::{Duration, Instant};

use usm_ir::{self as ir, Space};
use usm_language::chain::Code;
use usm_language::host::races::Extent;
use usm_language::host::{Parts, Strategy};
use usm_language::launch::Arguments;
use usm_runtime::{Because, ErrorKind, Result};

use crate::contest::Contest;
use crate::dump::Dump;
use crate::{pool, strategy};

/// The fewest nanoseconds of work that are worth another thread.
const SHARE_NANOSECONDS: u64 = 3_000;

/// A thread's share is cut into parts, so that others can help if its work-items are slow. A part
/// takes at least about this many nanoseconds.
const PART_NANOSECONDS: u64 = 10_000;

/// The most parts in one thread's share.
const PARTS_PER_THREAD: u64 = 16;

/// The most bytes of stack that a kernel may take from a thread of the user's.
const BORROWED_STACK: usize = 64 << 10;

/// The most race detectors of a launch with cells in global memory. Each may shadow all of them.
const MOST_DETECTORS: usize = 8;

pub(crate) struct Program {
    code: Code,
    contest: Contest,
    /// How many race detectors may watch a launch side by side, if any has to.
    detectors: Option<usize>,
    dump: Option<Dump>,
    /// Whether it needs so little stack that a waiting thread of the user's may run it.
    pub(crate) is_light: bool,
}

/// About the most that a kernel's values take on a stack, if rustc keeps them all.
fn stack_bytes(kernel: &ir::Kernel) -> usize {
    let variables =
        kernel.variables.iter().filter(|own| own.space != Space::Local).map(|own| own.ty.bytes());
    let tables = kernel.tables.iter().map(|table| match &table.contents {
        ir::Contents::Argument(bytes) => bytes.len(),
        ir::Contents::Constant(bytes) => bytes.len(),
    });
    2 * variables.chain(tables).sum::<usize>() + 4 * kernel.values.len()
}

impl Program {
    pub(crate) fn new(code: &Code, kernel: &ir::Kernel) -> Result<Self> {
        let settings = strategy::settings()?;
        let allowed = strategy::allowed(code, kernel, settings);
        let entrants = if settings.forced.is_some() { &allowed[..1] } else { &allowed };
        let is_shared =
            |input: &ir::Value| kernel[*input].ty.is_pointer() && !kernel.unaliased.contains(input);
        let is_cells =
            |input: &&ir::Value| matches!(kernel[**input].op, ir::Op::Input(ir::Input::Array(_)));
        let detectors = match () {
            () if !settings.checks_races => None,
            // What such work-items do may depend on the order in which they run. One detector runs
            // them in a fixed order, so that its report is the same each time.
            () if kernel.follows_pointers || kernel.reads_shared => Some(1),
            () if kernel.inputs.iter().filter(is_cells).any(is_shared) => Some(MOST_DETECTORS),
            () => (kernel.local_bytes() > 0).then_some(usize::MAX),
        };
        if detectors.is_some() && code.chain().is_some() {
            return Err(
                ErrorKind::Unsupported.because("races are looked for in one kernel at a time")
            );
        }
        Ok(Self {
            code: code.clone(),
            contest: Contest::new(entrants.iter().copied()),
            detectors,
            dump: Dump::begin(code, kernel, settings, entrants, detectors.is_some()),
            is_light: stack_bytes(kernel) <= BORROWED_STACK,
        })
    }

    /// How many threads a launch of `units` work-items or work-groups is worth. If the kernel has
    /// run before, also how many nanoseconds each thread should take.
    fn shares(&self, units: usize) -> (usize, Option<u64>) {
        let (time, most) = (self.contest.estimate(units), units.min(pool::threads()).max(1) as u64);
        let threads = time.map_or(most, |time| (time / SHARE_NANOSECONDS).clamp(1, most));
        (threads as usize, time.map(|time| time / threads))
    }

    /// How long a launch is likely to take, if there has been one before.
    pub(crate) fn estimate(&self, arguments: &Arguments) -> Option<Duration> {
        match arguments.stage {
            Some(stage) if stage.finishing => Some(Duration::ZERO),
            _ => self
                .shares(Parts::new(&self.code, arguments).units(0, 1).len())
                .1
                .map(Duration::from_nanos),
        }
    }

    /// Runs a launch to its end, and returns what [`Parts::end`] does. `declared` is the memory
    /// that its pointers may lead to, for the race detector.
    ///
    /// # Safety
    ///
    /// The runtime has checked the arguments, and they stay valid and free of conflicts.
    pub(crate) unsafe fn run(
        &self,
        arguments: &Arguments,
        declared: &[Extent],
    ) -> Vec<(usize, Box<dyn Any + Send>)> {
        let launch = Parts::new(&self.code, arguments);
        let (units, stage) = (launch.units(0, 1).len().max(1), arguments.stage);
        let (threads, time) = self.shares(units);
        let each =
            (time.unwrap_or(u64::MAX) / PART_NANOSECONDS).clamp(1, PARTS_PER_THREAD) as usize;
        let parts = stage.map_or(units.min(threads * each), |stage| stage.partials);
        // SAFETY: the caller's promise. Each part is run once, by a strategy that is allowed.
        unsafe {
            match self.detectors {
                _ if stage.is_some_and(|stage| stage.finishing) => {
                    launch.run(Strategy::Direct, 0, 1)
                }
                None => self.run_timed(&launch, [threads, parts]),
                Some(most) => {
                    let runs = most.min(parts);
                    let start = |run: usize| parts * run / runs;
                    pool::share(threads, runs, |run| {
                        launch.watch(declared, start(run)..start(run + 1), parts)
                    });
                    launch.compare_watches();
                }
            }
            launch.end()
        }
    }

    /// Runs each part by the strategy that the contest chooses, and times it.
    ///
    /// # Safety
    ///
    /// As for [`Self::run`].
    unsafe fn run_timed(&self, launch: &Parts<'_>, [threads, parts]: [usize; 2]) {
        let heat = self.contest.begin(parts);
        pool::share(threads, parts, |part| {
            heat.run(part, launch.units(part, parts).len(), |strategy| {
                let began = Instant::now();
                // SAFETY: the caller's promise.
                unsafe { launch.run(strategy, part, parts) };
                began.elapsed()
            });
            self.dump.iter().for_each(Dump::after_part);
        });
        heat.end();
    }
}
