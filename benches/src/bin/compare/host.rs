//! The table for the host back end.

use crate::row::Ratio::{Beyond, Speed};
use crate::row::Row;

const HOST: &str = "ours@host";

const fn port(work: &'static str, measure: &'static str) -> Row {
    Row::new(work, ["ports ours@host", measure], Speed).against("DPC++", "ports originals")
}

macro_rules! algorithm {
    ($work:literal, $measure:literal) => {
        Row::new($work, [HOST, $measure], Speed)
            .against("`rayon`", "loops")
            .against_other("one thread", ["loops", concat!($measure, "_alone")])
    };
}

pub(crate) const ROWS: &[Row] = &[
    port("`all-pairs-distance`", "all_pairs"),
    port("`nw`", "nw"),
    port("`scan`", "block_scan"),
    Row::new("Tiled product, 1024²", [HOST, "product"], Speed).against("DPC++", "sycl"),
    Row::new("Launch of 1,024 and wait", [HOST, "launch_and_wait"], Beyond)
        .against("a plain loop", "loops"),
    algorithm!("`sum` of 2¹⁶", "sum_16"),
    algorithm!("`sum` of 2²⁰", "sum_20"),
    algorithm!("`sum` of 2²⁴", "sum_24"),
    algorithm!("Scan of 2¹⁶", "scan_16"),
    algorithm!("Scan of 2²⁰", "scan_20"),
    algorithm!("Scan of 2²⁴", "scan_24"),
    algorithm!("`select` of 2¹⁶", "select_16"),
    algorithm!("`select` of 2²⁰", "select_20"),
    algorithm!("`select` of 2²⁴", "select_24"),
    algorithm!("`histogram` of 2¹⁶", "histogram_16"),
    algorithm!("`histogram` of 2²⁰", "histogram_20"),
    algorithm!("`histogram` of 2²⁴", "histogram_24"),
    algorithm!("`sort` of 2¹⁶", "sort_16"),
    algorithm!("`sort` of 2²⁰", "sort_20"),
    algorithm!("`sort` of 2²⁴", "sort_24"),
];
