#![doc = include_str!("../../../docs/interop.md")]

mod adoption;
mod kernels;
mod native;

#[cfg(feature = "cuda")]
pub use adoption::cuda_device;
#[cfg(feature = "opencl")]
pub use adoption::{OpenClMemory, opencl_device};
pub use adoption::{adopt_buffer, adopt_pointer, handles};
pub use kernels::{Call, Kernel, Module};
pub use usm_runtime::NativeArray;
pub use usm_runtime::interop::{Handles, Source};
