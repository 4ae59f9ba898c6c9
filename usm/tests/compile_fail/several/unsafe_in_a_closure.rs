use usm::prelude::*;

fn main() {
    closure!(|at: Ptr<u32>| at.read());
}
