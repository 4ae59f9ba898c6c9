//! CubeCL on CUDA, with the unchecked launches that its own libraries use.

use std::process::ExitCode;

use cubecl::cuda::CudaRuntime;
use cubecl::prelude::*;
use cubecl::server::Handle;
use usm_peers::sample::{RUNS, Samples, sample, serve, verified};

const LEN: usize = 1024;
const LAUNCHES: usize = 10_000;

type Client = ComputeClient<CudaRuntime>;

#[cube(launch_unchecked)]
fn accumulate(a: &Array<u32>, b: &Array<u32>, total: &mut Array<u32>) {
    total[ABSOLUTE_POS] += a[ABSOLUTE_POS] + b[ABSOLUTE_POS];
}

#[cube(launch_unchecked)]
fn through(a: &Array<u32>, temporary: &mut Array<u32>, total: &mut Array<u32>) {
    let value = 3 * a[ABSOLUTE_POS];
    temporary[ABSOLUTE_POS] = value;
    total[ABSOLUTE_POS] += value;
}

fn argument(handle: &Handle) -> ArrayArg<CudaRuntime> {
    // SAFETY: every array here has this length.
    unsafe { ArrayArg::from_raw_parts(handle.clone(), LEN) }
}

/// Samples a step that adds three to each element of the last array.
fn measure(step: impl Fn(&Client, CubeCount, CubeDim, [&Handle; 3])) -> Samples {
    let client = CudaRuntime::client(&Default::default());
    let [a, b, total] =
        [1, 2, 0].map(|value| client.create_from_slice(u32::as_bytes(&[value; LEN])));
    let samples = sample(LAUNCHES, || {
        for _ in 0..LAUNCHES {
            step(&client, CubeCount::Static(4, 1, 1), CubeDim::new_1d(256), [&a, &b, &total]);
        }
        cubecl::future::block_on(client.sync()).map_err(|error| format!("{error:?}"))
    })?;
    let total = client.read_one_unchecked(total);
    verified(samples, u32::from_bytes(&total) == [(3 * RUNS * LAUNCHES) as u32; LEN])
}

fn launch() -> Samples {
    // SAFETY: each array has an element for each unit.
    measure(|client, count, shape, [a, b, total]| unsafe {
        accumulate::launch_unchecked(
            client,
            count,
            shape,
            argument(a),
            argument(b),
            argument(total),
        );
    })
}

fn temporary() -> Samples {
    // SAFETY: as in `launch`.
    measure(|client, count, shape, [a, _, total]| unsafe {
        let temporary = ArrayArg::from_raw_parts(client.empty(4 * LEN), LEN);
        through::launch_unchecked(client, count, shape, argument(a), temporary, argument(total));
    })
}

fn main() -> ExitCode {
    serve(&[("launch", launch), ("temporary", temporary)])
}
