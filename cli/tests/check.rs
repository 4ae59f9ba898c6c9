//! Runs `usm check` as a user would, with drivers that work and children that do not.

use std::process::{Command, Output};

use serde_json::Value;
use usm::Device;

/// It takes half a second or more on any processor, as it waits for threads to be added.
const SLOW: &str = "a_hundred_host_tasks_each_block_on_a_later_one";
const QUICK: &str = "lengths_have_to_match/device";
const LATER: &str = "a_vector_is_copied_out";

fn check(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_usm"));
    command.arg("check").args(arguments).env_remove("USM_DEVICE").env_remove("USM_OPENCL_MEMORY");
    command
}

fn outcomes(run: &Value) -> Vec<&str> {
    run["cases"].as_array().unwrap().iter().map(|case| case["outcome"].as_str().unwrap()).collect()
}

fn document(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn every_device_is_checked_in_each_mode_that_it_offers() {
    let output = check(&["--json", QUICK, LATER]).output().unwrap();
    let document = document(&output);
    assert!(
        output.status.success() && document["ok"] == true && document["format"] == 1,
        "{document}"
    );
    let mut runs = document["runs"].as_array().unwrap().iter();
    for device in Device::all() {
        let offered = device.details().find(|(label, _)| *label == "modes");
        let modes = offered.map_or(vec![None], |(_, modes)| modes.split(", ").map(Some).collect());
        let mut described = Vec::new();
        for (mode, run) in modes.into_iter().zip(runs.by_ref()) {
            assert_eq!((run["device"].as_str(), run["mode"].as_str()), (Some(device.name()), mode));
            assert_eq!(outcomes(run), ["passed"; 2]);
            assert!(!described.contains(&&run["memory_mode"]), "the mode was not forced: {run}");
            described.push(&run["memory_mode"]);
        }
        assert_eq!(described[0], device.memory_mode());
    }
    assert!(runs.next().is_none());
}

#[test]
fn a_case_that_hangs_is_a_line_in_the_matrix_and_the_rest_still_run() {
    let output = check(&["--time-limit", "0.000001", SLOW, LATER])
        .env("USM_DEVICE", "host")
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text.contains("[1] host:0") && !text.contains("[2]"), "{text}");
    assert!(
        text.contains(&format!("[1] TIMED OUT runtime::deadlocks::{SLOW}: it did not end")),
        "{text}"
    );
    let row = |area| text.lines().find_map(|line| line.strip_prefix(area)).map(str::trim);
    assert!(
        row("runtime::deadlocks") == Some("1 FAIL") && row("runtime::sharing").is_some(),
        "{text}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_crash_is_a_line_in_the_report_and_the_rest_still_run() {
    let parent = check(&["--json", SLOW, LATER])
        .env("USM_DEVICE", "host")
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    // A case has a thread of its own, whose name starts as the case's does.
    let is_in_a_case = |process: &std::path::Path| {
        let read = |path: std::path::PathBuf| std::fs::read_to_string(path).unwrap_or_default();
        read(process.join("status")).contains(&format!("PPid:\t{}\n", parent.id()))
            && std::fs::read_dir(process.join("task"))
                .into_iter()
                .flatten()
                .flatten()
                .any(|thread| read(thread.path().join("comm")).starts_with("runtime::deadl"))
    };
    let search = |_| {
        std::fs::read_dir("/proc").unwrap().flatten().find(|process| is_in_a_case(&process.path()))
    };
    let child = (0..10_000).find_map(search).expect("a child that runs the slow case");
    // A driver may have installed handlers for any other signal.
    let abort = format!("kill -KILL {}", child.file_name().display());
    assert!(Command::new("sh").args(["-c", &abort]).status().unwrap().success());

    let output = parent.wait_with_output().unwrap();
    let run = &document(&output)["runs"][0];
    assert_eq!((output.status.code(), outcomes(run)), (Some(1), vec!["crashed", "passed"]));
    assert!(run["cases"][0]["detail"].as_str().unwrap().contains("SIGKILL"), "{run}");
}

#[test]
fn bad_arguments_are_explained() {
    let complaint = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(complaint(&mut check(&[QUICK, "nonesuch"])).contains("no case has `nonesuch`"));
    assert!(complaint(&mut check(&["--time-limit", "0"])).contains("positive number"));
    assert!(complaint(check(&[]).env("USM_DEVICE", "abacus")).contains("the choices are"));
}

#[test]
fn a_mistyped_mode_is_no_pass() {
    let output = check(&["runtime::"]).env("USM_OPENCL_MEMORY", "buffer").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains("USM_OPENCL_MEMORY=buffer"), "{output:?}");
}
