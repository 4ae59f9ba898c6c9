//! What only CUDA has: captures by other libraries, and NVRTC's options.

use std::ptr::null_mut;

use cudarc::driver::sys as cuda;
use usm::Result;
use usm::interop::{Handles, Module, Source, handles};
use usm::prelude::*;

use crate::{count_from, driver, fails, on_each, skip};

fn on_cuda(test: impl Fn(&Queue, *mut std::ffi::c_void) -> Result<()>) -> Result<()> {
    on_each(|q| match handles(q.device())? {
        Handles::Cuda { context } => test(q, context),
        _ => skip(&format!("a test of CUDA, on {}", q.device().selector())),
    })
}

/// It is run alone, since a global capture would fail the other tests' own calls of the driver.
#[test]
#[ignore = "it needs the process to itself"]
fn another_librarys_capture_spoils_nothing_and_is_not_spoilt() -> Result<()> {
    on_cuda(|q, context| {
        let (mut stream, mut graph) = (null_mut(), null_mut());
        let global = cuda::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL;
        // SAFETY: the context is the device's, and the results are valid to write.
        unsafe {
            driver::in_context(context, || cuda::cuStreamCreate(&mut stream, 1));
            driver::in_context(context, || cuda::cuStreamBeginCapture_v2(stream, global));
        }
        let mut a = DeviceArray::zeroed(q, 1 << 20)?;
        q.launch(1 << 20, count_from(1, &mut a))?;
        assert!(a.to_vec()?.into_iter().eq(1..=1 << 20));
        drop(a);
        q.wait()?;
        // SAFETY: the stream is capturing, and the result is valid to write.
        unsafe { driver::in_context(context, || cuda::cuStreamEndCapture(stream, &mut graph)) };
        Ok(())
    })
}

#[test]
fn options_choose_the_architecture_and_may_leave_nothing_to_load() -> Result<()> {
    on_cuda(|q, _| {
        let source =
            "#if __CUDA_ARCH__ != 750\n#error another\n#endif\nextern \"C\" __global__ void k() {}";
        // SAFETY: it is no SPIR-V.
        let build = |options| unsafe { Module::build(q.device(), Source::CudaC(source), options) };
        build("-arch=compute_75")?.kernel("k")?;
        fails(build("-arch=sm_75 -dlto"), ErrorKind::Compile, "nothing that a driver can load");
        Ok(())
    })
}
