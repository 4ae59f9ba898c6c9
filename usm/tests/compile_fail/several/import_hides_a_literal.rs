use usm::prelude::*;

mod forged {
    #[allow(non_upper_case_globals)]
    pub const __usm_2: u32 = 99;
}

#[kernel]
fn k(x: &mut u32) {
    use forged::*;
    *x = 1; // here
}

fn main() {}
