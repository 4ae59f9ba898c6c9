//! Rust's types, as the translation sees them.

use std::any::TypeId;
use std::sync::Arc;

use super::{Shape, Twin};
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
    /// A *hole*: a type that generic code knows only by its identity. The compiler fills it in when it
    /// meets a value of that type. Until then there is none, and it takes no IR values.
    Unknown(Identity),
}

/// What can be known of any type at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// It leaves out lifetimes.
    pub id: TypeId,
    /// As [`std::any::type_name`] gives it.
    pub name: &'static str,
}

impl Identity {
    /// That of `T`.
    pub fn of<T: ?Sized>() -> Self {
        Self { id: typeid::of::<T>(), name: std::any::type_name::<T>() }
    }

    /// How many references the type starts with, and the name of what is behind them.
    pub fn references(self) -> (usize, &'static str) {
        let (mut depth, mut name) = (0, self.name);
        while let Some(rest) = name.strip_prefix('&') {
            (depth, name) = (depth + 1, rest.strip_prefix("mut ").unwrap_or(rest));
        }
        (depth, name)
    }

    /// Whether there is a slice behind its references.
    pub fn leads_to_a_slice(self) -> bool {
        let inside = self.references().1.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
        let is_length = |(_, end): (&str, &str)| end.parse::<usize>().is_ok();
        inside.is_some_and(|inside| !inside.rsplit_once("; ").is_some_and(is_length))
    }

    /// Whether it is a pointer to a function.
    pub fn is_function_pointer(self) -> bool {
        self.name.starts_with("fn(") || self.name.starts_with("for<")
    }
}

/// What a record is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    /// A tuple, or `()`.
    Tuple,
    /// A struct that is not `Data`. Or an enum, which has its tag and then the fields of every variant.
    Named(Arc<Shape>),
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
    /// What a `closure!` has captured, as one field.
    Captured(Code),
    /// A closure or a function, by the compiler's number for it; and its captures.
    Callable(usize),
    /// Among those, a reference to what the closure uses as if it were its own.
    Borrowed,
    /// The body of a `for` that is being lowered, by its depth.
    Body(usize),
    /// A pointer to a function of this type: the number of the function among those that it may be.
    FunctionPointer(TypeId),
    /// An iterator whose elements have positions: whether there are any, the first and the last position,
    /// and what holds or computes the elements.
    Counted,
    /// Any other iterator of `core`: its state, and closures that go through it from the front, go
    /// through it from the back, and count what is left.
    Adaptor,
    /// An iterator, from its back.
    Reversed,
    /// The argument of `expect`.
    Text(&'static str),
}

/// The code of a `closure!`, which its type identifies.
#[derive(Clone, Copy, Debug)]
pub struct Code(pub TypeId, pub Twin);

impl PartialEq for Code {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Code {}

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

    /// The struct or the enum that this is, if it is one.
    pub fn shape(&self) -> Option<&Shape> {
        match self {
            Self::Record(Record::Named(shape), _) => Some(shape),
            Self::Plain(Type::Struct(plain)) => Shape::of(plain),
            _ => None,
        }
    }

    /// Whether it is the struct or the enum of `core` with this name.
    pub fn is(&self, name: &str) -> bool {
        self.shape().is_some_and(|shape| shape.identity.is_none() && shape.name == name)
    }

    /// The types directly inside it.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::Plain(whole @ Type::Struct(_)) => {
                (0..whole.parts()).map(|index| Self::Plain(whole.part(index).clone())).collect()
            }
            Self::Plain(Type::Array(element, _)) => vec![Self::Plain((**element).clone())],
            Self::Array(inner, _) | Self::Ref(inner) | Self::Slice(inner) => {
                vec![(**inner).clone()]
            }
            Self::Record(_, fields) => fields.iter().map(|(_, ty)| ty.clone()).collect(),
            Self::Plain(_) | Self::Cell(_) | Self::Unknown(_) => Vec::new(),
        }
    }

    /// Whether `test` holds for it or for a part of it, not counting what references refer to.
    pub fn holds(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || !matches!(self, Self::Ref(_)) && self.parts().iter().any(|part| part.holds(test))
    }

    /// How many references it starts with.
    pub fn depth(&self) -> usize {
        match self {
            Self::Ref(target) => 1 + target.depth(),
            Self::Unknown(identity) => identity.references().0,
            _ => 0,
        }
    }

    /// What is behind those.
    pub fn peeled(&self) -> &Self {
        if let Self::Ref(target) = self { target.peeled() } else { self }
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

    /// How many IR values stand for one of this type, or for a reference to it.
    pub fn width(&self) -> usize {
        match self {
            Self::Unknown(_) => 0,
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
