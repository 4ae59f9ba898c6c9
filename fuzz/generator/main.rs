//! Writes a random kernel and its oracle for each seed in `USM_FUZZ_SEEDS`, and an index kernel
//! and its oracle for each in `USM_FUZZ_INDEX_SEEDS`.

mod expressions;
mod grammar;
mod indices;
mod items;
#[path = "../src/indices/limits.rs"]
#[allow(dead_code, reason = "the rest is for the launches")]
mod limits;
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

/// The variable that has each family's seeds, and its quick set.
const FAMILIES: [(&str, Range<u64>); 2] =
    [("USM_FUZZ_SEEDS", 0..150), ("USM_FUZZ_INDEX_SEEDS", 0..20)];

/// The seeds of each family: those that are asked for, or the quick sets if none are.
fn seeds() -> [Range<u64>; 2] {
    let is_quick = FAMILIES.iter().all(|(variable, _)| env::var_os(variable).is_none());
    FAMILIES.map(|(variable, quick_set)| {
        println!("cargo::rerun-if-env-changed={variable}");
        // The generated code is not linted, and checking all of it would take clippy a minute.
        let quick_set = if cfg!(clippy) { 0..1 } else { quick_set };
        let Ok(text) = env::var(variable) else { return if is_quick { quick_set } else { 0..0 } };
        let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
        let seeds = text.split_once("..").and_then(parse).filter(|seeds| seeds.start <= seeds.end);
        seeds.unwrap_or_else(|| panic!("{variable} is `{text}`; write a range such as `0..250`"))
    })
}

fn module(seed: u64, source: &str) -> String {
    format!("pub mod seed_{seed} {{\nuse super::*;\n\n{source}}}\n\n")
}

/// The source without our attributes.
fn unmarked(source: &str) -> String {
    let is_ours =
        |line: &&str| ["#[function]", "#[kernel]", "#[kernel_type]"].contains(&line.trim());
    source.lines().filter(|line| !is_ours(line)).flat_map(|line| [line, "\n"]).collect()
}

/// A kernel as a plain function, whose work-group and cells are those of `src/team.rs`.
fn oracle(source: &str) -> String {
    let changes = [
        ("pub fn random", "pub async fn random"),
        ("NdItem", "NdItem<'_>"),
        ("Cell<Totals>", "SharedTotals"),
        ("local![i32; GROUP]", "item.tile()"),
        ("Cell::view::<i32>(local![u8; 4 * GROUP])", "item.tile()"),
    ];
    changes.iter().fold(unmarked(source), |text, (ours, plain)| text.replace(ours, plain))
}

/// The source of the general kernels, and of their oracles.
fn general(seeds: Range<u64>) -> [String; 2] {
    let [fixtures, idioms] =
        [include_str!("../src/fixtures.rs"), include_str!("../src/idioms.rs")].map(oracle);
    let mut oracles = format!(
        "mod fixtures {{\n{fixtures}}}\n\nmod idioms {{\n{idioms}use super::NdItem;\n}}\n\nuse crate::inputs::GROUP;\n\n"
    );
    let (mut kernels, mut cases) = (String::new(), String::new());
    for seed in seeds {
        let source = program::write(seed);
        kernels += &module(seed, &source);
        oracles += &module(seed, &oracle(&source));
        cases += &format!("    case!({seed}, seed_{seed}, {source:?}),\n");
    }
    [kernels + &list(&cases), oracles]
}

/// The source of the index kernels, and of their oracles, which use `src/indices/plain.rs`.
fn indexing(seeds: Range<u64>) -> [String; 2] {
    let (mut kernels, mut oracles, mut cases) = (String::new(), String::new(), String::new());
    for seed in seeds {
        let indices::Kernel { source, fields } = indices::write(seed);
        let plain = unmarked(&source).replace("Item<", "Item<'_, ");
        kernels += &module(seed, &source);
        oracles += &module(seed, &plain.replace("local![", "local![item, "));
        let fields = fields.replace("$kernel", &format!("seed_{seed}::random"));
        cases += &format!("Case {{\nseed: {seed}, source: {source:?},\n{fields}}},\n");
    }
    [kernels + &list(&cases), oracles]
}

fn list(cases: &str) -> String {
    format!("/// The kernels that were built.\npub static CASES: &[Case] = &[\n{cases}];\n")
}

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let [general_seeds, index_seeds] = seeds();
    for (prefix, [kernels, oracles]) in
        [("", general(general_seeds)), ("index_", indexing(index_seeds))]
    {
        std::fs::write(folder.join(format!("{prefix}generated.rs")), kernels)?;
        std::fs::write(folder.join(format!("{prefix}oracles.rs")), oracles)?;
    }
    Ok(())
}
