use usm::mapping::Mapper;

#[derive(Mapper)]
pub struct Node {
    pub name: String, // here
    pub weights: Vec<f32>,
}

fn main() {}
