//! The whole suite on every device and on a simulated discrete one, and the runtime's cases in
//! each other simulated mode. Where `ptxas` is installed, the simulated discrete device also has it
//! assemble every kernel's PTX, which is not run.

use std::process::ExitCode;
use std::sync::Arc;

use usm::Device;
use usm_conformance::{RUNS_4_BILLION_ITEMS, Selection};
use usm_simulated::{Mode, Simulated, lack_of_ptxas};

/// Each habit of a driver is on in some modes, and off in others.
fn simulate(mode: Mode) -> Arc<Simulated> {
    let builder = Simulated::builder(mode).seed(mode as u64).reuses_addresses(true);
    let builder = match mode {
        Mode::Discrete => builder.taking_ptx().free_waits_for_idle(true).native_recordings(true),
        Mode::FineGrained => builder.needs_flush(true).max_fill_pattern(128),
        Mode::System => builder.late_reports(true).reuses_addresses(false).streams(1, 0),
        Mode::CoarseGrained => builder.needs_flush(true).late_reports(true),
        Mode::NoConcurrentAccess => builder.indirect_access_uses_all(true).max_fill_pattern(1),
        Mode::DeviceAddresses => builder.native_recordings(true).late_reports(true),
        Mode::PlainBuffers => builder.free_waits_for_idle(true).max_groups([7, 1000, 1 << 30]),
    };
    builder.build()
}

fn main() -> ExitCode {
    let devices = Device::all();
    let mut missing =
        Vec::from_iter(lack_of_ptxas().map(|reason| format!("assembling PTX: {reason}")));
    if !devices.iter().any(|device| device.backend() == "opencl") {
        missing.push("OpenCL: there is no device".into());
    }
    missing.iter().for_each(|reason| println!("skipped {reason}"));

    // Many cases fault on purpose.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !usm_simulated::is_in_kernel() {
            report(panic);
        }
    }));

    let simulated = Mode::ALL.map(|mode| (mode, simulate(mode)));
    let real = devices.into_iter().map(Selection::whole);
    let imitated = simulated.iter().map(|(mode, driver)| {
        let device = usm::__private::device_on(driver.clone());
        match mode {
            Mode::Discrete => Selection::whole(device),
            // A simulated device runs that case on one thread, and its mode makes no difference.
            _ => Selection { device, prefix: "runtime::", too_costly: &[RUNS_4_BILLION_ITEMS] },
        }
    });
    let selections = Vec::from_iter(real.chain(imitated));
    let filters: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let tally = usm_conformance::run(&selections, &usm_conformance::cases(&filters));

    let mut is_clean = true;
    for (mode, driver) in simulated {
        for violation in driver.violations() {
            println!("FAILED in the simulated mode {mode:?}: {violation}");
            is_clean = false;
        }
    }
    let is_complete = missing.is_empty() || std::env::var("CI").as_deref() != Ok("true");
    if tally.failed == 0 && is_clean && is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
