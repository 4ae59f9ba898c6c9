//! Runs the `usm` binary as a user would.

mod support;

use support::{stdout, usm};
use usm::Device;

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
    for arguments in ["devices", "bench", "bench --csv", "bench --quick --sizes 4k --json"] {
        let arguments = &Vec::from_iter(arguments.split(' '));
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = usm(arguments).env("USM_DEVICE", "host").stdout(writer).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    }
}
