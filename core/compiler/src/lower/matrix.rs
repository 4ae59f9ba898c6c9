//! The elements of `nalgebra`'s matrices and points, which Rust reaches through `Deref` and `Index`.

use super::{Flow, Lowerer, Place};
use usm_ir::{Scalar, Type};
use usm_language::twin::{MATRIX, POINT, Record, Ty};

/// The names of a vector's elements.
const AXES: [&str; 6] = ["x", "y", "z", "w", "a", "b"];

pub(super) fn is_matrix(ty: &Ty) -> bool {
    matches!(ty, Ty::Plain(Type::Struct(shape)) if [MATRIX, POINT].contains(&shape.name))
}

fn rows(columns: &Place) -> Option<usize> {
    Some(columns.ty.elements()?.0.elements()?.1)
}

impl Lowerer<'_> {
    /// The array of columns, if this is a matrix or a point.
    pub(super) fn columns(&self, base: &Place) -> Option<Place> {
        match &base.ty {
            Ty::Plain(Type::Struct(shape)) if shape.name == POINT => {
                self.columns(&self.part(base, 0))
            }
            Ty::Plain(Type::Struct(shape)) if shape.name == MATRIX => {
                Some(self.part(&self.part(base, 0), 0))
            }
            _ => None,
        }
    }

    /// The element that a field such as `y` or `m23` stands for. rustc has checked that there is one.
    pub(super) fn named_element(&self, base: &Place, name: &str) -> Option<Place> {
        let columns = self.columns(base)?;
        let (row, column) = match *name.as_bytes() {
            [b'm', row @ b'1'..=b'6', column @ b'1'..=b'6'] => {
                (usize::from(row - b'1'), usize::from(column - b'1'))
            }
            _ => {
                let (axis, rows) = (AXES.iter().position(|&axis| axis == name)?, rows(&columns)?);
                (axis % rows, axis / rows)
            }
        };
        Some(self.part(&self.part(&columns, column), row))
    }

    /// The element at `(row, column)`, or at a number that counts down each column in turn.
    pub(super) fn indexed_element(&self, columns: Place, index: Place) -> Flow<Place> {
        let b = self.b;
        let (row, column) = match (&index.ty, &index.leaves[..], rows(&columns)) {
            (Ty::Record(Record::Tuple, _), &[row, column], _) => (row, column),
            (ty, &[index], Some(rows)) if ty.scalar() == Some(Scalar::U64) => {
                match columns.ty.elements() {
                    Some((_, 1)) => (index, b.size(0)),
                    _ => (b.rem(index, b.size(rows)), b.div(index, b.size(rows))),
                }
            }
            _ => return self.refuse("a matrix's index is a `usize`, or `(row, column)`"),
        };
        if [row, column].iter().any(|&part| b.ty(part) != Scalar::U64.into()) {
            return self.refuse("a matrix's row and column are each a `usize`");
        }
        self.array_element(self.array_element(columns, column)?, row)
    }
}
