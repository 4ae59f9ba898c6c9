//! The table of the algorithms, on an NVIDIA GPU.

use crate::row::Ratio::Speed;
use crate::row::Row;

const fn row(work: &'static str, measure: &'static str) -> Row {
    Row::new(work, ["ours@cuda", measure], Speed).against("CUB", "cub")
}

pub(crate) const ROWS: &[Row] = &[
    row("`sum` of 2²⁸", "sum_28"),
    row("Scan of 2²⁸", "scan_28"),
    row("`select` of 2²⁸", "select_28"),
    row("`histogram` of 2²⁸", "histogram_28"),
    row("`sort` of 2²⁸", "sort_28"),
    row("`sort_by` of 2²⁸", "sort_by_28"),
    row("`reduce_by_key` of 2²⁸", "reduce_by_key_28"),
    row("`sum` of 2²⁰", "sum_20"),
    row("Scan of 2²⁰", "scan_20"),
    row("`select` of 2²⁰", "select_20"),
    row("`histogram` of 2²⁰", "histogram_20"),
    row("`sort` of 2²⁰", "sort_20"),
    row("`sum` of 2¹⁶", "sum_16"),
    row("Scan of 2¹⁶", "scan_16"),
    row("`select` of 2¹⁶", "select_16"),
    row("`histogram` of 2¹⁶", "histogram_16"),
    row("`sort` of 2¹⁶", "sort_16"),
    row("`sum` of 2¹⁰", "sum_10"),
    row("Scan of 2¹⁰", "scan_10"),
    row("`select` of 2¹⁰", "select_10"),
    row("`histogram` of 2¹⁰", "histogram_10"),
    row("`sort` of 2¹⁰", "sort_10"),
];
