//! NVIDIA's assembler takes an absolute value to be positive in a comparison, which that of the
//! least integer is not. So each negation and each mask of a sign is hidden from the compiler in
//! front of it, which then makes no absolute value of them.

use usm_ir::{Binary, Definition, Op};

use crate::c::{Writer, spelling, strip};

const HIDE: [&str; 2] = [
    "uint hide32(uint x) { asm(\"\" : \"+r\"(x)); return x; }\n",
    "size_t hide64(size_t x) { asm(\"\" : \"+l\"(x)); return x; }\n",
];

impl Writer<'_> {
    fn may_make_magnitude(&self, Definition { ty, op, operands, .. }: &Definition) -> bool {
        let (ty, is) =
            (ty.as_input(), |nth: usize, bits| self.kernel[operands[nth]].op == Op::Constant(bits));
        self.options.nvidia
            && match op {
                Op::Binary(Binary::Sub) => ty.is_integer() && ty.bytes() >= 4 && is(0, 0),
                Op::Binary(Binary::Shr) => {
                    ty.is_signed() && ty.bytes() >= 4 && is(1, 8 * ty.bytes() as u64 - 1)
                }
                _ => false,
            }
    }

    pub(super) fn magnitude_helpers(&self) -> impl Iterator<Item = &'static str> {
        let hides = self.kernel.values.iter().any(|value| self.may_make_magnitude(value));
        HIDE.into_iter().filter(move |_| hides)
    }

    /// The `text` of a value, hidden if it has to be.
    pub(crate) fn hidden(&self, value: &Definition, text: String) -> String {
        if !self.may_make_magnitude(value) {
            return text;
        }
        let ty = value.ty.as_input();
        format!("(({})hide{}({}))", spelling::scalar(ty), 8 * ty.bytes(), strip(&text))
    }
}
