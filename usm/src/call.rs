//! A kernel with its arguments, and how `#[kernel]` collects them.

use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;

use usm_language::host::param::{self, ByValue};
use usm_language::host::{Kernel, Param};
use usm_runtime::{ArrayArgument, Role, Source};

use crate::array::{Cells, Elements, ElementsMut, Operand, Sealed, Shareable};
use crate::{ChunksMut, Data, Grid, GridRef, Input, Max, Min, Output, Reducible, Sum};

/// A kernel together with its arguments, ready to be launched.
///
/// Calling a [`#[kernel]`](macro@crate::kernel) function runs nothing, and returns one of these.
/// Pass it to [`Queue::launch`](crate::Queue::launch). It borrows its arrays only until that call
/// returns.
#[must_use = "a kernel runs only when its call is given to `Queue::launch`"]
pub struct Call<'a>(pub(crate) usm_runtime::Call<'a>);

impl Call<'_> {
    /// Says that the kernel writes every element of these parameters and reads none, so that their
    /// arrays need not be zeroed or moved first.
    pub(crate) fn replacing(self, parameters: &[&str]) -> Self {
        self.with_role(parameters, Role::Replaced)
    }

    /// Says that the kernel reads these parameters as [`Role::Span`] describes, so that it can be fused
    /// with the launches before it.
    pub(crate) fn spanning(self, parameters: &[&str], span: usize) -> Self {
        self.with_role(parameters, Role::Span(span))
    }

    fn with_role(mut self, parameters: &[&str], role: Role) -> Self {
        let arrays = self.0.arrays.iter_mut().filter(|array| parameters.contains(&array.name));
        let found = arrays.map(|array| array.role = role).count();
        debug_assert_eq!(found, parameters.len());
        self
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("kernel", &self.0.entry.name).finish_non_exhaustive()
    }
}

/// A request for local memory, which [`local`](fn@local) returns.
// It has no size, and its address is one more than its length. So a `&mut` of it needs no owner, and
// can be the `&mut dyn` that a struct of arguments holds.
#[derive(Debug)]
#[repr(transparent)]
pub struct Local<T>(PhantomData<T>);

/// Asks for `len` elements of *local memory*, as the argument of a kernel's parameter `&[Cell<T>]`.
///
/// Local memory is fast scratch memory, of which each work-group gets its own. Its contents are
/// unspecified at the start. The length is compiled into the kernel, so each new length compiles
/// the kernel again.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// async fn reverse(item: NdItem, tile: &[Cell<u8>], value: &mut u8) {
///     let [i] = item.local_id();
///     tile[i].set(*value);
///     item.barrier().await;
///     *value = tile[tile.len() - 1 - i].get();
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[1, 2, 3, 4])?;
/// q.launch(NdRange::new([4], [2]), reverse(local(2), &mut a))?;
/// assert_eq!(a.to_vec()?, [2, 1, 4, 3]);
/// # Ok::<(), usm::Error>(())
/// ```
pub fn local<T: Data>(len: usize) -> &'static mut Local<T> {
    // SAFETY: `Local` has no size and no alignment, so it can be at any address but zero.
    unsafe { &mut *std::ptr::without_provenance_mut(len.saturating_add(1)) }
}

impl<T: Data> Shareable<T> for Local<T> {
    fn source(&mut self) -> (Source<'_>, usize) {
        (Source::Local, std::ptr::from_mut(self).addr() - 1)
    }
}

impl<T> Sealed for Local<T> {}
impl<T> Cells<T> for Local<T> {}

/// Collects a kernel's arguments.
#[derive(Debug)]
pub struct CallBuilder<'a>(Call<'a>);

impl<'a> CallBuilder<'a> {
    /// A call without arguments yet.
    ///
    /// # Safety
    ///
    /// It is given exactly the arguments of `K`'s parameters, in order.
    #[inline]
    pub unsafe fn new<K: Kernel>() -> Self {
        Self(Call(usm_runtime::Call {
            entry: K::ENTRY,
            values: Default::default(),
            arrays: Default::default(),
        }))
    }

    /// The call.
    #[inline]
    pub fn finish(self) -> Call<'a> {
        self.0
    }

    #[inline]
    fn push(&mut self, name: &'static str, role: Role, Operand { view, len, shape }: Operand<'a>) {
        self.0.0.arrays.push(ArrayArgument { name, role, source: Source::View(view), len, shape });
    }

    /// For `T`.
    pub fn value<T: ByValue>(&mut self, _: &'static str, value: T) {
        value.pack(&mut |bytes| self.0.0.values.extend_from_slice(bytes));
    }

    /// For `&T`.
    pub fn element<const OPTIONAL: bool, T>(
        &mut self,
        name: &'static str,
        array: &'a (impl Elements<T> + ?Sized),
    ) {
        self.push(name, Role::Element { mutable: false, optional: OPTIONAL }, array.operand());
    }

    /// For `&mut T`.
    pub fn element_mut<const OPTIONAL: bool, T>(
        &mut self,
        name: &'static str,
        array: &'a mut (impl ElementsMut<T> + ?Sized),
    ) {
        self.push(name, Role::Element { mutable: true, optional: OPTIONAL }, (*array).operand());
    }

    /// For `&[T]`.
    pub fn slice<T: Data>(&mut self, name: &'static str, array: &'a (impl Input<T> + ?Sized)) {
        self.push(name, Role::Read, array.operand());
    }

    /// For `&mut [T]`.
    pub fn chunks<T>(&mut self, name: &'static str, chunks: &'a mut ChunksMut<'_, T>) {
        self.push(name, Role::Chunk, chunks.operand);
    }

    /// For `&[Cell<T>]`.
    pub fn cells<T>(&mut self, name: &'static str, memory: &'a mut (impl Shareable<T> + ?Sized)) {
        let (source, len) = memory.source();
        self.0.0.arrays.push(ArrayArgument { name, role: Role::Shared, source, len, shape: None });
    }

    /// For a parameter of the kind `P`.
    pub fn argument<'b: 'a, P: Argument>(&mut self, name: &'static str, argument: P::Of<'b>) {
        P::push(self, name, argument);
    }
}

/// A by-value parameter that has a lifetime, with `'static` for that.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "a parameter with a lifetime is a `Grid`, `Sum`, `Min` or `Max`, or a struct with `#[derive(Args)]`"
)]
pub trait View {
    /// Its kind of parameter.
    type Kind: Argument;
}

/// Names the argument of a kind of parameter. It is a concrete type, so a `&mut` is reborrowed.
///
/// # Safety
///
/// `push` gives what the kind takes, and `Of` borrows exclusively what the kernel may write.
pub unsafe trait Argument: Param {
    /// The argument.
    type Of<'a>;

    /// Adds it to a call.
    fn push<'c, 'a: 'c>(call: &mut CallBuilder<'c>, name: &'static str, argument: Self::Of<'a>);
}

/// Names the arguments of a struct of parameters. `#[derive(Args)]` implements it.
///
/// # Safety
///
/// `push` gives the argument of each field, in order.
pub unsafe trait Arguments: param::Record {
    /// The struct of arguments.
    type Of<'a>;

    /// Adds them to a call.
    fn push<'c, 'a: 'c>(call: &mut CallBuilder<'c>, arguments: Self::Of<'a>);
}

macro_rules! arguments {
    ($([$($generics:tt)*] $kind:ty => $argument:ty, $push:expr;)*) => {$(
        // SAFETY: each line pairs a kind with the builder's method for it.
        unsafe impl<$($generics)*> Argument for $kind {
            type Of<'a> = $argument;

            fn push<'c, 'a: 'c>(call: &mut CallBuilder<'c>, name: &'static str, argument: Self::Of<'a>) {
                let push: fn(&mut CallBuilder<'c>, &'static str, Self::Of<'a>) = $push;
                push(call, name, argument);
            }
        }
    )*};
}

fn reduction<'a, T: Reducible>(
    call: &mut CallBuilder<'a>,
    name: &'static str,
    result: &'a mut (dyn Output<T> + '_),
) {
    call.push(name, Role::Result, (*result).operand());
    // No device keeps a partial result in more than the host's running sum.
    let source = Source::Partials(Layout::new::<T::__Total>());
    call.0.0.arrays.push(ArrayArgument { name, role: Role::Result, source, len: 0, shape: None });
}

arguments! {
    [T: ByValue] param::Value<T> => T, CallBuilder::value;
    [T: Data] param::Element<T> => &'a dyn Elements<T>, CallBuilder::element::<false, T>;
    [T: Data] param::ElementMut<T> => &'a mut dyn ElementsMut<T>, CallBuilder::element_mut::<false, T>;
    [T: Data] param::Optional<param::Element<T>> => &'a dyn Elements<T>, CallBuilder::element::<true, T>;
    [T: Data] param::Optional<param::ElementMut<T>> => &'a mut dyn ElementsMut<T>, CallBuilder::element_mut::<true, T>;
    [T: Data] param::Slice<T> => &'a dyn Input<T>, CallBuilder::slice;
    [T: Data] param::Chunk<T> => &'a mut ChunksMut<'a, T>, CallBuilder::chunks;
    [T: Data] param::Cells<T> => &'a mut dyn Shareable<T>, CallBuilder::cells;
    [T: Data, const D: usize] Grid<'static, T, D> => &'a GridRef<'a, T, D>, |call, name, grid| call.push(name, Role::Read, grid.operand());
    [T: Reducible] Sum<'static, T> => &'a mut dyn Output<T>, reduction;
    [T: Reducible] Min<'static, T> => &'a mut dyn Output<T>, reduction;
    [T: Reducible] Max<'static, T> => &'a mut dyn Output<T>, reduction;
    [R: Arguments] param::Fields<R> => R::Of<'a>, |call, _, arguments| R::push(call, arguments);
}

macro_rules! views {
    ($([$($generics:tt)*] $view:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> View for $view {
            type Kind = Self;
        }
    )*};
}

views! {
    [T: Data, const D: usize] Grid<'static, T, D>;
    [T: Reducible] Sum<'static, T>;
    [T: Reducible] Min<'static, T>;
    [T: Reducible] Max<'static, T>;
}

/// Returns the runtime's own form of a call, for tests of the compiler and of the host.
pub fn unwrap_call(call: Call<'_>) -> usm_runtime::Call<'_> {
    call.0
}
