//! What the first launch of a process costs, with and without the kernel cache.

use std::error::Error;
use std::process::Command;

use usm::prelude::*;
use usm_benches::sample::{Samples, collect, time, verified};

use crate::{noise, queue};

#[kernel]
fn scramble(item: Item, value: &mut u32) {
    *value = noise(item.id()[0]);
}

/// One sample, which ends when the kernel has run. The device is open beforehand.
pub(crate) fn first_launch() -> Samples {
    let q = queue()?;
    let mut array = DeviceArray::zeroed(&q, 1024)?;
    let seconds = time(|| q.launch(1024, scramble(&mut array))?.wait())?;
    verified(vec![seconds], array.to_vec()?.into_iter().eq((0..1024).map(noise)))
}

pub(crate) fn in_new_processes<const WARM: bool>() -> Samples {
    let kept = tempfile::tempdir()?;
    collect(|| -> Result<f64, Box<dyn Error>> {
        let fresh = tempfile::tempdir()?;
        let cache = if WARM { kept.path() } else { fresh.path() };
        let mut child = Command::new(std::env::current_exe()?);
        let output = child.arg("first_launch").env("USM_CACHE", cache).output()?;
        match String::from_utf8(output.stdout)?.strip_prefix("first_launch ") {
            Some(seconds) => Ok(seconds.trim().parse()?),
            None => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    })
}
