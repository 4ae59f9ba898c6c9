//! Devices: finding them, choosing one, and their properties.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use usm_runtime::driver::Driver;
use usm_runtime::{Because, Info, Sharing};

use crate::selector::Selector;
use crate::{DeviceKind, ErrorKind, Event, MemoryUsage, Result, Statistics, registry};

/// A processor that runs kernels, together with the driver through which it is reached.
///
/// One processor can appear as several devices, such as a GPU through CUDA and through OpenCL. The
/// device `host` runs kernels on the CPU without any driver, and is always there.
///
/// A clone is a handle to the same device, and compares equal.
///
/// ```
/// use usm::Device;
///
/// for device in Device::all() {
///     println!("{}: {}", device.selector(), device.name());
/// }
/// assert!(Device::all().contains(&Device::select("host")?));
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    pub(crate) inner: Arc<usm_runtime::Device>,
    /// Its place among the devices of its back end, unless it is adopted.
    pub(crate) index: Option<usize>,
}

/// Something that not every device can do. Ask for it with [`Device::supports`].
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
    /// Division and square root of `f32` are correctly rounded, and subnormal numbers are kept.
    ExactF32,
    /// [Sub-groups](crate::SubGroup) of the default size are the hardware's own, at least where the
    /// last extent of the work-group is a multiple of that size. Otherwise they are emulated, which
    /// is slower.
    SubGroups,
    /// Kernels work on this device's shared arrays in host memory, so the device needs no copy of
    /// them.
    SharedInPlace,
    /// Arrays have addresses, which kernels can follow as a [`Ptr`](crate::Ptr).
    Addresses,
    /// The host and a running kernel can use the same atomics, in an [`AtomicArray`](crate::AtomicArray).
    HostAtomics,
    /// Kernels can work in place on any memory of the host, such as [that of a
    /// `Vec`](crate::SharedArray::from_vec).
    SystemMemory,
}

/// The device memory of an array that has been dropped, while commands still use it.
/// [`Device::pending_blocks`] lists these.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PendingBlock {
    /// The size of the block, in bytes.
    pub bytes: usize,
    /// The last commands that use the block. It is released when they have all finished.
    pub holders: Vec<Event>,
}

/// The reason why a back end, or one of its devices, cannot be used on this machine.
/// [`Device::absences`] lists these.
#[derive(Clone, Debug)]
pub struct Absence {
    pub(crate) backend: &'static str,
    pub(crate) reason: String,
}

impl Absence {
    /// Returns the name of the back end, such as `cuda`.
    pub fn backend(&self) -> &str {
        self.backend
    }

    /// Returns the reason, in words for a person.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl Device {
    /// Returns every device, best first: discrete GPUs, integrated GPUs, the host, other drivers
    /// for the CPU, and then any other accelerators.
    ///
    /// The list is never empty. The first call starts every driver that is installed.
    pub fn all() -> Vec<Self> {
        registry::devices()
    }

    /// Returns the device that the environment variable `USM_DEVICE` [selects](Self::select).
    /// Without that variable, it returns the first of [`all`](Self::all).
    ///
    /// # Errors
    ///
    /// `NoDevice` if `USM_DEVICE` is set and matches no device.
    pub fn best() -> Result<Self> {
        match std::env::var_os("USM_DEVICE").filter(|value| !value.is_empty()) {
            Some(value) => Self::select(&value.to_string_lossy())
                .map_err(|error| error.kind().because(format!("USM_DEVICE: {error}"))),
            None => Self::select("*"),
        }
    }

    /// Returns the first of [`all`](Self::all) that matches a selector.
    ///
    /// A selector is a back end (`host`), a kind of device (`gpu`), or a back end with an index or
    /// a kind (`cuda:1`, `opencl:cpu`). SYCL's spellings, such as `*:gpu` and `level_zero:0`, work
    /// too. Only the drivers that could have the chosen device are started.
    ///
    /// # Errors
    ///
    /// `NoDevice` if no device matches. The message lists the devices that there are.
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

    /// Returns the reason for each back end or device that is missing from [`all`](Self::all).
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

    /// Returns the name that the driver gives the device.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// Returns the name of the device's back end: `cuda`, `host`, `level-zero` or `opencl`.
    pub fn backend(&self) -> &str {
        self.info().backend
    }

    /// Returns the text by which [`select`](Self::select) finds this device, such as `cuda:0`.
    ///
    /// A device that was [adopted](crate::interop) from your own context has the word `adopted` in
    /// place of an index, and `select` does not find it.
    pub fn selector(&self) -> String {
        let index = self.index.map_or("adopted".into(), |index| index.to_string());
        format!("{}:{index}", self.backend())
    }

    /// Returns the name and version of the device's driver.
    pub fn driver(&self) -> &str {
        &self.info().driver
    }

    /// Returns whether the device is a GPU, a CPU or something else.
    pub fn kind(&self) -> DeviceKind {
        self.info().kind
    }

    /// Returns whether the device's memory is the host's RAM, as that of a CPU or an integrated GPU
    /// is. The arrays of all such devices, and all arrays in host memory, have to fit in the RAM
    /// together.
    pub fn is_integrated(&self) -> bool {
        self.info().is_integrated
    }

    /// Returns the number of the device's cores, or of a GPU's multiprocessors.
    pub fn compute_units(&self) -> usize {
        self.info().compute_units
    }

    /// Returns the driver's mechanism for sharing memory with the host, in words for a person.
    pub fn memory_mode(&self) -> &str {
        self.info().memory_mode
    }

    /// Returns what else the driver says about memory, as pairs of a label and a value for a person
    /// to read.
    pub fn details(&self) -> impl Iterator<Item = (&str, &str)> {
        self.info().details.iter().map(|(label, value)| (*label, value.as_str()))
    }

    /// Returns the size of the device's memory, in bytes.
    pub fn total_memory(&self) -> usize {
        self.info().memory
    }

    /// Returns the size of the largest array that the device can have, in bytes.
    pub fn max_allocation(&self) -> usize {
        self.info().max_allocation
    }

    /// Returns how many bytes of [local memory](fn@crate::local) one work-group can have.
    pub fn local_memory(&self) -> usize {
        self.info().local_memory
    }

    /// Returns how many work-items one work-group can have.
    pub fn max_group_size(&self) -> usize {
        self.info().max_group_size
    }

    /// Returns whether the device has a capability. Launching a kernel that needs a capability
    /// which the device lacks fails with `Unsupported`.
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

    /// Returns how much memory `usm` holds for the device at this moment, in the device's own
    /// memory and in the host's.
    pub fn memory(&self) -> MemoryUsage {
        self.inner.memory()
    }

    /// Limits how many bytes of the device's own memory this process holds. The limit applies to
    /// `live + pending + pooled` in [`memory`](Self::memory), and `usize::MAX` removes it.
    ///
    /// If more than that is held already, this call does what an allocation does when memory is
    /// short: it frees pooled memory, waits for the memory of dropped arrays, and moves shared
    /// arrays back to the host. Whatever is still over the limit stays, and allocations fail until
    /// enough of it has been dropped.
    pub fn set_memory_limit(&self, bytes: usize) {
        self.inner.set_memory_limit(bytes);
    }

    /// Gives back to the driver all the memory that was kept for later allocations, both the
    /// device's own and the host's.
    ///
    /// It waits until the driver has freed that memory. Some drivers first wait for the device to
    /// be idle.
    pub fn trim(&self) {
        self.inner.trim();
    }

    /// Returns the blocks that [`memory`](Self::memory) counts as `pending`, each with the commands
    /// that still use it.
    pub fn pending_blocks(&self) -> Vec<PendingBlock> {
        let describe = |(bytes, holders): (_, Vec<_>)| PendingBlock {
            bytes,
            holders: holders.into_iter().map(Event).collect(),
        };
        self.inner.pending_blocks().into_iter().map(describe).collect()
    }

    /// Returns how often memory has been allocated, reused, evicted and migrated on this device,
    /// and how often kernels have been fused.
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
