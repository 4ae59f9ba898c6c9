//! The kernels of a matrix product.
//!
//! A work-item keeps `ROWS` × `COLUMNS` sums in registers. For each place along its lines, it adds
//! the products of `ROWS` elements of `a` with `COLUMNS` of `b`. [`share`](super::share) says what
//! lines, places and panels are.

use std::mem::replace;

use super::share::Share;
use crate::blas::element::{Element, Real, Stored, blend};
use crate::blas::layout::Layout;
use crate::{Cell, Item, NdItem, function, kernel, kernel_type};

/// All of a product but its arrays.
#[kernel_type]
#[derive(Clone, Copy)]
pub(super) struct Problem<S> {
    pub(super) alpha: S,
    pub(super) beta: S,
    pub(super) a: Layout,
    /// The layout of the transpose of `b`, so that the lines of both factors are rows.
    pub(super) b: Layout,
    /// It is stored by rows.
    pub(super) c: Layout,
}

#[kernel_type]
struct Sums<S, const ROWS: usize, const COLUMNS: usize>([[S; COLUMNS]; ROWS]);

#[function]
impl<S: Real, const ROWS: usize, const COLUMNS: usize> Sums<S, ROWS, COLUMNS> {
    #[inline]
    fn add_products(&mut self, (from_a, from_b): ([S; ROWS], [S; COLUMNS])) {
        for (row, left) in self.0.iter_mut().zip(from_a) {
            for (sum, right) in row.iter_mut().zip(from_b) {
                *sum += left * right;
            }
        }
    }

    /// Stores the sums that lie within `c`. The first belongs at the matrix, row and column
    /// `first`, and the others follow at steps of `apart` rows and columns.
    #[inline]
    fn store<C: Stored<S>>(
        &self,
        problem: Problem<S>,
        c: &[Cell<C>],
        first: [usize; 3],
        apart: usize,
    ) {
        let Problem { alpha, beta, c: Layout { shape, steps }, .. } = problem;
        for (i, sums) in self.0.iter().enumerate() {
            for (j, sum) in sums.iter().enumerate() {
                let (row, column) = (first[1] + i * apart, first[2] + j * apart);
                // With these bounds the index is proved even for sums that no tile has in `c`.
                let inside = (row.min(shape[1] - 1), column.min(shape[2] - 1));
                if row < shape[1] && column < shape[2] {
                    let own = &c[first[0] * steps[0] + inside.0 * steps[1] + inside.1];
                    own.set(C::rounded(blend(alpha * *sum, beta, || own.get().widened())));
                }
            }
        }
    }
}

/// A work-group of `SIDE` × `SIDE` members computes a tile. While it multiplies two panels in local
/// memory, the next two are on their way; and while a member multiplies one place, so is the next.
#[kernel(fp_contract)]
pub(super) async fn multiply_tiles<
    T: Element<Sum = S>,
    C: Element<Sum = S>,
    S: Real,
    const SIDE: usize,
    const ROWS: usize,
    const COLUMNS: usize,
>(
    item: NdItem<3>,
    problem: Problem<S>,
    a: &[T],
    b: &[T],
    c: &[Cell<C>],
    left: &[Cell<S>],
    right: &[Cell<S>],
) {
    let ([matrix, down, across], member) = (item.group_id(), item.local_id()[2]);
    let of_a = Share::<SIDE, ROWS>::new(problem.a, matrix, down, member);
    let of_b = Share::<SIDE, COLUMNS>::new(problem.b, matrix, across, member);
    // Neighbours have a row or a column in common, in pairs, whose loads a GPU then merges.
    let (y, x) = (member / (2 * SIDE) * 2 + member % 2, member / 2 % SIDE);
    let load = |panel: usize, place: usize| {
        (
            Share::<SIDE, ROWS>::load(left, panel, place, y),
            Share::<SIDE, COLUMNS>::load(right, panel, place, x),
        )
    };

    // The last panels, which may be short, come first. The loop then needs no test for them.
    let last = (problem.a.shape[2] - 1) / SIDE;
    of_a.store(left, 0, of_a.fetch_last(a, last));
    of_b.store(right, 0, of_b.fetch_last(b, last));
    item.barrier().await;
    let (mut sums, mut loaded) = (Sums([[S::ZERO; COLUMNS]; ROWS]), load(0, 0));
    let mut next = ([S::ZERO; ROWS], [S::ZERO; COLUMNS]);
    for panel in 0..last + 1 {
        // The branches keep a driver from moving the fetches down to their use. With work between
        // them, a GPU's queue of loads does not fill up.
        if panel < last {
            next.0 = of_a.fetch(a, panel);
        }
        for place in 1..SIDE / 4 + 1 {
            sums.add_products(replace(&mut loaded, load(panel, place)));
        }
        if panel < last {
            next.1 = of_b.fetch(b, panel);
        }
        for place in SIDE / 4 + 1..SIDE {
            sums.add_products(replace(&mut loaded, load(panel, place)));
        }
        // All members were done with this half of local memory at the last barrier.
        of_a.store(left, panel + 1, next.0);
        of_b.store(right, panel + 1, next.1);
        item.barrier().await;
        sums.add_products(replace(&mut loaded, load(panel + 1, 0)));
    }
    sums.store(problem, c, [matrix, down * SIDE * ROWS + y, across * SIDE * COLUMNS + x], SIDE);
}

/// Each work-item computes a tile by itself, straight from the factors.
#[kernel(fp_contract)]
pub(super) fn multiply_alone<
    T: Element<Sum = S>,
    C: Element<Sum = S>,
    S: Real,
    const ROWS: usize,
    const COLUMNS: usize,
>(
    item: Item<3>,
    problem: Problem<S>,
    a: &[T],
    b: &[T],
    c: &[Cell<C>],
) {
    let [matrix, down, across] = item.id();
    let of_a = Share::<1, ROWS>::new(problem.a, matrix, down, 0);
    let of_b = Share::<1, COLUMNS>::new(problem.b, matrix, across, 0);
    let mut sums = Sums([[S::ZERO; COLUMNS]; ROWS]);
    for place in 0..problem.a.shape[2] {
        sums.add_products((of_a.fetch(a, place), of_b.fetch(b, place)));
    }
    sums.store(problem, c, [matrix, down * ROWS, across * COLUMNS], 1);
}
