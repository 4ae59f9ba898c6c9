//! Compares every device with the oracle, on the kernels that were built or on the seeds given.
//!
//! With `--indices`, it runs only index kernels.

use std::process::ExitCode;

use usm::Device;
use usm_fuzz::{Agreement, CASES, Case, devices, hide_faults, indices};

/// The kernels of each family.
type Chosen = (Vec<&'static Case>, Vec<&'static indices::Case>);

fn chosen() -> Result<Chosen, String> {
    let (flags, arguments): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument == "--indices");
    let mut general: Vec<_> = CASES.iter().filter(|_| flags.is_empty()).collect();
    let mut indexing: Vec<_> = indices::CASES.iter().collect();
    let built: [Vec<_>; 2] = [
        general.iter().map(|case| case.seed).collect(),
        indexing.iter().map(|case| case.seed).collect(),
    ];
    if built.iter().all(Vec::is_empty) {
        return Err("no such kernel was built".into());
    }
    let mut seeds = Vec::new();
    for argument in &arguments {
        let range = match argument.split_once("..") {
            Some((first, end)) => first.parse().ok().zip(end.parse().ok()),
            None => argument.parse().ok().map(|seed: u64| (seed, seed.saturating_add(1))),
        };
        let is_built = |seed| built.iter().any(|family| family.contains(&seed));
        match range.map(|(first, end)| first..end) {
            Some(range) if !range.is_empty() && range.clone().all(is_built) => seeds.extend(range),
            _ => {
                let ends = built.iter().filter_map(|family| family.first().zip(family.last()));
                let ends: Vec<_> = ends.map(|(first, last)| format!("{first} to {last}")).collect();
                let ends = ends.join(" and ");
                return Err(format!("`{argument}` is not among the seeds that were built, {ends}"));
            }
        }
    }
    if !arguments.is_empty() {
        general.retain(|case| seeds.contains(&case.seed));
        indexing.retain(|case| seeds.contains(&case.seed));
    }
    Ok((general, indexing))
}

/// Returns whether the device agreed on every general kernel.
fn compare_general(device: &Device, cases: &[&Case]) -> bool {
    let (mut failed, mut faults, mut absences) = (0, 0, 0);
    let fitting: Vec<_> = cases.iter().filter(|case| case.fits(device)).collect();
    for case in &fitting {
        match case.compare(device) {
            Ok(agreement) => {
                faults += usize::from(agreement != Agreement::Values);
                absences += usize::from(agreement == Agreement::Absence);
            }
            Err(report) => {
                println!("{report}");
                failed += 1;
            }
        }
    }
    let (passed, name, backend) = (fitting.len() - failed, device.name(), device.backend());
    let skipped = cases.len() - fitting.len();
    println!(
        "random kernels: {passed} passed, {failed} failed and {skipped} need more, on {name} \
         ({backend}); {faults} faulted on both, {absences} of them at a missed barrier"
    );
    failed == 0 && passed > 0
}

/// Returns whether the device agreed on every index kernel.
fn compare_indexing(device: &Device, cases: &[&indices::Case]) -> bool {
    let mut tally = indices::Tally::default();
    let reports = cases.iter().filter_map(|case| case.compare(device, &mut tally).err());
    let failed = reports.inspect(|report| println!("{report}")).count();
    let (passed, name, backend) = (cases.len() - failed, device.name(), device.backend());
    println!(
        "random kernels: {passed} index kernels passed and {failed} failed, on {name} \
         ({backend}); {tally}"
    );
    failed == 0
}

/// Returns whether every device agreed on every kernel.
fn run() -> Result<bool, String> {
    let ((general, indexing), devices, mut agreed) = (chosen()?, devices(), true);
    if devices.is_empty() {
        return Err("`USM_DEVICE` names no device".into());
    }
    hide_faults();
    for device in &devices {
        agreed &= general.is_empty() || compare_general(device, &general);
        agreed &= indexing.is_empty() || compare_indexing(device, &indexing);
    }
    Ok(agreed)
}

fn main() -> ExitCode {
    match run() {
        Ok(agreed) => ExitCode::from(u8::from(!agreed)),
        Err(reason) => {
            eprintln!("error: {reason}");
            ExitCode::from(2)
        }
    }
}
