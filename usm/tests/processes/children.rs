//! Starting children, and the work that several of them do.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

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

/// A child that is running, with its role, and the files of its stdout and stderr.
#[must_use]
pub(crate) struct Started(String, Child, [File; 2]);

pub(crate) fn start(role: &str, variables: Variables<'_>) -> Started {
    let mut command = crate::itself::command();
    command.env("CHILD_ROLE", role).env("USM_CACHE", "off").env_remove("USM_DEVICE");
    command.envs(variables.iter().map(|(name, value)| (name, value.as_ref())));
    let files = [(); 2].map(|()| tempfile::tempfile().unwrap());
    let [stdout, stderr] = files.each_ref().map(|file| file.try_clone().unwrap());
    Started(role.into(), command.stdout(stdout).stderr(stderr).spawn().unwrap(), files)
}

impl Started {
    /// The child's stdout. It has to end well and in time, and to say nothing on stderr, unless that
    /// it dropped the gate of [`start_work`].
    #[track_caller]
    pub(crate) fn finish(self) -> String {
        let (role, [stdout, stderr]) = (self.0.clone(), self.outputs());
        let is_of_the_gate = |line: &str| line.contains("unnoticed: a gate was dropped");
        assert!(stderr.lines().all(is_of_the_gate), "{role}: {stderr}");
        stdout
    }

    /// The child's stdout and stderr. It has to end well and in time.
    #[track_caller]
    pub(crate) fn outputs(self) -> [String; 2] {
        let (Self(role, mut child, files), deadline) = (self, Instant::now() + TIME_LIMIT);
        while child.try_wait().unwrap().is_none() {
            if Instant::now() > deadline {
                child.kill().unwrap();
                panic!("{role}: it did not end within {TIME_LIMIT:?}");
            }
            thread::sleep(Duration::from_millis(2));
        }
        let outputs = files.map(|mut file| {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
            text
        });
        let status = child.wait().unwrap();
        assert!(status.success(), "{role}: {status}: {}", outputs[1]);
        outputs
    }
}

#[track_caller]
pub(crate) fn run(role: &str, variables: Variables<'_>) -> String {
    start(role, variables).finish()
}

pub(crate) fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}
