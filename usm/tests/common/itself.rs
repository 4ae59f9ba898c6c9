//! Starting the test's own program again.

use std::env;
use std::process::Command;

/// `USM_TEST_EMULATOR` names what it is started through, if it is for another processor.
pub(crate) fn command() -> Command {
    let program = env::current_exe().unwrap();
    let Some(emulator) = env::var_os("USM_TEST_EMULATOR") else { return Command::new(program) };
    let mut command = Command::new(emulator);
    command.arg(program);
    command
}
