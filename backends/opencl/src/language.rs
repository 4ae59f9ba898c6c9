//! The language in which a driver is given kernels.

use opencl3::device::Device;
use opencl3::program::Program;
use usm_emit::{Options, c, spirv};
use usm_ir::Kernel;
use usm_runtime::{Because, ErrorKind, Result};

use crate::abilities::Abilities;
use crate::context::Context;
use crate::failed;

const VARIABLE: &str = "USM_OPENCL_KERNELS";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    SpirV,
}

/// The versions of SPIR-V that a device takes.
pub(crate) fn spirv_versions(device: &Device, abilities: &Abilities) -> Vec<String> {
    let list = (abilities.callable >= (2, 1)).then(|| device.il_version().ok()).flatten();
    let list = list.unwrap_or_default();
    let versions = list.split_whitespace().filter_map(|name| name.strip_prefix("SPIR-V_"));
    versions.map(String::from).collect()
}

impl Language {
    /// OpenCL C, unless the environment asks for SPIR-V and the driver takes version 1.2 of that.
    pub(crate) fn choose(device: &Device, abilities: &Abilities) -> Result<Self, String> {
        let takes_spirv =
            || spirv_versions(device, abilities).iter().any(|version| version == "1.2");
        match &*std::env::var_os(VARIABLE)
            .unwrap_or_default()
            .to_string_lossy()
            .trim()
            .to_lowercase()
        {
            "spirv" if takes_spirv() => Ok(Self::SpirV),
            "" | "source" | "spirv" => Ok(Self::C),
            other => {
                Err(format!("is left out, as {VARIABLE} is `{other}` and not `source` or `spirv`"))
            }
        }
    }

    pub(crate) fn name(self) -> &'static str {
        if self == Self::C { "OpenCL C" } else { "SPIR-V" }
    }

    pub(crate) fn extension(self) -> &'static str {
        if self == Self::C { "cl" } else { "spv" }
    }

    pub(crate) fn write(self, kernel: &Kernel, options: Options) -> Result<Vec<u8>> {
        if self == Self::C {
            return Ok(c::source(kernel, options).into_bytes());
        }
        let words =
            spirv::module(kernel, options).map_err(|why| ErrorKind::Unsupported.because(why))?;
        Ok(words.into_iter().flat_map(u32::to_ne_bytes).collect())
    }

    /// Whether a program that was built runs with sub-groups of one, whatever size it requires. Intel's
    /// driver for the CPU does that to SPIR-V that it fails to vectorise, and says so only in its log.
    pub(crate) fn loses_sub_groups(self, context: &Context, program: &Program) -> bool {
        let log = || program.get_build_log(context.device).unwrap_or_default();
        self == Self::SpirV && log().contains("was not vectorized")
    }

    /// An unbuilt program, from what [`write`](Self::write) returned.
    pub(crate) fn load(self, context: &Context, code: &[u8]) -> Result<Program> {
        if self == Self::SpirV {
            return Program::create_from_il(context, code).map_err(failed("clCreateProgramWithIL"));
        }
        let source = String::from_utf8_lossy(code);
        Program::create_from_source(context, &source).map_err(failed("clCreateProgramWithSource"))
    }
}
