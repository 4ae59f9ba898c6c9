//! A call runs the function that rustc chose, or is refused.

use usm::prelude::*;

use crate::support::{expect_refusal, same_as_rust};

cases! {
    an_inherent_method_beats_a_derived_one, a_later_rival_changes_nothing,
    a_marked_trait_is_called_from_any_module, a_path_chooses_between_traits,
    a_generic_method_is_that_of_its_types,
    a_bound_supplies_into, a_where_clause_that_chooses_an_impl_is_refused,
}

#[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
struct Pair<T = u32>(T, T);

#[function]
impl Pair {
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }

    fn sum(&self) -> u32 {
        self.0 + self.1
    }
}

#[function]
impl Pair<u8> {
    fn sum(&self) -> u32 {
        u32::from(self.0.wrapping_add(self.1))
    }

    fn times<const N: u8, T: Int>(self, extra: T) -> T {
        T::cast(self.0.wrapping_mul(N)) + extra
    }
}

#[expect(dead_code, reason = "rustc never chooses these")]
trait Late {
    fn sum(&mut self) -> u32 {
        0
    }

    fn count_ones(&self) -> u32 {
        0
    }
}

impl Late for Pair {}
impl Late for u32 {}

mod near {
    #[usm::function]
    pub(super) trait Norm {
        fn norm(self) -> u32;
    }

    #[usm::function]
    impl Norm for super::Pair {
        fn norm(self) -> u32 {
            self.0.max(self.1)
        }
    }
}

same_as_rust! {
    fn an_inherent_method_beats_a_derived_one(x: u32) -> u32 {
        Pair(x, 1).max(Pair(9, 9)).1
    }

    fn a_later_rival_changes_nothing(x: u32) -> u32 {
        Pair(x, 2).sum() + x.count_ones()
    }

    fn a_marked_trait_is_called_from_any_module(x: u32) -> u32 {
        use near::Norm;
        Pair(x, 20).norm()
    }

    fn a_path_chooses_between_traits(x: u32) -> u32 {
        <Pair as near::Norm>::norm(Pair(x, 20))
    }

    fn a_generic_method_is_that_of_its_types(x: u32) -> [u32; 3] {
        let small = Pair(x as u8, 250);
        [small.sum(), Pair(x, 250).sum(), small.times::<100, _>(x)]
    }
}

#[function]
fn widened<T: Number + Into<u64>>(value: T) -> u64 {
    value.into()
}

same_as_rust! {
    fn a_bound_supplies_into(x: u32) -> u64 {
        widened(x) + widened(x as u8)
    }
}

fn a_where_clause_that_chooses_an_impl_is_refused(q: &Queue) -> usm::Result<()> {
    #[derive(Clone, Copy, Data)]
    #[repr(C)]
    struct Length(u32);

    trait Scale<Unit> {
        fn scale(self) -> u32;
    }

    #[function]
    impl Scale<u8> for Length {
        fn scale(self) -> u32 {
            self.0
        }
    }

    impl Scale<u32> for Length {
        fn scale(self) -> u32 {
            self.0 * 1000
        }
    }

    #[kernel]
    fn measure<Unit: Data>(length: Length)
    where
        Length: Scale<Unit>,
    {
        assert!(length.scale() > 0);
    }

    expect_refusal(q, measure::<u32>(Length(2)), &["`scale` is the method of a trait"])
}
