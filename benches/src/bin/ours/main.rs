//! `usm`'s side of each comparison, written as a user would. It honours `USM_DEVICE`.
#![forbid(unsafe_code)]

mod kernels;
mod overhead;
mod primitives;
mod start;
mod transfers;

use std::process::ExitCode;

use usm::prelude::*;

fn queue() -> usm::Result<Queue> {
    Queue::new(&Device::best()?)
}

/// Well-mixed bits for each index. The peers have the same function.
#[function]
fn noise(index: usize) -> u32 {
    let word = (index as u32).wrapping_mul(0x9e37_79b1);
    (word ^ (word >> 15)).wrapping_mul(0x85eb_ca6b)
}

fn main() -> ExitCode {
    usm_benches::sample::serve(&[
        ("launch", overhead::launch),
        ("launch_and_wait", overhead::launch_and_wait),
        ("temporary", overhead::temporary),
        ("drop_in_use", overhead::drop_in_use),
        ("allocate", overhead::allocate),
        ("large_temporary", kernels::steps::<true>),
        ("preallocated", kernels::steps::<false>),
        ("polynomial", kernels::polynomial),
        ("first_launch", start::first_launch),
        ("cold_start", start::in_new_processes::<false>),
        ("warm_start", start::in_new_processes::<true>),
        ("replay", overhead::replay),
        ("upload", transfers::upload),
        ("download", transfers::download),
        ("migrate_in", transfers::migrate::<true>),
        ("migrate_out", transfers::migrate::<false>),
        ("pipeline", transfers::pipeline::<false>),
        ("pipeline_in_order", transfers::pipeline::<true>),
        ("triad", kernels::triad),
        ("product", kernels::product),
        ("stencil", kernels::stencil),
        ("sum", primitives::sum),
        ("scan", primitives::scan),
        ("sort", primitives::sort),
    ])
}
