//! What a run found.

use usm::Device;

use super::strategy::Strategy;
use super::workload::Workload;
use crate::units::size;

/// A strategy is as fast as the winner if a quarter of its samples come within this factor.
const CLOSE: f64 = 1.1;

pub(super) struct Report {
    pub(super) machine: Machine,
    /// Those that the device has. Every size has a row for each.
    pub(super) strategies: Vec<Strategy>,
    pub(super) unavailable: Vec<Unavailable>,
    pub(super) sweeps: Vec<Sweep>,
    /// Whether all that was asked for has been done.
    pub(super) is_complete: bool,
}

pub(super) struct Machine {
    pub(super) device: String,
    pub(super) selector: String,
    pub(super) facts: Vec<(&'static str, String)>,
}

#[derive(serde::Serialize)]
pub(super) struct Unavailable {
    pub(super) strategy: Strategy,
    pub(super) reason: String,
}

/// One workload, at each size.
pub(super) struct Sweep {
    pub(super) workload: Workload,
    /// From the smallest size to the largest.
    pub(super) sizes: Vec<Rows>,
    pub(super) left_out: Vec<LeftOut>,
}

/// A size that did not fit.
#[derive(serde::Serialize)]
pub(super) struct LeftOut {
    pub(super) workload: Workload,
    pub(super) bytes: usize,
    pub(super) reason: String,
}

/// Every strategy at one size. It exists only if all of their results were right.
pub(super) struct Rows {
    pub(super) bytes: usize,
    pub(super) samples: usize,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    pub(super) strategy: Strategy,
    pub(super) time: Spread,
    /// Only a round trip has these.
    pub(super) phases: Option<Phases>,
}

/// The quartiles of some times, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spread {
    pub(super) lower: f64,
    pub(super) median: f64,
    pub(super) upper: f64,
}

/// Medians in seconds, of each phase alone.
#[derive(Clone, Copy)]
pub(super) struct Phases {
    pub(super) upload: f64,
    pub(super) kernel: f64,
    /// One launch of many, on data that is already where the kernel uses it.
    pub(super) resident: f64,
    pub(super) download: f64,
}

impl Report {
    pub(super) fn new(device: &Device) -> usm::Result<Self> {
        let (mut strategies, mut unavailable) = (Vec::new(), Vec::new());
        for strategy in Strategy::ALL {
            match strategy.absence(device) {
                Some(reason) => unavailable.push(Unavailable { strategy, reason }),
                None => strategies.push(strategy),
            }
        }
        let machine = Machine::of(device)?;
        Ok(Self { machine, strategies, unavailable, sweeps: Vec::new(), is_complete: false })
    }

    /// What a strategy is, or else why it was not measured.
    pub(super) fn describe(&self, strategy: Strategy) -> String {
        match self.unavailable.iter().find(|absent| absent.strategy == strategy) {
            Some(absent) => format!("not available: {}", absent.reason),
            None => strategy.summary().into(),
        }
    }
}

impl Machine {
    fn of(device: &Device) -> usm::Result<Self> {
        use std::env::consts::{ARCH, OS};

        let host = Device::select("host")?;
        let (threads, memory) = (host.compute_units(), size(host.total_memory()));
        let build = if cfg!(debug_assertions) { ", a debug build: use --release" } else { "" };
        let facts = vec![
            ("driver", device.driver().into()),
            ("memory", format!("{}; {}", size(device.total_memory()), device.memory_mode())),
            ("host", format!("{}, {threads} threads, {memory}, {OS} on {ARCH}", host.name())),
            ("usm", format!("{}{build}", env!("CARGO_PKG_VERSION"))),
        ];
        Ok(Self { device: device.name().into(), selector: device.selector(), facts })
    }
}

impl Rows {
    pub(super) fn of(&self, strategy: Strategy) -> Option<&Row> {
        self.rows.iter().find(|row| row.strategy == strategy)
    }

    /// Whether a strategy is the fastest, or too close to that to call.
    pub(super) fn is_a_winner(&self, strategy: Strategy) -> bool {
        let least = self.rows.iter().map(|row| row.time.median).fold(f64::INFINITY, f64::min);
        self.of(strategy).is_some_and(|row| row.time.lower <= least * CLOSE)
    }

    /// The speed of a strategy's upload, as a multiple of the plain copy's.
    pub(super) fn upload_speedup(&self, strategy: Strategy) -> Option<f64> {
        Some(self.of(Strategy::PlainCopy)?.phases?.upload / self.of(strategy)?.phases?.upload)
    }

    /// The speed of a strategy's resident kernel, as a multiple of that on a device array.
    pub(super) fn resident_speed(&self, strategy: Strategy) -> Option<f64> {
        Some(self.of(Strategy::StagedCopy)?.phases?.resident / self.of(strategy)?.phases?.resident)
    }
}

impl Spread {
    /// There has to be a sample.
    pub(super) fn of(samples: impl Iterator<Item = f64>) -> Self {
        let mut samples = Vec::from_iter(samples);
        samples.sort_by(f64::total_cmp);
        let [lower, median, upper] = [0.25, 0.5, 0.75].map(|share| {
            let rank = share * (samples.len() - 1) as f64;
            let (below, above) = (samples[rank.floor() as usize], samples[rank.ceil() as usize]);
            below + (above - below) * rank.fract()
        });
        Self { lower, median, upper }
    }

    /// Half the distance between the quartiles, in percent of the median.
    pub(super) fn percent(self) -> f64 {
        50.0 * (self.upper - self.lower) / self.median
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A sweep of the first strategies, with these times at 4 KiB, 16 KiB and so on.
    pub(in crate::bench) fn sweep<const N: usize>(times: &[[f64; N]]) -> Sweep {
        let row = |(&time, strategy)| Row {
            strategy,
            time: Spread { lower: time, median: time, upper: time },
            phases: None,
        };
        let sizes = times.iter().enumerate().map(|(step, times)| Rows {
            bytes: 4096 << (2 * step),
            samples: 3,
            rows: times.iter().zip(Strategy::ALL).map(row).collect(),
        });
        Sweep { workload: Workload::Sparse, sizes: sizes.collect(), left_out: Vec::new() }
    }

    /// A report of five strategies, on a device of this name.
    pub(in crate::bench) fn report(name: &str) -> Report {
        let mut sweep = sweep(&[[5e-5, 4e-5, 3e-5, 1e-5, 2e-5], [9e-4, 6e-4, 3e-4, 8e-4, 2e-4]]);
        sweep.left_out.push(LeftOut {
            workload: sweep.workload,
            bytes: 1 << 30,
            reason: name.into(),
        });
        let facts = vec![("driver", name.into())];
        let absent = |&strategy| Unavailable { strategy, reason: name.into() };
        Report {
            machine: Machine { device: name.into(), selector: "opencl:0".into(), facts },
            strategies: Strategy::ALL[..5].to_vec(),
            unavailable: Strategy::ALL[5..].iter().map(absent).collect(),
            sweeps: vec![sweep],
            is_complete: true,
        }
    }

    #[test]
    fn quartiles_ignore_outliers() {
        let spread = Spread::of([900.0, 1.0, 4.0, 2.0, 5.0].into_iter());
        assert_eq!(spread, Spread { lower: 2.0, median: 4.0, upper: 5.0 });
        assert_eq!(spread.percent(), 37.5);
        assert_eq!(Spread::of([900.0, 1.0, 4.0, 2.0].into_iter()).median, 3.0);
    }

    #[test]
    fn ratios_are_speeds() {
        let mut rows = sweep(&[[1.0; 5]]).sizes.remove(0);
        for (row, time) in rows.rows.iter_mut().zip([8.0, 2.0, 1.0, 1.0, 4.0]) {
            row.phases = Some(Phases { upload: time, kernel: 1.0, resident: time, download: 1.0 });
        }
        assert_eq!(rows.upload_speedup(Strategy::StagedCopy), Some(4.0));
        assert_eq!(rows.resident_speed(Strategy::Shared), Some(0.5));
    }
}
