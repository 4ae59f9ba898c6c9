//! Runs each case in a process of its own, as the driver reads its settings once and may abort.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Output, exit};

use crate::rig::Rig;

const CASE: &str = "TEST_DRIVER_CASE";
/// How a child says that it reached the end of its case.
const FINISHED: i32 = 42;
/// How it says that the machine lacks something.
const ABSENT: i32 = 43;

thread_local! {
    static CASES: Cell<u32> = const { Cell::new(0) };
}

/// Cargo builds it beside the test.
pub(crate) fn driver() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libusm_level_zero_test_driver.so")
}

/// Ends a child that cannot run its case.
pub(crate) fn absent(what: &str) -> ! {
    eprintln!("skipped: {what}");
    exit(ABSENT)
}

/// Settings, without their prefix.
pub(crate) type Settings<'a> = &'a [(&'a str, &'a str)];

/// A case that ran to its end.
pub(crate) struct Run {
    pub(crate) printed: String,
    pub(crate) calls: HashMap<String, u64>,
}

/// Runs the current test again, as far as this case. There is no output in a child, or on a skip.
fn in_child(prepare: impl FnOnce(&mut Command), case: impl FnOnce()) -> Option<Output> {
    let number = CASES.replace(CASES.get() + 1).to_string();
    if let Ok(wanted) = std::env::var(CASE) {
        if wanted == number {
            case();
            exit(FINISHED);
        }
        return None;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([&test, "--exact", "--include-ignored", "--nocapture"]).env(CASE, number);
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("ZE_TEST_DRIVER_")) {
        command.env_remove(name);
    }
    prepare(&mut command);
    let output = command.output().unwrap();
    if output.status.code() == Some(ABSENT) {
        std::io::stderr().write_all(&output.stderr).unwrap();
        assert!(std::env::var("CI").as_deref() != Ok("true"), "nothing may be skipped in CI");
        return None;
    }
    Some(output)
}

fn set(command: &mut Command, settings: Settings<'_>) {
    command.envs(settings.iter().map(|(name, value)| (format!("ZE_TEST_DRIVER_{name}"), value)));
}

/// Asserts that a case reaches its end.
pub(crate) fn finishes(
    settings: Settings<'_>,
    variables: &[(&str, &str)],
    case: impl FnOnce(),
) -> Option<Run> {
    // A child exits without dropping anything, so it must make no file.
    let mut record = None;
    let prepare = |command: &mut Command| {
        set(command, settings);
        let path = record.insert(tempfile::NamedTempFile::new().unwrap()).path();
        command.envs(variables.iter().copied()).env("ZE_TEST_DRIVER_CALLS", path);
    };
    let output = in_child(prepare, case)?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(FINISHED), "{printed}");
    let mut calls = HashMap::new();
    for line in std::fs::read_to_string(record?.path()).unwrap().lines() {
        let (name, count) = line.split_once(' ').unwrap();
        *calls.entry(name.into()).or_default() += count.parse::<u64>().unwrap();
    }
    Some(Run { printed, calls })
}

pub(crate) fn passes(settings: Settings<'_>, case: impl FnOnce(&Rig)) -> Option<Run> {
    finishes(settings, &[], || case(&Rig::direct()))
}

/// Asserts that the driver aborts a case, with a violation that has these words.
#[track_caller]
pub(crate) fn caught(words: &str, case: impl FnOnce(&Rig)) {
    caught_with(&[], words, case);
}

#[track_caller]
pub(crate) fn caught_with(settings: Settings<'_>, words: &str, case: impl FnOnce(&Rig)) {
    let Some(output) = in_child(|command| set(command, settings), || case(&Rig::direct())) else {
        return;
    };
    let printed = String::from_utf8_lossy(&output.stderr);
    let line = printed.lines().find(|line| line.starts_with("level-zero test driver: violation: "));
    assert!(line.is_some_and(|line| line.contains(words)), "no `{words}` in:\n{printed}");
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
}
