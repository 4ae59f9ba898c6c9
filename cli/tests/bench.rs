//! Runs `usm bench` as a user would.

mod support;

use std::fs;
use std::process::Command;

use serde_json::Value;
use support::{stdout, usm};
use usm::{Device, raw};

const WORKLOADS: [&str; 9] = [
    "upload",
    "download",
    "round_trip",
    "many_passes",
    "in_turn",
    "sparse",
    "pipeline",
    "churn",
    "chase",
];
const STRATEGIES: [&str; 7] = [
    "plain_copy",
    "staged_copy",
    "pinned_copy",
    "host_in_place",
    "shared",
    "driver_shared",
    "driver_prefetch",
];

fn bench(arguments: &str) -> Command {
    let mut command = usm(&["bench", "--quick"]);
    command.args(arguments.split_whitespace());
    command
}

#[test]
fn json_has_a_verified_row_for_each_workload_size_and_strategy_on_every_device() {
    for device in Device::all() {
        let sizes = ["--sizes", "1 MiB,4, 4.1kB,1m", "--device", &device.selector()];
        let document: Value = serde_json::from_str(&stdout(bench("--json").args(sizes))).unwrap();
        assert_eq!((&document["format"], &document["complete"]), (&1.into(), &true.into()));
        assert_eq!(document["left_out"], Value::Array(Vec::new()));

        let offered = if raw::offers(&device, raw::Kind::Shared) { 7 } else { 5 };
        let unavailable = document["unavailable"].as_array().unwrap();
        assert!(unavailable.iter().map(|absent| &absent["strategy"]).eq(&STRATEGIES[offered..]));
        let mut rows = document["results"].as_array().unwrap().iter();
        for (index, workload) in WORKLOADS.into_iter().enumerate() {
            for bytes in [4, 4100, 1 << 20] {
                for strategy in &STRATEGIES[..offered] {
                    let row = rows.next().unwrap();
                    assert!(row["device"] == device.name() && row["selector"] == device.selector());
                    assert!(row["workload"] == workload && row["strategy"] == *strategy, "{row}");
                    assert!(row["bytes"] == bytes && row["verified"] == true, "{row}");
                    let seconds = |key| row[format!("{key}_seconds")].as_f64();
                    let spread = ["lower_quartile", "median", "upper_quartile"].map(seconds);
                    assert!(spread[0] > Some(0.0) && spread.is_sorted(), "{row}");
                    assert_eq!(seconds("resident_kernel").is_some(), workload == "round_trip");
                }
            }
            let winners = document["advice"][index]["winners"].as_array().unwrap();
            assert!(
                winners[0]["from_bytes"] == 4 && winners.last().unwrap()["to_bytes"] == 1 << 20
            );
        }
        assert_eq!(rows.next(), None);
    }
}

#[test]
fn with_no_opencl_driver_the_table_marks_a_winner_at_each_size_and_ends_with_advice() {
    let no_drivers = tempfile::tempdir().unwrap();
    let text = stdout(bench("--workload round-trip").env("OCL_ICD_VENDORS", no_drivers.path()));
    let winners = text.lines().filter(|line| line.contains("%*"));
    let sizes: Vec<_> = winners.map(|line| line[..9].trim()).collect();
    assert_eq!(sizes, ["4 KiB", "64 KiB", "1 MiB", "16 MiB"], "{text}");
    let (tables, advice) = text.split_once("\nAdvice\n").unwrap();
    assert!(
        tables.contains("of the plain upload") && tables.contains("on a device array"),
        "{text}"
    );
    assert!(advice.contains("One pass over the data") && advice.contains(", use "), "{text}");
}

#[test]
fn csv_and_a_page_come_from_one_run() {
    let page = tempfile::NamedTempFile::new().unwrap();
    fs::write(&page, "an older and longer report".repeat(100_000)).unwrap();
    let text = stdout(
        bench("--device host --csv --sizes 4k --workload chase,sparse --html").arg(page.path()),
    );
    assert_eq!(text.lines().count(), 1 + 2 * STRATEGIES.len(), "{text}");
    let page = fs::read_to_string(&page).unwrap();
    assert!(page.matches("<svg").count() == 2 && page.ends_with("</html>"));
    assert!(!page.contains("incomplete"));
}

#[test]
fn bad_input_is_refused_before_anything_runs_or_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.html"), "kept").unwrap();
    for (arguments, status, words) in [
        ("--sizes 4k,900T --html old.html", 1, "900 TiB does not fit"),
        ("--device abacus --html old.html", 1, "`abacus`"),
        ("--html missing/new.html", 1, "cannot write missing/new.html"),
        ("--sizes 4k,4x", 2, "such as 4096, 4k"),
        ("--sizes 1,000", 2, "commas separate sizes"),
        ("--sizes -4k", 2, "negative"),
        ("--workload saxpy", 2, "round_trip"),
        ("--json --csv", 2, "cannot be used with"),
    ] {
        let output = bench(arguments).current_dir(&folder).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(words), "{output:?}");
        assert_eq!(output.stdout, b"");
    }
    assert_eq!(fs::read_to_string(folder.path().join("old.html")).unwrap(), "kept");
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_keeps_what_it_measured() {
    use std::process::Stdio;

    let page = tempfile::NamedTempFile::new().unwrap();
    let mut command = usm(&["bench", "--device", "host", "--json", "--html"]);
    let mut child =
        command.arg(page.path()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while fs::metadata(&page).unwrap().len() == 0 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let kill = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());

    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130), "{output:?}");
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(document["complete"] == false && document["results"][0]["bytes"] == 4096, "{document}");
    let page = fs::read_to_string(&page).unwrap();
    assert!(page.contains("incomplete") && page.contains("<svg") && page.ends_with("</html>"));
}

#[test]
fn a_closed_pipe_does_not_cut_the_page_short() {
    let (page, (reader, writer)) =
        (tempfile::NamedTempFile::new().unwrap(), std::io::pipe().unwrap());
    drop(reader);
    stdout(
        bench("--device host --sizes 4k --workload upload,sparse --html")
            .arg(page.path())
            .stdout(writer),
    );
    let page = fs::read_to_string(&page).unwrap();
    assert!(page.matches("<svg").count() == 2 && !page.contains("incomplete"));
}

#[cfg(target_os = "linux")]
#[test]
fn sizes_that_a_limit_on_memory_forbids_are_left_out() {
    let script = r#"ulimit -v 1500000 && exec "$0" "$@""#;
    let mut limited = Command::new("sh");
    limited.args(["-c", script, env!("CARGO_BIN_EXE_usm"), "bench", "--quick", "--json"]);
    limited.args(["--device", "host", "--workload", "upload", "--sizes", "4k,200M"]);
    let document: Value = serde_json::from_str(&stdout(&mut limited)).unwrap();
    assert!(document["complete"] == true && document["results"][0]["bytes"] == 4096, "{document}");
    let left_out = &document["left_out"][0];
    assert!(left_out["bytes"] == 200 << 20 && left_out["reason"].to_string().contains("available"));
}

#[test]
fn the_tutorials_command_ends_with_advice() {
    let tutorial = include_str!("../../docs/tutorial.md");
    let line = tutorial.lines().find_map(|line| line.strip_prefix("usm bench ")).unwrap();
    let text = stdout(usm(&["bench"]).args(line.split(' ')));
    assert!(
        text.split_once("Advice").is_some_and(|(_, end)| end.contains("Many passes")),
        "{text}"
    );
}
