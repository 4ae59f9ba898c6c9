//! Sampling every strategy at one size.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use usm::Device;

use super::interrupt::Interrupt;
use super::report::{Phases, Row, Rows, Spread};
use super::strategy::Strategy;
use super::trial::Trial;
use super::workload::Workload;

/// Sampling ends at the first of these that is met: so many samples, and so much time gone.
const ENOUGH: [(usize, Duration); 3] =
    [(21, Duration::ZERO), (5, Duration::from_millis(500)), (3, Duration::from_secs(3))];
const QUICK_SAMPLES: usize = 3;

pub(super) struct Sampler<'a> {
    pub(super) device: &'a Device,
    pub(super) strategies: &'a [Strategy],
    pub(super) is_quick: bool,
    pub(super) interrupt: &'a Interrupt,
}

impl Sampler<'_> {
    /// The strategies take turns, so that a drift in clocks or load falls on all of them alike.
    pub(super) fn measure(&self, workload: Workload, bytes: usize) -> Result<Rows> {
        let trial = |&strategy: &Strategy| {
            Trial::new(self.device, strategy, bytes).context(strategy.label())
        };
        let mut trials = self.strategies.iter().map(trial).collect::<Result<Vec<_>>>()?;
        let mut round = || {
            let sample = |trial: &mut Trial| {
                self.interrupt.check()?;
                let total = trial.sample(workload)?;
                let phases = (workload == Workload::RoundTrip).then(|| trial.sample_phases());
                anyhow::Ok((total, phases.transpose()?))
            };
            let samples = trials.iter_mut().map(|t| sample(t).context(t.strategy.label()));
            samples.collect::<Result<Vec<_>>>()
        };

        // This compiles the kernels, fills the pools and touches every page.
        round()?;
        let (start, mut rounds) = (Instant::now(), Vec::new());
        while !self.has_enough(rounds.len(), start.elapsed()) {
            rounds.push(round()?);
        }

        let row = |(index, &strategy): (usize, _)| {
            let own = || rounds.iter().map(move |round| round[index]);
            let phases = own().map(|(_, phases)| phases).collect::<Option<Vec<_>>>().map(|all| {
                let [upload, kernel, resident, download] =
                    [0, 1, 2, 3].map(|phase| Spread::of(all.iter().map(|one| one[phase])).median);
                Phases { upload, kernel, resident, download }
            });
            Row { strategy, time: Spread::of(own().map(|(total, _)| total)), phases }
        };
        let rows = self.strategies.iter().enumerate().map(row).collect();
        Ok(Rows { bytes, samples: rounds.len(), rows })
    }

    fn has_enough(&self, samples: usize, elapsed: Duration) -> bool {
        self.is_quick && samples >= QUICK_SAMPLES
            || ENOUGH.iter().any(|&(count, time)| samples >= count && elapsed >= time)
    }
}
