//! NVIDIA's assembler may keep only 16 bits of the lesser of two 64-bit arguments, if the kernel uses only
//! their low halves. So such an argument is declared as its two halves, which are passed in the same way.

use usm_ir::{Type, Value};

use crate::c::{self, spelling};
use crate::ptx::{self, Class, Operand, compute, emit};

impl c::Writer<'_> {
    /// The parameter of an input that has to come in halves, and the statement that joins them.
    pub(crate) fn in_halves(&self, input: Value) -> Option<(String, String)> {
        let Type::Scalar(ty) = self.kernel[input].ty else { return None };
        (self.options.nvidia && ty.is_integer() && ty.bytes() == 8).then(|| {
            let (name, word) = (self.name(input), spelling::scalar(ty.unsigned()));
            let ty = spelling::scalar(ty);
            let whole = format!("{ty} {name} = ({word}){name}_in.y << 32 | {name}_in.x;");
            (format!("uint2 {name}_in"), whole)
        })
    }
}

impl ptx::Writer<'_> {
    /// The parameter of such an input, and the registers of its low half and of the whole.
    pub(crate) fn input_in_halves(&mut self, name: &str) -> (String, [Operand; 2]) {
        let [low, high] = [Class::Word; 2].map(|class| self.register(class));
        emit!(self, "ld.param.v2.u32 {{{low}, {high}}}, [{name}]");
        let whole = compute!(self, Class::Long, "mov.b64", "{{{low}, {high}}}");
        (format!(".param .align 8 .b8 {name}[8]"), [low, whole])
    }
}
