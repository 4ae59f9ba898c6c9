//! Long arrays and structs. Such a value is a pointer to a variable that holds it, and is copied by a
//! loop: drivers spell a composite out an element at a time, and take minutes to compile that.

use rspirv::spirv::{Op as Code, Word};

use super::types::storage;
use super::{Writer, ids};
use usm_ir::{Scalar, Space, Type};

/// The most bytes in a value that is not long.
const SHORT: usize = 1024;

pub(crate) fn is_long(ty: &Type) -> bool {
    ty.bytes() > SHORT
}

/// A pointer, and where it leads.
pub(crate) type Place = (Word, Space);

impl Writer<'_> {
    /// A new variable for a long value.
    pub(crate) fn holder(&mut self, ty: &Type) -> Place {
        let stored = self.stored(ty);
        (self.aligned_temporary(stored, ty), Space::Private)
    }

    /// The place of the part of `whole` that has this index and type.
    pub(crate) fn part(&mut self, (whole, space): Place, index: Word, ty: &Type) -> Place {
        let (stored, zero) = (self.stored(ty), self.constant(Scalar::U32, 0));
        let pointer = self.pointer(storage(space), stored);
        (self.compute(Code::PtrAccessChain, pointer, &[whole, zero, index]), space)
    }

    pub(crate) fn nth_part(&mut self, whole: Place, ty: &Type, index: usize) -> Place {
        let number = self.constant(Scalar::U32, index as u64);
        self.part(whole, number, ty.part(index))
    }

    /// Copies what is at `from`, or else zeros.
    pub(crate) fn copy(&mut self, ty: &Type, from: Option<Place>, to: Place, volatile: bool) {
        if !is_long(ty) {
            let stored = match from {
                Some(from) => self.load_in_parts(ty, from, volatile),
                None => self.zero(ty),
            };
            return self.store_stored(ty, to.0, stored);
        }
        let Type::Array(element, len) = ty else {
            return (0..ty.parts()).for_each(|index| {
                let (from, to) =
                    (from.map(|from| self.nth_part(from, ty, index)), self.nth_part(to, ty, index));
                self.copy(ty.part(index), from, to, volatile);
            });
        };

        let ([word, truth], [head, after]) = (
            [Scalar::U64, Scalar::Bool].map(|ty| self.scalar(ty)),
            [(); 2].map(|()| self.globals.id()),
        );
        let [zero, one, len] = [0, 1, *len as u64].map(|number| self.constant(Scalar::U64, number));
        let counter = self.temporary(word);
        self.perform(Code::Store, ids(&[counter, zero]));
        self.jump(head);
        self.begin(head);
        let index = self.compute(Code::Load, word, &[counter]);
        let (from, to) =
            (from.map(|from| self.part(from, index, element)), self.part(to, index, element));
        self.copy(element, from, to, volatile);
        let next = self.compute(Code::IAdd, word, &[index, one]);
        self.perform(Code::Store, ids(&[counter, next]));
        let goes_on = self.compute(Code::ULessThan, truth, &[next, len]);
        self.perform(Code::BranchConditional, ids(&[goes_on, head, after]));
        self.begin(after);
    }

    /// The value at a place.
    pub(crate) fn read(&mut self, ty: &Type, from: Place, volatile: bool) -> Word {
        if !is_long(ty) {
            let stored = self.load_in_parts(ty, from, volatile);
            return self.unpack(ty, stored);
        }
        let holder = self.holder(ty);
        self.copy(ty, Some(from), holder, volatile);
        holder.0
    }

    pub(crate) fn write(&mut self, ty: &Type, to: Place, value: Word) {
        if is_long(ty) {
            return self.copy(ty, Some((value, Space::Private)), to, false);
        }
        let stored = self.pack(ty, value);
        self.store_stored(ty, to.0, stored);
    }
}
