//! Ways round three faults of NVIDIA's assembler, which CUDA and NVIDIA's OpenCL share.

use super::expressions::strip;
use super::{Dialect, Writer};
use crate::ir::{Binary, Definition, Op, Scalar};

/// Left to itself, it negates 16-bit integers with an instruction whose result it then widens
/// wrongly: `-i16::MIN` becomes 32768. Behind this, all arithmetic stays in 32 bits.
const LOW_HALF: &str = r#"ushort low_half(uint x) { ushort low; asm("{ .reg .b16 high; mov.b32 {%0, high}, %1; }" : "=h"(low) : "r"(x)); return low; }
"#;

/// It takes an absolute value to be positive when it is the left side of `%`, which that of
/// `i32::MIN` is not. It makes no such mistake with a remainder that has no sign.
const REMAINDER: &str = "\
int signed_remainder(int x, int y) {
    uint sign = (uint)(x >> 31), other = (uint)(y >> 31);
    return (int)((((((uint)x ^ sign) - sign) % (((uint)y ^ other) - other)) ^ sign) - sign);
}
";

/// It also takes an absolute value to be positive in a comparison. Behind this, the compiler in front
/// of it cannot see a negation or a mask of the sign, and so makes no absolute value of them.
const HIDE: [&str; 2] = [
    "uint hide32(uint x) { asm(\"\" : \"+r\"(x)); return x; }\n",
    "size_t hide64(size_t x) { asm(\"\" : \"+l\"(x)); return x; }\n",
];

impl Writer<'_> {
    /// Whether a value is an integer's negation, or a mask of its sign, that has to be hidden.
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

    /// The `text` of a value, hidden if it has to be.
    pub(super) fn hidden(&self, value: &Definition, text: String) -> String {
        if !self.may_make_magnitude(value) {
            return text;
        }
        let ty = value.ty.as_input();
        format!("(({})hide{}({}))", self.dialect.scalar(ty), 8 * ty.bytes(), strip(&text))
    }

    /// The functions that the kernel needs for this.
    pub(super) fn nvidia_helpers(&self) -> String {
        let mut values = self.kernel.values.iter();
        let short =
            values.clone().any(|value| [Scalar::I16, Scalar::U16].contains(&value.ty.as_input()));
        let remainder = values
            .any(|value| value.op == Op::Binary(Binary::Rem) && value.ty == Scalar::I32.into());
        let storage = if self.dialect == Dialect::Cuda { "static __device__ " } else { "static " };
        let hides = self.kernel.values.iter().any(|value| self.may_make_magnitude(value));
        let helpers =
            [(short, LOW_HALF), (remainder, REMAINDER), (hides, HIDE[0]), (hides, HIDE[1])]
                .into_iter();
        helpers
            .filter(|(needed, _)| *needed && self.options.nvidia)
            .flat_map(|(_, text)| [storage, text])
            .collect()
    }

    pub(super) fn convert(&self, from: Scalar, to: Scalar, value: &str) -> String {
        let narrows =
            matches!(to, Scalar::I16 | Scalar::U16) && from.is_integer() && from.bytes() > 2;
        if narrows && self.options.nvidia {
            return format!("(({})low_half({}))", self.dialect.scalar(to), strip(value));
        }
        self.dialect.convert(from, to, value)
    }
}
