use usm::mapping::{Environment, from};

pub fn run(env: &mut Environment, data: &mut [u32]) -> usm::Result<u32> {
    let mapped = env.enter(from(&mut *data))?;
    let exit = env.exit(mapped)?;
    let first = data[0]; // here
    exit.wait().map(|()| first)
}

fn main() {}
