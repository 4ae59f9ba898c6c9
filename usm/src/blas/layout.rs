//! Where the elements of a matrix are in its array.

use std::fmt;

use crate::{Data, function};

/// One or more matrices, which start at the first element of an array. No two elements share a
/// place, and the step of a row or that of a column is one.
#[derive(Clone, Copy, Debug, Data)]
#[repr(C)]
pub(super) struct Layout {
    /// The numbers of matrices, rows and columns.
    pub(super) shape: [usize; 3],
    /// How far it is to the next of each.
    pub(super) steps: [usize; 3],
}

#[function]
impl Layout {
    #[inline]
    pub(super) fn index(self, matrix: usize, row: usize, column: usize) -> usize {
        matrix * self.steps[0] + row * self.steps[1] + column * self.steps[2]
    }
}

impl Layout {
    /// Stored by rows, with no gaps.
    pub(super) fn dense(shape: [usize; 3]) -> Self {
        Self { shape, steps: [shape[1].saturating_mul(shape[2]), shape[2], 1] }
    }

    pub(super) fn transposed(self) -> Self {
        let swap = |[matrices, rows, columns]: [usize; 3]| [matrices, columns, rows];
        Self { shape: swap(self.shape), steps: swap(self.steps) }
    }

    /// The number of elements, or `usize::MAX` if there are more.
    pub(super) fn len(self) -> usize {
        self.shape.into_iter().fold(1, usize::saturating_mul)
    }

    /// The length of the array up to the last element.
    pub(super) fn span(self) -> usize {
        let [matrices, rows, columns] = self.shape;
        if self.len() == 0 { 0 } else { self.index(matrices - 1, rows - 1, columns - 1) + 1 }
    }

    /// Whether the elements of a row are side by side.
    pub(super) fn is_by_rows(self) -> bool {
        self.steps[2] == 1
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &self.shape[usize::from(self.shape[0] == 1)..])
    }
}
