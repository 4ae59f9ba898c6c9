//! Runs the `usm` binary as a user would.

use std::process::{Command, Output};

use serde_json::Value;
use usm::Device;

const STRATEGIES: [&str; 5] =
    ["plain_copy", "staged_copy", "pinned_copy", "host_in_place", "shared"];
const QUICK_SIZES: [usize; 4] = [4 << 10, 64 << 10, 1 << 20, 16 << 20];

fn usm(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_usm"));
    command.args(arguments).env_remove("USM_DEVICE");
    command
}

/// The standard output of a run that succeeds, and draws no progress bar into a pipe.
fn stdout(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(status.success(), "{status}: {stderr}");
    assert!(!stderr.contains(['\r', '\x1b']), "{stderr:?}");
    String::from_utf8(stdout).unwrap()
}

#[test]
fn json_has_a_verified_row_for_each_size_and_strategy_on_every_device() {
    for device in Device::all() {
        let text =
            stdout(usm(&["bench", "--quick", "--json"]).env("USM_DEVICE", device.selector()));
        let document: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(document["format"], 1);
        assert_eq!(document["left_out"], Value::Array(Vec::new()));

        let rows = document["results"].as_array().unwrap();
        let cases = QUICK_SIZES.map(|bytes| STRATEGIES.map(|strategy| (bytes, strategy))).concat();
        assert_eq!(rows.len(), cases.len());
        for (row, (bytes, strategy)) in rows.iter().zip(cases) {
            assert_eq!(row["device"], device.name());
            assert_eq!(row["selector"], device.selector());
            assert_eq!(row["workload"], "round_trip");
            assert_eq!(row["strategy"], strategy);
            assert_eq!(row["bytes"], bytes);
            assert_eq!(row["verified"], true);
            for key in ["median", "upload", "kernel", "download", "resident_kernel"] {
                assert!(row[format!("{key}_seconds")].is_f64(), "{key} in {row}");
            }
            assert!(row["resident_speed_vs_device_array"].is_f64(), "{row}");
            let compared = matches!(strategy, "staged_copy" | "pinned_copy");
            assert_eq!(row["upload_speed_vs_plain"].is_f64(), compared, "{row}");
        }
    }
}

#[test]
fn with_no_opencl_driver_the_table_names_a_winner_at_each_size() {
    let no_drivers = tempfile::tempdir().unwrap();
    let text = stdout(usm(&["bench", "--quick"]).env("OCL_ICD_VENDORS", no_drivers.path()));
    let winners = text.lines().filter(|line| line.ends_with("<- winner"));
    let sizes: Vec<_> = winners.map(|line| line[..7].trim()).collect();
    assert_eq!(sizes, ["4 KiB", "64 KiB", "1 MiB", "16 MiB"], "{text}");
    for expected in ["At 16 MiB:", "the speed of the plain upload", "its speed on a device array"] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn devices_lists_every_device_and_every_absence() {
    let text = stdout(usm(&["devices"]).env("USM_DEVICE", "host"));
    for device in Device::all() {
        let mark = if device.backend() == "host" { "  (selected)" } else { "" };
        let heading = format!("{}  {}{mark}\n", device.selector(), device.name());
        assert!(text.contains(&heading) && text.contains(device.memory_mode()), "{text}");
    }
    for absence in Device::absences() {
        let line = format!("{}  absent: {}", absence.backend(), absence.reason());
        assert!(text.contains(&line), "{text}");
    }
}

// Only Linux's OpenCL loader finds its drivers through this folder.
#[cfg(target_os = "linux")]
#[test]
fn with_no_opencl_driver_devices_gives_the_reason() {
    let no_drivers = tempfile::tempdir().unwrap();
    let text = stdout(usm(&["devices"]).env("OCL_ICD_VENDORS", no_drivers.path()));
    assert!(text.contains("host:0") && !text.contains("opencl:0"), "{text}");
    assert!(text.contains("opencl  absent: the OpenCL loader"), "{text}");
}

#[test]
fn an_unknown_device_fails_and_lists_the_choices() {
    for command in ["bench", "devices"] {
        let output = usm(&[command]).env("USM_DEVICE", "abacus").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(message.contains("USM_DEVICE") && message.contains("`abacus`"), "{message}");
        for device in Device::all() {
            assert!(message.contains(&device.selector()), "{message}");
        }
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    for arguments in [&["devices"][..], &["bench", "--quick"], &["bench", "--quick", "--json"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = usm(arguments).env("USM_DEVICE", "host").stdout(writer).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    }
}
