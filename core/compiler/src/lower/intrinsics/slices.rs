//! The built-in methods of slices and arrays.

use super::{Lowerer, Method, Place, Val};
use usm_ir::{Bounds, Op, Type, Value};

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
                let Some((element, width)) = slice.ty.parts()[0].elements() else {
                    return Ok(None);
                };
                // A pointer into the first array could not lead out of it.
                let cast = |&start: &Value| {
                    let (region, array) = b.target(start);
                    b.define(
                        Type::Pointer(region, array.part(0).clone().into()),
                        Op::Bitcast,
                        &[start],
                    )
                };
                let starts = slice.leaves[..slice.leaves.len() - 1].iter().map(cast);
                let leaves = starts.chain([b.mul(len, b.size(width))]).collect();
                self.borrow(Place::memory(element.slice(), leaves))
            }
            _ => return Ok(None),
        }))
    }
}
