use usm::mapping::Mapper;

#[derive(Mapper)]
pub struct Node {
    #[mapper(ignore)] // here
    pub name: String,
}

fn main() {}
