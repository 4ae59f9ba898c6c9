//! The back ends, each of which starts its driver only when a device of it may be wanted.

use std::sync::{Arc, OnceLock};

use usm_runtime::Info;
use usm_runtime::driver::{Discovery, Driver};

use crate::selector::Selector;
use crate::{Absence, Device, DeviceKind};

struct Backend {
    name: &'static str,
    discover: fn() -> Discovery,
    found: OnceLock<(Vec<Device>, Vec<Absence>)>,
}

/// A back end that is a cargo feature.
macro_rules! optional {
    ($name:literal, $discover:path) => {{
        #[cfg(feature = $name)]
        let discover = $discover;
        #[cfg(not(feature = $name))]
        let discover = || Discovery {
            absences: vec![concat!("built without the feature `", $name, "`").into()],
            drivers: Vec::new(),
        };
        Backend { name: $name, discover, found: OnceLock::new() }
    }};
}

/// A card's own back end comes before its OpenCL, and the host before other drivers for the CPU.
static BACKENDS: [Backend; 4] = [
    Backend { name: "host", discover: usm_host::discover, found: OnceLock::new() },
    optional!("cuda", usm_cuda::discover),
    optional!("level-zero", usm_level_zero::discover),
    optional!("opencl", usm_opencl::discover),
];

impl Backend {
    fn found(&self) -> &(Vec<Device>, Vec<Absence>) {
        self.found.get_or_init(|| {
            let Discovery { drivers, absences } = (self.discover)();
            let absences =
                absences.into_iter().map(|reason| Absence { backend: self.name, reason });
            (open(drivers.into_iter().map(Arc::from).collect()), absences.collect())
        })
    }
}

/// A device for each driver of one back end.
pub(crate) fn open(mut drivers: Vec<Arc<dyn Driver>>) -> Vec<Device> {
    drivers.sort_by_key(|driver| rank(driver.info()));
    let opened = drivers.into_iter().map(usm_runtime::open).enumerate();
    opened.map(|(index, inner)| Device { inner, index: Some(index) }).collect()
}

fn rank(info: &Info) -> u8 {
    match info.kind {
        DeviceKind::Gpu => 0,
        DeviceKind::Cpu => 1,
        _ => 2,
    }
}

fn sort(devices: &mut [Device]) {
    devices.sort_by_key(|device| (rank(device.inner.info()), device.is_integrated()));
}

/// Best first.
pub(crate) fn devices() -> Vec<Device> {
    let mut devices = Vec::from_iter(BACKENDS.iter().flat_map(|backend| backend.found().0.clone()));
    sort(&mut devices);
    devices
}

pub(crate) fn absences() -> Vec<Absence> {
    BACKENDS.iter().flat_map(|backend| backend.found().1.clone()).collect()
}

/// The devices of the back ends that have started.
pub(crate) fn started() -> impl Iterator<Item = &'static Device> {
    BACKENDS.iter().filter_map(|backend| backend.found.get()).flat_map(|(devices, _)| devices)
}

pub(crate) fn find(selector: &Selector) -> Option<Device> {
    let admitted = BACKENDS.iter().filter(|backend| selector.admits_backend(backend.name));
    find_among(selector, admitted.map(|backend| backend.found().0.clone()))
}

/// The best device that a selector names. It takes the next back end only if that could have a better one.
pub(crate) fn find_among(
    selector: &Selector,
    backends: impl Iterator<Item = Vec<Device>>,
) -> Option<Device> {
    let mut devices = Vec::new();
    for more in backends {
        devices.extend(more);
        sort(&mut devices);
        if selector.find(&devices).is_some_and(|device| selector.has_none_better_than(device)) {
            break;
        }
    }
    selector.find(&devices).cloned()
}
