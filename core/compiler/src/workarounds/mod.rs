//! Ways round the faults of drivers that are passes. The others are in `usm-emit`.

mod rusticl_zeros;

pub(crate) use rusticl_zeros::hide_zeros;
