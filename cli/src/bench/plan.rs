//! Which sizes to measure, and whether they fit.

use usm::{Capability, Device};

use super::strategy::Strategy;
use super::workload::Workload;
use crate::units::size;

/// The sizes of a run that names none.
pub(super) fn default_sizes(workload: Workload, is_quick: bool) -> Vec<usize> {
    let powers = match is_quick {
        true => (12..=24).step_by(4),
        false if workload.is_brief() => (12..=30).step_by(2),
        false => (12..=28).step_by(2),
    };
    powers.map(|power| 1 << power).collect()
}

/// The memory that there is to measure in.
#[derive(Clone, Copy)]
pub(super) struct Room<'a> {
    /// The bytes of the host's memory, and what a note calls them.
    host: (usize, &'static str),
    device: usize,
    largest_array: usize,
    is_mirrored: bool,
    is_integrated: bool,
    strategies: &'a [Strategy],
}

impl<'a> Room<'a> {
    pub(super) fn of(device: &Device, strategies: &'a [Strategy]) -> usm::Result<Self> {
        Ok(Self {
            host: (Device::select("host")?.total_memory(), "half of the host's"),
            device: device.total_memory(),
            largest_array: device.max_allocation(),
            is_mirrored: !device.supports(Capability::SharedInPlace),
            is_integrated: device.is_integrated(),
            strategies,
        })
    }

    /// The same, less what other programs hold now, and within the limits of this process.
    pub(super) fn now(self) -> Self {
        Self { host: (usm::__private::available_memory(), "half of the host's available"), ..self }
    }

    /// Why a size does not fit, if it does not.
    ///
    /// The strategies take turns, so all of them hold their arrays at once. This asks first since a
    /// system that overcommits memory would end the process instead of refusing an allocation.
    pub(super) fn shortage(&self, workload: Workload, bytes: usize) -> Option<String> {
        if bytes > self.largest_array {
            return Some(format!("the device's largest array is {}", size(self.largest_array)));
        }
        let (mirrored, temporaries) = (self.is_mirrored, workload.temporaries());
        let copies = self.strategies.iter().filter(|s| s.has_device_copy(mirrored)).count();
        let device_arrays = copies + temporaries;
        let host_arrays = self.strategies.len()
            + temporaries
            + if self.is_integrated { device_arrays } else { 0 };
        let limits = [
            (device_arrays, self.device / 4 * 3, "three quarters of the device's", self.device),
            (host_arrays, self.host.0 / 2, self.host.1, self.host.0),
        ];
        let (arrays, _, share, total) =
            limits.into_iter().find(|&(arrays, limit, ..)| bytes > limit / arrays)?;
        Some(format!("{arrays} arrays of that size take more than {share} {}", size(total)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: usize = 1 << 30;

    #[test]
    fn the_full_sweep_ends_at_one_gibibyte() {
        assert_eq!(default_sizes(Workload::RoundTrip, false).last(), Some(&GIB));
    }

    #[test]
    fn a_size_has_to_fit_both_the_device_and_the_host() {
        let shortage = |workload, host, device, is_integrated: bool| {
            let strategies = &Strategy::ALL[..5];
            let (host, is_mirrored) = ((host, "half of the host's"), !is_integrated);
            Room { host, device, largest_array: GIB, is_mirrored, is_integrated, strategies }
                .shortage(workload, GIB)
        };
        let (brief, churn) = (Workload::RoundTrip, Workload::Churn);
        assert_eq!(shortage(brief, 10 * GIB, 8 * GIB, false), None);
        assert!(shortage(brief, 10 * GIB, 4 * GIB, false).unwrap().contains("device's 4 GiB"));
        assert!(shortage(brief, 10 * GIB, 8 * GIB, true).unwrap().contains("host's 10 GiB"));
        assert!(shortage(churn, 10 * GIB, 8 * GIB, false).unwrap().starts_with("8 arrays"));
    }
}
