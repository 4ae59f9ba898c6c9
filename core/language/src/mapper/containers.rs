//! The mappers of numbers, and of the containers of `std`.

use super::{Mapper, Ranges, RangesMut};
use crate::types::{Data, Ptr, bf16, f16};

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Mapper for $ty {
            crate::map_as_data!();
        }
    )*};
}

numbers!(u8, i8, u16, i16, f16, bf16, u32, i32, f32, u64, i64, usize, isize, f64);

impl<T: Data> Mapper for Ptr<T> {
    crate::map_as_data!();
}

impl<M: Mapper> Mapper for [M] {
    fn list_ranges<'a>(&'a self, ranges: &mut Ranges<'a>) {
        M::__list_slice(self, size_of::<M>(), ranges);
    }

    fn list_ranges_mut<'a>(&'a mut self, ranges: &mut RangesMut<'a>) {
        M::__list_slice_mut(self, size_of::<M>(), ranges);
    }
}

impl<M: Mapper, const N: usize> Mapper for [M; N] {
    fn list_ranges<'a>(&'a self, ranges: &mut Ranges<'a>) {
        ranges.add(&self[..]);
    }

    fn list_ranges_mut<'a>(&'a mut self, ranges: &mut RangesMut<'a>) {
        ranges.add(&mut self[..]);
    }

    fn __list_slice<'a>(slice: &'a [Self], size: usize, ranges: &mut Ranges<'a>) {
        M::__list_slice(slice.as_flattened(), size, ranges);
    }

    fn __list_slice_mut<'a>(slice: &'a mut [Self], size: usize, ranges: &mut RangesMut<'a>) {
        M::__list_slice_mut(slice.as_flattened_mut(), size, ranges);
    }
}

macro_rules! pointers {
    ($($ty:ty => $method:ident;)*) => {$(
        impl<M: Mapper> Mapper for $ty {
            fn list_ranges<'a>(&'a self, ranges: &mut Ranges<'a>) {
                ranges.$method(&**self);
            }

            fn list_ranges_mut<'a>(&'a mut self, ranges: &mut RangesMut<'a>) {
                ranges.$method(&mut **self);
            }
        }
    )*};
}

pointers! {
    Vec<M> => add;
    Box<[M]> => add;
    Box<M> => defer;
    &mut [M] => add;
    &mut M => defer;
}

impl<M: Mapper> Mapper for Option<M> {
    fn list_ranges<'a>(&'a self, ranges: &mut Ranges<'a>) {
        self.iter().for_each(|part| ranges.defer(part));
    }

    fn list_ranges_mut<'a>(&'a mut self, ranges: &mut RangesMut<'a>) {
        self.iter_mut().for_each(|part| ranges.defer(part));
    }
}
