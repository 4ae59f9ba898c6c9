//! What the installed drivers offer, and what `USM_OPENCL_MEMORY` does to them.

mod child;

use std::io::Write;

use usm_runtime::Info;

const TEST: &str = "each_offered_mode_can_be_forced_and_any_other_is_refused_by_name";
const VARIABLE: &str = "USM_OPENCL_MEMORY";
/// Set in a child, which only prints what it finds.
const CHILD: &str = "USM_MODES_CHILD";

const MODES: [(&str, &str); 7] = [
    ("usm", "Intel's unified shared memory"),
    ("system", "fine-grained system SVM"),
    ("fine", "fine-grained buffer SVM"),
    ("coarse", "coarse-grained SVM"),
    ("address", "buffers with device addresses"),
    ("buffers", "plain buffers"),
    ("no-such-mode", ""),
];

fn offered(info: &Info) -> &str {
    &info.details.iter().find(|(label, _)| *label == "modes").unwrap().1
}

#[test]
fn each_offered_mode_can_be_forced_and_any_other_is_refused_by_name() {
    let found = usm_opencl::discover();
    if std::env::var_os(CHILD).is_some() {
        for info in found.drivers.iter().map(|driver| driver.info()) {
            println!("{} uses {}", info.name, info.memory_mode);
        }
        return found.absences.iter().for_each(|reason| println!("{reason}"));
    }
    // `scripts/test-opencl` says why its driver has to be left out, or what it has to offer.
    if let Ok(reason) = std::env::var("USM_EXPECTED_ABSENCE") {
        assert!(found.drivers.is_empty() && found.absences.concat().contains(&reason));
        return;
    }
    if let Ok(expected) = std::env::var("USM_EXPECTED_MODES") {
        let all: Vec<_> = found.drivers.iter().map(|driver| offered(driver.info())).collect();
        assert_eq!(all, [expected], "{:?}", found.absences);
    }
    if found.drivers.is_empty() {
        assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "{:?}", found.absences);
        // `eprintln!` would be captured, and shown only on failure.
        return writeln!(std::io::stderr(), "skipped {TEST}: {:?}", found.absences).unwrap();
    }

    for (value, words) in [("", "")].into_iter().chain(MODES) {
        let log = in_child(value);
        for info in found.drivers.iter().map(|driver| driver.info()) {
            let mut modes = offered(info).split(", ");
            let expected = if value.is_empty() {
                let best = modes.next();
                let (_, words) = MODES.iter().find(|(name, _)| Some(*name) == best).unwrap();
                format!("{} uses {words}", info.name)
            } else if modes.any(|mode| mode == value) {
                format!("{} uses {words}", info.name)
            } else {
                format!("is left out: {VARIABLE}={value} ")
            };
            assert!(log.contains(&expected), "`{expected}` is not in:\n{log}");
        }
    }
}

fn in_child(mode: &str) -> String {
    let mut command = child::this_program();
    command.args([TEST, "--exact", "--nocapture"]).env(CHILD, "1").env(VARIABLE, mode);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}
