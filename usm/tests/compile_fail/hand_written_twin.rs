pub fn forge(tree: usm::__private::Definition) -> usm::__private::Function {
    usm::__private::Function::new(tree) // here
}

fn main() {}
