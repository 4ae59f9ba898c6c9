//! Reductions whose operator commutes, so that each work-item combines elements as it loads them.
//!
//! Nothing combines more than 17 values in a row: elements make a batch, batches a block, and
//! blocks a work-item's total. So the error of a sum of floats grows with the logarithm of its length.

use std::any::Any;

use super::runs::conclude;
use super::shape::{Pass, Shape, WIDTH, place_in_group};
use super::slots::{Plain, join, join_any};
use super::{Scalar, expect_equal, host, submit, temporary};
use crate::{
    Cell, Closure, Combine, CommandGroup, Data, DeviceArray, DeviceKind, Input, NdItem, Number,
    QueueOrGroup, Result, closure, kernel, local,
};

/// How many loads a work-item can have under way at once.
const BATCH: usize = 16;

/// How many neighbours a work-item of a GPU takes, which the compiler makes one load of.
const VECTOR: usize = 4;

/// The batches in a block.
const BLOCK: usize = 16;

/// The fewest batches that a member of a work-group takes, and the batches that a work-group of one
/// member takes. A member of a wider work-group takes at most one block.
const BATCHES: [usize; 2] = [2, BLOCK * BLOCK];

/// Adds up the elements. The sum of an empty input is zero.
///
/// Integers wrap on overflow. Floats are added pairwise, so the error grows only with the logarithm
/// of the length. `f16` is added as `f32`, and rounded once.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let a = DeviceArray::from_slice(&q, &[1, 2, 3, 4])?;
/// assert_eq!(usm::algorithms::sum(&q, &a.slice(1..))?.get()?, 9);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
pub fn sum<T: Number>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
) -> Result<Scalar<T>> {
    add_up(on, "sum", (input, input), widened::<T, T::__Wide>())
}

/// Computes the dot product, which is the sum of `left[i] * right[i]` over all `i`.
///
/// Integers wrap on overflow, and floats are added as in [`sum`].
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let x = DeviceArray::from_slice(&q, &[1.0f32, 2.0])?;
/// let y = SharedArray::from_slice(&q, &[0.5, 4.0])?;
/// assert_eq!(usm::algorithms::dot(&q, &x, &y)?.get()?, 8.5);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `left` and `right` differ in length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn dot<T: Number>(
    on: &impl QueueOrGroup,
    left: &(impl Input<T> + ?Sized),
    right: &(impl Input<T> + ?Sized),
) -> Result<Scalar<T>> {
    expect_equal("dot", ("left", left.len()), ("right", right.len()))?;
    add_up(on, "dot", (left, right), product::<T, T::__Wide>())
}

/// The sum of what `term` makes of each pair of elements, rounded to their type once.
fn add_up<T: Number, W: Number>(
    on: &impl QueueOrGroup,
    name: &'static str,
    inputs: (&(impl Input<T> + ?Sized), &(impl Input<T> + ?Sized)),
    term: impl Closure<(usize, T, T), Output = W>,
) -> Result<Scalar<T>> {
    let (_, sum) = submit(on, name, |group| {
        let wide = total(group, inputs, term, add(), Pass::Fusible)?;
        if const { size_of::<T>() < size_of::<W>() } {
            let mut sum = temporary(group, 1)?;
            return group.launch(1, round_sum(&wide, &mut sum)).map(|()| sum);
        }
        Ok(*(Box::new(wide) as Box<dyn Any>).downcast().expect("only `f16` is widened"))
    })?;
    Ok(Scalar(sum))
}

#[kernel]
fn round_sum<W: Number, T: Number>(wide: &W, sum: &mut T) {
    *sum = T::cast(*wide);
}

// A closure's type has the generic parameters of the function around it. These keep the types of
// the arrays out of that, so that all kinds share a kernel.

pub(super) fn add<T: Number>() -> impl Closure<(T, T), Output = T> {
    closure!(|a: T, b: T| a.__join(Combine::Add, b))
}

fn first<T: Data>() -> impl Closure<(usize, T, T), Output = T> {
    closure!(|_: usize, element: T, _: T| element)
}

fn widened<T: Number, W: Number>() -> impl Closure<(usize, T, T), Output = W> {
    closure!(|_: usize, element: T, _: T| W::cast(element))
}

fn product<T: Number, W: Number>() -> impl Closure<(usize, T, T), Output = W> {
    closure!(|_: usize, a: T, b: T| W::cast(a).__join(Combine::Mul, W::cast(b)))
}

/// Combines what `term` makes of each index and the two elements there. The total of an empty input
/// has all its bytes zero.
pub(super) fn total<T: Data, U: Data>(
    group: &mut CommandGroup,
    inputs: (&(impl Input<T> + ?Sized), &(impl Input<T> + ?Sized)),
    term: impl Closure<(usize, T, T), Output = U>,
    op: impl Closure<(U, U), Output = U>,
    first_pass: Pass,
) -> Result<DeviceArray<U>> {
    if inputs.0.is_empty() {
        return temporary(group, 1);
    }
    let device = group.queue.device();
    if const { size_of::<T>() <= 8 } && device.kind() == DeviceKind::Gpu {
        // A GPU's spans grow until one batch totals their totals.
        let grown = inputs.0.len().div_ceil((WIDTH * BATCH).pow(2));
        passes::<T, U, VECTOR>(group, grown.clamp(BATCHES[0], BLOCK), inputs, term, op, first_pass)
    } else {
        passes::<T, U, 1>(group, BATCHES[0], inputs, term, op, first_pass)
    }
}

fn passes<T: Data, U: Data, const RUN: usize>(
    group: &mut CommandGroup,
    batches: usize,
    inputs: (&(impl Input<T> + ?Sized), &(impl Input<T> + ?Sized)),
    term: impl Closure<(usize, T, T), Output = U>,
    op: impl Closure<(U, U), Output = U>,
    first_pass: Pass,
) -> Result<DeviceArray<U>> {
    let depths = [batches, BATCHES[1]].map(|batches| batches * BATCH);
    let shape = Shape::new(group.queue.device(), depths, &|width| width * size_of::<U>());
    let mut totals = span_totals::<T, U, RUN>(group, shape, inputs, term, op, first_pass)?;
    while totals.len() > 1 {
        totals =
            span_totals::<U, U, RUN>(group, shape, (&totals, &totals), first(), op, Pass::Alone)?;
    }
    Ok(totals)
}

/// As [`total`], for each span.
fn span_totals<T: Data, U: Data, const RUN: usize>(
    group: &mut CommandGroup,
    shape: Shape,
    (input, other): (&(impl Input<T> + ?Sized), &(impl Input<T> + ?Sized)),
    term: impl Closure<(usize, T, T), Output = U>,
    op: impl Closure<(U, U), Output = U>,
    pass: Pass,
) -> Result<DeviceArray<U>> {
    let is_host = host::suits(group);
    let shape = if is_host { host::sum::SHAPE } else { shape };
    let mut totals = temporary(group, shape.groups(input.len()))?;
    let (runs, batches) = (local(shape.width), shape.span / (BATCH * shape.width));
    let call = match is_host {
        true => host::sum::total_span(input, other, term, op, &mut totals),
        false => reduce_in_any_order::<T, U, _, _, RUN>(
            input,
            other,
            batches,
            term,
            op,
            runs,
            &mut totals,
        ),
    };
    let call =
        if pass == Pass::Fusible { call.spanning(&["input", "other"], shape.span) } else { call };
    group.launch(shape.range(input.len()), call.replacing(&["totals"]))?;
    Ok(totals)
}

/// A work-group has so many batches. In each, the members take `RUN` elements in turn.
#[kernel]
async fn reduce_in_any_order<T: Data, U: Data, M, F, const RUN: usize>(
    item: NdItem,
    input: &[T],
    other: &[T],
    batches: usize,
    term: M,
    op: F,
    runs: &[Cell<U>],
    totals: &[Cell<U>],
) where
    M: Closure<(usize, T, T), Output = U>,
    F: Closure<(U, U), Output = U>,
{
    let (member, [width]) = (place_in_group(item), item.local_size());
    let (slots, size) = (Plain { cells: runs, op }, BATCH * width);
    let (len, first) = (input.len().min(other.len()), item.group_id()[0] * batches);
    let take = |at: usize| {
        item.__visit(at);
        term.call((at, input[at], other[at]))
    };
    let place = |step: usize| (step / RUN * width + member) * RUN + step % RUN;

    let (mut total, mut blocks) = (None, None);
    // A whole batch needs no test between its loads, so they are all under way at once.
    for nth in (first..first + batches).take_while(|nth| (nth + 1) * size <= len) {
        let terms: [U; BATCH] = std::array::from_fn(|step| take(nth * size + place(step)));
        let batch = (1..BATCH).fold(terms[0], |batch, step| op.call((batch, terms[step])));
        if width == 1 && nth % BLOCK == 0 {
            blocks = join_any(slots, blocks, total.take());
        }
        total = Some(join(slots, total, batch));
    }
    let (whole, mut rest) = ((len / size).min(first + batches), None);
    for at in (whole * size + member..len.min((first + batches) * size)).step_by(width) {
        rest = Some(join(slots, rest, take(at)));
    }
    let own = join_any(slots, blocks, join_any(slots, total, rest));
    conclude(item, slots, (own, width.min(len - first * size)), None, totals).await;
}
