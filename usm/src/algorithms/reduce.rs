//! Reductions by the user's operator, which keep the elements in order.

use super::runs::{conclude, total_runs};
use super::shape::{Pass, Shape, place_in_group};
use super::{Scalar, submit, temporary};
use crate::{
    Cell, Closure, CommandGroup, Data, DeviceArray, Input, NdItem, QueueOrGroup, Result, closure,
    kernel, local,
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
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
    init: T,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Scalar<T>> {
    in_order(on, "reduce", input, init, op, same())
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
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
    init: U,
    op: impl Closure<(U, U), Output = U>,
    transform: impl Closure<(T,), Output = U>,
) -> Result<Scalar<U>> {
    in_order(on, "transform_reduce", input, init, op, transform)
}

fn in_order<T: Data, U: Data>(
    on: &impl QueueOrGroup,
    name: &'static str,
    input: &(impl Input<T> + ?Sized),
    init: U,
    op: impl Closure<(U, U), Output = U>,
    transform: impl Closure<(T,), Output = U>,
) -> Result<Scalar<U>> {
    let (_, total) = submit(on, name, |group| {
        if input.is_empty() {
            return optional(group, Some(init));
        }
        // Only the last pass takes `init`, so a first that is not the last comes before its fill.
        let is_last = Shape::tiled::<U>(on.__queue().device()).groups(input.len()) == 1;
        let own = optional(group, is_last.then_some(init))?;
        let mut totals = tile_totals(group, input, &own, op, transform, Pass::Fusible)?;
        let init = optional(group, (!is_last).then_some(init))?;
        while totals.len() > 1 {
            totals = tile_totals(group, &totals, &init, op, same(), Pass::Alone)?;
        }
        Ok(totals)
    })?;
    Ok(Scalar(total))
}

/// The transform that changes nothing. As it is one type, its kernels are compiled once.
pub(super) fn same<T: Data>() -> impl Closure<(T,), Output = T> {
    closure!(|element: T| element)
}

/// An array of one element or none. Unlike an argument, it can be of any size.
pub(super) fn optional<T: Data>(
    group: &mut CommandGroup,
    value: Option<T>,
) -> Result<DeviceArray<T>> {
    let mut array = temporary(group, value.iter().len())?;
    value.map(|value| group.fill(&mut array, value)).transpose()?;
    Ok(array)
}

/// The total of each tile of [`Shape::tiled`]. If there is only one, it starts from `init`.
pub(super) fn tile_totals<T: Data, U: Data>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    init: &DeviceArray<U>,
    op: impl Closure<(U, U), Output = U>,
    transform: impl Closure<(T,), Output = U>,
    pass: Pass,
) -> Result<DeviceArray<U>> {
    let shape = Shape::tiled::<U>(group.queue.device());
    let mut totals = temporary(group, shape.groups(input.len()))?;
    let (tile, runs) = (local(shape.span), local(shape.width));
    let call = reduce_in_order(input, init, op, transform, tile, runs, &mut totals);
    let call = if pass == Pass::Fusible { call.spanning(&["input"], shape.span) } else { call };
    group.launch(shape.range(input.len()), call.replacing(&["totals"]))?;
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
        if let Some(element) = input.get(start + at) {
            item.__visit(start + at);
            tile[at].set(transform.call((*element,)));
        }
    }
    item.barrier().await;
    let count = total_runs(item, op, tile, tile.len().min(input.len() - start), runs);
    // Only a lone work-group gets it.
    let carry = init.get(totals.len() - 1).copied();
    conclude(item, op, (runs, count), carry, totals).await;
}
