//! `usm`'s side of each comparison, written as a user would. It honours `USM_DEVICE`.
#![forbid(unsafe_code)]

mod blas;
mod chains;
mod functions;
mod kernels;
mod overhead;
mod primitives;
mod random;
mod solver;
mod start;
mod transfers;

use std::process::ExitCode;

use usm::prelude::*;
use usm_benches::sample::{Measure, serve};

/// Most measures repeat one launch, and have to run it as often as their peers do.
fn queue() -> usm::Result<Queue> {
    queue_with(false)
}

fn queue_with(fusion: bool) -> usm::Result<Queue> {
    Queue::builder(&Device::best()?).fusion(fusion).build()
}

/// Well-mixed bits for each index. The peers have the same function.
#[function]
fn noise(index: usize) -> u32 {
    let word = (index as u32).wrapping_mul(0x9e37_79b1);
    (word ^ (word >> 15)).wrapping_mul(0x85eb_ca6b)
}

fn main() -> ExitCode {
    let measures: &[Measure] = &[
        ("launch", overhead::launch),
        ("launch_and_wait", overhead::launch_and_wait::<true>),
        ("launch_and_wait_without_fusion", overhead::launch_and_wait::<false>),
        ("temporary", overhead::temporary),
        ("drop_in_use", overhead::drop_in_use),
        ("allocate", overhead::allocate),
        ("large_temporary", kernels::steps::<true>),
        ("preallocated", kernels::steps::<false>),
        ("polynomial", kernels::polynomial),
        ("first_launch", start::first_launch),
        ("cold_start", start::in_new_processes::<false>),
        ("warm_start", start::in_new_processes::<true>),
        ("whole_program", || start::whole("saxpy")),
        ("whole_program_in_c", || start::whole("saxpy-c")),
        ("replay", overhead::replay),
        ("upload", transfers::upload),
        ("download", transfers::download),
        ("migrate_in", transfers::migrate::<true>),
        ("migrate_out", transfers::migrate::<false>),
        ("pipeline", transfers::pipeline::<false>),
        ("pipeline_in_order", transfers::pipeline::<true>),
        ("triad", kernels::triad),
        ("product", kernels::product),
        ("small_product", || kernels::product_of(256)),
        ("gemm", blas::square::<true>),
        ("uneven_gemm", blas::uneven::<true>),
        ("half_gemm", blas::halves),
        ("own_gemm", blas::square::<false>),
        ("own_uneven_gemm", blas::uneven::<false>),
        ("stencil", kernels::stencil),
        ("chain", chains::fused::<{ chains::LARGE }>),
        ("chain_by_hand", chains::by_hand),
        ("short_chain", chains::fused::<{ chains::SMALL }>),
        ("short_chain_apart", chains::apart),
        ("chain_and_sum", chains::and_sum),
        ("chain_and_sum_by_hand", chains::and_sum_by_hand),
        ("unfusible", overhead::unfusible::<true>),
        ("unfusible_without_fusion", overhead::unfusible::<false>),
        ("cg", solver::iteration),
        ("uniform", random::uniform),
    ];
    serve(&[measures, primitives::MEASURES, functions::MEASURES].concat())
}
