//! Ways round the faults of drivers, a file for each. [`Options`](crate::Options) says which a driver needs.

#[cfg(feature = "spirv")]
mod intel_logical_not;
#[cfg(feature = "spirv")]
mod intel_volatile_composites;
mod long_copies;
pub(crate) mod nvidia_fences;
mod nvidia_magnitudes;
mod nvidia_remainders;
mod nvidia_short_integers;
mod nvidia_subnormal_atomics;
mod nvidia_wide_arguments;
mod oclgrind_races;
mod pocl_repeated_loads;
mod pocl_vectorised_rows;
mod rusticl_byte_choices;

use crate::c::Writer;

impl Writer<'_> {
    /// The functions that the kernel's workarounds call.
    pub(crate) fn helpers(&self) -> String {
        let helpers = self.short_helper().into_iter().chain(self.remainder_helper());
        helpers.chain(self.magnitude_helpers()).flat_map(|text| ["static ", text]).collect()
    }
}
