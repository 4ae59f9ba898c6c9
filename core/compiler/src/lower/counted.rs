//! Iterators whose elements have positions: ranges, and what [`Record::Counted`] stands for.

use usm_ir::{Bounds, Value};
use usm_language::twin::{Record, Ty};

use super::{Flow, Lowerer, Place, Val};

/// What is left of such an iterator. It has a first and a last position, since a count would
/// overflow for `0..=u64::MAX`.
pub(super) struct Extent {
    pub(super) any: Value,
    /// Both positions are `U64`s, and mean nothing unless there is any element.
    pub(super) first: Value,
    pub(super) last: Value,
    /// The integer at position zero; or a slice, an array, an option or a closure.
    source: Place,
}

pub(super) fn is_counted(ty: &Ty) -> bool {
    matches!(ty, Ty::Record(Record::Counted, _))
        || ["Range", "RangeFrom", "RangeInclusive"].iter().any(|name| ty.is(name))
}

impl Lowerer<'_> {
    pub(super) fn counted(&self, any: Value, last: Value, source: Val) -> Val {
        let [any, first, last] = [any, self.b.size(0), last].map(|value| self.plain(value));
        Val::record(Record::Counted, [any, first, last, source])
    }

    /// The iterator over an array, a slice, an `Option` or a `Result`. Anything else is one already.
    pub(super) fn counted_over(&self, value: Val) -> Flow {
        let (b, is_borrowed) = (self.b, value.ty.depth() == 1);
        let place = if is_borrowed { self.target(value.clone())? } else { value.clone().into() };
        let (len, source) = match (&place.ty, place.ty.elements()) {
            (Ty::Slice(_), _) | (_, Some(_)) if is_borrowed => {
                let slice = self.as_slice(place)?;
                (self.len(&slice), self.borrow(slice))
            }
            (_, Some((_, len))) => (b.size(len), value),
            (ty, _) if ty.is("Option") || ty.is("Result") => {
                let (any, held) = (self.is_success(&place)?, self.part(&place, 1));
                let held = if is_borrowed { self.borrow(held) } else { held.into_value() };
                return Ok(self.counted(any, b.size(0), self.option(any, held)));
            }
            _ => return Ok(value),
        };
        Ok(self.counted(b.ne(len, b.size(0)), b.sub(len, b.size(1)), source))
    }

    pub(super) fn extent(&self, iterator: &Place) -> Flow<Extent> {
        let (b, field) =
            (self.b, |index| self.read(self.part(iterator, index)).map(|value| value.leaf()));
        if let Ty::Record(Record::Counted, _) = iterator.ty {
            return Ok(Extent {
                any: field(0)?,
                first: field(1)?,
                last: field(2)?,
                source: self.part(iterator, 3),
            });
        }
        let start = field(0)?;
        let (any, last) = match iterator.ty.parts().len() {
            // It wraps, as any sum does.
            1 => (b.boolean(true), b.size(usize::MAX)),
            2 => (b.lt(start, field(1)?), b.sub(self.distance(start, field(1)?), b.size(1))),
            _ => (b.and(b.not(field(2)?), b.le(start, field(1)?)), self.distance(start, field(1)?)),
        };
        Ok(Extent { any, first: b.size(0), last, source: self.plain(start).into() })
    }

    pub(super) fn element_at(&mut self, extent: &Extent, position: Value) -> Flow {
        let (b, source) = (self.b, extent.source.clone());
        match &source.ty {
            Ty::Record(Record::Callable(_), _) => self.invoke(source, vec![self.plain(position)]),
            Ty::Record(Record::Tuple, _) => {
                self.invoke(self.part(&source, 0), vec![self.plain(position)])
            }
            Ty::Record(..) => self.read(self.part(&source, 1)),
            Ty::Ref(_) => {
                Ok(self.borrow(self.element(&self.peel(source)?, position, Bounds::Counted)))
            }
            ty if let Some(ty) = ty.scalar() => {
                Ok(self.plain(b.add(source.leaves[0], b.convert(position, ty))))
            }
            _ => self.read(self.element(&self.as_slice(source)?, position, Bounds::Counted)),
        }
    }

    /// Takes the elements up to `position` off one end of an iterator, which had this extent.
    pub(super) fn consume(
        &mut self,
        iterator: &Place,
        extent: &Extent,
        position: Value,
        back: bool,
    ) -> Flow<()> {
        let (b, one) = (self.b, self.b.size(1));
        let is_over = b.eq(position, if back { extent.first } else { extent.last });
        let next = if back { b.sub(position, one) } else { b.add(position, one) };
        let (end, set) = (usize::from(back), |this: &Self, index, value| {
            b.store(this.part(iterator, index).leaves[0], value)
        });
        if let Ty::Record(Record::Counted, _) = iterator.ty {
            set(self, 0, b.not(is_over));
            set(self, 1 + end, next);
            return Ok(());
        }
        let bound = match iterator.ty.is("RangeInclusive") {
            true => {
                set(self, 2, is_over);
                b.select(is_over, position, next)
            }
            false if back => position,
            false => next,
        };
        let bound = self.element_at(extent, bound)?.leaf();
        set(self, end, bound);
        Ok(())
    }

    /// Drops so many elements from one end.
    pub(super) fn discard(&mut self, iterator: &Place, count: Value, back: bool) -> Flow<()> {
        let (b, extent) = (self.b, self.extent(iterator)?);
        b.when(b.and(extent.any, b.ne(count, b.size(0))), || {
            let steps = b.combine(
                usm_ir::Combine::Min,
                b.sub(count, b.size(1)),
                b.sub(extent.last, extent.first),
            );
            let position =
                if back { b.sub(extent.last, steps) } else { b.add(extent.first, steps) };
            self.consume(iterator, &extent, position, back)
        })
    }

    /// How many elements are left in an iterator that knows.
    pub(super) fn length(&mut self, iterator: Place) -> Flow {
        let (b, iterator) = (self.b, self.peel(iterator)?);
        match &iterator.ty {
            Ty::Record(Record::Reversed, _) => self.length(self.part(&iterator, 0)),
            Ty::Record(Record::Adaptor, _) => {
                self.invoke(self.part(&iterator, 2), vec![self.borrow(self.part(&iterator, 0))])
            }
            ty if is_counted(ty) => {
                let Extent { any, first, last, .. } = self.extent(&iterator)?;
                Ok(self.plain(b.select(any, b.add(b.sub(last, first), b.size(1)), b.size(0))))
            }
            ty => match [("ExactSizeIterator", "len"), ("Iterator", "size_hint")]
                .map(|(of, name)| self.own_method(ty, of, name))
            {
                [Some(function), _] | [_, Some(function)] => self
                    .inline(function, vec![self.borrow(iterator)])
                    .map(|len| self.plain(len.leaf())),
                _ => self.unmarked("ExactSizeIterator", ty),
            },
        }
    }
}
