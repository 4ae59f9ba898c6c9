//! The text that names a device.

use crate::{Device, DeviceKind};

/// `backend`, `kind`, `backend:index` or `backend:kind`, in SYCL's spellings too.
pub(crate) struct Selector {
    /// With `-` for `_`, or `*` for any.
    backend: String,
    which: String,
}

fn kind(name: &str) -> Option<DeviceKind> {
    match name {
        "gpu" => Some(DeviceKind::Gpu),
        "cpu" => Some(DeviceKind::Cpu),
        "acc" | "fpga" => Some(DeviceKind::Other),
        _ => None,
    }
}

impl Selector {
    pub(crate) fn new(text: &str) -> Self {
        let text = text.trim().to_lowercase().replace('_', "-");
        let alone = if kind(&text).is_some() { ("*", &*text) } else { (&*text, "*") };
        let (backend, which) = text.split_once(':').unwrap_or(alone);
        let backend = backend.trim().trim_start_matches("ext-oneapi-");
        Self { backend: backend.into(), which: which.trim().into() }
    }

    pub(crate) fn admits_backend(&self, name: &str) -> bool {
        self.backend == "*" || self.backend == name
    }

    /// Whether a device that it has found stays the first, whatever later back ends have.
    pub(crate) fn has_none_better_than(&self, device: &Device) -> bool {
        match device.kind() {
            _ if self.which.parse::<usize>().is_ok() => false,
            DeviceKind::Gpu => !device.is_integrated(),
            _ => kind(&self.which) == Some(DeviceKind::Cpu) && device.backend() == "host",
        }
    }

    /// The first of `devices` that it names. With any back end, an index counts among them all.
    pub(crate) fn find<'a>(&self, devices: &'a [Device]) -> Option<&'a Device> {
        let mut candidates = devices.iter().filter(|device| self.admits_backend(device.backend()));
        match self.which.parse() {
            Ok(index) if self.backend == "*" => candidates.nth(index),
            Ok(index) => candidates.find(|device| device.index == Some(index)),
            Err(_) => candidates
                .find(|device| self.which == "*" || kind(&self.which) == Some(device.kind())),
        }
    }
}

#[cfg(test)]
mod tests {
    use usm_runtime::driver::Driver;
    use usm_simulated::{Mode, Simulated};

    use super::*;
    use crate::DeviceKind::{Cpu, Gpu};
    use crate::registry::{find_among, open};

    #[test]
    fn selectors_are_read_as_sycl_users_type_them_and_prefer_a_discrete_gpu() {
        let machine = [
            ("host", vec![(Cpu, true)]),
            ("cuda", vec![(Gpu, true)]),
            ("level-zero", vec![(Gpu, true), (Gpu, false)]),
            ("opencl", vec![(Cpu, true), (Gpu, false)]),
        ];
        let backends = machine.map(|(backend, devices)| {
            let driver = |(kind, is_integrated)| {
                let describe = |info: &mut usm_runtime::Info| {
                    (info.backend, info.kind, info.is_integrated) = (backend, kind, is_integrated);
                };
                Simulated::builder(Mode::Discrete).info(describe).build()
                    as std::sync::Arc<dyn Driver>
            };
            open(devices.into_iter().map(driver).collect())
        });
        let found = |text| {
            find_among(&Selector::new(text), backends.iter().cloned()).map(|own| own.selector())
        };
        for (text, expected) in [
            ("gpu", "level-zero:1"),
            ("*:gpu", "level-zero:1"),
            ("*:*", "level-zero:1"),
            ("*:2", "cuda:0"),
            (" CPU ", "host:0"),
            ("opencl:cpu", "opencl:1"),
            ("opencl", "opencl:0"),
            ("level_zero:0", "level-zero:0"),
            ("level_zero:gpu", "level-zero:1"),
            ("ext_oneapi_cuda:gpu", "cuda:0"),
        ] {
            assert_eq!(found(text).as_deref(), Some(expected), "{text}");
        }
        for text in ["", "cuda:cpu", "cuda:1", "cuda:", "acc", "gpu:gpu", "opencl:fast", "hip"] {
            assert_eq!(found(text), None, "{text}");
        }
        for (text, expected) in [("cpu", 1), ("gpu", 3), ("*", 3), ("*:0", 4)] {
            let mut started = 0;
            find_among(&Selector::new(text), backends.iter().cloned().inspect(|_| started += 1));
            assert_eq!(started, expected, "back ends that `{text}` starts");
        }
    }
}
