//! What is particular to the host back end: its strategies, its threads, and its race detector.

mod arguments;
mod cuts;
#[path = "../common/itself.rs"]
mod itself;
mod kernels_with_races;
mod lockstep;
mod races;
mod small_commands;

use usm::prelude::*;

fn queue() -> Queue {
    Queue::new(&Device::select("host").unwrap()).unwrap()
}

/// A process reads its settings once. So this runs the calling test again in one that has these variables,
/// and returns what that prints. There it returns `None`.
fn again_with(variables: &[(&str, &str)]) -> Option<String> {
    if std::env::var_os("USM_TEST_CHILD").is_some() {
        return None;
    }
    let mut command = itself::command();
    command.args([
        std::thread::current().name().unwrap(),
        "--exact",
        "--nocapture",
        "--include-ignored",
    ]);
    let output =
        command.env("USM_TEST_CHILD", "1").envs(variables.iter().copied()).output().unwrap();
    let [text, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        output.status.success() && text.contains("1 passed"),
        "with {variables:?}:\n{text}{errors}"
    );
    Some(text)
}

#[kernel]
fn clear(x: &mut u32) {
    *x = 0;
}

#[test]
fn a_setting_that_is_not_understood_is_an_error_which_lists_the_choices() {
    let settings = [("USM_CHECK_RACES", "yes"), ("USM_HOST_STRATEGY", "fast")];
    if settings.iter().all(|&setting| again_with(&[setting]).is_some()) {
        return;
    }
    let q = queue();
    let error = q.launch(1, clear(&mut DeviceArray::zeroed(&q, 1).unwrap())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    let text = error.to_string();
    assert!(
        text.ends_with("`yes`; set it to `1` or `0`") || text.ends_with("or `lockstep`"),
        "{text}"
    );
}

/// What `USM_DUMP` has written for the kernels whose names start so, in files with this extension.
fn dumped(folder: &tempfile::TempDir, kernel: &str, extension: &str) -> String {
    let files = std::fs::read_dir(folder.path()).unwrap().map(|own| own.unwrap().path());
    let files = files.filter(|file| {
        file.file_name().unwrap().to_str().unwrap().starts_with(kernel)
            && file.extension().unwrap() == extension
    });
    String::from_iter(files.map(|file| std::fs::read_to_string(file).unwrap()))
}
