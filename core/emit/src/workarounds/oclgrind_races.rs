//! Oclgrind reports three races that are harmless, so they are made atomic for it.
//!
//! A load of a word that the kernel goes on to swap is only a first guess, which the swap checks.
//! The word that tells a work-group of a fault may be seen early. And OpenCL C 1.2 has no atomic
//! load, so that is a volatile one, which Oclgrind takes for a plain one.

use usm_ir::{Atomic, Definition, Op, Scalar, Space, Type, Value};

use crate::c::Writer;

impl Writer<'_> {
    /// The only variable in local memory that is no array is the word that tells of a fault.
    pub(crate) fn is_atomic_alarm(&self, pointer: Value) -> bool {
        let Op::Address(variable) = self.kernel[pointer].op else { return false };
        let variable = &self.kernel[variable];
        self.options.atomic_guesses
            && variable.space == Space::Local
            && variable.ty == Scalar::U32.into()
    }

    /// Whether a volatile load may be an atomic one: of a global word, beside an atomic store.
    pub(crate) fn is_atomic_load(&self, pointer: Value, ty: &Type) -> bool {
        let Type::Pointer(region, _) = self.kernel[pointer].ty else { return false };
        self.options.atomic_guesses
            && self.kernel[region] == Space::Global
            && matches!(ty, Type::Scalar(scalar) if scalar.bytes() >= 4)
            && self.kernel.values.iter().any(|value| value.op == Op::Atomic(Atomic::Swap))
    }

    pub(crate) fn is_atomic_guess(&self, pointer: Value) -> bool {
        let updates = |value: &Definition| {
            matches!(value.op, Op::Atomic(Atomic::CompareSwap)) && value.operands[0] == pointer
        };
        self.options.atomic_guesses && self.kernel.values.iter().any(updates)
    }
}
