//! Existing kernels, native commands and adoption, on each device that has a driver, or on the one
//! that `USM_DEVICE` names. The driver's own calls are made through other crates.

mod adoption;
mod cuda;
mod driver;
mod kernels;
mod native;
mod sources;

use usm::Result;
use usm::prelude::*;

/// Runs a test on a queue of each such device.
fn on_each(test: impl Fn(&Queue) -> Result<()>) -> Result<()> {
    let mut devices = match std::env::var_os("USM_DEVICE") {
        Some(_) => vec![Device::best()?],
        None => Device::all(),
    };
    devices.retain(|device| device.backend() != "host");
    if devices.is_empty() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "no device has a driver");
        return skip("no device has a driver");
    }
    devices.iter().try_for_each(|device| {
        println!("on {device:?}");
        test(&Queue::new(device)?)
    })
}

/// The test harness would hide `eprintln!`.
fn skip(reason: &str) -> Result<()> {
    use std::io::Write;
    std::io::stderr().write_all(format!("skipped: {reason}\n").as_bytes()).unwrap();
    Ok(())
}

#[track_caller]
fn fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[kernel]
fn count_from(item: Item, first: u32, value: &mut u32) {
    *value = first + item.id()[0] as u32;
}

#[kernel]
fn double(value: &mut u32) {
    *value *= 2;
}

#[test]
fn the_host_has_nothing_to_share() -> Result<()> {
    let q = Queue::new(&Device::select("host")?)?;
    fails(usm::interop::handles(q.device()), ErrorKind::Unsupported, "use a host task");
    // SAFETY: the body does nothing.
    fails(unsafe { q.command().native(|_, []| Ok(())) }, ErrorKind::Unsupported, "no driver");
    Ok(())
}
