use usm::prelude::*;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Length(u32);

trait Add<R> {
    fn shorten(self, other: R) -> Length;
}

#[function]
impl Add<Length> for Length {
    fn shorten(self, other: Length) -> Length {
        Length(self.0 - other.0)
    }
}

fn main() {}
