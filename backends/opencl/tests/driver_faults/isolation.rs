//! Trying, in a child process, what may crash or never end.

use std::process::Stdio;
use std::time::{Duration, Instant};

use opencl3::device::Device;

use crate::child::this_program;
use crate::rig::Outcome;

/// Set in a child, to the name of the device that it is to try.
const CHILD: &str = "USM_FAULTS_DEVICE";

/// How a child exits. Any other code means that it never got as far as the attempt.
const RIGHT: i32 = 40;
const WRONG: i32 = 41;

pub(crate) fn is_child() -> bool {
    std::env::var_os(CHILD).is_some()
}

/// Whether `attempt` says no, fails, crashes or outlasts `limit`. The child runs the current test
/// again, as far as this call for the same device.
pub(crate) fn goes_wrong(
    device: &Device,
    limit: Duration,
    attempt: impl FnOnce() -> Outcome<bool>,
) -> Outcome<bool> {
    match std::env::var(CHILD) {
        Ok(name) if name == device.name()? => {
            for variable in ["OCLGRIND_BUILD_OPTIONS", "OCLGRIND_LOG"] {
                // SAFETY: the child runs this one test, and no driver is at work yet.
                unsafe { std::env::remove_var(variable) };
            }
            std::process::exit(if attempt().unwrap_or(false) { RIGHT } else { WRONG })
        }
        Ok(_) => return Ok(false),
        Err(_) => {}
    }
    let (test, start) = (std::thread::current(), Instant::now());
    let mut child = this_program()
        .args([test.name().ok_or("the test has no name")?, "--exact"])
        .env(CHILD, device.name()?)
        // Any core dump lands here, and not among the sources.
        .current_dir(env!("CARGO_TARGET_TMPDIR"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    while child.try_wait()?.is_none() && start.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill()?;
    match child.wait()?.code() {
        Some(RIGHT) => Ok(false),
        Some(WRONG) | None => Ok(true),
        Some(code) => Err(format!("the child exited with {code}").into()),
    }
}
