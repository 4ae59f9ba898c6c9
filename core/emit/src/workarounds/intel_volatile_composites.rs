//! Intel's compiler for the CPU crashes on some volatile loads of a whole composite. So such a load
//! goes a scalar at a time. Others stay whole, since their alignment is what lets a GPU's be wide.

use rspirv::spirv::{Op as Code, Word};
use usm_ir::Type;

use crate::spirv::{Place, Writer};

impl Writer<'_> {
    pub(crate) fn load_in_parts(&mut self, ty: &Type, from: Place, volatile: bool) -> Word {
        if ty.parts() == 0 || !volatile {
            return self.load_stored(ty, from.0, volatile);
        }
        let parts = Vec::from_iter((0..ty.parts()).map(|index| {
            let part = self.nth_part(from, ty, index);
            self.load_in_parts(ty.part(index), part, volatile)
        }));
        let stored = self.stored(ty);
        self.compute(Code::CompositeConstruct, stored, &parts)
    }
}
