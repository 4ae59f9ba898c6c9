//! `cudarc`'s safe API, which tracks the uses of each array as `usm` does.

use std::process::ExitCode;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use usm_peers::sample::{RUNS, Samples, sample, serve, verified};

const LEN: usize = 1024;
const LAUNCHES: usize = 10_000;

const SOURCE: &str = r#"
    extern "C" __global__ void accumulate(const unsigned *a, const unsigned *b, unsigned *total) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        total[i] += a[i] + b[i];
    }"#;

/// On a stream of its own, which is how work overlaps with that of others.
fn launch() -> Samples {
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let module = context.load_module(cudarc::nvrtc::compile_ptx(SOURCE)?)?;
    let kernel = module.load_function("accumulate")?;
    let all = |value: u32| stream.clone_htod(&vec![value; LEN]);
    let (a, b, mut total) = (all(1)?, all(2)?, all(0)?);
    let shape = LaunchConfig { grid_dim: (4, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
    let samples = sample(LAUNCHES, || {
        for _ in 0..LAUNCHES {
            // SAFETY: each array has an element for each thread.
            unsafe {
                stream.launch_builder(&kernel).arg(&a).arg(&b).arg(&mut total).launch(shape)
            }?;
        }
        stream.synchronize()
    })?;
    verified(samples, stream.clone_dtoh(&total)? == [(3 * RUNS * LAUNCHES) as u32; LEN])
}

fn main() -> ExitCode {
    serve(&[("launch", launch)])
}
