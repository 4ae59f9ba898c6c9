//! Starting without drivers, or with broken ones.

use std::fs;

use usm::Result;
use usm::prelude::*;

use crate::children::{Variables, compute, run};

/// Lists the absences, and works on the host. As under `panic=abort`, any panic ends the process,
/// even one that would be caught.
pub(crate) fn child() -> Result<()> {
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::abort();
    }));
    for absence in Device::absences() {
        println!("{}: {}", absence.backend(), absence.reason());
    }
    assert_eq!(Device::all(), [Device::select("host")?]);
    compute(Device::best()?)
}

pub(crate) fn missing_drivers_are_absences(_: &str) {
    // The OpenCL loader is told of one driver, whose library does not exist.
    let vendors = tempfile::tempdir().unwrap();
    let library = vendors.path().join("libmissing.so");
    fs::write(vendors.path().join("missing.icd"), library.to_str().unwrap()).unwrap();
    let variables: Variables<'_> = &[
        ("OCL_ICD_VENDORS", &vendors.path()),
        ("ZE_ENABLE_ALT_DRIVERS", &library),
        ("CUDA_VISIBLE_DEVICES", &""),
    ];
    let absences = run("start", variables);
    let reasons = Vec::from_iter(absences.lines().filter_map(|line| line.split_once(": ")));
    let given = Vec::from_iter(reasons.iter().filter(|line| !line.1.is_empty()).map(|line| line.0));
    assert_eq!(given, ["cuda", "level-zero", "opencl"], "{absences}");
}

pub(crate) fn broken_libraries_are_absences(_: &str) {
    // The C library is a real one that has none of the drivers' functions.
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let real = maps
        .split_whitespace()
        .find(|word| word.contains("/libc.so") || word.contains("/libc-"))
        .unwrap();
    for (contents, reason) in [(Vec::new(), "cannot be loaded"), (fs::read(real).unwrap(), "lacks")]
    {
        let folder = tempfile::tempdir().unwrap();
        let names = ["libOpenCL.so.1", "libcuda.so", "libcuda.so.1", "libze_loader.so.1"];
        names.iter().for_each(|name| fs::write(folder.path().join(name), &contents).unwrap());
        let variables: Variables<'_> = &[("LD_LIBRARY_PATH", &folder.path())];
        let absences = run("start", variables);
        assert_eq!(absences.lines().filter(|line| line.contains(reason)).count(), 3, "{absences}");
    }
}
