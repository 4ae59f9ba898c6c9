//! What kernels print, and the source that is dumped for them.

use std::fs;

use usm::Result;
use usm::prelude::*;

use crate::children::{files, run};

#[kernel]
fn report(item: Item, scale: f32) {
    let ([i], offset) = (item.id(), -3i8);
    println!("item {i}: {} {:.2} {{100%}} \"{0}\" {}", offset, scale * 1.5, u64::MAX);
}

pub(crate) fn child() -> Result<()> {
    Queue::new(&Device::best()?)?.launch(1, report(0.5))?.wait()
}

pub(crate) fn kernels_print(device: &str) {
    assert_eq!(
        run("print", &[("USM_DEVICE", &device)]),
        "item 0: -3 0.75 {100%} \"-3\" 18446744073709551615\n"
    );
}

pub(crate) fn the_dump_keeps_the_users_names(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    run("compute", &[("USM_DEVICE", &device), ("USM_DUMP", &folder.path().join("new"))]);
    let files = files(&folder.path().join("new"));
    let extensions = Vec::from_iter(files.iter().map(|file| file.extension().unwrap()));
    assert!(
        files.len() == 2 && extensions.contains(&"ir".as_ref()),
        "the IR and the source: {files:?}"
    );
    for (file, extension) in files.iter().zip(extensions) {
        // SPIR-V has the names as text too, but no comment where a function was inlined.
        let source = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        let names = ["churn", "rounds", "running_state"];
        assert!(names.iter().all(|name| source.contains(name)), "{source}");
        assert!(source.contains("stir") || extension == "spv", "{source}");
    }
}
