use usm::__private::{Function, Numbered, Probe, infer};

pub fn forge(tree: &'static [u8]) -> Function {
    Function::new(tree, infer::<Probe<Numbered<0>>>(), "", "") // here
}

fn main() {}
