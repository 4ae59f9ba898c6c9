//! The workarounds for faults of drivers that change the IR, a file for each. Those that change
//! only how it is written out are in `usm-emit`. `docs/internals/drivers.md` lists the faults.

mod intel_inclusive_loops;
mod intel_interleaved_arrays;
mod intel_leaving_pointers;
mod intel_racing_loads;
mod intel_wide_switches;
mod pocl_barriers;
mod pocl_loops;
mod rusticl_zeros;

pub(crate) use intel_inclusive_loops::hide_counts;
pub(crate) use intel_interleaved_arrays::keep_arrays_apart;
pub(crate) use intel_leaving_pointers::hide_leaving_pointers;
pub(crate) use intel_racing_loads::own_address;
pub(crate) use intel_wide_switches::narrow_switches;
pub(crate) use pocl_barriers::flatten_barriers;
pub(crate) use rusticl_zeros::hide_zeros;
