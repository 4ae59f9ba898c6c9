//! The memory modes that the device imitates.

use usm_ir::Features;
use usm_runtime::{DeviceKind, Info, Sharing};

use crate::heap::ALIGNMENT;

/// How the device and the host share memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Memory of its own, and kernels also reach pinned host memory, as on CUDA.
    Discrete,
    /// Both sides work on every allocation, as with fine-grained buffer SVM.
    FineGrained,
    /// Both sides work on all memory, as with fine-grained system SVM.
    System,
    /// Only copies cross between the sides, as with coarse-grained SVM.
    CoarseGrained,
    /// The sides may not touch one allocation at once, so each keeps to its own.
    NoConcurrentAccess,
    /// Buffers, which have addresses on the device.
    DeviceAddresses,
    /// Buffers without addresses: a kernel reaches only its arguments.
    PlainBuffers,
}

impl Mode {
    /// Every mode.
    pub const ALL: [Self; 7] = [
        Self::Discrete,
        Self::FineGrained,
        Self::System,
        Self::CoarseGrained,
        Self::NoConcurrentAccess,
        Self::DeviceAddresses,
        Self::PlainBuffers,
    ];

    /// The properties of a device in this mode. Its limits are those of a common GPU.
    pub(crate) fn info(self) -> Info {
        let (memory_mode, sharing, copy_streams) = match self {
            Self::Discrete => ("discrete memory", Sharing::Discrete, 2),
            Self::FineGrained => ("fine-grained buffers", Sharing::Allocations, 0),
            Self::System => ("system memory", Sharing::System, 0),
            Self::CoarseGrained => ("coarse-grained SVM", Sharing::Separate, 1),
            Self::NoConcurrentAccess => ("no concurrent access", Sharing::Separate, 2),
            Self::DeviceAddresses => ("device addresses", Sharing::Separate, 0),
            Self::PlainBuffers => ("plain buffers", Sharing::Separate, 1),
        };
        Info {
            backend: "simulated",
            name: format!("a simulated device with {memory_mode}"),
            driver: concat!("usm-simulated ", env!("CARGO_PKG_VERSION")).into(),
            kind: DeviceKind::Other,
            compute_units: 1,
            memory: 1 << 30,
            max_allocation: 16 << 30,
            alignment: ALIGNMENT,
            sharing,
            is_integrated: sharing > Sharing::Discrete,
            has_context_memory: self == Self::FineGrained,
            memory_mode,
            details: Vec::new(),
            host_atomics: false,
            has_addresses: self != Self::PlainBuffers,
            indirect_access_uses_all: false,
            runs_rust: true,
            features: Features {
                f64: true,
                atomics64: true,
                fences: true,
                exact_f32: true,
                float_atomics: true,
                estimates: false,
                only_assembles: false,
                loose_maths: false,
                lanes: 32,
                sub_group_sizes: 0,
                is_serial: false,
                folds_zeros: false,
                crashes_on_sticky_values: false,
                shares_racing_loads: false,
                shares_pointers: false,
                miscounts_loops: false,
                interleaves_arrays: false,
                needs_flat_barriers: false,
            },
            max_group_size: 1024,
            max_group_extent: [64, 1024, 1024],
            max_groups: [65_535, 65_535, i32::MAX as usize],
            local_memory: 48 << 10,
            private_memory: usize::MAX,
            stack_memory: usize::MAX,
            max_argument_bytes: 4096,
            max_fill_pattern: 4,
            compute_streams: 2,
            copy_streams,
        }
    }
}
