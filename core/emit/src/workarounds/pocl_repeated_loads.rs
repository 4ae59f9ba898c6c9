//! PoCL 7 repeats a load where its value is used after a barrier, though the memory may have
//! changed. So in a kernel with a barrier, loads are volatile.

use usm_ir::{Definition, Kernel, Op, Space, Type, Value};

use crate::Options;

impl Options {
    /// Where a pointer leads, if a plain load through it has to be volatile.
    pub(crate) fn pins(&self, kernel: &Kernel, pointer: Value) -> Option<Space> {
        let Definition { ty: Type::Pointer(region, target), op, .. } = &kernel[pointer] else {
            return None;
        };
        let space = kernel[*region];
        let is_register =
            space == Space::Private && matches!(op, Op::Address(_)) && target.parts() == 0;
        (self.pinned_loads && space != Space::Constant && !is_register).then_some(space)
    }
}
