//! Running a test again in a process of its own.

use std::process::Command;

/// A driver that brings its own C library is started through the script in `USM_OPENCL_RUN`. The
/// current executable is then that library's loader, and only the first argument names the test.
pub(crate) fn this_program() -> Command {
    let Some(script) = std::env::var_os("USM_OPENCL_RUN") else {
        return Command::new(std::env::current_exe().unwrap());
    };
    let mut command = Command::new(script);
    command.arg(std::env::args_os().next().unwrap());
    command
}
