//! Reductions whose operator commutes, so that each work-item combines elements as it loads them.

use super::runs::conclude;
use super::shape::{Shape, WIDTH, place_in_group};
use super::{Scalar, expect_equal};
use crate::{
    Cell, Closure, Combine, Data, DeviceArray, DeviceKind, Input, NdItem, Number, Queue, Result,
    closure, kernel, local,
};

/// How many loads a work-item can have under way at once.
const BATCH: usize = 16;

/// The fewest batches of each member of a work-group, and of a member who is alone.
const BATCHES: [usize; 2] = [2, 256];

/// The sum of the elements, or zero if there are none. Integers wrap.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let a = DeviceArray::from_slice(&q, &[1, 2, 3, 4])?;
/// assert_eq!(usm::algorithms::sum(&q, &a.slice(1..))?.get()?, 9);
/// # Ok::<(), usm::Error>(())
/// ```
pub fn sum<T: Number>(queue: &Queue, input: &(impl Input<T> + ?Sized)) -> Result<Scalar<T>> {
    total(queue, (input, input), first(), add()).map(Scalar)
}

/// The sum of the products of the elements of two arrays of one length. Integers wrap.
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
pub fn dot<T: Number>(
    queue: &Queue,
    left: &(impl Input<T> + ?Sized),
    right: &(impl Input<T> + ?Sized),
) -> Result<Scalar<T>> {
    expect_equal("dot", ("left", left.len()), ("right", right.len()))?;
    total(queue, (left, right), product(), add()).map(Scalar)
}

// A closure's type has the generic parameters of the function around it. These keep the types of
// the arrays out of that, so that all kinds share a kernel.

pub(super) fn add<T: Number>() -> impl Closure<(T, T), Output = T> {
    closure!(|a: T, b: T| a.__join(Combine::Add, b))
}

fn first<T: Data>() -> impl Closure<(usize, T, T), Output = T> {
    closure!(|_: usize, element: T, _: T| element)
}

fn product<T: Number>() -> impl Closure<(usize, T, T), Output = T> {
    closure!(|_: usize, a: T, b: T| a.__join(Combine::Mul, b))
}

/// Combines what `term` makes of each index and the two elements there. Of nothing, it is all zero.
pub(super) fn total<T: Data, U: Data>(
    queue: &Queue,
    inputs: (&(impl Input<T> + ?Sized), &(impl Input<T> + ?Sized)),
    term: impl Closure<(usize, T, T), Output = U>,
    op: impl Closure<(U, U), Output = U>,
) -> Result<DeviceArray<U>> {
    if inputs.0.is_empty() {
        return DeviceArray::zeroed(queue, 1);
    }
    // A GPU's spans grow until one batch totals their totals.
    let grown = match queue.device().kind() {
        DeviceKind::Gpu => inputs.0.len().div_ceil((WIDTH * BATCH).pow(2)),
        _ => 0,
    };
    let depths = BATCHES.map(|batches| 1 + batches.max(grown) * BATCH);
    let shape = Shape::new(queue.device(), depths, &|width| width * size_of::<U>());
    let mut totals = span_totals(queue, shape, inputs, term, op)?;
    while totals.len() > 1 {
        totals = span_totals(queue, shape, (&totals, &totals), first(), op)?;
    }
    Ok(totals)
}

/// As [`total`], for each span.
pub(super) fn span_totals<T: Data, U: Data>(
    queue: &Queue,
    shape: Shape,
    (input, other): (&(impl Input<T> + ?Sized), &(impl Input<T> + ?Sized)),
    term: impl Closure<(usize, T, T), Output = U>,
    op: impl Closure<(U, U), Output = U>,
) -> Result<DeviceArray<U>> {
    let mut totals = DeviceArray::zeroed(queue, shape.groups(input.len()))?;
    let runs = local(shape.width);
    let call = reduce_in_any_order(input, other, shape.span, term, op, runs, &mut totals);
    queue.launch(shape.range(input.len()), call.replacing(&["totals"]))?;
    Ok(totals)
}

#[kernel]
async fn reduce_in_any_order<T: Data, U: Data, M, F>(
    item: NdItem,
    input: &[T],
    other: &[T],
    span: usize,
    term: M,
    op: F,
    runs: &[Cell<U>],
    totals: &[Cell<U>],
) where
    M: Closure<(usize, T, T), Output = U>,
    F: Closure<(U, U), Output = U>,
{
    let (member, [width]) = (place_in_group(item), item.local_size());
    let start = item.group_id()[0] * span;
    let end = input.len().min(start + span);
    let (input, other) = (&input[start..end], &other[start..end]);
    if member < input.len() {
        let mut total = term.call((start + member, input[member], other[member]));
        let mut next = member + width;
        // A whole batch needs no test between its loads, so they are all under way at once.
        loop {
            let (left, right) = (&input[next.min(input.len())..], &other[next.min(other.len())..]);
            if left.len() <= (BATCH - 1) * width {
                break;
            }
            if right.len() <= (BATCH - 1) * width {
                break;
            }
            for step in 0..BATCH {
                let at = step * width;
                total = op.call((total, term.call((start + next + at, left[at], right[at]))));
            }
            next += BATCH * width;
        }
        for step in 0..BATCH - 1 {
            let at = next + step * width;
            if let (Some(&a), Some(&b)) = (input.get(at), other.get(at)) {
                total = op.call((total, term.call((start + at, a, b))));
            }
        }
        runs[member].set(total);
    }
    conclude(item, op, (runs, width.min(input.len())), None, totals).await;
}
