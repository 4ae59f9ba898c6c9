use usm::prelude::*;

mod unimported {
    pub trait Root {
        fn sqrt(&self) -> f32 {
            0.0
        }

        fn root(&self) -> f32;
    }

    impl Root for f32 {
        fn root(&self) -> f32 {
            0.0
        }
    }
}

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct P(f32);

#[function]
impl unimported::Root for P {
    fn root(&self) -> f32 {
        (&self.0).sqrt() // here
    }
}

fn main() {}
