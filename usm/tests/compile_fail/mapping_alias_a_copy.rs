use usm::mapping::Environment;

pub fn run(env: &Environment, data: &mut [u32]) -> usm::Result<usm::Event> {
    let from = env.get(data)?;
    let mut to = env.get_mut(data)?; // here
    env.queue().copy(&from, &mut to)
}

fn main() {}
