//! Runs a range of seeds on many threads.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use usm_runtime::sync::Mutex;
use usm_simulated::Mode;

use crate::Counts;
use crate::generate::generate;
use crate::program::{Fusion, Program};
use crate::rig::{Plan, Rig};
use crate::watchdog::Case;

/// So many seeds in a row share their devices, whose threads and compiled kernels cost more than a
/// program does.
const BATCH: u64 = 50;

/// A program that broke a rule.
pub struct Failure {
    /// Its seed.
    pub seed: u64,
    text: String,
}

/// Shows the devices, the program and the rule.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The devices of a seed.
pub(crate) fn plans(seed: u64) -> Vec<Plan> {
    Plan::random(seed / BATCH)
}

/// Runs one program many times, on simulated devices in these modes with changing habits and streams.
pub fn repeat(program: &Program, modes: &[Mode], runs: u64) -> Result<Counts, String> {
    let (program, mut total) = (Arc::new(program.clone()), Counts::default());
    for first in (0..runs).step_by(BATCH as usize) {
        let rig = Arc::new(Rig::new(&Plan::simulated(modes, first)));
        for _ in first..runs.min(first + BATCH) {
            let name = format!("{modes:?} with seed {first}");
            total += Case { name, rig: rig.clone(), program: program.clone() }.run()?.counts;
        }
    }
    Ok(total)
}

/// Runs the program of each seed without fusion and then with it, and stops at the first that fails.
///
/// A seed fixes the devices and the program. The timing of the runtime's threads still varies.
pub fn run_seeds(seeds: Range<u64>, threads: usize) -> Result<Counts, Failure> {
    let next_batch = AtomicU64::new(seeds.start / BATCH);
    let (total, failure) = (Mutex::new(Counts::default()), OnceLock::new());
    let work = || {
        loop {
            let first = next_batch.fetch_add(1, Ordering::Relaxed).saturating_mul(BATCH);
            if first >= seeds.end {
                return;
            }
            let rig = Arc::new(Rig::new(&plans(first)));
            for seed in first.max(seeds.start)..first.saturating_add(BATCH).min(seeds.end) {
                let fusing = generate(seed, &rig.traits());
                for program in
                    [Program { fusion: Fusion::Off, ..fusing.clone() }, fusing].map(Arc::new)
                {
                    match (Case { name: format!("seed {seed}"), rig: rig.clone(), program }).run() {
                        Ok(report) => *total.lock() += report.counts,
                        Err(text) => drop(failure.set(Failure { seed, text })),
                    }
                }
                if failure.get().is_some() {
                    return;
                }
            }
        }
    };
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    failure.into_inner().map_or_else(|| Ok(*total.lock()), Err)
}
