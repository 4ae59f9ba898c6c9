//! Comparing a device with the oracle.

use std::panic::catch_unwind;

use usm::prelude::*;

use crate::case::{Case, Outputs};
use crate::oracle;
use crate::team::ABSENCE;

/// How a device agreed with the oracle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    /// Every bit that the kernel wrote was the same.
    Values,
    /// The oracle panicked, and the device reported a `KernelFault`.
    Fault,
    /// The same, where only some members of a team reached a barrier in the oracle.
    Absence,
}

/// Every device, the host among them; or the one that `USM_DEVICE` names.
pub fn devices() -> Vec<Device> {
    let chosen = std::env::var_os("USM_DEVICE").map(|_| Vec::from_iter(Device::best()));
    chosen.unwrap_or_else(Device::all)
}

/// Keeps the faults of random kernels on the host from being printed as panics.
pub fn hide_faults() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // Some methods of `core` give a line of their own.
        let file = panic.location().map_or("", |at| at.file());
        let is_absence = panic.payload_as_str().is_some_and(|text| text.starts_with(ABSENCE));
        if !is_absence
            && !["generated.rs", "oracles.rs", "library/core/"].iter().any(|own| file.contains(own))
        {
            print(panic);
        }
    }));
}

impl Case {
    /// Runs the kernel on `device`, and its oracle. An error is a report of the difference.
    pub fn compare(&self, device: &Device) -> Result<Agreement, String> {
        let expected = catch_unwind(|| oracle::run(self.oracle, self.given()));
        let is_absence =
            expected.as_ref().is_err_and(|panic| panic.downcast_ref() == Some(&ABSENCE));
        let expected = expected.ok();
        let difference = match (expected, Queue::new(device).and_then(|q| self.run(&q))) {
            (Some(expected), Ok(actual)) => match self.difference(&expected, &actual) {
                Some(difference) => difference,
                None => return Ok(Agreement::Values),
            },
            (None, Err(error)) if error.kind() == ErrorKind::KernelFault => {
                return Ok(if is_absence { Agreement::Absence } else { Agreement::Fault });
            }
            (expected, actual) => format!(
                "oracle: {}\ndevice: {}",
                if expected.is_some() { "no panic" } else { "a panic" },
                actual.map_or_else(|error| error.to_string(), |_| "no error".into()),
            ),
        };
        Err(format!(
            "seed {} differs on {}\n{difference}\n\n{}",
            self.seed,
            device.name(),
            self.source
        ))
    }

    fn difference(&self, expected: &Outputs, actual: &Outputs) -> Option<String> {
        let differs = |&item: &usize| expected.items[item] != actual.items[item];
        let items: Vec<_> = (0..expected.items.len()).filter(differs).collect();
        let Some(&first) = items.first() else {
            return (expected.totals != actual.totals)
                .then(|| format!("oracle: {:?}\ndevice: {:?}", expected.totals, actual.totals));
        };
        Some(format!(
            "(hash, own) of work-item {first}, the first of {}\noracle: {:?}\ndevice: {:?}\n{:?}",
            items.len(),
            expected.items[first],
            actual.items[first],
            self.given().rows[first],
        ))
    }
}
