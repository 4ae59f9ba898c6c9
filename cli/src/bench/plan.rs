//! Which sizes to measure, how often, and whether they fit.

use std::time::Duration;

use usm::{Capability, Device};

use super::strategy::Strategy;
use crate::units::size;

/// The measurement of one size.
pub(super) struct Plan {
    pub(super) bytes: usize,
    /// How many samples each median is taken from.
    pub(super) samples: usize,
    /// About how long one sample of the resident kernel should take.
    pub(super) batch: Duration,
}

impl Plan {
    /// 4 KiB to 1 GiB, in steps of four. Small sizes are noisier and cheaper, so get more samples.
    pub(super) fn full() -> Vec<Self> {
        let plan = |bytes| Self {
            bytes,
            samples: if bytes <= 16 << 20 { 21 } else { 7 },
            batch: Duration::from_millis(if bytes <= 16 << 20 { 5 } else { 50 }),
        };
        (12..=30).step_by(2).map(|power| plan(1 << power)).collect()
    }

    /// 4 KiB to 16 MiB, in steps of sixteen.
    pub(super) fn quick() -> Vec<Self> {
        let plan = |bytes| Self { bytes, samples: 5, batch: Duration::from_millis(5) };
        (12..=24).step_by(4).map(|power| plan(1 << power)).collect()
    }

    /// How many times its measurement reports progress: for each round trip, and each batch.
    pub(super) fn steps(&self) -> usize {
        2 * self.samples * Strategy::ALL.len()
    }
}

/// The memory that there is to measure in.
pub(super) struct Room {
    host: usize,
    device: usize,
    largest_array: usize,
    device_uses_host_memory: bool,
}

impl Room {
    pub(super) fn of(device: &Device) -> usm::Result<Self> {
        Ok(Self {
            host: Device::select("host")?.total_memory(),
            device: device.total_memory(),
            largest_array: device.max_allocation(),
            device_uses_host_memory: device.supports(Capability::SharedInPlace),
        })
    }

    /// Why a size does not fit, if it does not.
    ///
    /// The strategies take turns, so all of them hold their arrays at once. This asks first since a
    /// system that overcommits memory would end the process instead of refusing an allocation.
    pub(super) fn shortage(&self, bytes: usize) -> Option<String> {
        if bytes > self.largest_array {
            return Some(format!("the device's largest array is {}", size(self.largest_array)));
        }
        let mirrored = !self.device_uses_host_memory;
        let device_arrays = Strategy::ALL.iter().filter(|s| s.has_device_copy(mirrored)).count();
        let host_arrays = Strategy::ALL.len() + if mirrored { 0 } else { device_arrays };
        let limits = [
            (device_arrays, self.device / 4 * 3, "three quarters of the device's", self.device),
            (host_arrays, self.host / 2, "half of the host's", self.host),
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
        assert_eq!(Plan::full().last().map(|plan| plan.bytes), Some(GIB));
    }

    #[test]
    fn a_size_has_to_fit_both_the_device_and_the_host() {
        let shortage = |host, device, device_uses_host_memory| {
            Room { host, device, largest_array: GIB, device_uses_host_memory }.shortage(GIB)
        };
        assert_eq!(shortage(10 * GIB, 8 * GIB, false), None);
        assert!(shortage(10 * GIB, 4 * GIB, false).unwrap().contains("device's 4 GiB"));
        assert!(shortage(10 * GIB, 8 * GIB, true).unwrap().contains("host's 10 GiB"));
    }
}
