//! Adding `f32` atomically on CUDA, whose own instruction flushes subnormals in global memory.
//!
//! Beside a term of 2⁻¹⁰⁰ or more, a subnormal is lost to rounding anyway, and the sum cannot be
//! one. So only smaller terms need a loop.

use crate::c::{Dialect, Writer};
use usm_ir::{Atomic, Op, Scalar, Space};

/// Its atomics end in `SCOPE`.
const EXACT_ADD: &str = "\
static __device__ float exact_add(float* cell, float term) {
    if (fabsf(term) >= 0x1p-100f) return atomicAddSCOPE(cell, term);
    for (uint seen = *(volatile uint*)cell;;) {
        uint sum = __float_as_uint(__uint_as_float(seen) + term);
        uint old = sum == seen ? seen : atomicCASSCOPE((uint*)cell, seen, sum);
        if (old == seen) return __uint_as_float(old);
        seen = old;
    }
}
";

impl Writer<'_> {
    /// Whether this atomic has to be a call of `exact_add`.
    pub(crate) fn would_flush(&self, op: Atomic, ty: Scalar, space: Space) -> bool {
        (self.dialect, op, ty, space) == (Dialect::Cuda, Atomic::Add, Scalar::F32, Space::Global)
            && !self.kernel.fast_math
    }

    /// That function, if the kernel may need it.
    pub(crate) fn exact_add(&self) -> String {
        let is_needed = self.kernel.values.iter().any(|value| {
            matches!(value.op, Op::Atomic(op) if self.would_flush(op, value.ty.as_input(), Space::Global))
        });
        let scope = if self.kernel.with_host { "_system" } else { "" };
        if is_needed { EXACT_ADD.replace("SCOPE", scope) } else { String::new() }
    }
}
