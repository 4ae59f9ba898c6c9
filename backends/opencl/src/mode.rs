//! The six memory modes, and the choice among them.

use opencl3::device::{
    CL_DEVICE_SVM_ATOMICS, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
};
use usm_runtime::Sharing;
use usm_runtime::driver::RawKind;

use crate::abilities::{ACCESS, ATOMICS, Abilities, CONCURRENT, CONCURRENT_ATOMICS};

/// The environment variable that forces a mode.
pub(crate) const VARIABLE: &str = "USM_OPENCL_MEMORY";

/// What USM host memory needs for kernels to work on it: any of them may use atomics.
const IN_PLACE: u64 = ACCESS | ATOMICS | CONCURRENT;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Usm,
    System,
    Fine,
    Coarse,
    Address,
    Buffers,
}

use Mode::{Address, Buffers, Coarse, Fine, System, Usm};

const ALL: [Mode; 6] = [Usm, System, Fine, Coarse, Address, Buffers];

impl Mode {
    /// The modes that a device has, best first: those that work in place, and then the others.
    pub(crate) fn offered(device: &Abilities) -> Vec<Self> {
        let mut modes = Vec::from_iter(ALL.into_iter().filter(|mode| mode.lack(device).is_none()));
        modes.sort_by_key(|mode| mode.sharing(device) <= Sharing::Discrete);
        modes
    }

    /// The mode that `wanted` names, or else the best. An error says why the device is left out.
    pub(crate) fn choose(device: &Abilities, wanted: Option<&str>) -> Result<Self, String> {
        let offered = Self::offered(device);
        let Some(wanted) = wanted else { return Ok(offered.first().copied().unwrap_or(Buffers)) };
        let problem =
            match ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(wanted.trim())) {
                Some(mode) => match mode.lack(device) {
                    Some(lack) => format!("needs {}, and {lack}", mode.description()),
                    None => return Ok(mode),
                },
                None => format!("is none of {}", Self::names(&ALL)),
            };
        let offered = Self::names(&offered);
        Err(format!("is left out: {VARIABLE}={wanted} {problem}; it offers {offered}"))
    }

    pub(crate) fn names(modes: &[Self]) -> String {
        modes.iter().map(|mode| mode.name()).collect::<Vec<_>>().join(", ")
    }

    fn name(self) -> &'static str {
        match self {
            Usm => "usm",
            System => "system",
            Fine => "fine",
            Coarse => "coarse",
            Address => "address",
            Buffers => "buffers",
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Usm => "Intel's unified shared memory",
            System => "fine-grained system SVM",
            Fine => "fine-grained buffer SVM",
            Coarse => "coarse-grained SVM",
            Address => "buffers with device addresses",
            Buffers => "plain buffers",
        }
    }

    /// Why a device cannot use this mode, if it cannot.
    fn lack(self, device: &Abilities) -> Option<&'static str> {
        let is_reported = match self {
            Usm => device.has_usm(RawKind::Device, ACCESS | ATOMICS),
            System => device.has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
            Fine => device.has_svm(CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
            Coarse => device.has_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
            Address => device.callable >= (3, 0) && device.has("cl_ext_buffer_device_address"),
            Buffers => return None,
        };
        if device.is_nvidia() {
            Some("only buffers are used on NVIDIA's OpenCL, whose SVM may be managed memory")
        } else if !is_reported && device.callable < device.version {
            Some("the device reports no such thing, or the OpenCL loader is too old for it")
        } else {
            (!is_reported).then_some("the device reports no such thing")
        }
    }

    pub(crate) fn sharing(self, device: &Abilities) -> Sharing {
        match self {
            System => Sharing::System,
            Usm if !device.has_usm(RawKind::Host, IN_PLACE) => Sharing::Separate,
            Usm | Fine if device.is_integrated => Sharing::Allocations,
            Usm | Fine => Sharing::Discrete,
            Coarse | Address | Buffers => Sharing::Separate,
        }
    }

    /// Whether the memory lets the host and a running kernel use the same atomics.
    pub(crate) fn shares_atomics(self, device: &Abilities) -> bool {
        match self {
            Usm => device.has_usm(RawKind::Host, IN_PLACE | CONCURRENT_ATOMICS),
            System | Fine => device.has_svm(CL_DEVICE_SVM_ATOMICS),
            Coarse | Address | Buffers => false,
        }
    }

    pub(crate) fn is_in_buffers(self) -> bool {
        matches!(self, Address | Buffers)
    }
}

#[cfg(test)]
mod tests {
    use usm_runtime::DeviceKind;

    use super::*;
    use crate::abilities::NVIDIA;

    const FINE: u64 = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;

    fn gpu(driver: &str, is_integrated: bool, svm: u64, usm: u64) -> Abilities {
        let (driver, extensions, kind) = (driver.into(), String::new(), DeviceKind::Gpu);
        Abilities {
            driver,
            version: (3, 0),
            callable: (3, 0),
            vendor: 0,
            extensions,
            kind,
            is_integrated,
            svm,
            usm: [usm; 5],
        }
    }

    #[test]
    fn a_mode_that_works_in_place_comes_before_one_that_mirrors() {
        assert_eq!(
            Mode::offered(&gpu("", true, FINE, ACCESS | ATOMICS)),
            [Fine, Usm, Coarse, Buffers]
        );
        let concurrent = gpu("", true, FINE, IN_PLACE);
        assert_eq!(Mode::offered(&concurrent), [Usm, Fine, Coarse, Buffers]);
    }

    #[test]
    fn a_discrete_gpu_keeps_arrays_in_its_own_memory() {
        let device = gpu("", false, FINE, IN_PLACE);
        assert_eq!([Usm, Fine].map(|mode| mode.sharing(&device)), [Sharing::Discrete; 2]);
        assert_eq!(Usm.sharing(&gpu("", false, FINE, ACCESS | ATOMICS)), Sharing::Separate);
    }

    #[test]
    fn nvidia_gets_only_buffers_whatever_it_reports() {
        let device = gpu("NVIDIA CUDA", false, !0, !0);
        assert_eq!(Mode::offered(&device), [Buffers]);
        let reason = Mode::choose(&device, Some("coarse")).unwrap_err();
        assert!(reason.contains("=coarse") && reason.contains("managed memory"), "{reason}");

        let modes =
            |driver| Mode::offered(&Abilities { vendor: NVIDIA, ..gpu(driver, false, FINE, 0) });
        assert_eq!(modes("Portable Computing Language"), [Buffers]);
        assert_eq!(modes("rusticl"), [Fine, Coarse, Buffers]);
    }

    #[test]
    fn a_refusal_names_the_value_and_the_choices() {
        let device = gpu("", true, FINE, 0);
        assert_eq!(Mode::choose(&device, Some(" Coarse")), Ok(Coarse));
        for (value, why) in [("system", "fine-grained system SVM"), ("finer", "is none of usm,")] {
            let reason = Mode::choose(&device, Some(value)).unwrap_err();
            let parts = [&format!("{VARIABLE}={value} "), why, "offers fine, coarse, buffers"];
            assert!(parts.iter().all(|part| reason.contains(part)), "{reason}");
        }
    }
}
