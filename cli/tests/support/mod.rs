use std::process::{Command, Output};

pub(crate) fn usm(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_usm"));
    command.args(arguments).env_remove("USM_DEVICE");
    command
}

/// The standard output of a run that succeeds, and draws no progress bar into a pipe.
pub(crate) fn stdout(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(status.success(), "{status}: {stderr}");
    assert!(!stderr.contains(['\r', '\x1b']), "{stderr:?}");
    String::from_utf8(stdout).unwrap()
}
