//! Reductions by the user's operator, which keep the elements in order.

use super::bulky::{self, is_bulky};
use super::runs::{conclude, runs_in, total_run};
use super::scan::init_of;
use super::shape::{Pass, Shape, Tiling, place_in_group, widest};
use super::slots::Plain;
use super::{Scalar, submit, temporary};
use crate::{
    Cell, Closure, CommandGroup, Data, DeviceArray, Input, NdItem, QueueOrGroup, Result, closure,
    kernel, local,
};

/// The most elements for each member.
pub(super) const DEPTH: usize = 15;

/// Combines `init` and all the elements into one value with `op`.
///
/// The result is that of a fold from the left, provided that `op` is associative. It need not be
/// commutative, and `init` need not be its identity, since `init` is used exactly once. An empty
/// input gives `init`.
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
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
pub fn reduce<T: Data>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
    init: T,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Scalar<T>> {
    in_order(on, "reduce", input, init, op, same())
}

/// Applies `transform` to each element, and combines `init` and the results with `op`, as
/// [`reduce`] does. The transformed elements need no array of their own.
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
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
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
            let mut total = temporary(group, 1)?;
            return group.fill(&mut total, init).map(|()| total);
        }
        let mut totals = tile_totals(group, input, init, op, transform, Pass::Fusible)?;
        while totals.len() > 1 {
            totals = tile_totals(group, &totals, init, op, same(), Pass::Alone)?;
        }
        Ok(totals)
    })?;
    Ok(Scalar(total))
}

/// The transform that changes nothing. As it is one type, its kernels are compiled once.
pub(super) fn same<T: Data>() -> impl Closure<(T,), Output = T> {
    closure!(|element: T| element)
}

/// The total of each tile. If there is only one, it starts from `init`.
fn tile_totals<T: Data, U: Data>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    init: U,
    op: impl Closure<(U, U), Output = U>,
    transform: impl Closure<(T,), Output = U>,
    pass: Pass,
) -> Result<DeviceArray<U>> {
    if const { is_bulky::<U>() } {
        return bulky::totals(group, input, init_of(init), op, transform);
    }
    let (device, size) = (group.queue.device(), size_of::<U>());
    let tiling = Tiling { element: size, member: size, depth: DEPTH };
    let shape = Shape::tiled_within(device, widest(device), tiling);
    let mut totals = temporary(group, shape.groups(input.len()))?;
    let (tile, runs) = (local(shape.span), local(shape.width));
    let call =
        reduce_in_order(input, init, totals.len() == 1, op, transform, tile, runs, &mut totals);
    let call = if pass == Pass::Fusible { call.spanning(&["input"], shape.span) } else { call };
    group.launch(shape.range(input.len()), call.replacing(&["totals"]))?;
    Ok(totals)
}

#[kernel]
async fn reduce_in_order<T: Data, U: Data, F, M>(
    item: NdItem,
    input: &[T],
    init: U,
    is_last: bool,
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
    let (slots, len) = (Plain { cells: runs, op }, tile.len().min(input.len() - start));
    let own = (total_run(item, slots, tile, len), runs_in(item, len, tile.len()));
    conclude(item, slots, own, is_last.then_some(init), totals).await;
}
