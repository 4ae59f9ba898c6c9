//! A value of each kind of parameter, outside any launch. A twin calls the siblings of a struct of
//! parameters on one.

use super::Param;
use super::param::{
    ByValue, Cells, Chunk, Element, ElementMut, Fields, Optional, Record, Slice, Value,
};
use crate::twin::generated::zeroed;
use crate::types::{Data, Grid, Max, Min, Reducible, Sum, Total};

/// A kind of parameter that can be a field.
pub trait Sample: Param {
    /// Any value of it. What that refers to is never freed, as trees are not.
    fn sample<'a>() -> Self::At<'a>;
}

macro_rules! samples {
    ($([$($generics:tt)*] $kind:ty => $value:expr;)*) => {$(
        impl<$($generics)*> Sample for $kind {
            fn sample<'a>() -> Self::At<'a> {
                $value
            }
        }
    )*};
}

fn accumulator<'a, T: Data>() -> &'a std::cell::Cell<T> {
    std::cell::Cell::from_mut(Box::leak(zeroed()))
}

samples! {
    [T: ByValue] Value<T> => T::unpack(&mut &vec![0; size_of::<T>()][..]);
    [T: Data] Element<T> => Box::leak(zeroed());
    [T: Data] ElementMut<T> => Box::leak(zeroed());
    [P: Param] Optional<P> => None;
    [T: Data] Slice<T> => &[];
    [T: Data] Chunk<T> => &mut [];
    [T: Data] Cells<T> => &[];
    [T: Data, const D: usize] Grid<'static, T, D> => Grid { data: &[], shape: [0; D] };
    [T: Reducible] Sum<'static, T> => Sum(Box::leak(Box::new(std::cell::Cell::new(Total::ZERO))));
    [T: Reducible] Min<'static, T> => Min(accumulator());
    [T: Reducible] Max<'static, T> => Max(accumulator());
    [R: Record<Params: Sample>] Fields<R> => R::assemble(R::Params::sample());
    [] () => {};
    [H: Sample, T: Sample] (H, T) => (H::sample(), T::sample());
}
