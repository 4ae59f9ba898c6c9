//! Rusticl's compiler for the CPU may crash on a choice between two bytes. So that is made with masks.
//! Inside a branch, it may also get a byte wrong as a float. In SPIR-V that goes through an `i32`.

use usm_ir::{Scalar, Type};

use crate::{Options, c};

impl Options {
    /// Whether a choice between values of this type needs masks.
    pub(crate) fn masks(&self, ty: &Type) -> bool {
        self.masked_bytes && matches!(ty, Type::Scalar(Scalar::I8 | Scalar::U8))
    }
}

impl c::Writer<'_> {
    pub(crate) fn select_byte(&self, ty: Scalar, test: &str, [yes, no]: [&str; 2]) -> String {
        self.narrowed(ty, &format!("((uint){no} ^ (-(uint){test} & (uint)({yes} ^ {no})))"))
    }
}

#[cfg(feature = "spirv")]
use rspirv::spirv::{Op as Code, Word};

#[cfg(feature = "spirv")]
impl crate::spirv::Writer<'_> {
    pub(crate) fn byte_to_float(&mut self, to: Scalar, byte: Word) -> Word {
        let wide = self.convert(Scalar::U8, Scalar::I32, byte);
        self.convert(Scalar::I32, to, wide)
    }

    pub(crate) fn select_byte(&mut self, byte: Word, test: Word, [yes, no]: [Word; 2]) -> Word {
        let (word, chosen) =
            (self.scalar(Scalar::U32), self.convert(Scalar::Bool, Scalar::U32, test));
        let wide = self.compute(Code::SNegate, word, &[chosen]);
        let (mask, changes) = (
            self.convert(Scalar::U32, Scalar::U8, wide),
            self.compute(Code::BitwiseXor, byte, &[yes, no]),
        );
        let change = self.compute(Code::BitwiseAnd, byte, &[mask, changes]);
        self.compute(Code::BitwiseXor, byte, &[no, change])
    }
}
