//! The methods of slices and arrays.

use super::{Lowerer, Method, Place, Val};
use usm_ir::Bounds;
use usm_language::twin::Record;

impl Lowerer<'_> {
    pub(super) fn slice_method(&self, name: &str, receiver: Place, arguments: Vec<Val>) -> Method {
        let (b, slice) = (self.b, self.as_slice(receiver)?);
        let (zero, one, len) = (b.size(0), b.size(1), self.len(&slice));
        let number = |index: usize| self.to_scalar(arguments[index].clone());
        let get = |index| {
            let exists = b.lt(index, len);
            self.option(exists, self.borrow(self.element(&slice, index, Bounds::Tested(exists))))
        };
        Ok(Some(match name {
            "len" => self.plain(len),
            "is_empty" => self.plain(b.eq(len, zero)),
            "get" | "get_mut" => get(number(0)?),
            "first" => get(zero),
            "last" => get(b.sub(len, one)),
            "swap" => {
                let (left, right) = (
                    self.checked_element(&slice, number(0)?),
                    self.checked_element(&slice, number(1)?),
                );
                let (first, second) = (self.read(left.clone())?, self.read(right.clone())?);
                self.write(left, second)?;
                self.write(right, first).map(|()| Val::unit())?
            }
            "fill" => {
                let value = self.clone_of(arguments[0].clone().into())?;
                b.count([zero, len, one], |i| {
                    self.write(self.element(&slice, i, Bounds::Counted), value.clone())
                })?;
                Val::unit()
            }
            "copy_from_slice" => {
                let source = self.as_slice(self.peel(arguments[0].clone().into())?)?;
                let (same, message) = (
                    b.eq(self.len(&source), len),
                    "the source has {0} elements, and the destination {1}",
                );
                b.check(same, message, &[self.len(&source), len]);
                b.count([zero, b.select(same, len, zero), one], |i| {
                    self.write(
                        self.element(&slice, i, Bounds::Counted),
                        self.read(self.element(&source, i, Bounds::Counted))?,
                    )
                })?;
                Val::unit()
            }
            "split_at" | "split_at_mut" => {
                let middle = number(0)?;
                let halves = [(zero, middle), (middle, len)]
                    .map(|(from, to)| self.checked_sub_slice(&slice, from, to));
                Val::record(Record::Tuple, halves.map(|half| self.borrow(half)))
            }
            _ => return Ok(None),
        }))
    }
}
