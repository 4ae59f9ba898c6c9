//! Runs the conformance suite on every device, or on the one that `USM_DEVICE` names.
//! Arguments choose the cases whose names contain one of them.
//! `USM_CONFORMANCE_SMALL=1` shrinks the heavy ones.

use std::process::ExitCode;

use usm::Device;

fn main() -> usm::Result<ExitCode> {
    let devices = if std::env::var_os("USM_DEVICE").is_some_and(|value| !value.is_empty()) {
        vec![Device::best()?]
    } else {
        Device::all()
    };
    let selections = Vec::from_iter(devices.into_iter().map(usm_conformance::Selection::whole));
    let filters: Vec<_> = std::env::args().skip(1).collect();
    let tally = usm_conformance::run(&selections, &filters);
    Ok(if tally.failed == 0 && tally.passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
