//! The table for a CPU, where `opencl` is Intel's driver.

use crate::row::Ratio::{Speed, Time};
use crate::row::Row;

const HOST: &str = "ours@host";
const OPENCL: &str = "ours@opencl";

const fn port(work: &'static str, measure: &'static str) -> Row {
    Row::new(work, ["ports ours@opencl", measure], Speed)
        .against("the original, DPC++", "ports originals")
}

pub(crate) const ROWS: &[Row] = &[
    Row::new("Submit with three arrays", [OPENCL, "launch"], Time).against("raw OpenCL", "opencl"),
    Row::new("Submit with three arrays", [OPENCL, "launch"], Time)
        .against("DPC++'s accessors", "sycl"),
    Row::new("Allocate and drop 4 KiB", [OPENCL, "allocate"], Time).against("DPC++", "sycl"),
    Row::new("A 64 MiB temporary a step, host", [HOST, "large_temporary"], Time)
        .against_other("a preallocated one", [HOST, "preallocated"]),
    Row::new("A 64 MiB temporary a step, OpenCL", [OPENCL, "large_temporary"], Time)
        .against_other("a preallocated one", [OPENCL, "preallocated"]),
    port("BabelStream: copy", "stream_copy"),
    port("BabelStream: mul", "stream_mul"),
    port("BabelStream: add", "stream_add"),
    port("BabelStream: triad", "stream_triad"),
    port("BabelStream: dot", "stream_dot"),
    port("`all-pairs-distance`", "all_pairs"),
    port("`nw`", "nw"),
    port("`scan`", "block_scan"),
    Row::new("Triad of 2²⁵ `f32`, host", [HOST, "triad"], Speed).against("`rayon`", "rayon"),
    Row::new("A polynomial, host", [HOST, "polynomial"], Speed).against("`rayon`", "rayon"),
    Row::new("First launch, with a warm cache", [OPENCL, "warm_start"], Time)
        .against_other("a cold one", [OPENCL, "cold_start"]),
];
