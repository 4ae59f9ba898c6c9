//! Runs the tutorial's commands in a shell.
#![cfg(unix)]

#[path = "../src/reader.rs"]
mod reader;

use std::process::Command;

/// In `pattern`, each `…` stands for any text.
fn fits(text: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else { return text == pattern };
    let Some(text) = text.strip_prefix(start) else { return false };
    (0..=text.len()).any(|at| text.get(at..).is_some_and(|text| fits(text, rest)))
}

#[test]
fn a_pattern_fits_only_the_whole_text() {
    assert!(fits("one two three", "one…t…e"));
    assert!(!fits("one two three", "one…two") && !fits("one two", "two…"));
}

#[test]
fn each_command_prints_what_the_tutorial_shows() {
    let (folder, stages) = (tempfile::tempdir().unwrap(), reader::stages());
    assert!(!stages.is_empty());
    for (nth, stage) in stages.iter().enumerate() {
        for example in stage.console.split("$ ").skip(1) {
            let (command, shown) = example.split_once('\n').unwrap();
            let line = command.replace("cargo run --release", &format!("\"$PLATE\" {nth}"));
            let output = Command::new("sh")
                .args(["-c", &format!("{line} 2>&1")])
                .env("PLATE", env!("CARGO_BIN_EXE_plate"))
                .env_remove("RUST_BACKTRACE")
                .current_dir(&folder)
                .output()
                .unwrap();
            let printed = String::from_utf8(output.stdout).unwrap();
            assert!(fits(&printed, shown), "`{command}` printed\n{printed}\nand not\n{shown}");
            assert_eq!(output.status.success(), !shown.contains("Error: "), "`{command}`");
        }
    }
}
