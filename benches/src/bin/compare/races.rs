//! The table of what the host's race detector costs.

use crate::row::Ratio::Time;
use crate::row::Row;

const fn port(work: &'static str, measure: &'static str) -> Row {
    Row::new(work, ["ports ours@host+races", measure], Time).against("without", "ports ours@host")
}

const fn kernel(work: &'static str, measure: &'static str) -> Row {
    Row::new(work, ["ours@host+races", measure], Time).against("without", "ours@host")
}

pub(crate) const ROWS: &[Row] = &[
    kernel("Triad, which has no cells", "triad"),
    port("`all-pairs-distance`", "all_pairs"),
    port("`nw`", "nw"),
    port("`scan`", "block_scan"),
    kernel("Tiled product, 256²", "small_product"),
];
