//! Runs the `cg` example on matrices whose answers are known.

use std::f64::consts::PI;
use std::process::{Command, Output};

use usm::{Capability, Device};

const SYMMETRIC: &str = "%%MatrixMarket matrix coordinate real symmetric\n";
const GENERAL: &str = "%%MatrixMarket matrix coordinate real general\n";

/// The second difference on three points. Its solution is (1.5, 2, 1.5), of length √8.5.
const CHAIN: &str = "3 3 5\n1 1 2.0\n2 1 -1.0\n2 2 2.0\n3 2 -1.0\n3 3 2.0\n";
const CHAIN_ANSWER: &str = "|x| = 2.915475947";

fn cg(device: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cg"));
    command.env("USM_DEVICE", device);
    command
}

fn solve(device: &str, contents: impl AsRef<[u8]>) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    cg(device).arg(file.path()).output().unwrap()
}

fn last_line(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().last().unwrap().into()
}

#[track_caller]
fn assert_refused(output: Output, cause: &str) {
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "expected `{cause}`, got: {message}");
    assert!(message.contains(cause), "expected `{cause}`, got: {message}");
    assert!(!String::from_utf8(output.stdout).unwrap().contains("|x|"));
}

/// The length of the default problem's solution, from the Laplacian's eigenvectors, which are sines.
fn poisson_answer(side: u32) -> f64 {
    let h = PI / f64::from(side + 1);
    let modes: Vec<_> = (1..=side)
        .map(|k| {
            let sum: f64 = (1..=side).map(|i| (f64::from(i * k) * h).sin()).sum();
            (2.0 - 2.0 * (f64::from(k) * h).cos(), sum * sum * 2.0 / f64::from(side + 1))
        })
        .collect();
    let pairs = modes.iter().flat_map(|a| modes.iter().map(move |b| (a, b)));
    pairs.map(|(a, b)| a.1 * b.1 / (a.0 + b.0).powi(2)).sum::<f64>().sqrt()
}

#[test]
fn every_device_solves_a_file_and_the_poisson_problem_or_says_that_it_lacks_f64() {
    for device in Device::all() {
        let output = solve(&device.selector(), format!("{SYMMETRIC}{CHAIN}"));
        if !device.supports(Capability::F64) {
            assert_refused(output, "f64");
            continue;
        }
        assert_eq!(last_line(output), CHAIN_ANSWER);
        let line = last_line(cg(&device.selector()).output().unwrap());
        let length: f64 = line.strip_prefix("|x| = ").unwrap().parse().unwrap();
        assert!((length / poisson_answer(128) - 1.0).abs() < 1e-7, "{line} on {device:?}");
    }
}

#[test]
fn the_answer_has_ten_digits_at_any_scale() {
    for (value, answer) in
        [("1", "1.000000000"), ("8", "0.1250000000"), ("4e-200", "2.500000000e199")]
    {
        let output = solve("host", format!("{GENERAL}1 1 1\n1 1 {value}\n"));
        assert_eq!(last_line(output), format!("|x| = {answer}"));
    }
}

#[test]
fn the_ways_that_people_write_one_matrix_agree() {
    let plain = format!("{SYMMETRIC}% A comment\n{CHAIN}");
    let texts = [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', " \n\n  "),
        plain.replace(' ', "\t"),
        plain.to_uppercase(),
        plain.trim_end().into(),
        format!("\u{feff}{plain}"),
        format!("\n{plain}% The end\n"),
        plain.replace("2.0", "+.2D+01 % The diagonal"),
        plain.replace("real", "integer").replace(".0", ""),
        plain.replace("2 1 -", "1 2 -").replace("3 2 -", "2 3 -"),
        format!("{GENERAL}{}1 2 -1\n2 3 -1\n", CHAIN.replace("3 3 5", "3 3 7")),
    ];
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [SYMMETRIC.as_bytes(), b"% Caf\xe9\n", CHAIN.as_bytes()].concat();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        let shown = String::from_utf8_lossy(&bytes);
        assert_eq!(last_line(solve("host", &bytes)), CHAIN_ANSWER, "{shown:?}");
    }
}

#[test]
fn a_file_of_another_sort_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let missing = cg("host").arg(folder.path().join("missing.mtx")).output().unwrap();
    assert_refused(missing, "missing.mtx: cannot read the file");
    assert_refused(solve("host", ""), "the file is empty");
    assert_refused(solve("host", "a,b\n1,2\n"), "not a Matrix Market file");
    assert_refused(solve("host", b"\x1f\x8b\x08"), "compressed");
    assert_refused(solve("host", "%%MatrixMarket matrix\n"), "the header should be");
    let changes = [
        ("real", "complex"),
        ("real", "pattern"),
        ("coordinate", "array"),
        ("general", "hermitian"),
    ];
    for (from, to) in changes {
        assert_refused(solve("host", GENERAL.replace(from, to) + CHAIN), &format!("`{to}`"));
    }
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    let cases = [
        ("", "truncated: it has no size line"),
        ("2 2\n", "line 2: expected `rows columns entries`"),
        ("-2 -2 2\n", "`-2` is not a valid size"),
        ("0 0 0\n", "no rows"),
        ("2 3 1\n1 1 1\n", "not square"),
        ("2 2 2\n1 1 1\n", "truncated: it promises 2 entries, but has 1"),
        ("2 2 2\n1 1 1\n2 2", "line 4: expected `row column value`"),
        ("1 1 1\n1 1 1\n1 1 1\n", "line 4: the file has more entries"),
        ("1 1 1\n0 0 1\n", "line 3: index 0 is out of range"),
        ("1 1 1\n1 2 1\n", "line 3: index 2 is out of range"),
        ("1 1 1\n1 1 NaN\n", "`NaN` is not finite"),
        ("1 1 1\n1 1 1e999\n", "`1e999` is not finite"),
        ("1 1 1\n1 1 1,5\n", "`1,5` is not a number"),
        ("2 2 4\n1 1 3\n2 1 1\n1 2 1\n2 2 3\n", "already given on line 4"),
        ("99999999999999999999 99999999999999999999 1\n", "too large"),
        ("2 2 2000000000\n1 1 1\n", "truncated"),
        ("2000000000 2000000000 1\n1 1 1\n", "cannot fill a diagonal"),
    ];
    for (body, cause) in cases {
        assert_refused(solve("host", format!("{SYMMETRIC}{body}")), cause);
    }
}

#[test]
fn a_matrix_that_does_not_suit_the_method_is_refused_with_the_cause() {
    let cases = [
        (GENERAL, CHAIN, "not symmetric: entry (2, 1) is -1, but (1, 2) is 0"),
        (SYMMETRIC, "2 2 2\n1 1 1\n2 2 -1\n", "not positive definite: entry (2, 2) is -1"),
        (SYMMETRIC, "2 2 3\n1 1 1\n2 1 3\n2 2 2\n", "not positive definite: iteration 2"),
        (SYMMETRIC, "2 2 3\n1 1 1\n2 1 -1\n2 2 1\n", "not positive definite: iteration 1"),
        (SYMMETRIC, "2 2 2\n1 1 1e308\n2 2 1e308\n", "overflowed"),
    ];
    for (header, body, cause) in cases {
        assert_refused(solve("host", format!("{header}{body}")), cause);
    }
}

#[test]
fn running_out_of_iterations_is_a_failure() {
    let output = cg("host").args(["--max-iterations", "3"]).output().unwrap();
    assert_refused(output, "no convergence in 3 iterations");
}
