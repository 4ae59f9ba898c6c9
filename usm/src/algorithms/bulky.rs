//! Reductions and scans of large elements. A work-group's totals would take more private memory than there is,
//! and few would fit in a tile. So each work-item takes a *chunk* of the array by itself.

use super::reduce::same;
use super::scan::no_init;
use super::temporary;
use super::tile::part;
use crate::{Cell, Closure, CommandGroup, Data, DeviceArray, Input, Item, Output, Result, kernel};

const CHUNK: usize = 16;

pub(super) const fn is_bulky<T>() -> bool {
    size_of::<T>() > 128
}

/// The total of each chunk. If there is only one, it starts from `init`.
pub(super) fn totals<T: Data, U: Data>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    init: impl Closure<(bool,), Output = Option<U>>,
    op: impl Closure<(U, U), Output = U>,
    transform: impl Closure<(T,), Output = U>,
) -> Result<DeviceArray<U>> {
    let mut totals = temporary(group, input.len().div_ceil(CHUNK))?;
    group.launch(totals.len(), total_chunk(input, init, op, transform, &mut totals))?;
    Ok(totals)
}

pub(super) fn scan<T: Data>(
    group: &mut CommandGroup,
    array: &mut (impl Output<T> + ?Sized),
    init: impl Closure<(bool,), Output = Option<T>>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<()> {
    let (chunks, mut carries) = (array.len().div_ceil(CHUNK), temporary(group, 0)?);
    if chunks > 1 {
        carries = totals(group, array, no_init(), op, same())?;
        scan(group, &mut carries, no_init(), op)?;
    }
    group.launch(chunks, scan_chunk(&carries, init, op, array))
}

#[kernel]
fn total_chunk<T: Data, U: Data, I, F, M>(
    item: Item,
    input: &[T],
    init: I,
    op: F,
    transform: M,
    totals: &mut U,
) where
    I: Closure<(bool,), Output = Option<U>>,
    F: Closure<(U, U), Output = U>,
    M: Closure<(T,), Output = U>,
{
    let chunk = part(input, item.id()[0] * CHUNK, CHUNK);
    let mut total = transform.call((chunk[0],));
    for element in &chunk[1..] {
        total = op.call((total, transform.call((*element,))));
    }
    if input.len() <= CHUNK
        && let Some(init) = init.call((true,))
    {
        total = op.call((init, total));
    }
    *totals = total;
}

/// `carries` has the total up to the end of each chunk.
#[kernel]
fn scan_chunk<T: Data, I, F>(item: Item, carries: &[T], init: I, op: F, array: &[Cell<T>])
where
    I: Closure<(bool,), Output = Option<T>>,
    F: Closure<(T, T), Output = T>,
{
    let [nth] = item.id();
    let (chunk, carry) = (part(array, nth * CHUNK, CHUNK), carries.get(nth.wrapping_sub(1)));
    if let Some(mut total) = init.call((true,)) {
        if let Some(carry) = carry {
            total = op.call((total, *carry));
        }
        for cell in chunk {
            total = op.call((total, cell.replace(total)));
        }
    } else {
        let mut total = chunk[0].get();
        if let Some(carry) = carry {
            total = op.call((*carry, total));
        }
        chunk[0].set(total);
        for cell in &chunk[1..] {
            total = op.call((total, cell.get()));
            cell.set(total);
        }
    }
}
