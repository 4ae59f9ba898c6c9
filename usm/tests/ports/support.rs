//! The devices that a port runs on.

use std::io::Write;

use usm::prelude::*;

/// Runs a port on each device that has all it `needs`.
#[track_caller]
pub(crate) fn on_each_device(needs: &[Capability], port: impl Fn(&Queue) -> usm::Result<()>) {
    let is_chosen = std::env::var_os("USM_DEVICE").is_some_and(|value| !value.is_empty());
    for device in if is_chosen { vec![Device::best().unwrap()] } else { Device::all() } {
        if let Some(lack) = needs.iter().find(|&&need| !device.supports(need)) {
            let test = std::panic::Location::caller();
            // `eprintln!` would be captured, and so never seen.
            let _ =
                writeln!(std::io::stderr(), "skipped: {test}, as {} lacks {lack:?}", device.name());
            continue;
        }
        println!("on {}", device.name());
        port(&Queue::new(&device).unwrap()).unwrap();
    }
}
