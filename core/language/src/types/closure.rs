//! Functions as values, which a kernel takes by value and calls.
//!
//! A closure's code is in its type, so a kernel is compiled for each. What it captured is a list of
//! nested pairs, which is passed as that many arguments.

use std::fmt;
use std::marker::PhantomData;

use crate::host::param::ByValue;
use crate::twin::{Code, Function, Parameter, Probe, Record, Reflect, Ty, infer, stateless};

mod private {
    pub trait Sealed {}
}

/// A function that the host passes to a kernel by value, and that the kernel calls.
///
/// The macro `closure!` makes one, and nothing else can implement this trait. `Args` is the tuple
/// of the function's parameters, so a binary operator on `T` is a `Closure<(T, T), Output = T>`.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn zip_with<F: Closure<(i32, i32), Output = i32>>(f: F, x: &i32, y: &mut i32) {
///     *y = f.call((*x, *y));
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let x = DeviceArray::from_slice(&q, &[1, 2])?;
/// let mut y = DeviceArray::from_slice(&q, &[3, 4])?;
/// q.launch(2, zip_with(closure!(|x, y| 10 * x + y), &x, &mut y))?;
/// assert_eq!(y.to_vec()?, [13, 24]);
/// # Ok::<(), usm::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a closure that a kernel can call with `{Args}`",
    note = "write `closure!(|x| …)`, or `closure!(name)` for a `#[function]`"
)]
pub trait Closure<Args>: ByValue + Reflect + Send + Sync + private::Sealed {
    /// The type that the function returns.
    type Output;

    /// Calls the function with a tuple of arguments, in a kernel or on the host.
    fn call(self, arguments: Args) -> Self::Output;
}

/// What a closure captured: `(a, (b, ()))`.
pub trait Captures: private::Sealed + Copy + Send + Sync + Reflect + 'static {
    /// As [`ByValue::BYTES`].
    const BYTES: usize = 0;

    /// As [`ByValue::pack`].
    fn pack(&self, _append: &mut impl FnMut(&[u8])) {}
    /// As [`ByValue::unpack`].
    fn unpack(bytes: &mut &[u8]) -> Self;
    /// As [`ByValue::parameter`].
    fn parameter() -> Parameter;
}

impl private::Sealed for () {}
impl<T, Rest> private::Sealed for (T, Rest) {}

impl Captures for () {
    fn unpack(_: &mut &[u8]) {}

    fn parameter() -> Parameter {
        Parameter::Record(Self::__ty(), Vec::new())
    }
}

impl<T: ByValue + Reflect + Send + Sync, Rest: Captures> Captures for (T, Rest) {
    const BYTES: usize = T::BYTES + Rest::BYTES;

    fn pack(&self, append: &mut impl FnMut(&[u8])) {
        self.0.pack(append);
        self.1.pack(append);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        (T::unpack(bytes), Rest::unpack(bytes))
    }

    fn parameter() -> Parameter {
        Parameter::Record(Self::__ty(), vec![T::parameter(), Rest::parameter()])
    }
}

/// A function of one to three parameters, called with a tuple.
pub trait Spread<Args, Output> {
    /// Calls it.
    fn spread(self, arguments: Args) -> Output;
}

macro_rules! spread {
    ($(($($ty:ident $index:tt),+))*) => {$(
        impl<F: Fn($($ty),+) -> R, $($ty,)+ R> Spread<($($ty,)+), R> for F {
            #[inline(always)]
            fn spread(self, arguments: ($($ty,)+)) -> R {
                self($(arguments.$index),+)
            }
        }
    )*};
}

spread!((A 0) (A 0, B 1) (A 0, B 1, C 2));

/// What `closure!` makes: the values, and as types the code `F` and the builder `W` of its twin.
pub struct Captured<C, A, R, F, W>(C, PhantomData<fn(A, F, W) -> R>);

/// A closure that no one has vouched for. The user's code thus stays out of any `unsafe` block.
pub struct Unchecked<T>(T);

impl<T> Unchecked<T> {
    /// The closure.
    ///
    /// # Safety
    ///
    /// Its twin is that of its code, and both were written as closures.
    pub unsafe fn vouch(self) -> T {
        self.0
    }
}

/// Puts a closure together.
pub fn new<C, A, R, F, W>(captures: C, _: F, _: W) -> Unchecked<Captured<C, A, R, F, W>>
where
    C: Captures,
    F: Fn(C, A) -> R,
    W: Fn((Probe<C>, Probe<A>), Probe<R>) -> Function,
{
    Unchecked(Captured(captures, PhantomData))
}

#[diagnostic::do_not_recommend]
impl<C: Captures, A: 'static, R: 'static, F, W> Closure<A> for Captured<C, A, R, F, W>
where
    F: Fn(C, A) -> R + Copy + 'static,
    W: Fn((Probe<C>, Probe<A>), Probe<R>) -> Function + Copy + 'static,
{
    type Output = R;

    #[inline(always)]
    fn call(self, arguments: A) -> R {
        // SAFETY: the promise of `vouch`.
        let code: F = unsafe { stateless() };
        code(self.0, arguments)
    }
}

// SAFETY: it is passed as its captures are.
#[diagnostic::do_not_recommend]
unsafe impl<C: Captures, A: 'static, R: 'static, F: 'static, W> ByValue for Captured<C, A, R, F, W>
where
    W: Fn((Probe<C>, Probe<A>), Probe<R>) -> Function + 'static,
{
    const BYTES: usize = C::BYTES;

    fn pack(&self, append: &mut impl FnMut(&[u8])) {
        self.0.pack(append);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Self(C::unpack(bytes), PhantomData)
    }

    fn parameter() -> Parameter {
        Parameter::Record(Self::__ty(), vec![C::parameter()])
    }
}

// SAFETY: it holds its captures and nothing else.
#[diagnostic::do_not_recommend]
unsafe impl<C: Captures, A, R, F, W> Reflect for Captured<C, A, R, F, W>
where
    W: Fn((Probe<C>, Probe<A>), Probe<R>) -> Function,
{
    fn __ty() -> Ty {
        // SAFETY: the promise of `vouch`.
        let twin = || unsafe { stateless::<W>() }((infer(), infer()), infer());
        Ty::record(Record::Captured(Code(typeid::of::<Self>(), twin)), [C::__ty()])
    }

    fn __scalars(&self, bits: &mut Vec<u64>) {
        self.0.__scalars(bits);
    }
}

impl<C, A, R, F, W> private::Sealed for Captured<C, A, R, F, W> {}

impl<C: Copy, A, R, F, W> Clone for Captured<C, A, R, F, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Copy, A, R, F, W> Copy for Captured<C, A, R, F, W> {}

impl<C, A, R, F, W> fmt::Debug for Captured<C, A, R, F, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Closure").finish_non_exhaustive()
    }
}
