//! What one member of a work-group fetches of a factor, and where local memory keeps that.
//!
//! A *line* is a row of `a` or a column of `b`, and a *place* is an index along the lines. A tile
//! has `SIDE * LINES` lines of each factor. `SIDE` consecutive places of all of those are a *panel*.

use std::array::from_fn;

use crate::blas::element::{Real, Stored};
use crate::blas::layout::Layout;
use crate::{Cell, function, kernel_type};

/// The numbers that a member moves in one access of local memory.
const QUAD: usize = 4;

/// How far apart local memory keeps the places of a panel. The gap keeps members who store at
/// different places out of each other's banks.
#[function]
pub(super) fn pitch(side: usize, lines: usize) -> usize {
    side * lines + QUAD
}

/// One place of each panel, in `LINES` lines that are `SIDE` apart.
#[kernel_type]
#[derive(Clone, Copy)]
pub(super) struct Share<const SIDE: usize, const LINES: usize> {
    /// Its rows are the lines.
    layout: Layout,
    matrix: usize,
    /// The tile's first line.
    start: usize,
    /// The share's first line in the tile, and its place in a panel.
    line: usize,
    place: usize,
}

#[function]
impl<const SIDE: usize, const LINES: usize> Share<SIDE, LINES> {
    /// Neighbouring members get elements that are neighbours in memory. That is all that a
    /// transpose changes.
    #[inline]
    pub(super) fn new(layout: Layout, matrix: usize, tile: usize, member: usize) -> Self {
        let (slow, fast) = (member / SIDE, member % SIDE);
        let (line, place) = if layout.steps[2] == 1 { (slow, fast) } else { (fast, slow) };
        Self { layout, matrix, start: tile * SIDE * LINES, line: line % SIDE, place: place % SIDE }
    }

    /// Its elements of a panel. Past the last line or place they repeat that, which is faster
    /// than a branch. The sums of such lines are never stored.
    #[inline]
    pub(super) fn fetch<T: Stored<S>, S: Real>(self, factor: &[T], panel: usize) -> [S; LINES] {
        let [_, lines, places] = self.layout.shape;
        let place = (panel * SIDE + self.place).min(places - 1);
        from_fn(|nth| {
            let line = (self.start + self.line + nth * SIDE).min(lines - 1);
            factor[self.layout.index(self.matrix, line, place)].widened()
        })
    }

    /// As [`fetch`](Self::fetch), with zeros past the last place.
    #[inline]
    pub(super) fn fetch_last<T: Stored<S>, S: Real>(
        self,
        factor: &[T],
        panel: usize,
    ) -> [S; LINES] {
        let is_inside = panel * SIDE + self.place < self.layout.shape[2];
        self.fetch(factor, panel).map(|element| if is_inside { element } else { S::ZERO })
    }

    /// Where local memory has a place of the line `line + nth * SIDE`. Panels take turns between
    /// its two halves.
    #[inline]
    fn slot(panel: usize, place: usize, line: usize, nth: usize) -> usize {
        let quad = nth / QUAD * SIDE + line;
        (panel % 2 * SIDE + place) * pitch(SIDE, LINES) + quad * QUAD + nth % QUAD
    }

    #[inline]
    pub(super) fn store<S: Real>(self, local: &[Cell<S>], panel: usize, elements: [S; LINES]) {
        for (nth, element) in elements.into_iter().enumerate() {
            local[Self::slot(panel, self.place, self.line, nth)].set(element);
        }
    }

    /// What the share with that place and first line has stored.
    #[inline]
    pub(super) fn load<S: Real>(
        local: &[Cell<S>],
        panel: usize,
        place: usize,
        line: usize,
    ) -> [S; LINES] {
        from_fn(|nth| local[Self::slot(panel, place, line, nth)].get())
    }
}
