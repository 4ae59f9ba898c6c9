//! The source that is dumped for kernels.

use std::fs;

use crate::children::{files, run};

pub(crate) fn the_dump_keeps_the_users_names(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    run("compute", &[("USM_DEVICE", &device), ("USM_DUMP", &folder.path().join("new"))]);
    let mut files = files(&folder.path().join("new"));
    // Whether the two launches meet is a matter of timing.
    files.retain(|file| file.extension().unwrap() != "fusion");
    let extensions = Vec::from_iter(files.iter().map(|file| file.extension().unwrap()));
    // The host runs what rustc has compiled, so it has strategies in place of a source.
    assert!(
        files.len() == 3 && ["ir", "checks"].iter().all(|own| extensions.contains(&own.as_ref())),
        "the IR, the checks and the source: {files:?}"
    );
    for (file, extension) in files.iter().zip(extensions) {
        if extension == "checks" {
            assert_eq!(fs::read_to_string(file).unwrap(), "No check remains.\n");
            continue;
        }
        if extension == "strategies" {
            let text = fs::read_to_string(file).unwrap();
            assert!(device.starts_with("host") && text.starts_with("Strategies: "), "{text}");
            continue;
        }
        // SPIR-V has the names as text too, but no comment where a function was inlined.
        let source = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        let names = ["churn", "rounds", "running_state"];
        assert!(names.iter().all(|name| source.contains(name)), "{source}");
        assert!(source.contains("stir") || extension == "spv", "{source}");
    }
}
