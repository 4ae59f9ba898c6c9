//! Each layer of the runtime uses only those below it.

use std::fs;
use std::path::{Path, PathBuf};

/// Each layer, and the others that it may use.
const LAYERS: [(&str, &[&str]); 7] = [
    ("support", &[]),
    ("driver", &["support"]),
    ("memory", &["support", "driver"]),
    ("graph", &["support"]),
    ("execute", &["support", "driver", "memory", "graph"]),
    ("submit", &["support", "driver", "memory", "graph", "execute"]),
    ("diagnostics", &["support", "driver", "memory", "graph", "execute", "submit"]),
];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { entries(&path).into_iter().flat_map(files).collect() } else { vec![path] }
}

/// The first name of each path that starts at the crate's root, in a module so many levels below
/// that. It is empty where a list in braces follows.
fn roots(text: &str, depth: usize) -> Vec<String> {
    let code = text.lines().map(|line| line.split("//").next().unwrap_or(line));
    let code = code.collect::<String>().replace(&"super::".repeat(depth), "crate::");
    let name = |path: &str| path.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    code.split("crate::").skip(1).map(name).collect()
}

#[test]
fn a_path_is_found_however_it_is_spelt() {
    let text = "use crate::graph::Edges; // crate::submit\nuse super::super::memory; use super::x; use crate::{Device};";
    assert_eq!(roots(text, 2), ["graph", "memory", ""]);
}

#[test]
fn each_layer_uses_only_those_below_it() {
    for (layer, below) in LAYERS {
        for file in files(source().join(layer)) {
            let levels = file.strip_prefix(source()).unwrap().components().count();
            let depth = levels - usize::from(file.ends_with("mod.rs"));
            for root in roots(&fs::read_to_string(&file).unwrap(), depth) {
                let is_allowed = root == layer || below.contains(&&*root);
                assert!(
                    is_allowed,
                    "{} uses `crate::{root}`; `{layer}` may name {below:?}",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn all_code_is_in_a_layer() {
    let others = ["lib.rs", "interleavings"];
    for path in entries(&source()) {
        let mut known = LAYERS.iter().map(|(layer, _)| layer).chain(&others);
        assert!(known.any(|name| path.ends_with(name)), "{} is in no layer", path.display());
    }
}
