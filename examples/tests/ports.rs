//! Runs the timed examples on the default device. Each checks its own result.

use std::process::{Command, ExitCode, Output};

use usm::{Capability, Device};
use usm_examples::check::{Tolerance, close, equal};

fn output(program: &str, arguments: &str) -> Output {
    Command::new(program).args(arguments.split_whitespace()).output().unwrap()
}

/// What a run prints. It has to succeed.
fn printed(program: &str, arguments: &str) -> String {
    let Output { status, stdout, stderr } = output(program, arguments);
    assert!(status.success(), "`{arguments}`: {status}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

fn passes(program: &str, arguments: &str) {
    let text = printed(program, arguments);
    assert!(text.contains(" ms") && text.ends_with("\nPASS\n"), "`{arguments}`: {text}");
}

fn has_no_race(program: &str, arguments: &str) {
    let mut command = Command::new(program);
    command
        .args(arguments.split_whitespace())
        .envs([("USM_DEVICE", "host"), ("USM_CHECK_RACES", "1")]);
    let Output { status, stderr, .. } = command.output().unwrap();
    assert!(status.success(), "`{arguments}`: {status}: {}", String::from_utf8_lossy(&stderr));
}

fn refuses(Output { status, stdout, stderr }: Output, complaint: &str) {
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(matches!(status.code(), Some(1 | 2)), "{status}: {stderr}");
    assert!(stderr.starts_with("error: ") && stderr.contains(complaint), "{complaint}: {stderr}");
    assert!(!String::from_utf8_lossy(&stdout).contains("PASS"));
}

/// The option that a port with a choice of precision needs on this device.
fn precision() -> &'static str {
    if Device::best().unwrap().supports(Capability::F64) { "" } else { "--float" }
}

/// A test for each port: the arguments that it passes with, and those that it refuses, with why.
macro_rules! ports {
    ($($test:ident $name:literal: $good:expr, $bad:expr;)*) => {$(
        #[test]
        fn $test() {
            let program = env!(concat!("CARGO_BIN_EXE_", $name));
            $good.into_iter().for_each(|arguments| passes(program, arguments));
            has_no_race(program, $good[0]);
            for (arguments, complaint) in $bad {
                refuses(output(program, arguments), complaint);
            }
            let nowhere = Command::new(program).env("USM_DEVICE", "abacus").output().unwrap();
            refuses(nowhere, "abacus");
        }
    )*};
}

ports! {
    all_pairs_distance "all-pairs-distance":
        ["", "--instances 1 --attributes 4"],
        [("--attributes 6", "multiple of 4"), ("--instances 4000000000", "too large")];
    bitonic_sort "bitonic-sort":
        ["", "--exponent 0", "--exponent 3 --seed 9 --repeat 2"],
        [("--exponent 31", "0..=30"), ("--seed x", "--seed")];
    fft "fft":
        [precision(), "--float --signals 1 --repeat 20"],
        [("--signals 0", "--signals"), ("--signals 4000000000", "too large")];
    linearprobing "linearprobing":
        ["", "--exponent 2", "--exponent 12 --insert-batches 7 --delete-batches 1"],
        [("--exponent 1", "2..=30"), ("--insert-batches 0", "--insert-batches")];
    merge_spmv "merge-spmv":
        ["", "--rows 1 --entries 1", "--rows 9 --entries 0", "--rows 300 --entries 90000"],
        [("--rows 3 --entries 10", "no room"), ("--rows 0", "--rows")];
    mapping_nested_vectors "nested-vectors":
        ["--vectors 500 --repeat 1", "--vectors 1 --length 1", "--vectors 50 --children 49 --repeat 2"],
        [("--children 1", "--children"), ("--vectors 4000000000 --length 1000000", "too large")];
    nw "nw":
        ["", "--size 16", "--size 48 --penalty 0"],
        [("--size 20", "multiple of 16"), ("--penalty 10001", "--penalty")];
    overlap "overlap":
        ["", "--size 1 --repeat 1", "--size 257 --repeat 3 --increments 1"],
        [("--size 0", "--size"), ("--increments 0", "--increments")];
    prefetch "prefetch":
        ["", "--size 257 --repeat 1 --trials 1"],
        [("--size=-1", "--size"), ("--repeat 0", "--repeat")];
    rle "rle":
        ["", "--size 1 --repeat 2"],
        [("--size 0", "--size")];
    scan "scan":
        ["", "--size 33333 --repeat 1"],
        [("--block 128,96", "power of two"), ("--block 1", "--block")];
    softmax "softmax":
        ["", "--rows 1 --columns 1", "--rows 257 --columns 31"],
        [("--columns 0", "--columns"), ("--rows 4000000000 --columns 1000000", "too large")];
    three_mm "three-mm":
        ["", "--size 1", "--size 17 --repeat 2"],
        [("--size 1.5", "--size"), ("--size 4000000000", "too large")];
}

const BABELSTREAM: &str = env!("CARGO_BIN_EXE_babelstream");

#[test]
fn babelstream_prints_the_originals_table() {
    let text = printed(BABELSTREAM, precision());
    let table: Vec<Vec<_>> = (text.lines())
        .skip_while(|line| {
            line.trim_end() != "Function    MBytes/sec  Min (sec)   Max         Average"
        })
        .skip(1)
        .map(|line| line.split_whitespace().collect())
        .collect();
    let names: Vec<_> = table.iter().map(|row| row[0]).collect();
    assert_eq!(names, ["Copy", "Mul", "Add", "Triad", "Dot"], "{text}");
    for row in table {
        assert_eq!(row[1..].iter().filter(|cell| cell.parse::<f64>().is_ok()).count(), 4, "{text}");
    }
}

#[test]
fn babelstream_takes_the_originals_options() {
    for (option, row) in [("", "Dot"), ("--triad-only", "Triad"), ("--nstream-only", "Nstream")] {
        let text =
            printed(BABELSTREAM, &format!("-s 1001 -n 3 --float --csv --mibibytes {option}"));
        assert!(
            text.starts_with("phase,n_elements,sizeof,max_mibytes_per_sec,runtime\n"),
            "{text}"
        );
        assert!(text.lines().last().unwrap().starts_with(&format!("{row},3,1001,4,")), "{text}");
    }
    refuses(output(BABELSTREAM, "-n 1"), "--numtimes");
    refuses(output(BABELSTREAM, "-s 100000000000000"), "too large");
    refuses(output(BABELSTREAM, "--triad-only --nstream-only"), "cannot be used with");
}

#[test]
fn a_wrong_element_or_length_fails_the_program() {
    let complaint = |found: &[u8]| equal("x", found, [1, 2]).unwrap_err().to_string();
    assert_eq!(complaint(&[1, 3]), "wrong result: element 1 of x is 3, not 2");
    assert_eq!(complaint(&[1]), "wrong result: the length of x is 1, not 2");
    assert_eq!(complaint(&[1, 2, 3]), "wrong result: the length of x is 3, not 2");
    assert_eq!(usm_examples::exit_code(equal("x", &[1], [2])), ExitCode::FAILURE);
    assert_eq!(usm_examples::exit_code(equal("x", &[1], [1])), ExitCode::SUCCESS);
}

#[test]
fn a_tolerance_admits_only_what_is_near() {
    let admits =
        |found: f32, expected, tolerance| close("x", &[found], [expected], tolerance).is_ok();
    let (relative, absolute) = (Tolerance::relative(0.01), Tolerance::absolute(0.01));
    assert!(admits(-100.5, -100.0, relative) && !admits(-101.5, -100.0, relative));
    assert!(admits(0.005, 0.0, absolute) && !admits(100.5, 100.0, absolute));
    assert!(!admits(f32::NAN, 1.0, relative) && !admits(1.0, f64::NAN, relative));
    assert!(!admits(f32::INFINITY, 1.0, relative) && !admits(1.0, f64::INFINITY, relative));
}
