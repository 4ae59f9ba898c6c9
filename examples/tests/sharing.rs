//! Runs the examples of shared memory on every device. Each checks its own result.

use std::process::Command;

use usm::{Capability, Device};

/// What the program prints last, if the device has what it needs. If not, it has to say so.
fn last_line(program: &str, device: &Device, needs: Capability, complaint: &str) -> Option<String> {
    let output = Command::new(program).env("USM_DEVICE", device.selector()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.success(), device.supports(needs), "{device:?}: {stderr}");
    assert!(output.status.success() || stderr.contains(complaint), "{stderr}");
    String::from_utf8(output.stdout).unwrap().lines().last().map(Into::into)
}

#[test]
fn progress_finds_the_longest_sequence() {
    for device in Device::all() {
        let line =
            last_line(env!("CARGO_BIN_EXE_progress"), &device, Capability::HostAtomics, "atomics");
        assert!(line.as_ref().is_none_or(|line| line.contains("takes 559 steps")), "{line:?}");
    }
}

#[test]
fn tree_copies_only_where_kernels_cannot_use_system_memory() {
    for device in Device::all() {
        let line =
            last_line(env!("CARGO_BIN_EXE_tree"), &device, Capability::Addresses, "addresses");
        let is_in_place = device.supports(Capability::SystemMemory);
        assert!(
            line.as_ref().is_none_or(|line| line.ends_with("copying 0 bytes") == is_in_place),
            "{line:?}"
        );
    }
}
