//! Adding `f32` atomically in PTX, whose own instruction flushes subnormals in global memory.
//!
//! Beside a term of 2⁻¹⁰⁰ or more, a subnormal is lost to rounding anyway, and the sum cannot be
//! one. So only smaller terms need a loop.

use usm_ir::{Atomic, Scalar, Space};

use crate::ptx::{Class, Operand, Writer, compute, emit};

const LEAST_SAFE_TERM: f32 = 1.0 / (1u128 << 100) as f32;

impl Writer<'_> {
    /// Whether this atomic has to be [`add_exactly`](Self::add_exactly).
    pub(crate) fn would_flush(&self, op: Atomic, ty: Scalar, space: Space) -> bool {
        (op, ty, space) == (Atomic::Add, Scalar::F32, Space::Global) && !self.kernel.fast_math
    }

    /// `atom` is the start of the name of an atomic instruction on `cell`.
    pub(crate) fn add_exactly(&mut self, atom: &str, cell: &str, term: Operand) -> Operand {
        let ([tiny, again, end], old) =
            ([(); 3].map(|()| self.label()), self.register(Class::Word));
        let least = Operand::Immediate(Scalar::F32, LEAST_SAFE_TERM.to_bits().into());
        let size = compute!(self, Class::Word, "abs.f32", "{term}");
        let is_tiny = compute!(self, Class::Predicate, "setp.lt.f32", "{size}, {least}");
        emit!(self, "@{is_tiny} bra L{tiny}");
        emit!(self, "{atom}.add.f32 {old}, {cell}, {term}");
        emit!(self, "bra L{end}");

        self.place(tiny);
        emit!(self, "ld.volatile.global.b32 {old}, {cell}");
        self.place(again);
        let seen = compute!(self, Class::Word, "mov.b32", "{old}");
        let sum = compute!(self, Class::Word, "add.rn.f32", "{seen}, {term}");
        let is_same = compute!(self, Class::Predicate, "setp.eq.b32", "{sum}, {seen}");
        emit!(self, "@{is_same} bra L{end}");
        emit!(self, "{atom}.cas.b32 {old}, {cell}, {seen}, {sum}");
        let has_changed = compute!(self, Class::Predicate, "setp.ne.b32", "{old}, {seen}");
        emit!(self, "@{has_changed} bra L{again}");
        self.place(end);
        old
    }
}
