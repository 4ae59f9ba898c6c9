//! Moves a tile between an array and local memory, with the members side by side.

use super::shape::place_in_group;
use crate::{Cell, Data, NdItem, function};

/// Up to `len` elements from `start`, as far as the array has any.
#[function]
pub(super) fn part<T>(array: &[T], start: usize, len: usize) -> &[T] {
    let rest = &array[start.min(array.len())..];
    &rest[..len.min(rest.len())]
}

/// Shares out the indices below `len`, which is at most `span`.
#[function]
pub(super) fn side_by_side(item: NdItem, len: usize, span: usize, mut visit: impl FnMut(usize)) {
    let (member, [width]) = (place_in_group(item), item.local_size());
    if len >= span {
        // With no test between them, a member's loads are all under way at once.
        for step in 0..span / width {
            visit(step * width + member);
        }
    } else {
        for at in (member..len).step_by(width) {
            visit(at);
        }
    }
}

/// Copies the elements from `start` on, until the tile is full or there are no more.
#[function]
pub(super) fn load<T: Data>(item: NdItem, input: &[T], start: usize, tile: &[Cell<T>]) {
    let input = part(input, start, tile.len());
    side_by_side(item, input.len(), tile.len(), |at| tile[at].set(input[at]));
}

/// Copies between cells, until either side ends. The tile has `span` of them.
#[function]
pub(super) fn copy<T: Data>(item: NdItem, from: &[Cell<T>], to: &[Cell<T>], span: usize) {
    side_by_side(item, from.len().min(to.len()), span, |at| to[at].set(from[at].get()));
}

/// Writes a cell that is known to exist. The test costs a kernel with barriers less than the fault
/// that it rules out.
#[function]
pub(super) fn put<T: Data>(cells: &[Cell<T>], at: usize, value: T) {
    if let Some(cell) = cells.get(at) {
        cell.set(value);
    }
}

/// A cell of local memory that is known to exist, with no check.
#[function]
pub(super) fn clamped<T>(cells: &[Cell<T>], at: usize) -> &Cell<T> {
    &cells[at.min(cells.len() - 1)]
}
