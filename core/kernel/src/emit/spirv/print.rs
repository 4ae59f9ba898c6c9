//! Printing, through OpenCL's `printf`.

use rspirv::spirv::{Op as Code, StorageClass};

use super::operations::Library;
use super::{Writer, ids};
use crate::emit::conversion;
use crate::ir::{Piece, Scalar, Space, Type};

impl Writer<'_> {
    pub(super) fn print(&mut self, pieces: &[Piece]) {
        let (mut format, mut arguments) = (String::new(), Vec::new());
        for piece in pieces {
            match *piece {
                Piece::Text(text) => format += &text.replace('%', "%%"),
                Piece::Value(value, decimals) => {
                    let (ty, id) = (self.kernel[value].ty.as_input(), self.value(value));
                    format += &conversion(ty, decimals, "l");
                    let promoted = if ty.bytes() < 4 { Scalar::I32 } else { ty };
                    arguments.push(self.convert(ty, promoted, id));
                }
            }
        }

        let text = Type::from(Scalar::U8).array(format.len() + 1);
        let (ty, contents) =
            (self.stored(&text), self.table(&text, &mut format.bytes().map(u64::from)));
        let (variable, zero) =
            (self.global(Space::Constant, ty, Some(contents)), self.constant(Scalar::U32, 0));
        let [byte, status] = [Scalar::U8, Scalar::I32].map(|ty| self.scalar(ty));
        let to_byte = self.pointer(StorageClass::UniformConstant, byte);
        arguments.insert(
            0,
            self.compute(Code::InBoundsPtrAccessChain, to_byte, &[variable, zero, zero]),
        );
        self.call(Library::printf, status, ids(&arguments));
    }
}
