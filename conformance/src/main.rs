//! Runs the conformance suite on every device, or on the one that `USM_DEVICE` names.
//! Arguments choose the cases whose names contain one of them.
//! `USM_CONFORMANCE_SMALL=1` shrinks the heavy ones.

use std::process::ExitCode;

use usm::Device;
use usm_conformance::Selection;

/// The cases that have no small form.
const ABOUT_SIZE: &[&str] = &[
    "runtime::limits::a_range_has_more_than_four_gibibytes",
    "runtime::ranges::a_range_of_more_than_four_billion_items",
];

fn main() -> usm::Result<ExitCode> {
    let devices = if std::env::var_os("USM_DEVICE").is_some() {
        vec![Device::best()?]
    } else {
        Device::all()
    };
    let too_costly = if usm_conformance::is_small() { ABOUT_SIZE } else { &[] };
    let select = |device| Selection { too_costly, ..Selection::whole(device) };
    let selections = Vec::from_iter(devices.into_iter().map(select));
    let filters: Vec<_> = std::env::args().skip(1).collect();
    let tally = usm_conformance::run(&selections, &filters);
    Ok(if tally.failed == 0 && tally.passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
