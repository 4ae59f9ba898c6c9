//! A module's build flags, in OpenCL's terms.

use level_zero_sys::ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;

use crate::limits::{INTEL, limits};
use crate::report::{note, require};

#[derive(Default)]
pub(crate) struct Flags {
    /// For the OpenCL driver.
    pub(crate) options: String,
    /// Whether kernels may be given allocations over `maxMemAllocSize`.
    pub(crate) takes_large_allocations: bool,
    /// For the build log. The specification has a driver warn of an unknown flag and ignore it.
    pub(crate) warnings: String,
}

impl Flags {
    pub(crate) fn parse(text: &str) -> Self {
        let mut flags = Self::default();
        // Intel's driver gets some operations of sub-groups wrong in a build for OpenCL 1.2, its default.
        if limits().vendor == INTEL {
            flags.pass("std=CL3.0");
        }
        for flag in text.split([' ', '\t', '\n', ',']).filter(|flag| !flag.is_empty()) {
            let name = flag.strip_prefix("-ze-").or(flag.strip_prefix("-cl-")).unwrap_or(flag);
            note(&format!("flag:{flag}"));
            match name {
                "opt-disable" | "opt-level=0" => flags.pass("opt-disable"),
                "fp32-correctly-rounded-divide-sqrt" => {
                    require!(
                        limits().f32 & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT != 0,
                        "the device did not report what {flag} asks for"
                    );
                    flags.pass(name);
                }
                "denorms-are-zero"
                | "fast-relaxed-math"
                | "finite-math-only"
                | "mad-enable"
                | "no-signed-zeros"
                | "unsafe-math-optimizations" => flags.pass(name),
                "opt-greater-than-4GB-buffer-required"
                | "intel-greater-than-4GB-buffer-required" => flags.takes_large_allocations = true,
                // These change no result.
                "-g"
                | "opt-level=1"
                | "opt-level=2"
                | "opt-large-register-file"
                | "opt-has-buffer-offset-arg" => {}
                _ => {
                    note("unknown-flag");
                    flags.warnings += &format!("warning: {flag} is unknown, and is ignored\n");
                }
            }
        }
        flags
    }

    fn pass(&mut self, name: &str) {
        self.options += &format!("-cl-{name} ");
    }
}
