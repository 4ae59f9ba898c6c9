//! The kernel of a matrix product, and the choice of its tiles.
//!
//! A work-group is a square of `SIDE` × `SIDE` members, and computes one *tile* of `c`. Each member
//! keeps `ROWS` × `COLUMNS` sums in registers, for rows and columns that are `SIDE` apart.
//!
//! A *line* is a row of `a` or a column of `b`. The group walks along its lines in steps of `SIDE`
//! elements. In each step it puts a *panel* of each factor in local memory, asks for the next
//! two, and multiplies while those are on their way. Steps take turns between two halves of local
//! memory, so one barrier is enough for each.
//!
//! A factor's layout only decides which member fetches which element. So one kernel serves every
//! transpose and every alignment.

use super::element::{Element, Real, Stored, blend};
use super::layout::Layout;
use super::matrix::{Part, PartMut};
use crate::{Call, Cell, Device, NdItem, NdRange, function, kernel, kernel_type, local};

/// The numbers that a member moves in one access of local memory.
const QUAD: usize = 4;

/// How far apart a panel keeps its places along the lines. The gap keeps members who store at
/// different places out of each other's banks.
#[function]
const fn pitch(side: usize, lines: usize) -> usize {
    side * lines + QUAD
}

/// The range and the call for the largest tiles that suit the device and keep it busy. No matrix is
/// empty, and `c` is stored by rows.
pub(super) fn plan<'a, T: Element, C: Element<Sum = T::Sum>>(
    device: &Device,
    alpha: T::Sum,
    a: &'a Part<'_, T>,
    b: &'a Part<'_, T>,
    beta: T::Sum,
    c: &'a mut PartMut<'_, C>,
) -> (NdRange<3>, Call<'a>) {
    let layouts = [a.layout, b.layout.transposed(), c.part().layout];
    let [count, rows, columns] = layouts[2].shape;
    macro_rules! try_tiles {
        ($side:literal, $rows:literal, $columns:literal, $is_last:expr) => {
            let tiles = [rows.div_ceil($side * $rows), columns.div_ceil($side * $columns)];
            let [left, right] = [$rows, $columns].map(|lines| 2 * $side * pitch($side, lines));
            let members = $side * $side;
            let fits = members <= device.max_group_size()
                && (left + right) * size_of::<T::Sum>() <= device.local_memory()
                && device.backend() != "host";
            if members == 1
                || fits && ($is_last || count * tiles[0] * tiles[1] >= device.compute_units())
            {
                let range = NdRange::new([count, tiles[0], tiles[1] * members], [1, 1, members]);
                let (left, right) = (local(left), local(right));
                return (
                    range,
                    multiply::<T, C, T::Sum, $side, $rows, $columns>(
                        [alpha, beta],
                        layouts,
                        a,
                        b,
                        c,
                        left,
                        right,
                    ),
                );
            }
        };
    }
    try_tiles!(16, 8, 16, false);
    try_tiles!(16, 8, 8, false);
    try_tiles!(16, 4, 4, false);
    try_tiles!(8, 4, 4, true);
    try_tiles!(1, 8, 8, true);
    unreachable!()
}

/// A member's share of fetching the panels of one factor: one element from each of `LINES` lines.
#[kernel_type]
#[derive(Clone, Copy)]
struct Share<const SIDE: usize, const LINES: usize> {
    layout: Layout,
    matrix: usize,
    /// The tile's first line.
    start: usize,
    /// The member's first line in the tile, and its place along the lines in a panel.
    line: usize,
    place: usize,
}

#[function]
impl<const SIDE: usize, const LINES: usize> Share<SIDE, LINES> {
    /// Neighbouring members get elements that are neighbours in memory.
    #[inline]
    fn new(layout: Layout, matrix: usize, tile: usize, member: usize) -> Self {
        let (slow, fast) = (member / SIDE, member % SIDE);
        let (line, place) = if layout.steps[2] == 1 { (slow, fast) } else { (fast, slow) };
        Self { layout, matrix, start: tile * SIDE * LINES, line: line % SIDE, place: place % SIDE }
    }

    /// Past the end of the lines it gives zeros. Past the last line it repeats that, for sums
    /// that are never stored.
    #[inline]
    fn fetch<T: Stored<S>, S: Real>(self, factor: &[T], step: usize) -> [S; LINES] {
        let (place, mut elements) = (step * SIDE + self.place, [S::ZERO; LINES]);
        if place < self.layout.shape[2] {
            for nth in 0..LINES {
                let line = (self.start + self.line + nth * SIDE).min(self.layout.shape[1] - 1);
                elements[nth] = factor[self.layout.index(self.matrix, line, place)].widened();
            }
        }
        elements
    }

    /// Where local memory has the element at `place` of the line `line + nth * SIDE`.
    #[inline]
    fn slot(step: usize, place: usize, line: usize, nth: usize) -> usize {
        let quad = nth / QUAD * SIDE + line;
        (step % 2 * SIDE + place) * pitch(SIDE, LINES) + quad * QUAD + nth % QUAD
    }

    #[inline]
    fn store<S: Real>(self, panels: &[Cell<S>], step: usize, elements: [S; LINES]) {
        for nth in 0..LINES {
            panels[Self::slot(step, self.place, self.line, nth)].set(elements[nth]);
        }
    }

    #[inline]
    fn load<S: Real>(panels: &[Cell<S>], step: usize, place: usize, line: usize) -> [S; LINES] {
        std::array::from_fn(|nth| panels[Self::slot(step, place, line, nth)].get())
    }
}

/// The layouts are those of `a`, of the transpose of `b`, and of `c`.
#[kernel(fp_contract)]
async fn multiply<
    T: Element<Sum = S>,
    C: Element<Sum = S>,
    S: Real,
    const SIDE: usize,
    const ROWS: usize,
    const COLUMNS: usize,
>(
    item: NdItem<3>,
    scalars: [S; 2],
    layouts: [Layout; 3],
    a: &[T],
    b: &[T],
    c: &[Cell<C>],
    left: &[Cell<S>],
    right: &[Cell<S>],
) {
    let ([matrix, down, across], member) = (item.group_id(), item.local_id()[2]);
    let of_a = Share::<SIDE, ROWS>::new(layouts[0], matrix, down, member);
    let of_b = Share::<SIDE, COLUMNS>::new(layouts[1], matrix, across, member);
    // Neighbours share a row or a column in pairs, whose loads from local memory a GPU merges.
    let (y, x) = (member / (2 * SIDE) * 2 + member % 2, member / 2 % SIDE);

    let mut sums = [[S::ZERO; COLUMNS]; ROWS];
    let mut next = (of_a.fetch(a, 0), of_b.fetch(b, 0));
    for step in 0..layouts[0].shape[2].div_ceil(SIDE) {
        of_a.store(left, step, next.0);
        of_b.store(right, step, next.1);
        item.barrier().await;
        next = (of_a.fetch(a, step + 1), of_b.fetch(b, step + 1));
        for place in 0..SIDE {
            let from_a = Share::<SIDE, ROWS>::load(left, step, place, y);
            let from_b = Share::<SIDE, COLUMNS>::load(right, step, place, x);
            for i in 0..ROWS {
                for j in 0..COLUMNS {
                    sums[i][j] += from_a[i] * from_b[j];
                }
            }
        }
    }

    let ([alpha, beta], Layout { shape, steps }) = (scalars, layouts[2]);
    for i in 0..ROWS {
        for j in 0..COLUMNS {
            let (row, column) = (of_a.start + y + i * SIDE, of_b.start + x + j * SIDE);
            if row < shape[1] && column < shape[2] {
                let own = &c[matrix * steps[0] + row * steps[1] + column];
                own.set(C::rounded(blend(alpha * sums[i][j], beta, || own.get().widened())));
            }
        }
    }
}
