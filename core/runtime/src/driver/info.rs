//! What a device is, and what it can do.

use usm_ir::Features;

/// The sort of processor that a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// The host's own processor.
    Cpu,
    /// Any other accelerator.
    Other,
}

/// How much memory a device shares with the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    /// The device has memory of its own, and only its copies reach the host's. This also serves a
    /// device that may not touch an allocation while the host does.
    Separate,
    /// The device has memory of its own, and reaches the host blocks that its driver allocated.
    Discrete,
    /// The host and the device both work on every block that its driver allocated.
    Allocations,
    /// The device also works on any other host memory.
    System,
}

/// The properties of a device, as its driver reports them. Extents list the slowest dimension first.
#[derive(Clone, Debug)]
pub struct Info {
    /// The name of the back end, as `USM_DEVICE` spells it.
    pub backend: &'static str,
    /// The name of the device.
    pub name: String,
    /// The name and version of the driver.
    pub driver: String,
    /// The sort of processor.
    pub kind: DeviceKind,
    /// Cores or multiprocessors.
    pub compute_units: usize,
    /// Bytes of device memory.
    pub memory: usize,
    /// Bytes in the largest single allocation.
    pub max_allocation: usize,
    /// Every allocation starts at a multiple of this.
    pub alignment: usize,
    /// How much memory is shared with the host.
    pub sharing: Sharing,
    /// Whether its memory is the host's RAM, as a CPU's or an integrated GPU's is.
    pub is_integrated: bool,
    /// Whether its host blocks belong to its context, so that no other device of the back end may
    /// be given their addresses.
    pub has_context_memory: bool,
    /// The driver's mechanism for memory, in words.
    pub memory_mode: &'static str,
    /// What else the driver says about memory, as labels and values for a person.
    pub details: Vec<(&'static str, String)>,
    /// Whether the host and a running kernel can use atomics on one host allocation.
    pub host_atomics: bool,
    /// Whether kernels can follow a stored address.
    pub has_addresses: bool,
    /// Whether a kernel that follows stored addresses counts as using every allocation.
    pub indirect_access_uses_all: bool,
    /// Whether kernels run as Rust, so that one with no check of its own may still panic.
    pub runs_rust: bool,
    /// What kernels may use.
    pub features: Features,
    /// Work-items in the largest work-group.
    pub max_group_size: usize,
    /// The largest work-group in each dimension.
    pub max_group_extent: [usize; 3],
    /// The most work-groups in each dimension of one launch.
    pub max_groups: [usize; 3],
    /// Bytes of local memory for one work-group.
    pub local_memory: usize,
    /// Bytes of private arrays and structs for all the work-items of one work-group.
    pub private_memory: usize,
    /// The same, with the scalars that they keep across a barrier.
    pub stack_memory: usize,
    /// Bytes of arguments for one kernel.
    pub max_argument_bytes: usize,
    /// The widest pattern of a fill, a power of two.
    pub max_fill_pattern: usize,
    /// How many streams run kernels: at least one.
    pub compute_streams: usize,
    /// How many further streams carry transfers: none, one, or one for each direction.
    pub copy_streams: usize,
}

impl Info {
    /// The number of streams of both sorts. Compute streams are numbered first.
    pub fn streams(&self) -> usize {
        self.compute_streams + self.copy_streams
    }
}
