use usm::mapping::{Environment, to};

pub fn run(env: &mut Environment, data: Vec<u32>) -> usm::Result<()> {
    let mapped = env.enter(to(&data))?;
    drop(data); // here
    env.release(mapped)
}

fn main() {}
