//! One strategy at one size: runs each workload once, times it, and checks its result.

use std::time::Instant;

use anyhow::{Result, ensure};
use usm::{Device, DeviceArray};

use super::kernels::{Task, destination, next};
use super::memory::{self, Memory};
use super::pattern::Pattern;
use super::strategy::Strategy;
use super::workload::{CHUNKS, HOPS, PASSES, SPARSENESS, TEMPORARIES, TURNS, WALKERS, Workload};

/// Launches on resident data are timed in a batch, which should last about this long.
const BATCH_SECONDS: f64 = 0.005;

pub(super) struct Trial {
    pub(super) strategy: Strategy,
    memory: Box<dyn Memory>,
    len: usize,
    inputs: u32,
    /// What the data should be, after all that was submitted.
    expected: Pattern,
}

impl Trial {
    pub(super) fn new(device: &Device, strategy: Strategy, bytes: usize) -> Result<Self> {
        let len = bytes / size_of::<u32>();
        let memory = memory::allocate(device, strategy, len)?;
        Ok(Self { strategy, memory, len, inputs: 0, expected: Pattern::new(0) })
    }

    /// The seconds that the workload takes, on a new input. A wrong result is an error.
    pub(super) fn sample(&mut self, workload: Workload) -> Result<f64> {
        let (len, input) = (self.len, self.produce()?);
        let seconds = match workload {
            // Its kernel checks every element.
            Workload::Upload => {
                return self.time(|trial| {
                    trial.upload()?;
                    trial.memory.launch(0..len, Task::Check(input))
                });
            }
            Workload::Sparse => return self.walk(len.div_ceil(SPARSENESS), 1),
            Workload::Chase => return self.walk(WALKERS, HOPS),
            Workload::Download => {
                self.upload()?;
                self.expected = input.advanced();
                self.time(|trial| {
                    trial.memory.launch(0..len, Task::Write(trial.expected))?;
                    trial.download()
                })?
            }
            Workload::RoundTrip => self.time(|trial| trial.round_trip(1))?,
            Workload::ManyPasses => self.time(|trial| trial.round_trip(PASSES))?,
            Workload::InTurn => self.time(|trial| (0..TURNS).try_for_each(|_| trial.turn()))?,
            Workload::Pipeline => self.time(Self::pipeline)?,
            Workload::Churn => {
                self.upload()?;
                let seconds =
                    self.time(|trial| (0..TEMPORARIES).try_for_each(|_| trial.detour()))?;
                self.download()?;
                seconds
            }
        };
        self.memory.verify(self.expected)?;
        Ok(seconds)
    }

    /// The seconds of a round trip's upload, first kernel, later kernels and download, each alone.
    pub(super) fn sample_phases(&mut self) -> Result<[f64; 4]> {
        self.produce()?;
        let upload = self.time(Self::upload)?;
        let kernel = self.time(|trial| trial.passes(1))?;
        let launches = ((BATCH_SECONDS / kernel) as u32).clamp(2, 200);
        let resident = self.time(|trial| trial.passes(launches))? / f64::from(launches);
        let download = self.time(Self::download)?;
        self.memory.verify(self.expected)?;
        Ok([upload, kernel, resident, download])
    }

    /// Writes an input on the host that no earlier sample or other strategy has used.
    fn produce(&mut self) -> Result<Pattern> {
        self.inputs += 1;
        let input = Pattern::new(self.inputs << 8 | self.strategy as u32);
        self.memory.edit(&|data| input.write(data))?;
        self.expected = input;
        Ok(input)
    }

    /// The seconds from the start of `work`, on an idle queue, until all that it submitted is over.
    fn time(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<f64> {
        self.memory.queue().wait()?;
        let start = Instant::now();
        work(self)?;
        self.memory.queue().wait()?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn upload(&mut self) -> Result<()> {
        self.memory.upload(0..self.len)
    }

    fn download(&mut self) -> Result<()> {
        self.memory.download(0..self.len)?;
        self.memory.settle()
    }

    fn passes(&mut self, count: u32) -> Result<()> {
        (0..count).try_for_each(|_| {
            self.expected = self.expected.advanced();
            self.memory.launch(0..self.len, Task::Step)
        })
    }

    fn round_trip(&mut self, passes: u32) -> Result<()> {
        self.upload()?;
        self.passes(passes)?;
        self.download()
    }

    fn turn(&mut self) -> Result<()> {
        self.memory.edit(&|data| data.iter_mut().for_each(|value| *value = next(*value)))?;
        self.expected = self.expected.advanced();
        self.round_trip(1)
    }

    fn detour(&mut self) -> Result<()> {
        self.expected = self.expected.advanced().advanced();
        self.memory.launch(0..self.len, Task::Detour)
    }

    fn pipeline(&mut self) -> Result<()> {
        let (len, width) = (self.len, self.len.div_ceil(CHUNKS));
        // A download may wait, so each is asked for once the next chunk is under way.
        let mut behind = None;
        for chunk in (0..len).step_by(width).map(|start| start..len.min(start + width)) {
            self.memory.upload(chunk.clone())?;
            self.memory.launch(chunk.clone(), Task::Step)?;
            behind.replace(chunk).map_or(Ok(()), |part| self.memory.download(part))?;
        }
        behind.map_or(Ok(()), |part| self.memory.download(part))?;
        self.expected = self.expected.advanced();
        self.memory.settle()
    }

    fn walk(&mut self, walkers: usize, hops: u32) -> Result<f64> {
        let (len, input) = (self.len, self.expected);
        let mut ends = DeviceArray::zeroed(self.memory.queue(), walkers)?;
        let seconds = self.time(|trial| {
            trial.upload()?;
            trial.memory.launch(0..len, Task::Walk { hops, ends: &mut ends })
        })?;
        for (walker, end) in ends.to_vec()?.into_iter().enumerate() {
            let read = |value, hop| input.at(destination(value, walker, hop, len));
            let expected = (0..hops).fold(0, read);
            ensure!(end == expected, "wrong result: walker {walker} read {end}, not {expected}");
        }
        Ok(seconds)
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use clap::ValueEnum;

    use super::*;

    /// A copy strategy that leaves out one sort of step.
    struct Forgetful(Box<dyn Memory>, &'static str);

    impl Memory for Forgetful {
        fn queue(&self) -> &usm::Queue {
            self.0.queue()
        }

        fn edit(&mut self, change: &dyn Fn(&mut [u32])) -> Result<()> {
            self.0.edit(change)
        }

        fn upload(&mut self, part: Range<usize>) -> Result<()> {
            if self.1 == "upload" { Ok(()) } else { self.0.upload(part) }
        }

        fn launch(&mut self, part: Range<usize>, task: Task<'_>) -> Result<()> {
            if self.1 == "launch" { Ok(()) } else { self.0.launch(part, task) }
        }

        fn download(&mut self, part: Range<usize>) -> Result<()> {
            if self.1 == "download" { Ok(()) } else { self.0.download(part) }
        }

        fn settle(&mut self) -> Result<()> {
            self.0.settle()
        }

        fn verify(&self, expected: Pattern) -> Result<()> {
            self.0.verify(expected)
        }
    }

    #[test]
    fn a_lost_step_is_a_wrong_result() {
        use Workload::{Chase, Download, Sparse, Upload};

        let device = Device::select("host").unwrap();
        for &workload in Workload::value_variants() {
            for lost in ["nothing", "upload", "launch", "download"] {
                let mut trial = Trial::new(&device, Strategy::StagedCopy, 4100).unwrap();
                trial.memory = Box::new(Forgetful(trial.memory, lost));
                let is_harmless = matches!(
                    (workload, lost),
                    (_, "nothing")
                        | (Download, "upload")
                        | (Upload, "launch")
                        | (Upload | Sparse | Chase, "download")
                );
                match trial.sample(workload) {
                    Ok(_) => assert!(is_harmless, "{workload:?} without its {lost}"),
                    Err(error) => assert!(
                        !is_harmless && error.to_string().contains("wrong result"),
                        "{workload:?} without {lost}: {error}"
                    ),
                }
            }
        }
    }
}
