//! Comparing a device with the host.

use usm::prelude::*;

use crate::case::{Case, Outputs};

/// How a device agreed with the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    /// Every bit that the kernel wrote was the same.
    Values,
    /// Both reported a `KernelFault`.
    Fault,
}

/// Every device but the host, which they are compared with.
pub fn devices() -> Vec<Device> {
    let chosen = std::env::var_os("USM_DEVICE").map(|_| Vec::from_iter(Device::best()));
    let devices = chosen.unwrap_or_else(Device::all);
    devices.into_iter().filter(|device| device.backend() != "host").collect()
}

/// Keeps the faults of random kernels on the host from being printed as panics.
pub fn hide_faults() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // Some methods of `core` give a line of their own.
        let file = panic.location().map_or("", |at| at.file());
        if !file.ends_with("generated.rs") && !file.contains("library/core/") {
            print(panic);
        }
    }));
}

impl Case {
    /// Runs the kernel on `device` and on the host. An error is a report of the difference.
    pub fn compare(&self, device: &Device) -> Result<Agreement, String> {
        let run = |device: &Device| self.run(&Queue::new(device)?);
        let faulted = |error: &usm::Error| error.kind() == ErrorKind::KernelFault;
        let describe = |result: usm::Result<Outputs>| {
            result.map_or_else(|error| error.to_string(), |_| "no error".into())
        };
        let difference = match (Device::select("host").and_then(|host| run(&host)), run(device)) {
            (Ok(expected), Ok(actual)) => match self.difference(&expected, &actual) {
                Some(difference) => difference,
                None => return Ok(Agreement::Values),
            },
            (Err(expected), Err(actual)) if faulted(&expected) && faulted(&actual) => {
                return Ok(Agreement::Fault);
            }
            (expected, actual) => {
                format!("host:   {}\ndevice: {}", describe(expected), describe(actual))
            }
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
                .then(|| format!("host:   {:?}\ndevice: {:?}", expected.totals, actual.totals));
        };
        Some(format!(
            "(hash, own) of work-item {first}, the first of {}\nhost:   {:?}\ndevice: {:?}\n{:?}",
            items.len(),
            expected.items[first],
            actual.items[first],
            self.rows()[first],
        ))
    }
}
