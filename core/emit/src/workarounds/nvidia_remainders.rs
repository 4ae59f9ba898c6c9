//! NVIDIA's assembler takes an absolute value to be positive when it is the left side of `%`, which
//! that of `i32::MIN` is not. It makes no such mistake with a remainder that has no sign.

use usm_ir::{Binary, Op, Scalar};

use crate::c::{Writer, strip};

const REMAINDER: &str = "\
int signed_remainder(int x, int y) {
    uint sign = (uint)(x >> 31), other = (uint)(y >> 31);
    return (int)((((((uint)x ^ sign) - sign) % (((uint)y ^ other) - other)) ^ sign) - sign);
}
";

impl Writer<'_> {
    fn avoids(&self, op: Op, ty: Scalar) -> bool {
        self.options.nvidia && (op, ty) == (Op::Binary(Binary::Rem), Scalar::I32)
    }

    pub(super) fn remainder_helper(&self) -> Option<&'static str> {
        let mut values = self.kernel.values.iter();
        values.any(|value| self.avoids(value.op, value.ty.as_input())).then_some(REMAINDER)
    }

    /// The call that stands for an operator, if one has to.
    pub(crate) fn safe_remainder(&self, op: Binary, ty: Scalar, of: [&str; 2]) -> Option<String> {
        self.avoids(Op::Binary(op), ty)
            .then(|| format!("signed_remainder({}, {})", strip(of[0]), strip(of[1])))
    }
}
