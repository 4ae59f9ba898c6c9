//! Types and constants. Integers have no sign, an `f16` is its bits, and a `bool` is a byte wherever
//! it is stored: in a variable, an array, a struct or a parameter.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Op as Code, StorageClass, Word};

use super::Writer;
use super::long::is_long;
use usm_ir::{Scalar, Space, Type};

/// What makes a type the one that it is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Bool,
    Integer(u32),
    Float(u32),
    Array(Word, usize),
    Struct(Vec<Word>),
    Pointer(StorageClass, Word),
}

pub(crate) fn storage(space: Space) -> StorageClass {
    match space {
        Space::Private => StorageClass::Function,
        Space::Local => StorageClass::Workgroup,
        Space::Global => StorageClass::CrossWorkgroup,
        Space::Constant => StorageClass::UniformConstant,
    }
}

impl Writer<'_> {
    pub(crate) fn declared(&mut self, key: Key) -> Word {
        if let Some(&id) = self.types.get(&key) {
            return id;
        }
        match key {
            Key::Integer(8) => self.need(Capability::Int8),
            Key::Integer(16) => self.need(Capability::Int16),
            Key::Integer(64) => self.need(Capability::Int64),
            Key::Float(16) => self.need(Capability::Float16Buffer),
            Key::Float(64) => self.need(Capability::Float64),
            _ => {}
        }
        let id = match key {
            Key::Bool => self.globals.type_bool(),
            Key::Integer(bits) => self.globals.type_int(bits, 0),
            Key::Float(bits) => self.globals.type_float(bits, None),
            Key::Array(element, len) => {
                let len = self.constant(Scalar::U64, len as u64);
                self.globals.type_array(element, len)
            }
            Key::Struct(ref fields) => self.globals.type_struct(fields.iter().copied()),
            Key::Pointer(class, target) => self.globals.type_pointer(None, class, target),
        };
        self.types.insert(key, id);
        id
    }

    pub(crate) fn scalar(&mut self, ty: Scalar) -> Word {
        self.declared(match ty {
            Scalar::Bool => Key::Bool,
            Scalar::F32 | Scalar::F64 => Key::Float(ty.bits()),
            _ => Key::Integer(ty.bits()),
        })
    }

    pub(crate) fn pointer(&mut self, class: StorageClass, target: Word) -> Word {
        self.declared(Key::Pointer(class, target))
    }

    /// The type of a value.
    pub(crate) fn ty(&mut self, ty: &Type) -> Word {
        match ty {
            Type::Scalar(scalar) => self.scalar(*scalar),
            _ if is_long(ty) => {
                let stored = self.stored(ty);
                self.pointer(StorageClass::Function, stored)
            }
            _ => self.stored(ty),
        }
    }

    /// The type of a value where it is stored.
    pub(crate) fn stored(&mut self, ty: &Type) -> Word {
        let key = match ty {
            Type::Scalar(Scalar::Bool) => Key::Integer(8),
            Type::Scalar(scalar) => return self.scalar(*scalar),
            Type::Array(element, len) => Key::Array(self.stored(element), *len),
            Type::Struct(shape) => {
                Key::Struct(shape.fields.iter().map(|field| self.stored(&field.ty)).collect())
            }
            Type::Pointer(region, target) => {
                Key::Pointer(storage(self.kernel[*region]), self.stored(target))
            }
        };
        self.declared(key)
    }

    /// A value, in the form in which it is stored.
    pub(crate) fn pack(&mut self, ty: &Type, value: Word) -> Word {
        if *ty == Scalar::Bool.into() {
            self.convert(Scalar::Bool, Scalar::U8, value)
        } else {
            value
        }
    }

    pub(crate) fn unpack(&mut self, ty: &Type, stored: Word) -> Word {
        if *ty == Scalar::Bool.into() {
            self.convert(Scalar::U8, Scalar::Bool, stored)
        } else {
            stored
        }
    }

    /// A part of a composite, as it is stored there.
    pub(crate) fn extract(&mut self, ty: Word, whole: Word, index: usize) -> Word {
        self.compute_with(
            Code::CompositeExtract,
            ty,
            vec![Operand::IdRef(whole), Operand::LiteralBit32(index as u32)],
        )
    }

    pub(crate) fn constant(&mut self, scalar: Scalar, bits: u64) -> Word {
        let (ty, globals) = (self.scalar(scalar), &mut self.globals);
        *self.constants.entry((ty, bits)).or_insert_with(|| match scalar {
            Scalar::Bool if bits == 0 => globals.constant_false(ty),
            Scalar::Bool => globals.constant_true(ty),
            _ if scalar.bytes() == 8 => globals.constant_bit64(ty, bits),
            _ => globals.constant_bit32(ty, bits as u32),
        })
    }

    /// The stored value whose bytes are all zero.
    pub(crate) fn zero(&mut self, ty: &Type) -> Word {
        if let Type::Scalar(_) = ty {
            return self.table(ty, &mut std::iter::empty());
        }
        let (ty, globals) = (self.stored(ty), &mut self.globals);
        *self.constants.entry((ty, 0)).or_insert_with(|| globals.constant_null(ty))
    }

    /// The stored value whose scalars have these bits.
    pub(crate) fn table(&mut self, ty: &Type, bits: &mut impl Iterator<Item = u64>) -> Word {
        if let Type::Scalar(scalar) = *ty {
            let stored = if scalar == Scalar::Bool { Scalar::U8 } else { scalar };
            return self.constant(stored, bits.next().unwrap_or(0));
        }
        let parts: Vec<_> = (0..ty.parts()).map(|index| self.table(ty.part(index), bits)).collect();
        let ty = self.stored(ty);
        self.globals.constant_composite(ty, parts)
    }
}
