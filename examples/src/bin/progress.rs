//! A live progress counter: the host reads an atomic while the kernel is still adding to it.
//!
//! It finds the longest Collatz sequence that starts below a bound. It needs a device that shares
//! atomics with the host, and takes the first that does unless `USM_DEVICE` names one.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use usm::prelude::*;

const STARTS: usize = 3_000_000;

/// How many numbers a work-item tries between two reports.
const STRIDE: usize = 1000;

#[function]
fn steps(start: u64) -> u32 {
    let (mut n, mut count) = (start, 0);
    while n > 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        count += 1;
    }
    count
}

#[kernel]
fn search(item: Item, longest: &mut u32, done: &[Cell<u32>]) {
    let first = item.id()[0] * STRIDE;
    *longest = (first..first + STRIDE).map(|start| steps(start as u64)).fold(0, u32::max);
    done[0].fetch_add(STRIDE as u32);
}

fn main() -> Result<()> {
    let device = match std::env::var_os("USM_DEVICE") {
        Some(_) => Device::best()?,
        None => (Device::all().into_iter())
            .find(|device| device.supports(Capability::HostAtomics))
            .context("no device shares atomics with the host")?,
    };
    let q = Queue::new(&device)?;
    let mut done = AtomicArray::zeroed(&q, 1)?;
    let mut longest = DeviceArray::zeroed(&q, STARTS / STRIDE)?;

    let searching = q.launch(longest.len(), search(&mut longest, &mut done))?;
    while !searching.is_complete() {
        println!("{:>7} of {STARTS}", done[0].atomic(Relaxed, Scope::Device).load());
        std::thread::sleep(Duration::from_millis(100));
    }

    let longest = longest.to_vec()?.into_iter().max().unwrap_or_default();
    ensure!(done[0].get() as usize == STARTS, "the counter ended at {}", done[0].get());
    println!("the longest takes {longest} steps, on {}", device.name());
    Ok(())
}
