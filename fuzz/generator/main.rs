//! Writes a random kernel for each seed in `USM_FUZZ_SEEDS`.

mod expressions;
mod grammar;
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
use std::path::Path;

const QUICK_SET: Range<u64> = 0..150;

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("USM_FUZZ_SEEDS") else { return QUICK_SET };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    let seeds = text.split_once("..").and_then(parse).filter(|seeds| !seeds.is_empty());
    seeds.unwrap_or_else(|| panic!("USM_FUZZ_SEEDS is `{text}`; write a range such as `0..250`"))
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=USM_FUZZ_SEEDS");
    let (mut modules, mut cases) = (String::new(), String::new());
    for seed in seeds() {
        let source = program::write(seed);
        modules += &format!("mod seed_{seed} {{\nuse super::*;\n\n{source}}}\n\n");
        cases += &format!("    case!({seed}, seed_{seed}, {source:?}),\n");
    }
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(
        Path::new(&folder).join("generated.rs"),
        format!(
            "{modules}/// The kernels that were built.\npub static CASES: &[Case] = &[\n{cases}];\n"
        ),
    )
}
