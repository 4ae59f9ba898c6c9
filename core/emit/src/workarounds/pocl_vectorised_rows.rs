//! PoCL 3.1 may vectorise across the rows of a work-group, and then gets wrong what work-items keep
//! across a barrier. It cannot vectorise a loop that has assembly in it. So in a kernel with barriers
//! and several rows, some comes before each volatile load, as there is one in each piece between barriers.

use usm_ir::{Op, Value};

use crate::c::Writer;

impl Writer<'_> {
    pub(crate) fn keep_rows_scalar(&mut self, value: Value) {
        if self.options.scalar_rows && self.kernel[value].op == (Op::Load { volatile: true }) {
            self.line(r#"__asm__ volatile("");"#);
        }
    }
}
