//! Reductions by the user's operator, which keep the elements in order.

use super::Scalar;
use super::runs::{conclude, total_runs};
use super::shape::{Shape, place_in_group};
use crate::{
    Cell, Closure, Data, DeviceArray, Input, NdItem, Queue, Result, closure, kernel, local,
};

/// `init` and all the elements, combined by `op`. That has to be associative, but need not commute.
///
/// ```
/// use usm::prelude::*;
///
/// #[function]
/// fn gcd(mut a: u32, mut b: u32) -> u32 {
///     while b != 0 {
///         (a, b) = (b, a % b);
///     }
///     a
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let a = DeviceArray::from_slice(&q, &[84, 36, 60])?;
/// assert_eq!(usm::algorithms::reduce(&q, &a, 0, closure!(gcd))?.get()?, 12);
/// # Ok::<(), usm::Error>(())
/// ```
pub fn reduce<T: Data>(
    queue: &Queue,
    input: &(impl Input<T> + ?Sized),
    init: T,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Scalar<T>> {
    transform_reduce(queue, input, init, op, same())
}

/// As [`reduce`], of what `transform` makes of each element.
///
/// ```
/// use usm::algorithms::transform_reduce;
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let bytes = DeviceArray::from_slice(&q, b"a b  c")?;
/// let is_space = closure!(|byte: u8| u64::from(byte == b' '));
/// assert_eq!(transform_reduce(&q, &bytes, 0, closure!(|a, b| a + b), is_space)?.get()?, 3);
/// # Ok::<(), usm::Error>(())
/// ```
pub fn transform_reduce<T: Data, U: Data>(
    queue: &Queue,
    input: &(impl Input<T> + ?Sized),
    init: U,
    op: impl Closure<(U, U), Output = U>,
    transform: impl Closure<(T,), Output = U>,
) -> Result<Scalar<U>> {
    let init = optional(queue, Some(init))?;
    if input.is_empty() {
        return Ok(Scalar(init));
    }
    let mut totals = tile_totals(queue, input, &init, op, transform)?;
    while totals.len() > 1 {
        totals = tile_totals(queue, &totals, &init, op, same())?;
    }
    Ok(Scalar(totals))
}

/// The transform that changes nothing. As it is one type, its kernels are compiled once.
pub(super) fn same<T: Data>() -> impl Closure<(T,), Output = T> {
    closure!(|element: T| element)
}

/// An array of one element or none. Unlike an argument, it can be of any size.
pub(super) fn optional<T: Data>(queue: &Queue, value: Option<T>) -> Result<DeviceArray<T>> {
    let mut array = DeviceArray::zeroed(queue, value.iter().len())?;
    value.map(|value| queue.fill(&mut array, value)).transpose()?;
    Ok(array)
}

/// The total of each tile of [`Shape::tiled`]. If there is only one, it starts from `init`.
pub(super) fn tile_totals<T: Data, U: Data>(
    queue: &Queue,
    input: &(impl Input<T> + ?Sized),
    init: &DeviceArray<U>,
    op: impl Closure<(U, U), Output = U>,
    transform: impl Closure<(T,), Output = U>,
) -> Result<DeviceArray<U>> {
    let shape = Shape::tiled::<U>(queue.device());
    let mut totals = DeviceArray::zeroed(queue, shape.groups(input.len()))?;
    let (tile, runs) = (local(shape.span), local(shape.width));
    let call = reduce_in_order(input, init, op, transform, tile, runs, &mut totals);
    queue.launch(shape.range(input.len()), call.replacing(&["totals"]))?;
    Ok(totals)
}

#[kernel]
async fn reduce_in_order<T: Data, U: Data, F, M>(
    item: NdItem,
    input: &[T],
    init: &[U],
    op: F,
    transform: M,
    tile: &[Cell<U>],
    runs: &[Cell<U>],
    totals: &[Cell<U>],
) where
    F: Closure<(U, U), Output = U>,
    M: Closure<(T,), Output = U>,
{
    let (member, [width]) = (place_in_group(item), item.local_size());
    let start = item.group_id()[0] * tile.len();
    for step in 0..tile.len() / width {
        let at = step * width + member;
        if let Some(&element) = input.get(start + at) {
            tile[at].set(transform.call((element,)));
        }
    }
    item.barrier().await;
    let count = total_runs(item, op, tile, tile.len().min(input.len() - start), runs);
    // Only a lone work-group gets it. With a constant index, Rusticl 22.3 crashes on a struct.
    let carry = init.get(totals.len() - 1).copied();
    conclude(item, op, (runs, count), carry, totals).await;
}
