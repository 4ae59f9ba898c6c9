//! Ways round the faults of drivers that are passes. The others are in `usm-emit`.

mod pocl_barriers;
mod pocl_loops;
mod rusticl_zeros;

pub(crate) use pocl_barriers::flatten_barriers;
pub(crate) use rusticl_zeros::hide_zeros;
