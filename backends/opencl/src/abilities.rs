//! What a driver says about a device's memory. Nothing is asked that its version lacks.

use cl3::ext::{
    CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL, CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL,
    CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL,
    CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
};
use opencl3::device::{
    CL_DEVICE_SVM_ATOMICS, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device,
};
use opencl3::error_codes::ClError;
use usm_runtime::DeviceKind;
use usm_runtime::driver::RawKind;

pub(crate) const ACCESS: u64 = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
pub(crate) const ATOMICS: u64 = CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
pub(crate) const CONCURRENT: u64 = CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
pub(crate) const CONCURRENT_ATOMICS: u64 = CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

pub(crate) const NVIDIA: u32 = 0x10de;

#[derive(Clone)]
pub(crate) struct Abilities {
    /// The name of the platform.
    pub(crate) driver: String,
    /// The major and minor version of OpenCL.
    pub(crate) version: (u32, u32),
    /// The newest version whose functions can be called. The loader may be older than the driver.
    pub(crate) callable: (u32, u32),
    /// The device's PCI vendor.
    pub(crate) vendor: u32,
    pub(crate) extensions: String,
    pub(crate) kind: DeviceKind,
    /// Whether the device works on the host's memory, as a CPU or an integrated GPU does.
    pub(crate) is_integrated: bool,
    /// `CL_DEVICE_SVM_CAPABILITIES`.
    pub(crate) svm: u64,
    /// The capabilities of Intel's extension, in the order of [`USM_KINDS`].
    pub(crate) usm: [u64; 5],
}

/// The name of each kind of Intel's extension, and the query for it.
const USM_KINDS: [(&str, u32); 5] = [
    ("host", cl3::ext::CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL),
    ("device", cl3::ext::CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL),
    ("shared", cl3::ext::CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL),
    ("cross-device", cl3::ext::CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL),
    ("system", cl3::ext::CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL),
];

impl Abilities {
    pub(crate) fn of(driver: &str, device: &Device) -> Result<Self, ClError> {
        let kind = match device.dev_type()? {
            bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        };
        let version = parse_version(&device.version()?).unwrap_or_default();
        let mut abilities = Self {
            driver: driver.into(),
            version,
            callable: version.min(loader_version()),
            vendor: device.vendor_id()?,
            extensions: device.extensions()?,
            kind,
            // The query is deprecated, so a driver may refuse it.
            is_integrated: kind == DeviceKind::Cpu || device.host_unified_memory().unwrap_or(false),
            svm: 0,
            usm: [0; 5],
        };
        if abilities.callable >= (2, 0) {
            abilities.svm = device.svm_mem_capability();
        }
        // Its pointers are declared with `clSetKernelExecInfo`.
        if abilities.has("cl_intel_unified_shared_memory") && loader_version() >= (2, 0) {
            abilities.usm = USM_KINDS.map(|(_, query)| {
                let bytes = device.get_data(query).unwrap_or_default();
                bytes.try_into().map_or(0, u64::from_ne_bytes)
            });
        }
        Ok(abilities)
    }

    pub(crate) fn has(&self, extension: &str) -> bool {
        self.extensions.split_whitespace().any(|name| name == extension)
    }

    pub(crate) fn has_svm(&self, capability: u64) -> bool {
        self.svm & capability != 0
    }

    /// Whether a kind has all of these capabilities.
    pub(crate) fn has_usm(&self, kind: RawKind, all: u64) -> bool {
        let place = match kind {
            RawKind::Host => 0,
            RawKind::Device => 1,
            RawKind::Shared => 2,
        };
        self.usm[place] & all == all
    }

    /// Whether NVIDIA's own driver is beneath, as it is for PoCL's CUDA device but not for Nouveau.
    pub(crate) fn is_nvidia(&self) -> bool {
        self.driver.contains("NVIDIA") || self.vendor == NVIDIA && !self.is_rusticl()
    }

    pub(crate) fn is_rusticl(&self) -> bool {
        self.driver == "rusticl"
    }

    /// Whether it is Rusticl's device for the CPU.
    pub(crate) fn is_llvmpipe(&self) -> bool {
        self.is_rusticl() && self.kind == DeviceKind::Cpu
    }

    pub(crate) fn is_intels_for_the_cpu(&self) -> bool {
        self.driver.starts_with("Intel") && self.kind == DeviceKind::Cpu
    }

    pub(crate) fn is_pocl(&self) -> bool {
        self.driver == "Portable Computing Language"
    }

    pub(crate) fn is_oclgrind(&self) -> bool {
        self.driver == "Oclgrind"
    }

    pub(crate) fn describe_svm(&self) -> String {
        let names = [
            (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "coarse-grained buffer"),
            (CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine-grained buffer"),
            (CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, "fine-grained system"),
            (CL_DEVICE_SVM_ATOMICS, "atomics"),
        ];
        listed(self.svm, names).unwrap_or_else(|| "none".into())
    }

    pub(crate) fn describe_usm(&self) -> String {
        let names = [
            (ACCESS, "access"),
            (ATOMICS, "atomics"),
            (CONCURRENT, "concurrent access"),
            (CONCURRENT_ATOMICS, "concurrent atomics"),
        ];
        let kinds: Vec<_> = (USM_KINDS.iter().zip(self.usm))
            .filter_map(|((kind, _), bits)| Some(format!("{kind}: {}", listed(bits, names)?)))
            .collect();
        if kinds.is_empty() { "none".into() } else { kinds.join("; ") }
    }
}

/// The version of the loader, going by its functions.
fn loader_version() -> (u32, u32) {
    match cl3::load_library() {
        Ok(loader) if loader.has_clCreateBufferWithProperties() => (3, 0),
        Ok(loader) if loader.has_clCreateProgramWithIL() => (2, 1),
        Ok(loader) if loader.has_clSVMAlloc() => (2, 0),
        _ => (1, 2),
    }
}

/// The names of the bits that are set, if any is.
fn listed(bits: u64, names: [(u64, &str); 4]) -> Option<String> {
    let set: Vec<_> = names.iter().filter(|(bit, _)| bits & bit != 0).map(|name| name.1).collect();
    (!set.is_empty()).then(|| set.join(", "))
}

/// Reads `OpenCL <major>.<minor> <anything>`.
fn parse_version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_whitespace().nth(1)?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
