//! NVIDIA's assembler negates 16-bit integers with an instruction whose result it then widens
//! wrongly: `-i16::MIN` becomes 32768. Behind `low_half`, all arithmetic stays in 32 bits.

use usm_ir::Scalar;

use crate::c::{Writer, spelling, strip};

const LOW_HALF: &str = r#"ushort low_half(uint x) { ushort low; asm("{ .reg .b16 high; mov.b32 {%0, high}, %1; }" : "=h"(low) : "r"(x)); return low; }
"#;

fn is_short(ty: Scalar) -> bool {
    matches!(ty, Scalar::I16 | Scalar::U16)
}

impl Writer<'_> {
    pub(super) fn short_helper(&self) -> Option<&'static str> {
        let has_short = self.kernel.values.iter().any(|value| is_short(value.ty.as_input()));
        (self.options.nvidia && has_short).then_some(LOW_HALF)
    }

    pub(crate) fn convert(&self, from: Scalar, to: Scalar, value: &str) -> String {
        if self.options.nvidia && is_short(to) && from.is_integer() && from.bytes() > 2 {
            return format!("(({})low_half({}))", spelling::scalar(to), strip(value));
        }
        spelling::convert(from, to, value)
    }
}
