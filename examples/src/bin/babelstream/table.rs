//! The original's output, which scripts that read it depend on: as text, or as CSV.

use std::time::Duration;

use anyhow::Result;
use usm::Device;
use usm_examples::say;

use crate::Options;
use crate::stream::{Function, Selection};

pub(crate) struct Table<'a> {
    pub(crate) options: &'a Options,
    /// The bytes in an element.
    pub(crate) element: usize,
}

impl Table<'_> {
    /// 1000 or 1024, and the letter that units then have after their prefix.
    fn base(&self) -> (f64, &'static str) {
        if self.options.mibibytes { (1024.0, "i") } else { (1000.0, "") }
    }

    /// The size of so many arrays, in MB or MiB.
    fn megabytes(&self, arrays: usize) -> f64 {
        (arrays * self.element) as f64 * self.options.arraysize as f64 / self.base().0.powi(2)
    }

    fn rate_column(&self) -> &'static str {
        if self.options.mibibytes { "max_mibytes_per_sec" } else { "max_mbytes_per_sec" }
    }

    pub(crate) fn heading(&self, device: &Device) -> Result<()> {
        let (Options { arraysize, numtimes, float, csv, .. }, (base, i)) =
            (self.options, self.base());
        if *csv {
            return Ok(());
        }
        say("BabelStream\nVersion: 5.0\nImplementation: usm")?;
        match self.options.selection() {
            Selection::All => say(format!("Running kernels {numtimes} times"))?,
            Selection::Triad => {
                say(format!("Running triad {numtimes} times\nNumber of elements: {arraysize}"))?
            }
            Selection::Nstream => {}
        }
        say(format!("Precision: {}", if *float { "float" } else { "double" }))?;
        for (what, size) in [("Array", self.megabytes(1)), ("Total", self.megabytes(3))] {
            say(format!("{what} size: {size:.1} M{i}B (={:.1} G{i}B)", size / base))?;
        }
        say(format!("Using usm device {}\nDriver: {}", device.name(), device.driver()))
    }

    /// The times to fill the three arrays, and to read them back.
    pub(crate) fn phases(&self, init: Duration, read: Duration) -> Result<()> {
        let (Options { arraysize, csv, .. }, (_, i)) = (self.options, self.base());
        if *csv {
            say(format!("phase,n_elements,sizeof,{},runtime", self.rate_column()))?;
        }
        for (phase, seconds) in [("Init", init.as_secs_f64()), ("Read", read.as_secs_f64())] {
            let rate = self.megabytes(3) / seconds;
            say(match csv {
                true => format!("{phase},{arraysize},{},{rate},{seconds}", self.element),
                false => format!("{phase}: {seconds:.6} s (={rate:.6} M{i}Bytes/sec)"),
            })?;
        }
        Ok(())
    }

    /// A row for each function, from its times but the first.
    pub(crate) fn functions(&self, times: &[(Function, Vec<f64>)]) -> Result<()> {
        let (Options { arraysize, numtimes, csv, .. }, (_, i)) = (self.options, self.base());
        say(match csv {
            true => format!(
                "function,num_times,n_elements,sizeof,{},min_runtime,max_runtime,avg_runtime",
                self.rate_column()
            ),
            false => ["Function", &format!("M{i}Bytes/sec"), "Min (sec)", "Max", "Average"]
                .map(|title| format!("{title:12}"))
                .concat(),
        })?;
        for (function, seconds) in times {
            let (name, seconds) = (format!("{function:?}"), &seconds[1..]);
            let min = seconds.iter().copied().fold(f64::INFINITY, f64::min);
            let max = seconds.iter().copied().fold(0.0, f64::max);
            let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
            let (rate, element) = (self.megabytes(function.arrays_moved()) / min, self.element);
            say(match csv {
                true => {
                    format!("{name},{numtimes},{arraysize},{element},{rate},{min},{max},{mean}")
                }
                false => format!("{name:12}{rate:<12.3}{min:<12.5}{max:<12.5}{mean:<12.5}"),
            })?;
        }
        Ok(())
    }

    /// What `--triad-only` gives instead: one figure, from all of the rounds together.
    pub(crate) fn triad(&self, seconds: f64) -> Result<()> {
        let (Options { arraysize, numtimes, csv, .. }, (base, i)) = (self.options, self.base());
        let rate = self.megabytes(Function::Triad.arrays_moved() * numtimes) / base / seconds;
        if *csv {
            say(format!("function,num_times,n_elements,sizeof,g{i}bytes_per_sec,runtime"))?;
            say(format!("Triad,{numtimes},{arraysize},{},{rate},{seconds}", self.element))
        } else {
            say(format!("Runtime (seconds): {seconds:.5}\nBandwidth (G{i}B/s):  {rate:.3}"))
        }
    }
}
