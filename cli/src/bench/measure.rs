//! Timing every strategy at one size.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use usm::Device;

use super::plan::Plan;
use super::report::{Row, Rows};
use super::strategy::{Setup, Strategy};
use super::workload::Pattern;

/// The fewest and the most launches in one sample of the resident kernel.
const BATCH_LIMITS: (u32, u32) = (2, 200);

/// Measures and verifies each strategy, calling `step` [`Plan::steps`] times.
///
/// The strategies take turns, so that a drift in clocks or load falls on all of them alike.
pub(super) fn all_strategies(device: &Device, plan: &Plan, step: impl Fn()) -> Result<Rows> {
    let trials = Strategy::ALL.map(|strategy| Trial::new(device, strategy, plan.bytes));
    let mut trials = trials.into_iter().collect::<Result<Vec<_>>>()?;
    let mut each = |action: &dyn Fn(&mut Trial) -> Result<()>| {
        trials.iter_mut().try_for_each(|trial| action(trial).context(trial.strategy.label()))
    };

    // This compiles the kernel, fills the pools and touches every page.
    each(&|trial| trial.together().map(drop))?;
    for _ in 0..plan.samples {
        each(&|trial| trial.sample_round_trip().inspect(|()| step()))?;
    }
    each(&|trial| trial.make_resident(plan.batch))?;
    for _ in 0..plan.samples {
        each(&|trial| trial.sample_resident().inspect(|()| step()))?;
    }
    each(&|trial| trial.setup.download().and_then(|()| trial.setup.verify()))?;

    Ok(Rows { bytes: plan.bytes, rows: trials.into_iter().map(Trial::into_row).collect() })
}

/// One strategy, and its samples so far in seconds.
struct Trial {
    strategy: Strategy,
    setup: Setup,
    inputs: u32,
    batch: u32,
    total: Vec<f64>,
    upload: Vec<f64>,
    kernel: Vec<f64>,
    download: Vec<f64>,
    resident: Vec<f64>,
}

impl Trial {
    fn new(device: &Device, strategy: Strategy, bytes: usize) -> Result<Self> {
        let setup = Setup::new(device, strategy, bytes).context(strategy.label())?;
        let [total, upload, kernel, download, resident] = Default::default();
        Ok(Self { strategy, setup, inputs: 0, batch: 1, total, upload, kernel, download, resident })
    }

    /// Writes an input that no earlier round or other strategy has used.
    fn produce(&mut self) -> Result<()> {
        self.inputs += 1;
        self.setup.produce(Pattern::new(self.inputs << 8 | self.strategy as u32))
    }

    /// The seconds from the start of `work` until all that it submitted has finished.
    fn time(&mut self, work: impl FnOnce(&mut Setup) -> Result<()>) -> Result<f64> {
        let start = Instant::now();
        work(&mut self.setup)?;
        self.setup.wait()?;
        Ok(start.elapsed().as_secs_f64())
    }

    /// One verified round trip as a program would write it, with no wait between the phases.
    fn together(&mut self) -> Result<f64> {
        self.produce()?;
        let seconds = self.time(|setup| {
            setup.upload()?;
            setup.launch()?;
            setup.download()
        })?;
        self.setup.verify()?;
        Ok(seconds)
    }

    /// Two verified round trips: one timed as a whole, and one phase by phase.
    fn sample_round_trip(&mut self) -> Result<()> {
        let total = self.together()?;
        self.produce()?;
        let upload = self.time(Setup::upload)?;
        let kernel = self.time(Setup::launch)?;
        let download = self.time(Setup::download)?;
        self.total.push(total);
        self.upload.push(upload);
        self.kernel.push(kernel);
        self.download.push(download);
        self.setup.verify()
    }

    /// Uploads a last input, and settles how many launches fill a batch of the given length.
    fn make_resident(&mut self, batch: Duration) -> Result<()> {
        self.produce()?;
        self.setup.upload()?;
        let launches = (batch.as_secs_f64() / median(&mut self.kernel)) as u32;
        self.batch = launches.clamp(BATCH_LIMITS.0, BATCH_LIMITS.1);
        self.setup.wait()
    }

    fn sample_resident(&mut self) -> Result<()> {
        // One launch goes first, so that the caches no longer hold the previous strategy's data.
        self.time(Setup::launch)?;
        let launches = self.batch;
        let seconds = self.time(|setup| (0..launches).try_for_each(|_| setup.launch()))?;
        self.resident.push(seconds / f64::from(launches));
        Ok(())
    }

    fn into_row(mut self) -> Row {
        Row {
            strategy: self.strategy,
            samples: self.total.len(),
            total: median(&mut self.total),
            upload: median(&mut self.upload),
            kernel: median(&mut self.kernel),
            download: median(&mut self.download),
            resident: median(&mut self.resident),
        }
    }
}

fn median(samples: &mut [f64]) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::median;

    #[test]
    fn a_median_ignores_outliers() {
        assert_eq!(median(&mut [900.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(&mut [900.0, 1.0, 4.0, 2.0]), 3.0);
    }
}
