//! The methods that need no twin: for each, the very types that have it, and how it takes `self`.
//!
//! A row here is a claim that rustc finds this method for the type, unless a [rival](super::rivals)
//! comes first. So a row may not cover a type that lacks the method: `div_ceil` on an `i32` can only
//! be the user's own.

use std::any::TypeId;
use std::{array, iter, ops, slice};

use self::evidence::{Other, Variable};
use super::Probe;
use super::link::{Link, Site, Unchecked, hash};
use super::operator::Concrete;
use super::rivals::{AsGiven, ByShared, BySlice, BySliceMut, ByUnique, ByValue, ByValueAlone};
use super::syntax::Callee;
use crate::types::{
    AtomicNumber, AtomicRef, Cell, Closure, Data, Float, Grid, Int, Item, Max, Min, NdItem, Number,
    Ptr, Reducible, SubGroup, Sum, f16,
};

/// Finds out what rustc knows of a number at a call, from which of these methods it picks there.
///
/// | The receiver is | `to_ne_bytes` returns | `__usm_bound` returns |
/// |---|---|---|
/// | a known number, whose inherent methods count | `[u8; N]` | `Other` |
/// | `{integer}` or `{float}`, which has none yet | `Variable` | `Other` |
/// | a type parameter with the bound `Number` | `Other` | `Bounded` |
pub mod evidence {
    use super::{Concrete, Probe};

    /// The other answer of [`Probe::stand_in`].
    pub trait Itself<T: ?Sized>: Sized {
        /// Is found only if the inherent method does not apply.
        fn stand_in<'a>(self) -> &'a mut T {
            crate::twin::probe::dead()
        }
    }

    impl<T: ?Sized> Itself<T> for Probe<T> {}

    /// The type is yet to be inferred.
    pub struct Variable;

    /// Nothing was learnt.
    pub struct Other;

    /// Loses to the inherent method of a number.
    pub trait OfNumber: Sized {
        /// Any name that all numbers have would do.
        fn to_ne_bytes(self) -> Variable {
            Variable
        }
    }

    impl<T: Concrete> OfNumber for T {}

    /// Loses to any method that takes `self`.
    pub trait OfAnything {
        /// As in [`OfNumber`].
        fn to_ne_bytes(&self) -> Other {
            Other
        }

        /// As in the private supertrait of `Number`, which only a bound brings into scope.
        fn __usm_bound(&self) -> Other {
            Other
        }
    }

    impl<T: ?Sized> OfAnything for T {}
}

/// The type is a parameter with the bound `Number`.
pub struct Bounded;

/// Takes the place of the evidence in a call by path, where the type is spelt out.
pub struct ByPath;

/// Evidence that inherent methods count.
pub trait Known {}

implement!(Known: { [const N: usize] ([u8; N], Other); [] ByPath; });

/// Evidence about a method that `T` has from `Int` or `Float`, and as its own if it is one of Rust's.
pub trait Provided<T> {
    type Way;
}

/// Evidence that `min`, `max` and `clamp` of `T` are its own, `Ord`'s or those of its bound.
pub trait Ordered<T> {}

macro_rules! provided {
    ($([$($generics:tt)*] $knew:ty, $ty:ty => $way:ty;)*) => {$(
        impl<$($generics)*> Provided<$ty> for $knew {
            type Way = $way;
        }
    )*};
}

provided! {
    [T: Concrete, const N: usize] ([u8; N], Other), T => ByValue;
    [T] (Other, Bounded), T => ByValue;
    [T] ByPath, T => ByValue;
    [] ([u8; 2], Other), f16 => ByValueAlone;
    [T] (Variable, Other), T => ByValueAlone;
    [T] (Other, Other), T => ByValueAlone;
}

impl<T, const N: usize> Ordered<T> for ([u8; N], Other) {}
impl<T: Ord> Ordered<T> for (Variable, Other) {}
impl<T> Ordered<T> for (Other, Bounded) {}
impl<T: Concrete> Ordered<T> for ByPath {}
impl Ordered<f16> for ByPath {}

pub trait Integer {}
pub trait Signed {}
pub trait Unsigned {}
pub trait Wide {}
pub trait Adaptable: Iterator {}

implement!(Integer, Signed: { [] i8; [] i16; [] i32; [] i64; [] isize; });
implement!(Integer, Unsigned: { [] u8; [] u16; [] u32; [] u64; [] usize; });
implement!(Wide: { [] f32; [] f64; });

macro_rules! adaptable {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Adaptable for $ty where Self: Iterator {}
    )*};
}

adaptable! {
    [T] ops::Range<T>; [T] ops::RangeInclusive<T>; [T] ops::RangeFrom<T>;
    [T] slice::Iter<'_, T>; [T] slice::IterMut<'_, T>; [T, const N: usize] array::IntoIter<T, N>;
    [I] iter::Rev<I>; [I] iter::StepBy<I>; [I] iter::Enumerate<I>; [A, B] iter::Zip<A, B>;
    [I] iter::Take<I>; [I] iter::Skip<I>; [I] iter::Copied<I>; [I] iter::Cloned<I>;
}

/// A type with the built-in function `NAME`, in a call where rustc knew `K` and that has the probes
/// `P`. `Row` only keeps the implementations apart. No other crate can name this trait.
pub trait Has<const NAME: u64, K, P, Row> {
    type Way;

    fn callee() -> Callee {
        Callee::Intrinsic
    }

    /// The function's type, where a path of its name may also lead to another.
    fn item() -> Option<TypeId> {
        None
    }
}

/// Has no implementation.
pub trait Nowhere {}

// With these two to choose from too, rustc reports a row that does not apply as a missing method, and
// not as a missing bound.
impl<const NAME: u64, K, P, T: Nowhere + ?Sized> Has<NAME, K, P, ()> for T {
    type Way = ();
}

impl<const NAME: u64, K, P, T: Nowhere + ?Sized> Has<NAME, K, P, ((),)> for T {
    type Way = ();
}

/// Each row is `Row [generics] Type, Probes => Way: names;`.
macro_rules! rows {
    ($($row:ident $generics:tt $ty:ty, $probes:ty => $way:ty: $($name:ident)*;)*) => {$(
        pub struct $row;
        $(rows!(@ $row $generics $ty, $probes, $way, $name);)*
    )*};
    (@ $row:ident [$($generics:tt)*] $ty:ty, $probes:ty, $way:ty, $name:ident) => {
        impl<P, $($generics)*> Has<{ hash(stringify!($name)) }, K, $probes, $row> for $ty {
            type Way = $way;
        }
    };
}

rows! {
    Orders [K: Ordered<T>, T: Number] T, (Probe<T>, P) => ByValue: min max clamp;
    Truths [K] bool, (Probe<bool>, P) => ByValue: min max clamp;
    Choices [K] bool, P => ByValue: then_some into;
    NumberClones [K, T: Number] T, P => ByShared: clone;
    Clones [K, T: Clone + Cloneable] T, P => ByShared: clone;
    Casts [K: Known, T: Number] T, P => ByValue: cast;
    Hidden [K: OfBound, T: Number] T, P => ByValue: __rank __join;

    Ints [K: Provided<T>, T: Int] T, P => K::Way:
        count_ones count_zeros leading_zeros trailing_zeros swap_bytes reverse_bits
        rotate_left rotate_right pow div_euclid rem_euclid
        wrapping_add wrapping_sub wrapping_mul wrapping_neg wrapping_shl wrapping_shr wrapping_pow
        saturating_add saturating_sub saturating_mul checked_add checked_sub checked_mul checked_div;
    OnlyInts [K, T: Int] T, P => ByValueAlone: mul_hi;
    Integers [K: Known, T: Integer] T, P => ByValue:
        leading_ones trailing_ones abs_diff ilog2 wrapping_div wrapping_rem checked_rem
        saturating_div saturating_pow overflowing_add overflowing_sub overflowing_mul;
    WithSign [K: Known, T: Signed] T, P => ByValue:
        abs signum unsigned_abs wrapping_abs saturating_neg saturating_abs
        is_positive is_negative cast_unsigned;
    WithoutSign [K: Known, T: Unsigned] T, P => ByValue:
        wrapping_add_signed is_power_of_two next_power_of_two
        div_ceil next_multiple_of is_multiple_of cast_signed;

    Floats [K: Provided<T>, T: Float] T, P => K::Way:
        abs signum floor ceil round round_ties_even trunc fract recip copysign mul_add
        div_euclid rem_euclid to_degrees to_radians sqrt cbrt hypot powi powf
        exp exp2 exp_m1 ln log log2 log10 ln_1p
        sin cos tan sin_cos asin acos atan atan2 sinh cosh tanh asinh acosh atanh
        is_nan is_infinite is_finite is_sign_positive is_sign_negative;
    OnlyFloats [K, T: Float] T, P => ByValueAlone: rsqrt erf erfc;
    WideFloats [K: Known, T: Wide] T, P => ByValue: is_normal is_subnormal to_bits from_bits;
    Halves [K] f16, P => ByValue: is_normal to_bits from_bits to_f32 to_f64 from_f32;

    Slices [K, T] [T], P => BySlice: len is_empty get first last split_at iter;
    SlicesMut [K, T] [T], P => BySliceMut: get_mut swap fill copy_from_slice split_at_mut iter_mut;
    Ranges [K, T: Number] ops::Range<T>, P => ByShared: contains;
    InclusiveRanges [K, T: Number] ops::RangeInclusive<T>, P => ByShared: contains;
    Adaptors [K, I: Adaptable] I, P => ByValue:
        into_iter rev step_by enumerate zip take skip copied cloned;

    Options [K, T] Option<T>, P => ByValue: unwrap unwrap_or;
    SharedOptions [K, T] Option<T>, P => ByShared: is_some is_none as_ref;
    UniqueOptions [K, T] Option<T>, P => ByUnique: as_mut;
    OptionsOfShared [K, T] Option<&T>, P => ByValue: copied cloned;
    OptionsOfUnique [K, T] Option<&mut T>, P => ByValue: copied cloned;
    Results [K, T, E] Result<T, E>, P => ByValue: unwrap unwrap_or;
    SharedResults [K, T, E] Result<T, E>, P => ByShared: is_ok is_err;

    Cells [K, T: Data] Cell<T>, P => ByShared: get set;
    AtomicCells [K, T: AtomicNumber] Cell<T>, P => ByShared:
        atomic swap compare_exchange fetch_add fetch_sub fetch_min fetch_max;
    IntegerCells [K, T: AtomicNumber + Int] Cell<T>, P => ByShared:
        fetch_and fetch_or fetch_xor fetch_nand;
    Atomics [K, T: AtomicNumber] AtomicRef<'_, T>, P => ByValue:
        load store swap compare_exchange fetch_add fetch_sub fetch_min fetch_max;
    IntegerAtomics [K, T: AtomicNumber + Int] AtomicRef<'_, T>, P => ByValue:
        fetch_and fetch_or fetch_xor fetch_nand;
    Pointers [K, T: Data] Ptr<T>, P => ByValue: addr is_null add as_cell read write;

    Items [K, const D: usize] Item<D>, P => ByValue: id size;
    NdItems [K, const D: usize] NdItem<D>, P => ByValue:
        global_id global_size local_id local_size group_id group_count sub_group fence assume_uniform
        barrier reduce inclusive_scan exclusive_scan broadcast any all;
    SubGroups [K] SubGroup, P => ByValue:
        local_id local_size group_id group_count shuffle shuffle_xor shuffle_up shuffle_down
        ballot match_any
        barrier reduce inclusive_scan exclusive_scan broadcast any all;
    Grids [K, T, const D: usize] Grid<'_, T, D>, P => ByShared: shape;
    Sums [K, T: Reducible] Sum<'_, T>, P => ByUnique: add;
    Minima [K, T: Reducible] Min<'_, T>, P => ByUnique: update;
    Maxima [K, T: Reducible] Max<'_, T>, P => ByUnique: update;
}

/// Evidence that a bound supplies the method.
pub trait OfBound {}

impl OfBound for (Other, Bounded) {}

/// A type whose `Clone` is that of `std` or of `usm`. The lowering looks at what it holds.
pub trait Cloneable {}

implement!(Cloneable: {
    [] bool; [T] Ptr<T>; [T, const N: usize] [T; N]; [T] Option<T>; [T, E] Result<T, E>;
    [T: AtomicNumber] AtomicRef<'_, T>; [T, const D: usize] Grid<'_, T, D>;
    [const D: usize] Item<D>; [const D: usize] NdItem<D>; [] SubGroup;
});

pub struct Conversions;

/// Evidence that no bound can supply a method.
pub trait Unbounded {}

implement!(Unbounded: { [T] (T, Other); });

impl<K: Unbounded, T: Number + Into<U>, U, P> Has<{ hash("into") }, K, (Probe<U>, P), Conversions>
    for T
{
    type Way = ByValue;
}

// A bound's own `into` would beat the one that every type has. It cannot if `Into` is among the
// bounds too, and only then can rustc infer `Bound`.
impl<T: Number + Into<Bound>, Bound, P> Has<{ hash("into") }, (Other, Bounded), P, [Bound; 0]>
    for T
{
    type Way = ByValue;
}

impl<T: Number + Into<U>, U> Has<{ hash("into") }, ByPath, (Probe<T>, (Probe<U>, ())), Conversions>
    for T
{
    type Way = ();

    fn item() -> Option<TypeId> {
        item_of(<T as Into<U>>::into)
    }
}

impl<T: Number + From<U>, U, P> Has<{ hash("from") }, ByPath, (Probe<U>, P), Conversions> for T {
    type Way = ();

    fn item() -> Option<TypeId> {
        item_of(<T as From<U>>::from)
    }
}

pub(crate) fn item_of<F>(_: F) -> Option<TypeId> {
    Some(typeid::of::<F>())
}

pub struct Closures;

impl<K, F: Closure<A>, A, P> Has<{ hash("call") }, K, (Probe<A>, P), Closures> for F {
    type Way = ByValueAlone;

    fn callee() -> Callee {
        Callee::Function(F::__TWIN)
    }
}

/// A call of the built-in method `NAME`.
///
/// # Safety
///
/// Unless a rival comes first, rustc chooses the method that the link leads to.
#[diagnostic::on_unimplemented(
    message = "this method is not available in kernels",
    label = "neither built in nor marked",
    note = "if it is your own, mark its `impl` block with `#[function]`; if not, write a `#[function]` from the built-in methods"
)]
pub unsafe trait Method<const NAME: u64, Row> {
    /// How it takes `self`.
    type Way;

    /// Leads to it.
    ///
    /// # Safety
    ///
    /// Only `unsafe` code gets the result.
    unsafe fn link() -> Link<Self::Way, Unchecked> {
        Link::new(Callee::Intrinsic, None)
    }
}

// SAFETY: the claim of the row.
#[diagnostic::do_not_recommend]
unsafe impl<const NAME: u64, R: ?Sized, B: Has<NAME, K, P, Row> + ?Sized, D, K, P, Row>
    Method<NAME, (Row,)> for Site<R, B, D, K, P>
{
    type Way = B::Way;

    unsafe fn link() -> Link<B::Way, Unchecked> {
        Link::new(B::callee(), None)
    }
}

// SAFETY: an array has no inherent method with the name of a row for slices.
#[diagnostic::do_not_recommend]
unsafe impl<const NAME: u64, R: ?Sized, T, const N: usize, D, K, P, Row> Method<NAME, [Row; 1]>
    for Site<R, [T; N], D, K, P>
where
    [T]: Has<NAME, K, P, Row>,
{
    type Way = <[T] as Has<NAME, K, P, Row>>::Way;
}

/// Methods of the prelude's traits, which references have too: `[generics] Receiver, Probes => Way`.
macro_rules! exact {
    ($($generics:tt $receiver:ty, $probes:ty => $way:ty: $($name:ident)*;)*) => {
        $($(exact_row!($generics $receiver, $probes, $way, $name);)*)*
    };
}

macro_rules! exact_row {
    ([$($generics:tt)*] $receiver:ty, $probes:ty, $way:ty, $name:ident) => {
        // SAFETY: the trait is implemented for this position, and the dead copy has it in scope.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*, B: ?Sized, D, K, P> Method<{ hash(stringify!($name)) }, ()>
            for Site<$receiver, B, D, K, $probes>
        {
            type Way = $way;
        }
    };
}

exact! {
    [T: Concrete + Ord] &T, (Probe<&T>, P) => AsGiven: min max clamp;
    [T: Concrete + Ord] &mut T, (Probe<&mut T>, P) => AsGiven: min max clamp;
    [T, const N: usize] [T; N], P => AsGiven: into_iter;
    [T, const N: usize] &[T; N], P => AsGiven: into_iter;
    [T, const N: usize] &mut [T; N], P => AsGiven: into_iter;
    [T] [T], P => BySlice: into_iter;
    [T] &[T], P => AsGiven: into_iter;
    [T] &mut [T], P => AsGiven: into_iter;
}

/// A type with the built-in function `NAME`, for a call by path with the probes `P`.
///
/// # Safety
///
/// Unless the link names the function, no other can be `Self::NAME`.
#[diagnostic::on_unimplemented(
    message = "this function is not available in kernels",
    label = "neither built in nor marked",
    note = "if it is your own, mark its `impl` block with `#[function]`; if not, write a `#[function]` from the built-in methods"
)]
pub unsafe trait Associated<const NAME: u64, P, Row> {
    /// Leads to it.
    ///
    /// # Safety
    ///
    /// Only `unsafe` code gets the result.
    unsafe fn link() -> Link<(), Unchecked>;
}

// SAFETY: an inherent function wins, and a second trait beside the dead copy's is ambiguous.
#[diagnostic::do_not_recommend]
unsafe impl<const NAME: u64, B: Has<NAME, ByPath, P, Row> + ?Sized, P, Row> Associated<NAME, P, Row>
    for B
{
    unsafe fn link() -> Link<(), Unchecked> {
        Link::new(B::callee(), B::item())
    }
}
