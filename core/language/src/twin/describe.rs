//! The questions about types and constants.

use std::any::TypeId;
use std::marker::PhantomData;

use super::answer::{Answers, Tree};
use super::ladder::{Called, Lenient, Rung, Strict, ask};
use super::{Answer, Identity, Nominal, Probe, Reflect, Ty, stateless};
use crate::types::f16;

/// A type, and as much of it as was known where it was asked for.
#[derive(Clone, Debug)]
pub struct Description {
    /// Which type it is.
    pub identity: Identity,
    /// What it is made of. In generic code, that may have [holes](Ty::Unknown), or be one.
    pub ty: Ty,
}

/// A value that rustc computed.
#[derive(Debug)]
pub struct Constant {
    /// Its type.
    pub description: Description,
    /// Its bits, as [`Reflect::__scalars`] gives them. In generic code that takes what the compiler has
    /// learnt of its type; failing that, there is only the number of its variant.
    pub bits: fn(&Ty) -> Option<Vec<u64>>,
}

/// Gives the bits of a value of one type, to generic code that has no bound to get them by.
#[derive(Clone, Copy, Debug)]
pub struct Reader(TypeId, unsafe fn(*const (), &mut Vec<u64>));

impl Reader {
    /// That of `T`.
    pub fn of<T: Reflect>() -> Self {
        // SAFETY: `read` has compared the types.
        Self(typeid::of::<T>(), |value, bits| unsafe { &*value.cast::<T>() }.__scalars(bits))
    }

    /// The bits of `value`, if it is a number or has the type `ty` of the user's.
    fn read<T>(value: &T, ty: &Ty) -> Option<Vec<u64>> {
        macro_rules! readers {
            ($($ty:ty),*) => { [$(Self::of::<$ty>()),*] };
        }
        let numbers =
            readers![bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f16, f32, f64];
        let mut all = ty.shape().and_then(|shape| shape.reader).into_iter().chain(numbers);
        let (Self(_, read), mut bits) = (all.find(|own| own.0 == typeid::of::<T>())?, Vec::new());
        // SAFETY: it is the reader of this type.
        unsafe { read(std::ptr::from_ref(value).cast(), &mut bits) };
        Some(bits)
    }
}

/// One of the three outcomes of [`describe`].
pub trait Outcome<T: ?Sized> {
    /// The type.
    fn ty() -> Ty;
    /// The bits of a value.
    fn bits(value: &T) -> Option<Vec<u64>>;
}

pub struct Whole;
pub struct Outline;
pub struct Opaque;

impl<T: Reflect + ?Sized> Outcome<T> for Whole {
    fn ty() -> Ty {
        T::__ty()
    }

    fn bits(value: &T) -> Option<Vec<u64>> {
        let mut bits = Vec::new();
        value.__scalars(&mut bits);
        Some(bits)
    }
}

impl<T: Nominal> Outcome<T> for Outline {
    fn ty() -> Ty {
        T::__outline()
    }

    fn bits(value: &T) -> Option<Vec<u64>> {
        Some(Vec::from_iter(value.__variant().map(|variant| variant as u64)))
    }
}

impl<T: ?Sized> Outcome<T> for Opaque {
    fn ty() -> Ty {
        Ty::Unknown(Identity::of::<T>())
    }

    fn bits(_: &T) -> Option<Vec<u64>> {
        None
    }
}

/// The type `T`, of which `O` says how much is known.
pub struct Described<T: ?Sized, O>(PhantomData<(Probe<T>, O)>);

impl<T: ?Sized, O: Outcome<T>> Described<T, O> {
    fn get() -> Description {
        Description { identity: Identity::of::<T>(), ty: O::ty() }
    }

    fn answer() -> Answer {
        Answer::Type(Self::get())
    }

    /// The type.
    pub fn ty(self) -> Ty {
        O::ty()
    }
}

impl<T: ?Sized, O: Outcome<T>> Answers for Described<T, O> {
    const TREE: Tree = Tree::Leaf(Self::answer);
}

#[diagnostic::on_unimplemented(
    message = "kernels cannot use the type `{T}`",
    label = "a device has no such type",
    note = "put `#[kernel_type]` on a struct or an enum of your own; kernels have no heap, no text and no integers beyond 64 bits"
)]
pub trait Accepts<T: ?Sized> {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> Accepts<T> for Lenient {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized> Accepts<T> for Called {}

#[diagnostic::on_unimplemented(
    message = "this call does nothing until it is awaited",
    label = "write `.await` right after it",
    note = "only an `async fn` can wait for its work-group"
)]
pub trait AcceptsFutures {}

implement!(AcceptsFutures: { [] Lenient; [] Strict; });

pub struct Describe<T: ?Sized, Mode>(Probe<T>, Mode);

/// Asks for the watched type.
pub fn describe<T: ?Sized, Mode>(_: Probe<T>, _: Mode) -> Rung<Describe<T, Mode>, 0> {
    ask()
}

macro_rules! rungs {
    ($($rung:literal [$($bound:tt)*] $outcome:ty $(where $check:path)?;)*) => {$(
        impl<T: $($bound)*, Mode> Rung<Describe<T, Mode>, $rung> {
            /// The answer.
            pub fn described(&self) -> Described<T, $outcome> $(where Mode: $check)? {
                Described(PhantomData)
            }
        }
    )*};
}

rungs! {
    0 [Reflect + ?Sized] Whole;
    1 [Nominal] Outline;
    2 [Future] Opaque where AcceptsFutures;
    3 [?Sized] Opaque where Accepts<T>;
}

/// Watches the closure that reads a constant, and stands for that constant.
pub fn reader<T, F: Fn(&mut dyn FnMut(&T))>(place: &mut T, _: Probe<F>, _: F) -> &mut T {
    place
}

pub struct Computed<T, O, F>(PhantomData<(Probe<T>, O, F)>);

/// Asks for the value of a constant, which the closure reads.
pub fn constant<T, O, F>(_: Described<T, O>, _: Probe<F>) -> Computed<T, O, F> {
    Computed(PhantomData)
}

/// What shows a constant to the function that it is given.
type Shows<'a, T> = &'a dyn Fn(&mut dyn FnMut(&T));

impl<T, O: Outcome<T>> Described<T, O> {
    #[inline(never)]
    fn bits(show: Shows<'_, T>, ty: &Ty) -> Option<Vec<u64>> {
        let mut bits = None;
        show(&mut |value| bits = Reader::read(value, ty).or_else(|| O::bits(value)));
        bits
    }
}

impl<T, O: Outcome<T>, F: Fn(&mut dyn FnMut(&T))> Computed<T, O, F> {
    fn bits(ty: &Ty) -> Option<Vec<u64>> {
        // SAFETY: `reader` was given the closure, which names only items.
        Described::<T, O>::bits(&unsafe { stateless::<F>() }, ty)
    }

    fn answer() -> Answer {
        Answer::Constant(Constant { description: Described::<T, O>::get(), bits: Self::bits })
    }
}

impl<T, O: Outcome<T>, F: Fn(&mut dyn FnMut(&T))> Answers for Computed<T, O, F> {
    const TREE: Tree = Tree::Leaf(Self::answer);
}

/// A field of a constant.
pub struct Held<'a, T>(pub &'a T);

impl<T: Reflect> Held<'_, T> {
    /// Appends its bits. It hides [`NotReflected`]'s method.
    pub fn append(self, bits: &mut Vec<u64>) {
        self.0.__scalars(bits);
    }

    /// The reader of its type. It hides [`NotReflected`]'s function.
    pub fn reader() -> Option<Reader> {
        Some(Reader::of::<T>())
    }
}

/// The other answer of [`Held::append`]. The field's type is then a hole, which no constant may have.
pub trait NotReflected: Sized {
    /// Is found only if the inherent method does not apply.
    fn append(self, _: &mut Vec<u64>) {}

    /// Likewise.
    fn reader() -> Option<Reader> {
        None
    }
}

impl<T> NotReflected for Held<'_, T> {}
