//! How the host gives each kind of parameter to a work-item.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::slice;

use super::buffer::Buffer;
use super::races;
use crate::launch::{Arguments, ArrayValue, Geometry, Stage};
use crate::twin::{Parameter, Reflect, plain};
use crate::types::{
    Cell, Combine, Data, Grid, Item, Max, Min, NdItem, Reducible, Sum, Total, as_bytes,
};
use usm_ir::Scalar;

/// Where a work-item is.
#[derive(Clone, Copy)]
pub struct Position {
    pub(super) item: NdItem<3>,
    /// False in a covering range's padding.
    pub(super) in_range: bool,
}

/// Reads a launch's arguments in order.
pub struct Cursor<'a> {
    launch: &'a Arguments,
    values: &'a [u8],
    arrays: slice::Iter<'a, ArrayValue>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(launch: &'a Arguments) -> Self {
        Self { launch, values: &launch.values, arrays: launch.arrays.iter() }
    }

    fn array<T>(&mut self) -> (*mut T, ArrayValue) {
        let array = *self.arrays.next().expect("an array for each parameter");
        let start = NonNull::new(std::ptr::with_exposed_provenance_mut(array.address));
        (start.unwrap_or(NonNull::dangling()).as_ptr(), array)
    }
}

/// A kind of parameter, or a list of them.
///
/// # Safety
///
/// It takes from the cursor, and describes, exactly the arguments that the typed API gives for it.
pub unsafe trait Param: 'static {
    /// The dimensions of its `Item` or `NdItem`.
    const DIMENSIONS: Option<usize> = None;
    /// Whether it has an `NdItem`.
    const NEEDS_GROUPS: bool = false;

    /// Whether it has `Cell`s.
    const HAS_CELLS: bool = false;

    /// What one thread keeps for its part of a launch.
    type State;
    /// What a work-item receives.
    type At<'a>;

    /// Appends how a device receives it.
    fn describe(list: &mut Vec<Parameter>);

    /// Reads its arguments.
    fn bind(cursor: &mut Cursor<'_>) -> Self::State;

    /// What the work-item at `position` receives.
    ///
    /// # Safety
    ///
    /// The launch's arguments were checked against its range and stay valid, and this is called
    /// once for each position. Only an `Option` or a chunk is asked for one in the padding.
    unsafe fn at<'a>(state: &'a Self::State, position: &Position) -> Self::At<'a>;

    /// Tells the race detector of its cells. `names` starts with its own.
    fn declare(_state: &Self::State, _names: &[&'static str]) {}

    /// Ends part number `part` of a launch.
    ///
    /// # Safety
    ///
    /// As for `at`, once for each part.
    unsafe fn end(_state: Self::State, _launch: &Arguments, _part: usize) {}
}

pub(super) fn describe<P: Param>() -> Vec<Parameter> {
    let mut list = Vec::new();
    P::describe(&mut list);
    list
}

/// Implements [`Param`] for a kind that is one parameter.
macro_rules! param {
    (
        [$($generics:tt)*] $kind:ty, $description:expr $(, { $($constant:item)* })?;
        fn bind($cursor:pat) -> $state_ty:ty $bind:block
        fn at($state:pat, $position:pat) -> $at_ty:ty $at:block
        $($more:item)*
    ) => {
        // SAFETY: `bind` takes the arguments that the description names, and no others.
        unsafe impl<$($generics)*> Param for $kind {
            $($($constant)*)?
            type State = $state_ty;
            type At<'a> = $at_ty;

            fn describe(list: &mut Vec<Parameter>) {
                list.push($description);
            }

            #[inline(always)]
            fn bind($cursor: &mut Cursor<'_>) -> Self::State $bind

            #[inline(always)]
            unsafe fn at<'a>($state: &'a Self::State, $position: &Position) -> Self::At<'a> $at

            $($more)*
        }
    };
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        pub struct $name<T>(PhantomData<T>);
    )*};
}

kinds! {
    /// `&T`.
    Element;
    /// `&mut T`.
    ElementMut;
    /// `Option<&T>` or `Option<&mut T>`, of the kind inside.
    Optional;
    /// `&[T]`.
    Slice;
    /// `&mut [T]`.
    Chunk;
    /// `&[Cell<T>]`.
    Cells;
    /// What `local![T; N]` declares, for `[T; N]`.
    LocalArray;
    /// A struct with `#[derive(Args)]`.
    Fields;
}

/// A parameter that is passed by value, or that takes no argument.
///
/// # Safety
///
/// `parameter` describes the bytes that `pack` gives, and the type is what its twin says.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` by value",
    note = "pass a number, `bool`, an array of numbers, a struct with `#[derive(Data)]`, or a `Copy` type with `#[kernel_type]` that holds only those"
)]
pub unsafe trait ByValue: Copy + 'static {
    /// How many bytes `pack` gives.
    const BYTES: usize;

    /// Gives `append` the bytes to pass.
    fn pack(&self, append: &mut impl FnMut(&[u8]));
    /// Takes such bytes off the front of `bytes`.
    fn unpack(bytes: &mut &[u8]) -> Self;
    /// How a device receives it.
    fn parameter() -> Parameter;
}

// SAFETY: data is passed as its own bytes.
#[diagnostic::do_not_recommend]
unsafe impl<T: Data> ByValue for T {
    const BYTES: usize = size_of::<T>();

    fn pack(&self, append: &mut impl FnMut(&[u8])) {
        append(as_bytes(slice::from_ref(self)));
    }

    #[inline(always)]
    fn unpack(bytes: &mut &[u8]) -> Self {
        let (own, rest) = bytes.split_at(size_of::<T>());
        *bytes = rest;
        // SAFETY: the slice has this many bytes, and any bytes are valid `Data`.
        unsafe { own.as_ptr().cast::<T>().read_unaligned() }
    }

    fn parameter() -> Parameter {
        Parameter::Value(plain::<T>())
    }
}

// SAFETY: a `Bool` is passed as one byte.
unsafe impl ByValue for bool {
    const BYTES: usize = 1;

    fn pack(&self, append: &mut impl FnMut(&[u8])) {
        u8::from(*self).pack(append);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        u8::unpack(bytes) != 0
    }

    fn parameter() -> Parameter {
        Parameter::Value(Scalar::Bool.into())
    }
}

/// Appends zeros in the place of a field. An enum is packed with the fields of all its variants,
/// and this fills those that the value does not have.
pub fn pack_zeros<T: ByValue>(append: &mut impl FnMut(&[u8])) {
    (0..T::BYTES).for_each(|_| append(&[0]));
}

/// `T`.
pub struct Value<T>(PhantomData<T>);

param! {
    [T: ByValue] Value<T>, T::parameter();
    fn bind(cursor) -> T { T::unpack(&mut cursor.values) }
    fn at(value, _) -> T { *value }
}

param! {
    [const D: usize] Item<D>, Parameter::Position(Self::__ty()), {
        const DIMENSIONS: Option<usize> = Some(D);
    };
    fn bind(_) -> () {}
    fn at(_, position) -> Self { Item { id: position.item.item.id, size: position.item.item.size } }
}

param! {
    [const D: usize] NdItem<D>, Parameter::Position(Self::__ty()), {
        const DIMENSIONS: Option<usize> = Some(D);
        const NEEDS_GROUPS: bool = true;
    };
    fn bind(_) -> () {}
    fn at(_, position) -> Self {
        position.item.with_dimensions()
    }
}

/// Finds the place in an array that belongs to an id.
pub struct Layout<T> {
    start: *mut T,
    /// The id that the first element belongs to.
    origin: [usize; 3],
    shape: [usize; 3],
}

impl<T> Layout<T> {
    #[inline(always)]
    fn new(start: *mut T, grid: Option<[usize; 3]>, range: &Geometry) -> Self {
        let (origin, shape) = grid.map_or((range.start, range.size), |shape| ([0; 3], shape));
        Self { start, origin, shape }
    }

    #[inline(always)]
    fn bind(cursor: &mut Cursor<'_>) -> Self {
        let (start, array) = cursor.array();
        let mut layout = Self::new(start, array.shape, &cursor.launch.geometry);
        layout.origin[2] = layout.origin[2].wrapping_add(array.skipped);
        layout
    }

    /// The first of the `width` elements of a position that is in the range.
    #[inline(always)]
    unsafe fn at(&self, position: &Position, width: usize) -> *mut T {
        let step = |sum: usize, axis: usize| {
            let id = position.item.item.id[axis].wrapping_sub(self.origin[axis]);
            sum.wrapping_mul(self.shape[axis]).wrapping_add(id)
        };
        // SAFETY: the runtime checked that the array has `width` elements for every such position.
        unsafe { self.start.add(step(step(step(0, 0), 1), 2).wrapping_mul(width)) }
    }
}

param! {
    [T: Data] Element<T>, Parameter::Element { ty: plain::<T>(), mutable: false, optional: false };
    fn bind(cursor) -> Layout<T> { Layout::bind(cursor) }
    fn at(layout, position) -> &'a T {
        // SAFETY: the position is in the range, and the command only reads this array.
        unsafe { &*layout.at(position, 1) }
    }
}

param! {
    [T: Data] ElementMut<T>, Parameter::Element { ty: plain::<T>(), mutable: true, optional: false };
    fn bind(cursor) -> Layout<T> { Layout::bind(cursor) }
    fn at(layout, position) -> &'a mut T {
        // SAFETY: the position is in the range, and no other has this element.
        unsafe { &mut *layout.at(position, 1) }
    }
}

param! {
    [P: Param] Optional<P>, match describe::<P>().pop() {
        Some(Parameter::Element { ty, mutable, .. }) => Parameter::Element { ty, mutable, optional: true },
        other => unreachable!("{other:?} cannot be optional"),
    };
    fn bind(cursor) -> P::State { P::bind(cursor) }
    fn at(state, position) -> Option<P::At<'a>> {
        // SAFETY: the caller's promise, and the position is in the range.
        position.in_range.then(|| unsafe { P::at(state, position) })
    }
}

param! {
    [T: Data] Chunk<T>, Parameter::Chunk(plain::<T>());
    fn bind(cursor) -> (Layout<T>, usize) {
        let (start, array) = cursor.array();
        (Layout::new(start, None, &cursor.launch.geometry), array.shape.map_or(0, |shape| shape[2]))
    }
    fn at((layout, width), position) -> &'a mut [T] {
        if !position.in_range {
            return &mut [];
        }
        // SAFETY: the position is in the range, and no other has this chunk.
        unsafe { slice::from_raw_parts_mut(layout.at(position, *width), *width) }
    }
}

param! {
    [T: Data] Slice<T>, Parameter::Slice(plain::<T>());
    fn bind(cursor) -> (*mut T, ArrayValue) { cursor.array() }
    fn at((start, array), _) -> &'a [T] {
        // SAFETY: the array has this length, and the command only reads it.
        unsafe { slice::from_raw_parts(*start, array.len) }
    }
}

param! {
    [T: Data, const D: usize] Grid<'static, T, D>, Parameter::Grid(plain::<T>(), D);
    fn bind(cursor) -> (*mut T, ArrayValue) { cursor.array() }
    fn at(state, position) -> Grid<'a, T, D> {
        // SAFETY: the caller's promise. The runtime checked that the length is that of the shape.
        let data = unsafe { Slice::<T>::at(state, position) };
        Grid { data, shape: Geometry::narrow(state.1.shape.unwrap_or([0; 3])) }
    }
}

/// An array of cells. If it is local memory, the work-groups of one thread use it in turn.
pub struct Shared<T> {
    start: *const Cell<T>,
    len: usize,
    local: Option<Buffer>,
}

impl<T: Data> Shared<T> {
    /// So many zeros, which are valid `Data`.
    #[inline(always)]
    fn local(len: usize) -> Self {
        let local = Buffer::zeroed::<T>(len);
        Self { start: local.start.cast(), len, local: Some(local) }
    }

    /// Whether it is local memory.
    #[inline(always)]
    pub fn is_private(&self) -> bool {
        self.local.is_some()
    }

    #[inline(always)]
    fn cells(&self) -> &[Cell<T>] {
        // SAFETY: the memory has this length, and only cells reach it during the launch.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }

    fn declare(&self, names: &[&'static str]) {
        races::declare(self.cells(), self.is_private(), names.first().copied());
    }
}

param! {
    [T: Data] Cells<T>, Parameter::Cells(plain::<T>()), { const HAS_CELLS: bool = true; };
    fn bind(cursor) -> Shared<T> {
        match cursor.array::<Cell<T>>() {
            (_, ArrayValue { address: 0, len, .. }) => Shared::local(len),
            (start, ArrayValue { len, .. }) => Shared { start, len, local: None },
        }
    }
    fn at(shared, _) -> &'a [Cell<T>] { shared.cells() }
    fn declare(shared: &Shared<T>, names: &[&'static str]) { shared.declare(names) }
}

param! {
    [T: Data, const N: usize] LocalArray<[T; N]>, Parameter::LocalArray(plain::<T>(), N), {
        const HAS_CELLS: bool = true;
    };
    fn bind(_) -> Shared<T> { Shared::local(N) }
    fn at(shared, _) -> &'a [Cell<T>; N] {
        // SAFETY: it has so many cells.
        unsafe { &*shared.start.cast() }
    }
    fn declare(shared: &Shared<T>, names: &[&'static str]) { shared.declare(names) }
}

/// One thread's share of a reduction of `T`s, which it keeps as an `S`.
pub struct Accumulator<T, S> {
    value: std::cell::Cell<S>,
    result: *mut T,
    partials: *mut S,
}

macro_rules! reductions {
    ($($name:ident $how:ident, $state:ty = $start:expr, $merge:expr, $finish:expr;)*) => {$(param! {
        [T: Reducible] $name<'static, T>, Parameter::Reduction(plain::<T>(), Combine::$how);
        fn bind(cursor) -> Accumulator<T, $state> {
            Accumulator { value: std::cell::Cell::new($start), result: cursor.array().0, partials: cursor.array().0 }
        }
        fn at(state, _) -> $name<'a, T> { $name(&state.value) }
        #[inline(always)]
        unsafe fn end(state: Self::State, launch: &Arguments, part: usize) {
            let (merge, finish): (fn($state, $state) -> $state, fn($state) -> T) = ($merge, $finish);
            // SAFETY: there is one result, and a partial result for each part of the first launch,
            // which is over when the second runs.
            unsafe {
                match launch.stage {
                    Some(stage) if stage.finishing => {
                        let partials = slice::from_raw_parts(state.partials, stage.partials).iter();
                        *state.result = finish(partials.copied().fold(state.value.get(), merge));
                    }
                    Some(Stage { partials: 1, .. }) => *state.result = finish(merge($start, state.value.get())),
                    _ => *state.partials.add(part) = state.value.get(),
                }
            }
        }
    })*};
}

reductions! {
    Sum Add, T::__Total = Total::ZERO, Total::merge, Total::value;
    Min Min, T = T::__identity(Combine::Min), |a, b| a.__combine(Combine::Min, b), |least| least;
    Max Max, T = T::__identity(Combine::Max), |a, b| a.__combine(Combine::Max, b), |most| most;
}

/// A struct of parameters, with `'static` for its lifetime. `#[derive(Args)]` implements it.
///
/// # Safety
///
/// `Params` has the kind of each field, in order, and `assemble` only puts them together.
pub unsafe trait Record: Reflect + 'static {
    /// The names of its fields.
    const FIELDS: &'static [&'static str];

    /// Its fields.
    type Params: Param;
    /// The struct, with this lifetime.
    type At<'a>;

    /// Puts the fields together.
    fn assemble<'a>(fields: <Self::Params as Param>::At<'a>) -> Self::At<'a>;
}

param! {
    [R: Record] Fields<R>, Parameter::Record(R::__ty(), describe::<R::Params>()), {
        const DIMENSIONS: Option<usize> = R::Params::DIMENSIONS;
        const NEEDS_GROUPS: bool = R::Params::NEEDS_GROUPS;
        const HAS_CELLS: bool = R::Params::HAS_CELLS;
    };
    fn bind(cursor) -> <R::Params as Param>::State { R::Params::bind(cursor) }
    fn at(state, position) -> R::At<'a> {
        // SAFETY: the caller's promise.
        R::assemble(unsafe { R::Params::at(state, position) })
    }
    fn declare(state: &Self::State, _: &[&'static str]) {
        R::Params::declare(state, R::FIELDS);
    }
    #[inline(always)]
    unsafe fn end(state: Self::State, launch: &Arguments, part: usize) {
        // SAFETY: the caller's promise.
        unsafe { R::Params::end(state, launch, part) }
    }
}

// SAFETY: it takes and describes nothing.
unsafe impl Param for () {
    type State = ();
    type At<'a> = ();

    fn describe(_: &mut Vec<Parameter>) {}

    fn bind(_: &mut Cursor<'_>) {}

    unsafe fn at(_: &(), _: &Position) {}
}

// SAFETY: it takes and describes what its two parts do, in order.
unsafe impl<H: Param, T: Param> Param for (H, T) {
    const DIMENSIONS: Option<usize> = match (H::DIMENSIONS, T::DIMENSIONS) {
        (Some(a), Some(b)) if a != b => panic!("the items of a kernel differ in their dimensions"),
        (None, other) | (other, _) => other,
    };
    const NEEDS_GROUPS: bool = H::NEEDS_GROUPS || T::NEEDS_GROUPS;
    const HAS_CELLS: bool = H::HAS_CELLS || T::HAS_CELLS;

    type State = (H::State, T::State);
    type At<'a> = (H::At<'a>, T::At<'a>);

    fn describe(list: &mut Vec<Parameter>) {
        H::describe(list);
        T::describe(list);
    }

    #[inline(always)]
    fn bind(cursor: &mut Cursor<'_>) -> Self::State {
        (H::bind(cursor), T::bind(cursor))
    }

    #[inline(always)]
    unsafe fn at<'a>(state: &'a Self::State, position: &Position) -> Self::At<'a> {
        // SAFETY: the caller's promise.
        unsafe { (H::at(&state.0, position), T::at(&state.1, position)) }
    }

    fn declare(state: &Self::State, names: &[&'static str]) {
        H::declare(&state.0, names);
        T::declare(&state.1, &names[1..]);
    }

    #[inline(always)]
    unsafe fn end(state: Self::State, launch: &Arguments, part: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            H::end(state.0, launch, part);
            T::end(state.1, launch, part);
        }
    }
}
