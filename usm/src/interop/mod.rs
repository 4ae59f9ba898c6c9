//! Using `usm` beside existing CUDA, OpenCL or Level Zero code.
//!
//! | You have | Use |
//! |---|---|
//! | kernels in OpenCL C, CUDA C++, PTX or SPIR-V | [`Module`] |
//! | a vendor's library, or your own calls to the driver | [`Command::native`](crate::Command::native) and [`handles`] |
//! | a context of the driver | `opencl_device` or `cuda_device` |
//! | memory that you allocated with the driver | [`adopt_pointer`] or [`adopt_buffer`] |
//!
//! `usm` cannot see what such code does, so you declare which arrays it reads and which it writes.
//! It is then ordered among your Rust kernels like any other command, and its arrays stay alive
//! until it has finished. Nothing can check the declarations, which is why the calls are `unsafe`.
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
//!
//! The host device has no driver, so it supports none of this. The manual's page `docs/interop.md`
//! has more examples, and says what differs between the back ends.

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
