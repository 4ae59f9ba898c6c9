//! Compares every device with the oracle, on the kernels that were built or on the seeds given.

use std::process::ExitCode;

use usm_fuzz::{Agreement, CASES, Case, devices, hide_faults};

fn chosen() -> Result<Vec<&'static Case>, String> {
    let find = |seed: String| {
        CASES.iter().find(|case| case.seed.to_string() == seed).ok_or_else(|| {
            let (first, last) = (CASES[0].seed, CASES[CASES.len() - 1].seed);
            format!("`{seed}` is not among the seeds that were built, {first} to {last}")
        })
    };
    let expand = |argument: String| match argument
        .split_once("..")
        .map(|(a, b)| (a.parse::<u64>(), b.parse()))
    {
        Some((Ok(first), Ok(end))) if first < end => {
            (first..end).map(|seed| seed.to_string()).collect()
        }
        _ => vec![argument],
    };
    let given =
        std::env::args().skip(1).flat_map(expand).map(find).collect::<Result<Vec<_>, _>>()?;
    Ok(if given.is_empty() { CASES.iter().collect() } else { given })
}

/// Returns whether every device agreed on every kernel.
fn run() -> Result<bool, String> {
    let (cases, devices, mut agreed) = (chosen()?, devices(), true);
    if devices.is_empty() {
        return Err("`USM_DEVICE` names no device".into());
    }
    hide_faults();
    for device in &devices {
        let (mut failed, mut faults) = (0, 0);
        let fitting: Vec<_> = cases.iter().filter(|case| case.fits(device)).collect();
        for case in &fitting {
            match case.compare(device) {
                Ok(agreement) => faults += usize::from(agreement == Agreement::Fault),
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
             ({backend}); {faults} faulted on both"
        );
        agreed &= failed == 0 && passed > 0;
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
