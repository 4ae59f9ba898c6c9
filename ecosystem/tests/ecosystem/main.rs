//! `usm` with other crates, on every device.

mod complex;
mod graphics;
mod guards;
mod matrices;

use usm::prelude::*;

/// Runs `test` on each device, or only on the one that `USM_DEVICE` names.
fn on_each_device(test: impl Fn(&Queue) -> usm::Result<()>) {
    let chosen = std::env::var_os("USM_DEVICE").map(|_| vec![Device::best().unwrap()]);
    for device in chosen.unwrap_or_else(Device::all) {
        println!("on {device:?}");
        test(&Queue::new(&device).unwrap()).unwrap();
    }
}
