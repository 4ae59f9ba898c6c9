//! Comparing a device with the oracle, in each launch of an index kernel.

use std::fmt::{self, Write};

use fastrand::Rng;
use usm::prelude::*;

use super::case::Case;
use super::device::Guarded;
use super::launch::Launch;
use super::oracle::Panics;
use super::plan::Purpose;

/// The launches in which a device agreed with the oracle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Those that did not fault.
    pub values: usize,
    /// Of those, the ones with values near 2^31 or 2^32.
    pub far: usize,
    /// Those that faulted.
    pub faults: usize,
    /// Of those, the ones whose index and length were compared.
    pub exact: usize,
    /// Of the same, the ones that were out of bounds by a multiple of 2^32.
    pub aliased: usize,
    /// Of the same, the ones of kernels that fault in every launch that was tried.
    pub hopeless: usize,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { values, far, faults, exact, aliased, hopeless } = self;
        write!(
            f,
            "{values} launches did not fault ({far} near 2^31 or 2^32) and {faults} faulted \
             ({exact} with their numbers compared, {aliased} out by a multiple of 2^32, \
             {hopeless} of kernels that always do)"
        )
    }
}

impl Case {
    /// Runs each launch on `device` and in the oracle, and counts it. An error is a report of the
    /// first difference.
    pub fn compare(&self, device: &Device, tally: &mut Tally) -> Result<(), String> {
        let (mut rng, mut history) = (Rng::with_seed(self.seed), String::new());
        let q = Queue::new(device).map_err(|error| error.to_string())?;
        for (purpose, launch) in self.plan() {
            let _ = write!(history, "\n  {purpose:?}: {}", self.describe(&launch));
            let contents = self.contents(&launch);
            let difference = self.upload(&q, &contents, &mut rng).and_then(|mut arrays| {
                let skews: Vec<_> = arrays.iter().map(|array| array.part.start % 16).collect();
                let _ = write!(history, "; arrays at {skews:?} modulo 16");
                self.difference(&q, purpose, &launch, &mut arrays, tally)
            });
            if let Some(difference) = difference.unwrap_or_else(|error| Some(error.to_string())) {
                return Err(format!(
                    "index seed {} differs on {}, in the last of these launches:{history}\n\
                     {difference}\n\n{}",
                    self.seed,
                    device.name(),
                    self.source
                ));
            }
        }
        Ok(())
    }

    fn difference(
        &self,
        q: &Queue,
        purpose: Purpose,
        launch: &Launch,
        arrays: &mut [Guarded],
        tally: &mut Tally,
    ) -> usm::Result<Option<String>> {
        let expected = self.expected(launch, &self.contents(launch), usize::MAX);
        let actual = self.run(q, launch, arrays);
        for array in &*arrays {
            if let Some(byte) = array.damage()? {
                let (name, len) = (self.arrays[array.at].name, array.part.len());
                return Ok(Some(format!("byte {byte} of `{name}` was written, which has {len}")));
            }
        }
        let (oracle, device) = match (expected, actual) {
            (Ok(stores), Ok(())) => {
                for array in &*arrays {
                    let (expected, actual) = (stores[array.at].bytes(), array.bytes()?);
                    if let Some(at) = expected.iter().zip(&actual).position(|(a, b)| a != b) {
                        let shown = at / 4 * 4..expected.len().min(at / 4 * 4 + 16);
                        return Ok(Some(format!(
                            "bytes {shown:?} of `{}`\noracle: {:?}\ndevice: {:?}",
                            self.arrays[array.at].name,
                            &expected[shown.clone()],
                            &actual[shown.clone()],
                        )));
                    }
                }
                tally.values += 1;
                tally.far += usize::from(purpose == Purpose::Far);
                return Ok(None);
            }
            (Err(panics), Err(error)) if error.kind() == ErrorKind::KernelFault => {
                match self.judge(&panics, &error.to_string()) {
                    Ok(is_exact) => {
                        tally.faults += 1;
                        tally.exact += usize::from(is_exact);
                        tally.aliased += usize::from(purpose == Purpose::Aliased);
                        tally.hopeless += usize::from(purpose == Purpose::Hopeless);
                        return Ok(None);
                    }
                    Err(oracle) => (oracle, error.to_string()),
                }
            }
            (expected, actual) => (
                expected.map_or_else(|panics| self.quote(&panics, 0), |_| "no panic".into()),
                actual.map_or_else(|error| error.to_string(), |()| "no error".into()),
            ),
        };
        Ok(Some(format!("oracle: {oracle}\ndevice: {device}")))
    }

    fn work_item(&self, id: &[usize; 2]) -> String {
        format!("in work-item {:?}", &id[2 - self.dimensions..])
    }

    fn quote(&self, panics: &Panics, at: usize) -> String {
        format!("{}, {}", panics[at].1.message, self.work_item(&panics[at].0))
    }

    /// Checks that a fault names a work-item that panics. If all panic at one index, it also has to
    /// have that work-item's numbers, and the result is `true`. An error is what the oracle says.
    fn judge(&self, panics: &Panics, fault: &str) -> Result<bool, String> {
        // The host names no work-item, so any may be the one.
        let is_meant = |&at: &usize| {
            !fault.contains("in work-item") || fault.contains(&self.work_item(&panics[at].0))
        };
        let meant: Vec<_> = (0..panics.len()).filter(is_meant).collect();
        let &first = meant.first().ok_or("no panic in that work-item")?;
        // Rust words the faults of slicing in other ways.
        let site = panics[0].1.site;
        if !panics.iter().all(|(_, panic)| panic.site == site && panic.bounds().is_some()) {
            return Ok(false);
        }
        let says =
            |&at: &usize| format!("{fault},").contains(&format!("{},", panics[at].1.message));
        if meant.iter().any(says) { Ok(true) } else { Err(self.quote(panics, first)) }
    }
}
