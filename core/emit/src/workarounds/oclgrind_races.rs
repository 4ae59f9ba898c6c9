//! Oclgrind reports two races that are harmless, so both are made atomic for it.
//!
//! A load of a word that the kernel goes on to swap is only a first guess, which the swap checks.
//! And the word that tells a work-group of a fault may be seen early.

use usm_ir::{Atomic, Definition, Op, Scalar, Space, Value};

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

    pub(crate) fn is_atomic_guess(&self, pointer: Value) -> bool {
        let updates = |value: &Definition| {
            matches!(value.op, Op::Atomic(Atomic::CompareSwap)) && value.operands[0] == pointer
        };
        self.options.atomic_guesses && self.kernel.values.iter().any(updates)
    }
}
