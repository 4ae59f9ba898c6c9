use usm::prelude::*;

fn keep(_: impl Closure<(f32,), Output = bool>) {}

fn main() {
    // The message for a closure would depend on the length of this file's path.
    keep(f32::is_nan); // here
}
