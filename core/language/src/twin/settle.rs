//! Lets a twin depend on a type without having a say in it.
//!
//! Suppose that `P` has `From<u8>` with `#[function]`, and `From<i32>` without. In `P::from(3)`
//! rustc makes `3` an `i32`. If the twin's signature met the probe of `3` directly, it would make
//! it a `u8`, and a device would run the other function. So signatures meet `T::Same`, which rustc
//! can work out only once it has decided on `T`. The mismatch is then an error.

use std::sync::atomic::Ordering;

use super::Probe;
use crate::types::{
    AtomicNumber, AtomicRef, Cell, Combine, Data, Grid, Item, Max, Min, NdItem, Ptr, Reducible,
    Scope, SubGroup, Sum, f16,
};

/// Passes a type on, and takes nothing back.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use the type `{Self}`",
    note = "use numbers up to 64 bits, `bool`, arrays, tuples, `Option`, references, or a struct with `#[derive(Data)]`; give a type parameter the bound `Data`, `Number`, `Int` or `Float`"
)]
pub trait Settle {
    /// `Self`, spelt with the `Same` of each type in it.
    type Same;
}

macro_rules! settle {
    ($([$($generics:tt)*] $ty:ty => $same:ty;)*) => {$(
        impl<$($generics)*> Settle for $ty {
            type Same = $same;
        }
    )*};
    ($($ty:ty),*) => { settle!($([] $ty => Self;)*); };
}

settle!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f16, f32, f64);
settle!((), Ordering, Scope, Combine, SubGroup);

settle! {
    [T: Settle] Probe<T> => T::Same;
    ['a, T: Settle<Same: 'a>] &'a T => &'a T::Same;
    ['a, T: Settle<Same: 'a>] &'a mut T => &'a mut T::Same;
    ['a, T: Settle<Same: 'a>] &'a [T] => &'a [T::Same];
    ['a, T: Settle<Same: 'a>] &'a mut [T] => &'a mut [T::Same];
    [T: Settle, const N: usize] [T; N] => [T::Same; N];
    [T: Settle] Option<T> => Option<T::Same>;
    [T: Settle, E: Settle] Result<T, E> => Result<T::Same, E::Same>;
    [T: Data] Ptr<T> => Ptr<T::Same>;
    [T: Data] Cell<T> => Cell<T::Same>;
    [const D: usize] Item<D> => Self;
    [const D: usize] NdItem<D> => Self;
    ['a, T: Data, const D: usize] Grid<'a, T, D> => Grid<'a, T::Same, D>;
    ['a, T: Reducible] Sum<'a, T> => Sum<'a, T::Same>;
    ['a, T: Reducible] Min<'a, T> => Min<'a, T::Same>;
    ['a, T: Reducible] Max<'a, T> => Max<'a, T::Same>;
    ['a, T: AtomicNumber] AtomicRef<'a, T> => AtomicRef<'a, T::Same>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        settle!([$first: Settle, $($rest: Settle),*] ($first, $($rest,)*) => ($first::Same, $($rest::Same,)*););
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H);
