//! What the library is built on. The compiler knows each of these by its name.
//!
//! An iterator of `core` is one of two things on a device, whatever its type says:
//!
//! - A *counted* one has its elements at known positions: a range, a slice's, and what `rev`, `zip` and
//!   the like make of those. A loop over it is one counter.
//! - An *adaptor* has a state, and a closure that goes through its elements and [gives](give) each to the
//!   body of a `for`. That body is inlined there, so it can `break` or `return` out of the closure. So
//!   the closure brings its state up to date before it gives an element, and takes up from there when it
//!   is called again. `next` is then a `for` that returns at once.

use std::marker::PhantomData;

use usm_macros::library;

/// The body of a `for` over elements of type `T`.
pub(super) struct Body<T>(PhantomData<T>);

/// The value itself, as whatever type the signature wants.
#[library]
pub(super) fn pretend<R, T>(value: T) -> R;

/// The struct with these fields.
#[library]
pub(super) fn made_of<R, Fields>(fields: Fields) -> R;

/// Faults unless `holds`, with the text that `expect` was given.
#[library]
pub(super) fn insist(holds: bool, text: &str);

/// Whether an iterator is counted. It is a constant, so only one arm of a branch on it is lowered.
#[library]
pub(super) fn is_counted<I>(iterator: &I) -> bool;

/// Whether a counted iterator has any element left, and if so the position of the last. A count would
/// overflow for `0..=u64::MAX`.
#[library]
pub(super) fn extent<I>(iterator: &I) -> (bool, usize);

/// The element of a counted iterator at a position that it has.
#[library]
pub(super) fn at<I: Iterator>(iterator: &I, position: usize) -> I::Item;

/// Drops elements from one end of a counted iterator.
#[library]
pub(super) fn discard<I>(iterator: &mut I, count: usize, from_the_back: bool);

/// The counted iterator with this extent and these elements.
#[library]
pub(super) fn counted<R, T>(any: bool, last: usize, element: impl Fn(usize) -> T) -> R;

/// The same, which keeps something [besides](state).
#[library]
pub(super) fn counted_with<R, T, S>(
    any: bool,
    last: usize,
    element: impl Fn(usize) -> T,
    kept: S,
) -> R;

/// `step * steps`, as the distance that an iterator has come.
#[library]
pub(super) fn distance(step: usize, steps: usize) -> usize;

/// The adaptor with this state. `each` is told whether to go from the back.
#[library]
pub(super) fn adaptor<R, S, T>(
    state: S,
    each: impl Fn(&mut S, Body<T>, bool),
    len: impl Fn(&S) -> usize,
) -> R;

/// The state of an adaptor, or what a counted iterator keeps besides.
#[library]
pub(super) fn state<'a, S, I>(iterator: &'a I) -> &'a mut S;

/// Runs the body of a `for` on one element.
#[library]
pub(super) fn give<T>(body: Body<T>, element: T);

/// The iterator, turned round if a constant says so.
#[library]
pub(super) fn directed<I>(iterator: I, from_the_back: bool) -> I;

/// How many elements are left in an iterator that knows.
#[library]
pub(super) fn length<I>(iterator: &I) -> usize;

/// The element of a slice at a position that it has.
#[library]
pub(super) fn element<'a, T>(slice: &[T], position: usize) -> &'a mut T;

/// So many elements of a slice that has them, from `start` on.
#[library]
pub(super) fn piece<'a, T>(slice: &[T], start: usize, len: usize) -> &'a mut [T];

/// The same memory, as so many arrays of the constant length `width`.
#[library]
pub(super) fn grouped<'a, T, const N: usize>(
    slice: &[T],
    width: usize,
    len: usize,
) -> &'a mut [[T; N]];

/// The array of a constant length, with these elements.
#[library]
pub(super) fn array_of<R, T>(len: usize, element: impl FnMut(usize) -> T) -> R;

/// The bits of what is there, whether or not it is `Copy`.
#[library]
pub(super) fn read<T>(place: &T) -> T;

/// The default of the type of what is there.
#[library]
pub(super) fn default_like<T>(model: &T) -> T;

/// The number `start`, in what a total of `S` is computed in.
#[library]
pub(super) fn total<S>(start: f32) -> S;

/// A total with one more term, or if it `multiplies` one more factor.
#[library]
pub(super) fn with_term<S, A>(total: S, term: A, multiplies: bool) -> S;

/// A total, rounded to its own type.
#[library]
pub(super) fn rounded<S>(total: S) -> S;

/// What `?` would give for a value, or the value itself if `?` would return.
#[library]
pub(super) fn branch<R, T>(value: R) -> Result<T, R>;

/// The `Some`, `Ok` or `Continue` of a value.
#[library]
pub(super) fn success<R, T>(value: T) -> R;

/// The place of a work-item in its range, counting with the last dimension fastest, and the size of that
/// range. In the padding, the place is the greatest number.
#[library]
pub(super) fn place_in_range() -> (usize, usize);
