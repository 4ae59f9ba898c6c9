//! Starting children, and the work that several of them do.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use usm::Result;
use usm::prelude::*;

/// A child that takes longer than this has hung.
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub(crate) type Variables<'a> = &'a [(&'a str, &'a dyn AsRef<OsStr>)];

pub(crate) type Work = (Device, Queue, SharedArray<u32>, Event, Gate);

#[function]
fn stir(state: u32) -> u32 {
    state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223) % 0xffff_fffb
}

#[kernel]
fn churn(rounds: u32, value: &mut u32) {
    let mut running_state = *value;
    for _ in 0..rounds {
        running_state = stir(running_state);
    }
    *value = running_state;
}

/// Leaves one kernel running, and one behind a closed gate.
pub(crate) fn start_work(device: Device) -> Result<Work> {
    let q = Queue::new(&device)?;
    let (mut a, gate) = (SharedArray::zeroed(&q, 4096)?, Gate::new());
    let event = q.launch(4096, churn(2000, &mut a))?;
    q.command().after(&gate.event()).launch(4096, churn(1, &mut a))?;
    Ok((device, q, a, event, gate))
}

pub(crate) fn compute(device: Device) -> Result<()> {
    let (_, _, a, _, gate) = start_work(device)?;
    gate.open();
    assert_eq!(a.to_vec()?, [(0..2001).fold(0, |state, _| stir(state)); 4096]);
    Ok(())
}

/// A child that is running.
#[must_use]
pub(crate) struct Started(String, Child);

pub(crate) fn start(role: &str, variables: Variables<'_>) -> Started {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env("CHILD_ROLE", role).env("USM_CACHE", "off").env_remove("USM_DEVICE");
    command.envs(variables.iter().map(|(name, value)| (name, value.as_ref())));
    Started(role.into(), command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
}

impl Started {
    /// What the child prints, which fits a pipe. It has to end well, quietly and in time.
    #[track_caller]
    pub(crate) fn finish(self) -> String {
        let (Self(role, mut child), deadline) = (self, Instant::now() + TIME_LIMIT);
        while child.try_wait().unwrap().is_none() {
            if Instant::now() > deadline {
                child.kill().unwrap();
                panic!("{role}: it did not end within {TIME_LIMIT:?}");
            }
            thread::sleep(Duration::from_millis(2));
        }
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(status.success() && stderr.is_empty(), "{role}: {status}: {stderr}");
        String::from_utf8(stdout).unwrap()
    }
}

#[track_caller]
pub(crate) fn run(role: &str, variables: Variables<'_>) -> String {
    start(role, variables).finish()
}

pub(crate) fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}
