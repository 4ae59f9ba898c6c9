//! The structs and enums of `core`.

use std::array::TryFromSliceError;
use std::cmp::{Ordering, Reverse};
use std::convert::Infallible;
use std::marker::PhantomData;
use std::num::{FpCategory, NonZero, Saturating, TryFromIntError, Wrapping};
use std::ops::{
    Bound, ControlFlow, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};
use std::sync::Arc;

use usm_macros::library;

use crate::twin::{Identity, Nominal, Record, Reflect, Shape, Ty, reflect};

#[library]
enum Option<T> {
    #[default]
    None,
    Some(T),
}

#[library]
enum Result<T, E> {
    Ok(T),
    Err(E),
}

#[library]
enum ControlFlow<B, C> {
    Continue(C),
    Break(B),
}

#[library]
enum Ordering {
    Less = -1,
    Equal,
    Greater,
}

#[library]
enum FpCategory {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}

#[library]
enum Bound<T> {
    Included(T),
    Excluded(T),
    Unbounded,
}

#[library]
struct Range<T> {
    start: T,
    end: T,
}

#[library]
struct RangeFrom<T> {
    start: T,
}

#[library]
struct RangeTo<T> {
    end: T,
}

#[library]
struct RangeToInclusive<T> {
    end: T,
}

#[library]
struct RangeFull;

#[library]
struct Reverse<T>(T);

#[library]
struct Wrapping<T>(T);

#[library]
struct Saturating<T>(T);

fn inclusive(bound: Ty) -> Ty {
    let shape = Shape::foreign("RangeInclusive", &["start", "end", "exhausted"]);
    Arc::new(shape).with([bound.clone(), bound, bool::__ty()])
}

// SAFETY: the compiler keeps these three for it.
unsafe impl<T> Nominal for RangeInclusive<T> {
    fn __outline() -> Ty {
        inclusive(Ty::Unknown(Identity::of::<T>()))
    }
}

fn nothing() -> Ty {
    Ty::record(Record::Tuple, [])
}

reflect! {
    [T: Reflect + PartialOrd] RangeInclusive<T> => inclusive(T::__ty()), |this, bits| {
        this.start().__scalars(bits);
        this.end().__scalars(bits);
        this.is_empty().__scalars(bits);
    };
    [T: Reflect] std::cell::Cell<T> => Arc::new(Shape::foreign("Cell", &["value"])).with([T::__ty()]);
    [T: ?Sized] PhantomData<T> => nothing();
    [] Infallible => nothing();
    [] TryFromIntError => nothing();
    [] TryFromSliceError => nothing();
}

macro_rules! not_zero {
    ($($ty:ty)*) => {
        reflect!($([] NonZero<$ty> => <$ty>::__ty(), |this, bits| this.get().__scalars(bits);)*);
    };
}

not_zero!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl Ty {
    /// The type `T` of `core`, with fields of these types.
    pub fn like<T: Nominal>(fields: impl IntoIterator<Item = Self>) -> Self {
        match T::__outline() {
            Self::Record(Record::Named(shape), _) => shape.with(fields),
            other => unreachable!("{other:?} is not a struct or an enum of `core`"),
        }
    }
}
