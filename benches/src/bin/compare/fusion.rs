//! The table of fusion, for an NVIDIA GPU and the host beside it.

use crate::row::Ratio::{Speed, Time};
use crate::row::Row;

const GPU: &str = "ours@cuda";
const HOST: &str = "ours@host";

const CHAIN: &str = "Four kernels, 2²⁶ `f32`";
const SUM: &str = "Two kernels and `sum`";

pub(crate) const ROWS: &[Row] = &[
    Row::new(CHAIN, [GPU, "chain"], Time).against_other("fused by hand", [GPU, "chain_by_hand"]),
    Row::new(CHAIN, [GPU, "chain"], Time)
        .against_other("CUDA C, fused by hand", ["cuda-chains", "chain_by_hand"]),
    Row::new(CHAIN, [GPU, "chain"], Speed).against("CUDA C, four kernels", "cuda-chains"),
    Row::new(CHAIN, [GPU, "chain"], Time).against("`torch.compile`", "torch-chains"),
    Row::new(SUM, [GPU, "chain_and_sum"], Time)
        .against_other("fused by hand", [GPU, "chain_and_sum_by_hand"]),
    Row::new(SUM, [GPU, "chain_and_sum"], Time)
        .against_other("CUB, fused by hand", ["cuda-chains", "chain_and_sum_by_hand"]),
    Row::new(SUM, [GPU, "chain_and_sum"], Time).against("`torch.compile`", "torch-chains"),
    Row::new("The four, 4,096 `f32`", [GPU, "short_chain"], Time)
        .against_other("without fusion", [GPU, "short_chain_apart"]),
    Row::new("The four, 4,096 `f32`", [GPU, "short_chain"], Time)
        .against("`torch.compile`", "torch-chains"),
    Row::new("The four, 2²⁶ `f32`, host", [HOST, "chain"], Time)
        .against_other("fused by hand", [HOST, "chain_by_hand"]),
    Row::new("The two and `sum`, host", [HOST, "chain_and_sum"], Time)
        .against_other("fused by hand", [HOST, "chain_and_sum_by_hand"]),
    Row::new("An iteration of `cg`", [GPU, "cg"], Time)
        .against("CUDA C, in a graph", "cuda-chains"),
    Row::new("A launch that cannot fuse", [GPU, "unfusible"], Time)
        .against_other("without fusion", [GPU, "unfusible_without_fusion"]),
    Row::new("Launch and wait", [GPU, "launch_and_wait"], Time)
        .against_other("without fusion", [GPU, "launch_and_wait_without_fusion"]),
];
