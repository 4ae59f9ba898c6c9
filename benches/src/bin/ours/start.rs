//! What the first launch of a process costs, with and without the kernel cache, and what a whole process does.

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
        // NVIDIA's driver keeps what it has made of PTX.
        child.env("USM_CACHE", cache).env("CUDA_CACHE_PATH", cache);
        let output = child.arg("first_launch").output()?;
        match String::from_utf8(output.stdout)?.strip_prefix("first_launch ") {
            Some(seconds) => Ok(seconds.trim().parse()?),
            None => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    })
}

/// From the start to the exit of a program in this one's folder. The first run warms the caches.
pub(crate) fn whole(name: &str) -> Samples {
    let mut program = Command::new(std::env::current_exe()?.with_file_name(name));
    // It is to choose its device as a user's would.
    program.env_remove("USM_DEVICE");
    collect(|| {
        time(|| match program.output()? {
            output if output.status.success() => Ok(()),
            output => Err(Box::<dyn Error>::from(String::from_utf8_lossy(&output.stderr))),
        })
    })
}
