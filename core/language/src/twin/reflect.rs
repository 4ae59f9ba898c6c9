//! Describes Rust's types and constants to the translation.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::accumulator_of;
use super::{Record, Ty};
use crate::types::{
    AtomicNumber, AtomicRef, Cell, Combine, Data, Grid, Item, Max, Min, NdItem, Ptr, Reducible,
    Scope, SubGroup, Sum, f16,
};
use usm_ir::{Pointee, Scalar, Struct, Type};

/// A type that kernels can use.
///
/// # Safety
///
/// `__ty` describes the type, and for `Data` its exact layout.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use the type `{Self}`",
    note = "put `#[kernel_type]` on a struct or an enum of your own; kernels have no heap, no text and no integers beyond 64 bits"
)]
pub unsafe trait Reflect {
    /// The type.
    fn __ty() -> Ty;

    /// Appends the bits of each scalar of a constant, in order. A slice starts with its length,
    /// and an enum has the number of its variant and then only that variant's fields.
    fn __scalars(&self, _bits: &mut Vec<u64>) {}
}

/// The name of the struct for a matrix of `nalgebra`, which no derive can give. Its one field is
/// the storage, whose one field is the array of columns.
pub const MATRIX: &str = "nalgebra::Matrix";

/// Likewise for a point, whose one field is a matrix.
pub const POINT: &str = "nalgebra::Point";

/// The IR type of some data.
pub fn plain<T: Data>() -> Type {
    const { T::__VALID };
    match T::__ty() {
        Ty::Plain(ty) => ty,
        other => unreachable!("{other:?} is not data"),
    }
}

/// Who can see a field.
#[derive(Clone, Copy)]
pub enum Visibility {
    /// The module whose path is the first so many segments of the struct's. With none, it is `pub`.
    Words(usize),
    /// The module so many levels above the struct's.
    Above(usize),
}

impl Visibility {
    /// The path of that module, for a struct in `module`. Two modules can have one path, as a
    /// package's library and its program do. So if the struct `derefs`, only `pub` is relied on.
    pub fn within(self, module: &'static str, derefs: bool) -> &'static str {
        if derefs && !matches!(self, Self::Words(0)) {
            return "no module";
        }
        let ends = module.match_indices("::").map(|(at, _)| at).chain([module.len()]);
        let ends = Vec::from_iter([0].into_iter().chain(ends));
        &module[..ends[match self {
            Self::Words(words) => words,
            Self::Above(levels) => ends.len() - 1 - levels,
        }]]
    }
}

/// Says whether `T` is known to have a `Deref`.
pub struct DerefTest<T>(PhantomData<T>);

impl<T: Deref> DerefTest<T> {
    /// It hides [`NoDeref`]'s constant.
    pub const DEREFS: bool = true;
}

/// The other answer of [`DerefTest`].
pub trait NoDeref {
    /// Is found only if the inherent constant does not apply.
    const DEREFS: bool = false;
}

impl<T> NoDeref for DerefTest<T> {}

macro_rules! reflect {
    ($([$($generics:tt)*] $ty:ty => $description:expr $(, |$this:ident, $bits:ident| $scalars:expr)?;)*) => {$(
        // SAFETY: the description is that of the type beside it.
        unsafe impl<$($generics)*> Reflect for $ty {
            fn __ty() -> Ty {
                $description
            }

            $(fn __scalars(&self, $bits: &mut Vec<u64>) {
                let $this = self;
                $scalars;
            })?
        }
    )*};
}

pub(crate) use reflect;

macro_rules! by_cast {
    ($($ty:ty => $scalar:ident),*) => {
        reflect!($([] $ty => Scalar::$scalar.into(), |this, bits| bits.push(*this as u64);)*);
    };
}

by_cast!(bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64, isize => I64);
by_cast!(u8 => U8, u16 => U16, u32 => U32, u64 => U64, usize => U64);
by_cast!(Ordering => U8, Scope => U8, Combine => U8);

fn address_of<T: Data>() -> Ty {
    let shape = Struct::new("Ptr", 8, [("address", Scalar::U64.into())]);
    let (id, pointee) = (Some(TypeId::of::<Ptr<T>>()), Some(Pointee(plain::<T>)));
    Ty::Plain(Type::Struct(Arc::new(Struct { id, pointee, ..shape })))
}

reflect! {
    [] f16 => Scalar::F16.into(), |this, bits| bits.push(this.to_bits().into());
    [] f32 => Scalar::F32.into(), |this, bits| bits.push(this.to_bits().into());
    [] f64 => Scalar::F64.into(), |this, bits| bits.push(this.to_bits());
    [T: Data] Ptr<T> => address_of::<T>(), |this, bits| bits.push(this.addr() as u64);
    [T: Reflect, const N: usize] [T; N] => T::__ty().array(N), |this, bits| this.iter().for_each(|x| x.__scalars(bits));
    [T: Reflect] [T] => T::__ty().slice(), |this, bits| {
        bits.push(this.len() as u64);
        this.iter().for_each(|x| x.__scalars(bits));
    };
    [T: Reflect + ?Sized] &T => T::__ty().reference(), |this, bits| T::__scalars(this, bits);
    [T: Reflect + ?Sized] &mut T => T::__ty().reference();
    [] () => Ty::record(Record::Tuple, []);
    [T: Data] Cell<T> => Ty::Cell(plain::<T>());
    // Bytes that nothing wrote need not be a valid `bool`.
    [] Cell<bool> => Ty::Cell(Scalar::U8.into());
    [const D: usize] Item<D> => Ty::record(Record::Item(D), []);
    [const D: usize] NdItem<D> => Ty::record(Record::NdItem(D), []);
    [] SubGroup => Ty::record(Record::SubGroup, []);
    [T: Data, const D: usize] Grid<'_, T, D> => Ty::record(Record::Grid, [<&[T]>::__ty(), <[usize; D]>::__ty()]);
    [T: Reducible] Sum<'_, T> => Ty::record(Record::Reduction(Combine::Add), [Ty::Plain(accumulator_of(&plain::<T>(), Combine::Add)).reference()]);
    [T: Reducible] Min<'_, T> => Ty::record(Record::Reduction(Combine::Min), [<&T>::__ty()]);
    [T: Reducible] Max<'_, T> => Ty::record(Record::Reduction(Combine::Max), [<&T>::__ty()]);
    [T: AtomicNumber] AtomicRef<'_, T> => Ty::record(Record::AtomicRef, [<&Cell<T>>::__ty(), u8::__ty(), u8::__ty()]);
}

macro_rules! tuples {
    ($(($($ty:ident $index:tt),+))*) => {$(
        reflect!([$($ty: Reflect),+] ($($ty,)+) => Ty::record(Record::Tuple, [$($ty::__ty()),+]), |this, bits| {
            $(this.$index.__scalars(bits);)+
        };);
    )*};
}

tuples! {
    (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5) (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
