use usm::mapping::{Environment, from};

pub fn run(env: &mut Environment, data: &mut [u32]) -> usm::Result<Vec<u32>> {
    let mapped = env.enter(from(&mut *data))?;
    let exit = env.exit(mapped)?;
    let early = data.to_vec(); // here
    exit.wait().map(|()| early)
}

fn main() {}
