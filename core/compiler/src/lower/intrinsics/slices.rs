//! The built-in methods of slices and arrays.

use super::{Lowerer, Method, Place, Val};
use usm_ir::Bounds;
use usm_language::twin::Ty;

impl Lowerer<'_> {
    pub(super) fn slice_method(&self, name: &str, receiver: Place, arguments: Vec<Val>) -> Method {
        let (b, slice) = (self.b, self.as_slice(receiver)?);
        let (zero, one, len) = (b.size(0), b.size(1), self.len(&slice));
        Ok(Some(match name {
            "len" => self.plain(len),
            "iter" | "iter_mut" => self.counted_over(self.borrow(slice))?,
            "get" | "get_mut" if arguments[0].ty.scalar().is_some() => {
                let (index, exists) = (arguments[0].leaf(), b.lt(arguments[0].leaf(), len));
                self.option(
                    exists,
                    self.borrow(self.element(&slice, index, Bounds::Tested(exists))),
                )
            }
            "get" | "get_mut" => {
                let (start, end) = self.bounds(arguments[0].clone().into(), len)?;
                let exists = b.and(b.le(start, end), b.le(end, len));
                self.option(exists, self.borrow(self.sub_slice(&slice, start, end, exists)))
            }
            "copy_from_slice" => {
                let source = self.as_slice(self.peel(arguments[0].clone().into())?)?;
                let (same, message) = (
                    b.eq(self.len(&source), len),
                    "the source has {0} elements, and the destination {1}",
                );
                b.check(same, message, &[self.len(&source), len]);
                b.count([zero, b.select(same, len, zero), one], |i| {
                    self.store(
                        self.element(&slice, i, Bounds::Counted),
                        self.read(self.element(&source, i, Bounds::Counted))?,
                    )
                })?;
                Val::unit()
            }
            "as_flattened" | "as_flattened_mut" => {
                let first = self.as_slice(self.element(&slice, zero, Bounds::SubSlice))?;
                let Ty::Slice(_) = first.ty else { return Ok(None) };
                self.borrow(self.piece(&first, zero, b.mul(len, self.len(&first))))
            }
            _ => return Ok(None),
        }))
    }
}
