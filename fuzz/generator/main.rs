//! Writes a random kernel and its oracle for each seed in `USM_FUZZ_SEEDS`.

mod expressions;
mod grammar;
mod items;
mod literals;
#[path = "../src/needs.rs"]
mod needs;
mod program;
mod scope;
mod statements;
mod template;
mod types;

use std::env;
use std::ops::Range;
use std::path::PathBuf;

const QUICK_SET: Range<u64> = 0..150;

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("USM_FUZZ_SEEDS") else { return QUICK_SET };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    let seeds = text.split_once("..").and_then(parse).filter(|seeds| !seeds.is_empty());
    seeds.unwrap_or_else(|| panic!("USM_FUZZ_SEEDS is `{text}`; write a range such as `0..250`"))
}

/// The source without our attributes.
fn unmarked(source: &str) -> String {
    let is_ours = |line: &&str| ["#[function]", "#[kernel]"].contains(&line.trim());
    source.lines().filter(|line| !is_ours(line)).flat_map(|line| [line, "\n"]).collect()
}

/// A kernel as a plain function, whose work-group and cells are those of `src/team.rs`.
fn oracle(source: &str) -> String {
    let changes = [
        ("pub fn random", "pub async fn random"),
        ("NdItem", "NdItem<'_>"),
        ("Cell<Totals>", "SharedTotals"),
        ("local![i32; GROUP]", "item.tile()"),
    ];
    changes.iter().fold(unmarked(source), |text, (ours, plain)| text.replace(ours, plain))
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=USM_FUZZ_SEEDS");
    let fixtures = unmarked(include_str!("../src/fixtures.rs"));
    let mut oracles = format!("mod fixtures {{\n{fixtures}}}\n\nuse crate::inputs::GROUP;\n\n");
    let (mut kernels, mut cases) = (String::new(), String::new());
    for seed in seeds() {
        let source = program::write(seed);
        let module =
            |source: &str| format!("pub mod seed_{seed} {{\nuse super::*;\n\n{source}}}\n\n");
        kernels += &module(&source);
        oracles += &module(&oracle(&source));
        cases += &format!("    case!({seed}, seed_{seed}, {source:?}),\n");
    }
    kernels +=
        &format!("/// The kernels that were built.\npub static CASES: &[Case] = &[\n{cases}];\n");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(folder.join("generated.rs"), kernels)?;
    std::fs::write(folder.join("oracles.rs"), oracles)
}
