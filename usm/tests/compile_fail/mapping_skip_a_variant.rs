use usm::mapping::Mapper;

#[derive(Mapper)]
pub enum Shape {
    #[mapper(skip)] // here
    Named(String),
}

fn main() {}
