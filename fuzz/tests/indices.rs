//! The index kernels that were built: the quick set, unless `USM_FUZZ_INDEX_SEEDS` says otherwise.

use std::process::Command;

use usm::Device;
use usm_fuzz::hide_faults;
use usm_fuzz::indices::{CASES, Tally};

/// A process reads its mode once, so each mode has its own.
#[test]
fn every_device_agrees_with_plain_rust_in_every_mode() {
    for mode in ["off", "on", "specialise"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_usm-fuzz"));
        let output = command.arg("--indices").env("USM_OPTIMISE", mode).output().expect("it runs");
        assert!(
            output.status.success(),
            "with USM_OPTIMISE={mode}, {}:\n{}{}",
            output.status,
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
    }
}

#[test]
fn the_launches_are_on_both_sides_of_each_kind_of_edge() {
    hide_faults();
    let host = Device::all().into_iter().find(|device| device.backend() == "host");
    let (host, mut tally) = (host.expect("the host is a device"), Tally::default());
    for case in CASES {
        case.compare(&host, &mut tally).unwrap_or_else(|report| panic!("{report}"));
    }
    let Tally { values, far, faults, exact, aliased, hopeless } = tally;
    assert!(values >= CASES.len() && faults >= CASES.len(), "{tally}");
    assert!(far > 0 && aliased > 0 && exact * 2 > faults, "{tally}");
    assert!(hopeless * 5 < CASES.len(), "{tally}");
}
