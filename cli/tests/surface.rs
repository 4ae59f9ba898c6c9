//! Compares the command line's flags, values, columns and JSON keys with their snapshot.
//!
//! Programs rely on these. Add a line to `surface.txt` for something new, and never remove one.

mod support;

use std::collections::BTreeSet;

use serde_json::Value;
use support::{stdout, usm};

fn run(arguments: &str) -> String {
    stdout(&mut usm(&Vec::from_iter(arguments.split(' '))))
}

/// Adds the path and the type of each value, or the value itself if it is one of a fixed set.
fn describe(path: &str, value: &Value, lines: &mut BTreeSet<String>) {
    let is_a_name = path.ends_with("results[].workload") || path.ends_with("results[].strategy");
    let sort = match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, own)| describe(&format!("{path}.{key}"), own, lines));
            "object"
        }
        Value::Array(items) => {
            items.iter().for_each(|item| describe(&format!("{path}[]"), item, lines));
            "array"
        }
        Value::String(name) if is_a_name => name,
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "optional",
    };
    lines.insert(format!("{path}: {sort}"));
}

#[test]
fn the_command_line_is_that_of_its_snapshot() {
    let mut lines = BTreeSet::new();
    let help = run("-h");
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    for command in commands.map_while(|line| line.split_whitespace().next()) {
        lines.insert(command.to_owned());
        let help = run(&format!("help {command}"));
        let flags = help.lines().map(str::trim).filter(|line| line.starts_with('-'));
        lines.extend(flags.map(|line| format!("{command} {}", line.split("  ").next().unwrap())));
    }
    let csv = run("bench --device host --quick --sizes 4k --workload upload --csv");
    lines.insert(format!("bench --csv: {}", csv.lines().next().unwrap()));
    // The tests of each command cover the keys that only a failure or a lack brings out.
    for arguments in [
        "bench --json --device host --quick --sizes 4k",
        "check --json --device host padding_has_no_element",
    ] {
        let name = format!("{} --json ", arguments.split(' ').next().unwrap());
        describe(&name, &serde_json::from_str(&run(arguments)).unwrap(), &mut lines);
    }

    let promised = BTreeSet::from_iter(include_str!("surface.txt").lines().map(String::from));
    let list = |a: &BTreeSet<String>, b| Vec::from_iter(a.difference(b).cloned()).join("\n");
    assert!(
        promised == lines,
        "gone:\n{}\nnew:\n{}\n",
        list(&promised, &lines),
        list(&lines, &promised)
    );
}
