//! Runs the conformance suite on every device, or on the one that `USM_DEVICE` names.
//! Arguments choose the cases whose names contain one of them, and `--without=TEXT` leaves
//! out those whose names contain that.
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
    let (mut filters, mut unwanted) = (Vec::new(), Vec::new());
    for argument in std::env::args().skip(1) {
        match argument.strip_prefix("--without=") {
            Some(text) => unwanted.push(text.to_owned()),
            None => filters.push(argument),
        }
    }
    let mut cases = usm_conformance::cases(&filters);
    cases.retain(|case| !unwanted.iter().any(|text| case.name().contains(text)));
    let tally = usm_conformance::run(&selections, &cases);
    Ok(if tally.failed == 0 && tally.passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
