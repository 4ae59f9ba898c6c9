//! The table for an NVIDIA GPU.

use crate::row::Ratio::{Speed, Time};
use crate::row::Row;

const OURS: &str = "ours@cuda";

pub(crate) const ROWS: &[Row] = &[
    Row::new("Launch with three arrays", [OURS, "launch"], Time).against("CUDA C", "cuda-c"),
    Row::new("Launch with three arrays", [OURS, "launch"], Time)
        .against("`cudarc`'s safe API", "cudarc"),
    Row::new("Launch with three arrays", [OURS, "launch"], Time).against("CubeCL", "cubecl"),
    Row::new("Launch and wait", [OURS, "launch_and_wait"], Time).against("CUDA C", "cuda-c"),
    Row::new("Temporary, launch, drop", [OURS, "temporary"], Time)
        .against("`cudaMallocAsync`", "cuda-c"),
    Row::new("Temporary, launch, drop", [OURS, "temporary"], Time).against("CubeCL", "cubecl"),
    Row::new("Drop under a 200 ms kernel", [OURS, "drop_in_use"], Time),
    Row::new("1 GiB from a slice", [OURS, "upload"], Speed).against("`cudaMemcpy`", "cuda-c"),
    Row::new("1 GiB into a slice", [OURS, "download"], Speed).against("`cudaMemcpy`", "cuda-c"),
    Row::new("1 GiB migrates to the device", [OURS, "migrate_in"], Speed)
        .against("a pinned copy", "cuda-c"),
    Row::new("1 GiB migrates to the host", [OURS, "migrate_out"], Speed)
        .against("a pinned copy", "cuda-c"),
    Row::new("Chunked pipeline on one queue", [OURS, "pipeline"], Speed)
        .against_other("the same, in order", [OURS, "pipeline_in_order"]),
    Row::new("Triad of 2²⁸ `f32`", [OURS, "triad"], Speed)
        .against("CUDA C, 16-byte loads", "cuda-c"),
    Row::new("Tiled product, 4096²", [OURS, "product"], Speed).against("CUDA C", "cuda-c"),
    Row::new("Own `gemm`, 4096²", [OURS, "own_gemm"], Speed)
        .against_other("cuBLAS", ["cublas", "gemm"]),
    Row::new("Own `gemm`, 4000 × 3000 × 1001", [OURS, "own_uneven_gemm"], Speed)
        .against_other("cuBLAS", ["cublas", "uneven_gemm"]),
    Row::new("`gemm` through cuBLAS, 4096²", [OURS, "gemm"], Speed)
        .against("a direct call", "cublas"),
    Row::new("The same, 4000 × 3000 × 1001", [OURS, "uneven_gemm"], Speed)
        .against("a direct call", "cublas"),
    Row::new("The same, 4096² of `f16`", [OURS, "half_gemm"], Speed)
        .against("a direct call", "cublas"),
    Row::new("Stencil, 8192²", [OURS, "stencil"], Speed).against("CUDA C", "cuda-c"),
    Row::new("Replay of 100 kernels", [OURS, "replay"], Time).against("a CUDA graph", "cuda-c"),
    Row::new("2²⁸ uniform `f32`", [OURS, "uniform"], Speed).against("cuRAND's Philox", "curand"),
    Row::new("`exp` of `f32`", [OURS, "exp"], Speed).against("CUDA C", "cuda-c"),
    Row::new("`sin` of `f32`", [OURS, "sin"], Speed).against("CUDA C", "cuda-c"),
    Row::new("`ln` of `f32`", [OURS, "ln"], Speed).against("CUDA C", "cuda-c"),
    Row::new("`exp` of `f64`", [OURS, "exp_f64"], Speed).against("CUDA C", "cuda-c"),
    Row::new("`sin` of `f64`", [OURS, "sin_f64"], Speed).against("CUDA C", "cuda-c"),
    Row::new("`ln` of `f64`", [OURS, "ln_f64"], Speed).against("CUDA C", "cuda-c"),
    Row::new("The README's program, from start to exit", [OURS, "whole_program"], Time)
        .against_other("CUDA C", [OURS, "whole_program_in_c"]),
    Row::new("First launch, with a warm cache", [OURS, "warm_start"], Time)
        .against_other("a cold one", [OURS, "cold_start"]),
];
