//! Intel's compiler for its GPUs, in version 1.0.12504, crashes on `OpLogicalNot`.

use rspirv::spirv::{Op as Code, Word};
use usm_ir::Scalar;

use crate::spirv::Writer;

impl Writer<'_> {
    pub(crate) fn logical_not(&mut self, value: Word) -> Word {
        let (ty, truth) = (self.scalar(Scalar::Bool), self.constant(Scalar::Bool, 1));
        self.compute(Code::LogicalNotEqual, ty, &[value, truth])
    }
}
