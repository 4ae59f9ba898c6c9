use usm::mapping::{Environment, to};

pub fn run(env: &mut Environment, data: Vec<u32>) -> usm::Result<()> {
    let _mapped = env.enter(to(&data))?;
    drop(data); // here
    Ok(())
}

fn main() {}
