//! Devices: finding them, choosing one, and their properties.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use usm_runtime::driver::Driver;
use usm_runtime::{Because, Info, Sharing};

use crate::selector::Selector;
use crate::{DeviceKind, ErrorKind, Event, MemoryUsage, Result, Statistics, registry};

/// Something that runs kernels: a GPU, the host's processor, or another driver for it.
///
/// Clones name the same device.
///
/// ```
/// for device in usm::Device::all() {
///     println!("{}: {}", device.selector(), device.name());
/// }
/// ```
#[derive(Clone)]
pub struct Device {
    pub(crate) inner: Arc<usm_runtime::Device>,
    /// Its place among the devices of its back end, unless it is adopted.
    pub(crate) index: Option<usize>,
}

/// Something that not every device can do.
///
/// ```
/// use usm::prelude::*;
///
/// let device = Device::all().into_iter().find(|device| device.supports(Capability::F64));
/// assert!(device.is_some(), "the host has `f64`");
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// Kernels can use `f64`.
    F64,
    /// Kernels can use atomics on 64-bit values.
    Atomics64,
    /// Kernels can use fences, and atomics that are not relaxed.
    Fences,
    /// `f32` division and square root are correctly rounded, and subnormals are kept.
    ExactF32,
    /// Sub-groups of the default size are the hardware's, at least where the last extent of the
    /// work-group is a multiple of that size. Elsewhere they are emulated, and slower.
    SubGroups,
    /// Kernels work on this device's shared arrays where they are, with no mirror.
    SharedInPlace,
    /// Arrays have addresses, which kernels can follow as a [`Ptr`](crate::Ptr).
    Addresses,
    /// The host and a running kernel can use the same atomics, in an [`AtomicArray`](crate::AtomicArray).
    HostAtomics,
    /// Kernels work on any memory of the host, such as [a `Vec`'s](crate::SharedArray::from_vec).
    SystemMemory,
}

/// Device memory that was dropped, and that commands still use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PendingBlock {
    /// Its size.
    pub bytes: usize,
    /// Its last users. It is released when they have retired.
    pub holders: Vec<Event>,
}

/// Why a back end, or one of its devices, cannot be used on this machine.
#[derive(Clone, Debug)]
pub struct Absence {
    pub(crate) backend: &'static str,
    pub(crate) reason: String,
}

impl Absence {
    /// The name of the back end.
    pub fn backend(&self) -> &str {
        self.backend
    }

    /// The reason, as a sentence.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl Device {
    /// Every device: discrete GPUs, integrated ones, the host, and then other drivers for the CPU.
    /// It is never empty.
    pub fn all() -> Vec<Self> {
        registry::devices()
    }

    /// The first of [`all`](Self::all), unless the environment variable `USM_DEVICE` holds a
    /// selector for [`select`](Self::select).
    pub fn best() -> Result<Self> {
        match std::env::var_os("USM_DEVICE").filter(|value| !value.is_empty()) {
            Some(value) => Self::select(&value.to_string_lossy())
                .map_err(|error| error.kind().because(format!("USM_DEVICE: {error}"))),
            None => Self::select("*"),
        }
    }

    /// The first of [`all`](Self::all) that a selector names: a back end, a kind, or a back end with
    /// an index or a kind, such as `host`, `gpu`, `cuda:1` or `opencl:cpu`. SYCL's `*:gpu` and
    /// `level_zero:0` work too.
    ///
    /// It starts only the drivers that it has to ask. If there is none, the error lists the choices.
    pub fn select(selector: &str) -> Result<Self> {
        let parsed = Selector::new(selector);
        registry::find(&parsed).ok_or_else(|| {
            let (devices, absences) = (Self::all(), Self::absences());
            let choices: Vec<_> = devices
                .iter()
                .map(|device| format!("{} ({})", device.selector(), device.name()))
                .collect();
            let reasons = absences.iter().filter(|absence| parsed.admits_backend(absence.backend));
            let reasons: String = reasons.map(|absence| format!(" ({})", absence.reason)).collect();
            ErrorKind::NoDevice.because(format!(
                "no device matches `{selector}`{reasons}; the choices are {}",
                choices.join(", ")
            ))
        })
    }

    /// Why each back end or device that is missing from [`all`](Self::all) is so.
    pub fn absences() -> Vec<Absence> {
        registry::absences()
    }

    pub(crate) fn of(inner: Arc<usm_runtime::Device>) -> Self {
        let listed = registry::started().find(|device| Arc::ptr_eq(&device.inner, &inner));
        Self { index: listed.and_then(|device| device.index), inner }
    }

    pub(crate) fn adopted(driver: Arc<dyn Driver>) -> Self {
        Self { inner: usm_runtime::open(driver), index: None }
    }

    fn info(&self) -> &Info {
        self.inner.info()
    }

    /// The name that its driver gives it.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// The name of its back end: `cuda`, `host`, `level-zero` or `opencl`.
    pub fn backend(&self) -> &str {
        self.info().backend
    }

    /// What [`select`](Self::select) finds it by, such as `cuda:0`. It does not find an
    /// [adopted](crate::interop) device, which has `adopted` for an index.
    pub fn selector(&self) -> String {
        let index = self.index.map_or("adopted".into(), |index| index.to_string());
        format!("{}:{index}", self.backend())
    }

    /// The name and version of its driver.
    pub fn driver(&self) -> &str {
        &self.info().driver
    }

    /// The sort of processor that it is.
    pub fn kind(&self) -> DeviceKind {
        self.info().kind
    }

    /// Whether its memory is the host's RAM, as a CPU's or an integrated GPU's is. All such devices
    /// share that with the host, as one budget.
    pub fn is_integrated(&self) -> bool {
        self.info().is_integrated
    }

    /// Its number of cores or multiprocessors.
    pub fn compute_units(&self) -> usize {
        self.info().compute_units
    }

    /// The driver's mechanism for memory, in words for a person.
    pub fn memory_mode(&self) -> &str {
        self.info().memory_mode
    }

    /// What else its driver says about memory, as labels and values for a person.
    pub fn details(&self) -> impl Iterator<Item = (&str, &str)> {
        self.info().details.iter().map(|(label, value)| (*label, value.as_str()))
    }

    /// The bytes of memory that it has.
    pub fn total_memory(&self) -> usize {
        self.info().memory
    }

    /// The bytes in its largest array.
    pub fn max_allocation(&self) -> usize {
        self.info().max_allocation
    }

    /// The bytes of local memory that a work-group can have.
    pub fn local_memory(&self) -> usize {
        self.info().local_memory
    }

    /// The work-items in its largest work-group.
    pub fn max_group_size(&self) -> usize {
        self.info().max_group_size
    }

    /// Whether it has a capability. A kernel that needs one that it lacks is `Unsupported`.
    pub fn supports(&self, capability: Capability) -> bool {
        let Info { features, sharing, .. } = self.info();
        match capability {
            Capability::F64 => features.f64,
            Capability::Atomics64 => features.atomics64,
            Capability::Fences => features.fences,
            Capability::ExactF32 => features.exact_f32,
            Capability::SubGroups => features.lanes >= 32 || features.sub_group_sizes & 32 != 0,
            Capability::Addresses => self.info().has_addresses,
            Capability::HostAtomics => self.info().host_atomics && *sharing >= Sharing::Discrete,
            Capability::SystemMemory => *sharing == Sharing::System,
            Capability::SharedInPlace => *sharing > Sharing::Discrete,
        }
    }

    /// What its own memory is used for now, by device arrays and mirrors; and the host memory that
    /// is held for it.
    pub fn memory(&self) -> MemoryUsage {
        self.inner.memory()
    }

    /// Bounds its own memory, `live + pending + pooled` in [`memory`](Self::memory), for the whole
    /// process. `usize::MAX` lifts the bound.
    ///
    /// If more than that is in use, this frees, waits and evicts as an allocation would. What is
    /// still over the bound stays, and allocations fail until enough of it is dropped.
    pub fn set_memory_limit(&self, bytes: usize) {
        self.inner.set_memory_limit(bytes);
    }

    /// Returns all pooled memory to the driver, the device's own and pinned, and waits until the
    /// driver has taken it. Some drivers first wait for the device to be idle.
    pub fn trim(&self) {
        self.inner.trim();
    }

    /// The blocks that [`memory`](Self::memory) counts as pending, with the commands that hold them.
    pub fn pending_blocks(&self) -> Vec<PendingBlock> {
        let describe = |(bytes, holders): (_, Vec<_>)| PendingBlock {
            bytes,
            holders: holders.into_iter().map(Event).collect(),
        };
        self.inner.pending_blocks().into_iter().map(describe).collect()
    }

    /// How often its memory has been allocated, reused, evicted and migrated.
    pub fn statistics(&self) -> Statistics {
        usm_runtime::statistics(&self.inner)
    }
}

/// A device on a driver of the caller's own, for tests. It is never in [`Device::all`].
pub fn device_on(driver: Arc<dyn Driver>) -> Device {
    Device::adopted(driver)
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.inner, &other.inner)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.inner).hash(state);
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.selector()).field(&self.name()).finish()
    }
}
