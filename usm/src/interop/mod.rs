//! What you already have: kernels in a driver's own language, and your contexts and allocations.
//!
//! They join the same graph as Rust kernels, with the uses that you declare. For vendor libraries,
//! see [`Command::native`](crate::Command::native). The manual's page `docs/interop.md` has the rules.
//!
//! ```no_run
//! use usm::interop::{Module, Source};
//! use usm::prelude::*;
//!
//! let q = Queue::new(&Device::select("opencl")?)?;
//! let source = "kernel void twice(global uint *a) { a[get_global_id(0)] *= 2; }";
//! let mut a = DeviceArray::from_slice(&q, &[1u32, 2])?;
//! // SAFETY: it is no SPIR-V, and the kernel touches one element of `a` for each work-item.
//! unsafe {
//!     let twice = Module::build(q.device(), Source::OpenClC(source), "")?.kernel("twice")?;
//!     twice.call().writes(&mut a).launch(&q, NdRange::new([2], [1]))?;
//! }
//! assert_eq!(a.to_vec()?, [2, 4]);
//! # Ok::<(), usm::Error>(())
//! ```

mod adoption;
mod kernels;
mod native;

#[cfg(feature = "cuda")]
pub use adoption::cuda_device;
#[cfg(feature = "opencl")]
pub use adoption::{OpenClMemory, opencl_device};
pub use adoption::{adopt_buffer, adopt_pointer, handles};
pub use kernels::{Kernel, KernelCall, Module};
pub use usm_runtime::NativeArray;
pub use usm_runtime::interop::{Handles, Source};
