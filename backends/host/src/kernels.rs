//! Sharing a launch among threads.

use std::any::Any;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use rayon::prelude::*;
use usm_language::chain::Code;
use usm_language::host::Parts;
use usm_language::launch::Arguments;
use usm_runtime::system;

/// The stack of a thread that runs kernels, whose private arrays live there.
pub(crate) const STACK: usize = 16 << 20;

/// A launch that is expected to take fewer nanoseconds than this is not worth waking threads for.
const SHORT: u64 = 40_000;

/// Parts for each thread, so that uneven work-items even out.
const PARTS_PER_THREAD: usize = 16;

/// Not rayon's global pool: the user's own tasks may fill that, and all wait for a kernel.
pub(crate) static POOL: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(system::cores()).stack_size(STACK);
    builder.thread_name(|_| "usm-kernel".into()).build().ok()
});

pub(crate) struct Program {
    code: Code,
    /// Picoseconds that a work-item took in the last launch.
    cost: AtomicU64,
}

impl Program {
    pub(crate) fn new(code: &Code) -> Self {
        Self { code: code.clone(), cost: AtomicU64::new(u64::MAX) }
    }

    /// Runs a launch to its end, and returns what [`Parts::end`] does.
    ///
    /// # Safety
    ///
    /// The runtime has checked the arguments, and they stay valid and free of conflicts.
    pub(crate) unsafe fn run(&self, arguments: &Arguments) -> Vec<(usize, Box<dyn Any + Send>)> {
        let launch = Parts::new(&self.code, arguments);
        // SAFETY: the caller's promise, and each part is run once.
        unsafe {
            match arguments.stage {
                Some(stage) if stage.finishing => launch.run(0, 1),
                _ => self.share_out(arguments, |part, parts| launch.run(part, parts)),
            }
            launch.end()
        }
    }

    /// Calls `run` once with each part of a launch, and their number.
    fn share_out(&self, arguments: &Arguments, run: impl Fn(usize, usize) + Sync) {
        let items = arguments.geometry.size.iter().product::<usize>().max(1);
        let is_short = items == 1
            || self.cost.load(Ordering::Relaxed).saturating_mul(items as u64) < SHORT * 1000;
        let pool = if is_short { None } else { POOL.as_ref() };
        let threads = pool.map_or(1, |pool| pool.current_num_threads().min(items));
        let chosen = if pool.is_some() { items.min(threads * PARTS_PER_THREAD) } else { 1 };
        let parts = arguments.stage.map_or(chosen, |stage| stage.partials);

        let nanoseconds = AtomicU64::new(0);
        let timed = |parts_here: std::ops::Range<usize>| {
            let start = Instant::now();
            parts_here.for_each(|index| run(index, parts));
            nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        };
        match pool {
            Some(pool) => pool
                .install(|| (0..parts).into_par_iter().for_each(|index| timed(index..index + 1))),
            None => timed(0..parts),
        }
        self.cost
            .store(nanoseconds.into_inner().saturating_mul(1000) / items as u64, Ordering::Relaxed);
    }
}
