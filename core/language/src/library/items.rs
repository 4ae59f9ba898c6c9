//! The methods of what only kernels have: items, groups, grids, reductions and `closure!`s.

use usm_macros::library;

use super::primitives::{adaptor, give, place_in_range};
use crate::types::{
    Closure, Combine, Grid, GroupValue, Item, Max, Min, NdItem, Reducible, Scope, Strided,
    SubGroup, Sum,
};

#[library]
impl<const D: usize> Item<D> {
    fn id(self) -> [usize; D];
    fn size(self) -> [usize; D];
}

#[library]
impl<const D: usize> NdItem<D> {
    fn global_id(self) -> [usize; D];
    fn global_size(self) -> [usize; D];
    fn local_id(self) -> [usize; D];
    fn local_size(self) -> [usize; D];
    fn group_id(self) -> [usize; D];
    fn group_count(self) -> [usize; D];
    fn sub_group(self) -> SubGroup;
    fn fence(self, scope: Scope);
    fn __visit(self, index: usize);
    unsafe fn assume_uniform<T: Copy>(self, value: T) -> T;

    fn strided(self, len: usize) -> Strided {
        let (first, stride) = place_in_range();
        adaptor::<_, _, usize>(
            first,
            move |next, body, _| {
                for index in (*next..len).step_by(stride.max(1)) {
                    *next = index.saturating_add(stride);
                    give(body, index);
                }
            },
            |_| 0,
        )
    }
}

#[library]
impl SubGroup {
    fn local_id(self) -> usize;
    fn local_size(self) -> usize;
    fn group_id(self) -> usize;
    fn group_count(self) -> usize;
    async fn shuffle<T: GroupValue>(self, value: T, from: usize) -> T;
    async fn shuffle_xor<T: GroupValue>(self, value: T, mask: usize) -> T;
    async fn shuffle_up<T: GroupValue>(self, value: T, delta: usize) -> T;
    async fn shuffle_down<T: GroupValue>(self, value: T, delta: usize) -> T;
    async fn ballot(self, condition: bool) -> u64;
    async fn match_any<T: GroupValue>(self, value: T) -> u64;
}

macro_rules! collectives {
    ($([$($generics:tt)*] $group:ty),*) => {$(
        #[library]
        impl<$($generics)*> $group {
            async fn barrier(self);
            async fn reduce<T: GroupValue>(self, value: T, how: Combine) -> T;
            async fn inclusive_scan<T: GroupValue>(self, value: T, how: Combine) -> T;
            async fn exclusive_scan<T: GroupValue>(self, value: T, how: Combine) -> T;
            async fn broadcast<T: GroupValue>(self, value: T, from: usize) -> T;
            async fn any(self, condition: bool) -> bool;
            async fn all(self, condition: bool) -> bool;
        }
    )*};
}

collectives!([const D: usize] NdItem<D>, [] SubGroup);

#[library]
impl<'a, T, const D: usize> Grid<'a, T, D> {
    fn shape(&self) -> [usize; D];
}

#[library]
impl<'a, T: Reducible> Sum<'a, T> {
    fn add(&mut self, value: T);
}

#[library]
impl<'a, T: Reducible> Min<'a, T> {
    fn update(&mut self, value: T);
}

#[library]
impl<'a, T: Reducible> Max<'a, T> {
    fn update(&mut self, value: T);
}

#[library(alone)]
impl<A, F: Closure<A>> F {
    fn call(self, arguments: A) -> F::Output;
}
