use usm::prelude::*;

fn keep(_: impl Closure<(f32,), Output = bool>) {}

fn main() {
    keep(|x: f32| x > 0.0); // here
}
