//! Writes each state of the tutorial's program as a module, and the list of their `main`s.

#[path = "src/reader.rs"]
mod reader;

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let (mut modules, mut mains) = (String::new(), String::new());
    for (nth, stage) in reader::stages().iter().enumerate() {
        modules += &format!("mod stage{nth} {{\n{}}}\n", stage.program);
        mains += &format!("stage{nth}::main, ");
    }
    let text = format!("{modules}const STAGES: &[fn() -> usm::Result<()>] = &[{mains}];");
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("stages.rs"), text)
}
