//! Rust's types, as the translation sees them.

use std::any::TypeId;
use std::sync::Arc;

use crate::types::Combine;
use usm_ir::{Scalar, Type};

/// A type of the kernel language. `&` and `&mut` are alike: rustc has checked the original.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    /// One IR value: a scalar, `Data`, or an array of those.
    Plain(Type),
    /// An array of anything else. It is kept as an array for each IR value of an element.
    Array(Arc<Ty>, usize),
    /// The IR values of its fields, one after the other.
    Record(Record, Arc<[(&'static str, Ty)]>),
    /// A pointer to each IR value of the target, and then a length if that is a slice.
    Ref(Arc<Ty>),
    /// Exists only behind a reference.
    Slice(Arc<Ty>),
    /// Exists only behind a reference.
    Cell(Type),
}

/// What a record is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record {
    /// A tuple, or `()`.
    Tuple,
    /// A struct with `#[derive(Args)]`, and the module that can see each of its fields.
    Args(TypeId, &'static [&'static str]),
    /// Whether it is `Some`, and the value.
    Option,
    /// Whether it is `Ok`, the value, and the error.
    Result,
    /// No fields: the position belongs to the whole kernel.
    Item(usize),
    /// Likewise.
    NdItem(usize),
    /// Likewise.
    SubGroup,
    /// A slice, and its shape.
    Grid,
    /// A reference to the work-item's accumulator.
    Reduction(Combine),
    /// A reference to a cell, an ordering and a scope.
    AtomicRef,
}

/// How a kernel receives one parameter.
#[derive(Clone, Debug)]
pub enum Parameter {
    /// By value.
    Value(Type),
    /// This work-item's element of an array.
    Element {
        /// The type of an element.
        ty: Type,
        /// Whether it is `&mut`.
        mutable: bool,
        /// Whether it is in an `Option`.
        optional: bool,
    },
    /// A whole array, to read.
    Slice(Type),
    /// This work-item's chunk of an array.
    Chunk(Type),
    /// A whole array, or local memory, as cells.
    Cells(Type),
    /// A whole array, with a shape of so many dimensions.
    Grid(Type, usize),
    /// An array for the result, and one for the partial results.
    Reduction(Type, Combine),
    /// Local memory that the kernel declares itself.
    LocalArray(Type, usize),
    /// An `Item` or an `NdItem`.
    Position(Ty),
    /// A record of this type, with a parameter for each field.
    Record(Ty, Vec<Parameter>),
}

impl From<Scalar> for Ty {
    fn from(scalar: Scalar) -> Self {
        Self::Plain(scalar.into())
    }
}

impl Ty {
    /// An array of these.
    pub fn array(self, len: usize) -> Self {
        match self {
            Self::Plain(element) => Self::Plain(element.array(len)),
            element => Self::Array(element.into(), len),
        }
    }

    /// A reference to this.
    pub fn reference(self) -> Self {
        Self::Ref(self.into())
    }

    /// A slice of these.
    pub fn slice(self) -> Self {
        Self::Slice(self.into())
    }

    /// A record whose fields are numbered.
    pub fn record(kind: Record, fields: impl IntoIterator<Item = Self>) -> Self {
        const NUMBERS: [&str; 12] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"];
        let name = |index| NUMBERS.get(index).copied().unwrap_or("");
        Self::Record(kind, fields.into_iter().enumerate().map(|(i, ty)| (name(i), ty)).collect())
    }

    /// An `Option` of this.
    pub(crate) fn option(self) -> Self {
        Self::record(Record::Option, [Scalar::Bool.into(), self])
    }

    /// The scalar that this is, if it is one.
    pub fn scalar(&self) -> Option<Scalar> {
        if let Self::Plain(Type::Scalar(scalar)) = self { Some(*scalar) } else { None }
    }

    /// The type and the number of the elements of an array, or of a cell of one.
    pub fn elements(&self) -> Option<(Self, usize)> {
        match self {
            Self::Plain(Type::Array(element, len)) => {
                Some((Self::Plain((**element).clone()), *len))
            }
            Self::Cell(Type::Array(element, len)) => Some((Self::Cell((**element).clone()), *len)),
            Self::Array(element, len) => Some(((**element).clone(), *len)),
            _ => None,
        }
    }

    /// A struct in it, but not behind a reference, whose `Clone` may do more than copy.
    pub fn with_own_clone(&self) -> Option<&'static str> {
        let mut found = None;
        match self {
            Self::Plain(plain) => plain.walk(&mut |ty| {
                if let Type::Struct(shape) = ty
                    && !shape.derives_clone
                {
                    found = Some(shape.name);
                }
            }),
            Self::Record(Record::Args(..), _) => found = Some("Args"),
            Self::Record(_, fields) => {
                found = fields.iter().find_map(|(_, ty)| ty.with_own_clone())
            }
            Self::Array(element, _) | Self::Slice(element) => found = element.with_own_clone(),
            Self::Ref(_) | Self::Cell(_) => {}
        }
        found
    }

    /// How many IR values stand for one of this type, or for a reference to it.
    pub fn width(&self) -> usize {
        match self {
            Self::Plain(_) | Self::Cell(_) => 1,
            Self::Array(inner, _) | Self::Ref(inner) => inner.width(),
            Self::Slice(element) => element.width() + 1,
            Self::Record(_, fields) => fields.iter().map(|(_, ty)| ty.width()).sum(),
        }
    }
}

/// What a work-item keeps for a reduction of this type. For each float of a sum, that is the total
/// and the excess that rounding has put in it.
pub fn accumulator_of(ty: &Type, how: Combine) -> Type {
    ty.map_scalars(&|scalar| match how == Combine::Add && scalar.is_float() {
        true => Type::from(scalar.widened()).array(2),
        false => scalar.into(),
    })
}
