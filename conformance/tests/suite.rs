//! The whole suite, on every device and on a stand-in for a discrete GPU. Where NVRTC is
//! installed, the stand-in also has it compile every kernel's CUDA source, which is not run.

mod support;

use std::process::ExitCode;

use usm::Device;
use usm_kernel::emit::c::{Dialect, source};

fn main() -> ExitCode {
    let (mut devices, nvrtc) = (Device::all(), usm_cuda::Compiler::new(90));
    let mut missing =
        Vec::from_iter(nvrtc.as_ref().err().map(|error| format!("compiling for CUDA: {error}")));
    if !devices.iter().any(|device| device.backend() == "opencl") {
        missing.push("OpenCL: there is no device".into());
    }
    missing.iter().for_each(|reason| println!("skipped {reason}"));

    devices.push(support::discrete(1 << 30, move |call| match (call, &nvrtc) {
        (support::Call::Compile(kernel), Ok(nvrtc)) => {
            nvrtc.compile(&source(kernel, Dialect::Cuda), kernel.fast_math).map(drop)
        }
        _ => Ok(()),
    }));
    let filters: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let tally = usm_conformance::run(&devices, &filters);
    let is_complete = missing.is_empty() || std::env::var("CI").as_deref() != Ok("true");
    if tally.failed == 0 && is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
