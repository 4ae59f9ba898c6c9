//! The greatest or the least few elements, without a sort of all.
//!
//! Each element has a [`Candidate`], a rank and an index, and no two are equal. A byte at a time from the
//! most significant, a histogram of those that are still in question gives that byte of the last one
//! to be chosen. Once all with that byte are to be chosen, the remaining launches have nothing to do.

use usm_runtime::Because;

use super::extremes::{Candidate, candidate, precedes};
use super::histogram::{Total, count_span, counting_shape, total_of};
use super::tile::put;
use super::{cleared, expect_equal, expect_room, merge, nothing, run, temporary};
use crate::{
    Cell, Closure, Data, ErrorKind, Input, Int, Item, NdItem, Number, Output, QueueOrGroup, Result,
    closure, function, kernel, local,
};

const DIGITS: usize = 256;

/// What is known so far of the last candidate to be chosen.
#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Limit {
    /// Its bytes that are known. The others are all ones, so no chosen candidate is greater.
    bound: Candidate,
    /// How many of those that share its known bytes are to be chosen, or zero if all are.
    wanted: usize,
}

/// Finds the `values.len()` greatest elements of `input`, without sorting all of it.
///
/// They are written to `values` from the greatest down, and `indices` gets the index that each has
/// in `input`. Equal elements keep their order. As in [`maximum`](super::maximum), a NaN comes
/// after everything else, and -0 counts as less than 0.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let scores = DeviceArray::from_slice(&q, &[0.5f32, 4.0, f32::NAN, 2.5, 4.0])?;
/// let (mut best, mut who) = (DeviceArray::zeroed(&q, 3)?, DeviceArray::<u32>::zeroed(&q, 3)?);
/// usm::algorithms::top_k(&q, &scores, &mut best, &mut who)?;
/// assert_eq!((best.to_vec()?, who.to_vec()?), (vec![4.0, 4.0, 2.5], vec![1, 4, 3]));
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `values` and `indices` differ in length, if `values` is longer than
/// `input` or than `u32::MAX`, or if the type of `indices` cannot hold the last index of `input`.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn top_k<T: Number, I: Int, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    values: &mut (impl Output<T> + ?Sized),
    indices: &mut (impl Output<I> + ?Sized),
) -> Result<Q::Submitted> {
    choose(on, "top_k", input, (values, indices), u64::MAX)
}

/// Finds the `values.len()` least elements of `input`, and writes them from the least up.
///
/// In all else it is like [`top_k`], which has an example. Here too a NaN comes after everything
/// else.
///
/// # Errors
///
/// It has the same errors as [`top_k`].
pub fn bottom_k<T: Number, I: Int, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    values: &mut (impl Output<T> + ?Sized),
    indices: &mut (impl Output<I> + ?Sized),
) -> Result<Q::Submitted> {
    choose(on, "bottom_k", input, (values, indices), 0)
}

/// Chooses the elements whose ranks are least once the bits of `flip` are flipped.
fn choose<T: Number, I: Int, Q: QueueOrGroup>(
    on: &Q,
    name: &'static str,
    input: &(impl Input<T> + ?Sized),
    (values, indices): (&mut (impl Output<T> + ?Sized), &mut (impl Output<I> + ?Sized)),
    flip: u64,
) -> Result<Q::Submitted> {
    let (len, k, rank) = (input.len(), values.len(), candidate::<T>(flip));
    expect_equal(name, ("values", k), ("indices", indices.len()))?;
    expect_room::<I>(name, "indices", len.saturating_sub(1))?;
    let most = len.min(u32::MAX as usize);
    if k > most {
        return Err(ErrorKind::InvalidArgument.because(format!(
            "cannot run `{name}`: `values` has {k} elements, and at most {most} of `input` can be chosen"
        )));
    }
    run(on, name, |group| {
        if k == 0 {
            return Ok(());
        }
        let bytes = [size_of::<T>(), len.ilog2() as usize / 8 + 1];
        let bound = bytes.map(|bytes| u64::MAX >> (64 - 8 * bytes));
        let (mut limit, mut words) = (temporary(group, 1)?, cleared::<u32>(group, 2 * DIGITS + 1)?);
        group.launch(1, begin(Limit { bound, wanted: k }, &mut limit))?;
        let (totals, mut count) = words.split_at_mut(2 * DIGITS);
        let (mut totals, shape) = (totals.cast_mut()?, counting_shape(group, len, DIGITS));
        for (word, bytes) in bytes.into_iter().enumerate() {
            for byte in (0..bytes as u32).rev() {
                let place = Place { word: word as u32, shift: 8 * byte };
                let call = count_digits(input, shape.span, rank, place, &limit, &mut totals);
                group.launch(shape.range(len), call)?;
                group.launch(1, pick_digit::<T>(place, &mut totals, &mut limit))?;
            }
        }
        let mut chosen = temporary(group, k)?;
        let call = collect(input, rank, &limit, &mut count, &mut chosen);
        group.launch(len, call.replacing(&["chosen"]))?;
        merge::sort::<_, u8, false>(group, &mut chosen, &nothing(on)?, in_order::<T>())?;
        group.launch(k, look_up(input, &chosen, values, indices))
    })
}

/// It is generic so that only a program that uses it compiles it.
#[expect(clippy::extra_unused_type_parameters)]
fn in_order<T: Number>() -> impl Closure<(Candidate, Candidate), Output = bool> {
    closure!(precedes)
}

/// Where a byte is in a candidate.
#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Place {
    word: u32,
    shift: u32,
}

/// That byte of a candidate, if the bytes before it are those of `bound`.
#[function]
fn digit(own: Candidate, bound: Candidate, place: Place) -> Option<usize> {
    let [word, known] = if place.word == 0 { [own[0], bound[0]] } else { [own[1], bound[1]] };
    let agrees =
        (word ^ known) >> place.shift < DIGITS as u64 && (place.word == 0 || own[0] == bound[0]);
    agrees.then_some((word >> place.shift) as usize % DIGITS)
}

#[kernel]
fn begin<L: Data>(first: L, limit: &mut L) {
    *limit = first;
}

#[kernel]
async fn count_digits<T: Number, R: Closure<(usize, T, T), Output = Candidate>>(
    item: NdItem,
    input: &[T],
    span: usize,
    rank: R,
    place: Place,
    limit: &[Limit],
    totals: &[Cell<Total>],
) {
    let Limit { bound, wanted } = limit[0];
    if wanted > 0 {
        let bin = |index: usize, x: T, _: usize| digit(rank.call((index, x, x)), bound, place);
        count_span(item, input, [span, 1], local![u32; DIGITS], totals, bin).await;
    }
}

/// Fixes one more byte of the limit, and clears the totals for the next.
#[kernel]
#[allow(clippy::extra_unused_type_parameters, reason = "as for `in_order`")]
fn pick_digit<T: Number>(place: Place, totals: &[Cell<Total>], limit: &mut Limit) {
    let mut wanted = limit.wanted;
    for (digit, total) in totals.iter().enumerate() {
        let count = total_of(total.replace([0, 0])) as usize;
        if wanted > 0 && wanted <= count {
            limit.bound[place.word as usize] ^= ((DIGITS - 1 - digit) as u64) << place.shift;
            limit.wanted = if wanted == count { 0 } else { wanted };
        }
        wanted = wanted.saturating_sub(count);
    }
}

#[kernel]
fn collect<T: Number, R: Closure<(usize, T, T), Output = Candidate>>(
    item: Item,
    input: &T,
    rank: R,
    limit: &[Limit],
    count: &[Cell<u32>],
    chosen: &[Cell<Candidate>],
) {
    let own = rank.call((item.id()[0], *input, *input));
    if !precedes(limit[0].bound, own) {
        put(chosen, count[0].fetch_add(1) as usize, own);
    }
}

#[kernel]
fn look_up<T: Number, I: Int>(input: &[T], chosen: &Candidate, values: &mut T, indices: &mut I) {
    (*values, *indices) = (input[chosen[1] as usize], I::cast(chosen[1]));
}
