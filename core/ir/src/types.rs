//! The types of IR values.

use std::any::{Any, TypeId};
use std::sync::Arc;

use nanoserde::{DeBin, SerBin};
/// A number or a truth value. `usize` and `isize` are the 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[expect(missing_docs, reason = "the variants are Rust's types")]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    /// Only stored, and converted to and from `F32`.
    F16,
    F32,
    F64,
}

impl Scalar {
    /// Its size.
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Its size in bits.
    pub fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    /// The bits of its value 1.
    pub fn one(self) -> u64 {
        match self {
            Self::F16 => 0x3c00,
            Self::F32 => 1f32.to_bits().into(),
            Self::F64 => 1f64.to_bits(),
            _ => 1,
        }
    }

    /// Whether it is an integer with a sign.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether it is a float.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether it is neither a float nor a truth value.
    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Bool
    }

    /// What a sum of many is computed in.
    pub fn widened(self) -> Self {
        if self == Self::F16 { Self::F32 } else { self }
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::U64][self.bytes().ilog2() as usize]
    }

    /// The unsigned integer of 32 or 64 bits that has room for its bits.
    pub fn word(self) -> Self {
        if self.bytes() == 8 { Self::U64 } else { Self::U32 }
    }

    /// The signed integer of the same size.
    pub fn signed(self) -> Self {
        [Self::I8, Self::I16, Self::I32, Self::I64][self.bytes().ilog2() as usize]
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let magnitude = 1 << (self.bits() - u32::from(self.is_signed()));
        (if self.is_signed() { -magnitude } else { 0 }, magnitude - 1)
    }

    /// The low bits, as many as this type has.
    pub fn truncate(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - self.bits()))
    }

    /// The integer that a bit pattern of this type stands for.
    pub fn integer(self, bits: u64) -> i128 {
        let value = i128::from(bits);
        if value > self.limits().1 { value - (1 << self.bits()) } else { value }
    }
}

/// Where a pointer points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Space {
    /// A work-item's own variables.
    Private,
    /// A work-group's memory.
    Local,
    /// Arrays.
    Global,
    /// Constant tables.
    Constant,
}

/// A set of variables or arrays that pointers do not tell apart. Each lies in one [`Space`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Region(pub usize);

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// A number or a truth value.
    Scalar(Scalar),
    /// At least one element.
    Array(Arc<Type>, usize),
    /// Fields end to end.
    Struct(Arc<Struct>),
    /// The address of a value.
    Pointer(Region, Arc<Type>),
}

/// A `repr(C)` struct without padding.
#[derive(Debug, PartialEq, Eq)]
pub struct Struct {
    /// Its name in the source.
    pub name: &'static str,
    /// Its type in the source, since two of those can have one name and one shape.
    pub id: Option<TypeId>,
    /// Its alignment, which may exceed that of its fields.
    pub alignment: usize,
    /// Its fields, in order.
    pub fields: Vec<Field>,
    /// What the lowering knows of it besides.
    pub source: Source,
    /// What it points to, if it is a `Ptr`.
    pub pointee: Option<Pointee>,
}

impl Struct {
    /// One that the translation makes for itself.
    pub fn new(
        name: &'static str,
        alignment: usize,
        fields: impl IntoIterator<Item = (&'static str, Type)>,
    ) -> Self {
        let fields = fields.into_iter().map(|(name, ty)| Field { name, ty });
        let fields = fields.collect();
        Self { name, id: None, alignment, fields, source: Source(None), pointee: None }
    }
}

/// What a `Ptr` points to. It is a function, and is never compared, because it may contain itself.
#[derive(Clone, Copy, Debug)]
pub struct Pointee(pub fn() -> Type);

impl PartialEq for Pointee {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Pointee {}

/// The definition of a struct in the source. It is never compared, since the struct's id says as much.
#[derive(Clone, Debug)]
pub struct Source(pub Option<Arc<dyn Any + Send + Sync>>);

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Source {}

/// A field of a [`Struct`].
#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name or number in the source.
    pub name: &'static str,
    /// Its type.
    pub ty: Type,
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Type {
    /// Its size.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Array(element, len) => element.bytes().saturating_mul(*len),
            Self::Struct(shape) => shape.fields.iter().map(|field| field.ty.bytes()).sum(),
            Self::Pointer(..) => 8,
        }
    }

    /// What its address is a multiple of.
    pub fn alignment(&self) -> usize {
        match self {
            Self::Array(element, _) => element.alignment(),
            Self::Struct(shape) => shape.alignment,
            Self::Scalar(_) | Self::Pointer(..) => self.bytes(),
        }
    }

    /// The scalar that a driver is passed for an input of this type.
    pub fn as_input(&self) -> Scalar {
        if let Self::Scalar(scalar) = self { *scalar } else { Scalar::U64 }
    }

    /// An array of these.
    pub fn array(self, len: usize) -> Self {
        Self::Array(Arc::new(self), len)
    }

    /// The scalar that this is, if it is one.
    pub fn scalar(&self) -> Option<Scalar> {
        if let Self::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    /// Whether it is a pointer.
    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer(..))
    }

    /// How many bytes come before an element or a field.
    pub fn offset_of(&self, index: usize) -> usize {
        match self {
            Self::Array(element, _) => element.bytes() * index,
            _ => (0..index).map(|earlier| self.part(earlier).bytes()).sum(),
        }
    }

    /// The number of elements or fields.
    pub fn parts(&self) -> usize {
        match self {
            Self::Array(_, len) => *len,
            Self::Struct(shape) => shape.fields.len(),
            Self::Scalar(_) | Self::Pointer(..) => 0,
        }
    }

    /// How many scalars and pointers there are in it.
    pub fn width(&self) -> usize {
        match self {
            Self::Array(element, len) => element.width().saturating_mul(*len),
            Self::Struct(shape) => shape.fields.iter().map(|field| field.ty.width()).sum(),
            Self::Scalar(_) | Self::Pointer(..) => 1,
        }
    }

    /// The type of an element or a field.
    pub fn part(&self, index: usize) -> &Self {
        match self {
            Self::Array(element, _) => element,
            Self::Struct(shape) => &shape.fields[index].ty,
            Self::Scalar(_) | Self::Pointer(..) => unreachable!("{self:?} has no parts"),
        }
    }

    /// The same shape, with what `replace` gives in place of each scalar.
    pub fn map_scalars(&self, replace: &impl Fn(Scalar) -> Self) -> Self {
        match self {
            Self::Scalar(scalar) => replace(*scalar),
            Self::Array(element, len) => element.map_scalars(replace).array(*len),
            Self::Pointer(region, to) => Self::Pointer(*region, to.map_scalars(replace).into()),
            Self::Struct(shape) => {
                let field = |field: &Field| Field { ty: field.ty.map_scalars(replace), ..*field };
                let fields = shape.fields.iter().map(field).collect();
                Self::Struct(Arc::new(Struct { fields, source: shape.source.clone(), ..**shape }))
            }
        }
    }

    /// The type of each scalar in it, in order.
    pub fn scalars(&self) -> Vec<Scalar> {
        match self {
            Self::Scalar(scalar) => vec![*scalar],
            _ => (0..self.parts()).flat_map(|index| self.part(index).scalars()).collect(),
        }
    }

    /// Calls `visit` for this type and each that it mentions, those first.
    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        match self {
            Self::Array(inner, _) | Self::Pointer(_, inner) => inner.walk(visit),
            Self::Struct(shape) => shape.fields.iter().for_each(|field| field.ty.walk(visit)),
            Self::Scalar(_) => {}
        }
        visit(self);
    }
}
