//! The tutorial's program. Its argument says which state of it to run, counting from zero.

include!(concat!(env!("OUT_DIR"), "/stages.rs"));

fn main() -> usm::Result<()> {
    let stage = std::env::args().nth(1).and_then(|nth| STAGES.get(nth.parse::<usize>().ok()?));
    stage.expect("the argument is the number of a stage")()
}
