//! The devices that a port runs on, and its inputs.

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

/// The same numbers in every run, by SplitMix64.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
    }

    /// A number between 0 and 1, and neither of those.
    pub(crate) fn fraction(&mut self) -> f64 {
        (f64::from(self.bits()) + 0.5) / 2f64.powi(32)
    }
}
