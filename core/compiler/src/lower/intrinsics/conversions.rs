//! The implementations of `From`, `TryFrom` and `AsRef` that `core` has.

use usm_ir::{Bounds, Scalar, Value};
use usm_language::twin::{Identity, Record, Ty};

use super::{Flow, Lowerer, Place, Val};
use crate::lower::operators::cast;
use crate::lower::traits::{method, users};

impl Lowerer<'_> {
    /// `From`, to the type `ty`.
    pub(in crate::lower) fn convert(
        &mut self,
        value: Val,
        from: Identity,
        to: Identity,
        ty: &Ty,
    ) -> Flow {
        if from.id == to.id {
            return Ok(value);
        }
        if let Some(function) =
            self.implementation("From", to.id, from.id).and_then(|own| method(&own, "from"))
        {
            return self.inline(function, vec![value]);
        }
        let (ty, whole) = (self.filled(ty)?, Place::from(value.clone()));
        let parts =
            |count| Vec::from_iter((0..count).map(|index| self.part(&whole, index).into_value()));
        match (&value.ty, &ty) {
            (from, to) if let (Some(_), Some(to)) = (from.scalar(), to.scalar()) => {
                Ok(self.plain(cast(self.b, value.leaf(), to)))
            }
            (from, to) if to.is("Option") && to.parts()[1] == *from => {
                Ok(self.option(self.b.boolean(true), value))
            }
            (Ty::Record(Record::Tuple, fields), to)
                if to.elements() == fields.first().map(|own| (own.1.clone(), fields.len())) =>
            {
                self.array(&parts(fields.len()))
            }
            (from, Ty::Record(Record::Tuple, fields))
                if from.elements() == fields.first().map(|own| (own.1.clone(), fields.len())) =>
            {
                Ok(Val::record(Record::Tuple, parts(fields.len())))
            }
            (from, to) => self.unmarked("From", if users(to).is_some() { to } else { from }),
        }
    }

    /// `TryFrom`, whose result is a `result`.
    pub(super) fn try_convert(
        &mut self,
        value: Val,
        from: Identity,
        to: Identity,
        result: &Ty,
    ) -> Flow {
        let (b, ty) = (self.b, result.parts().swap_remove(1));
        let (fits, converted) = match (value.ty.scalar(), ty.scalar(), ty.peeled().elements()) {
            (Some(own), Some(target), _) if own.is_integer() && !target.is_float() => {
                let (mut least, greatest) =
                    if target == Scalar::Bool { (0, 1) } else { target.limits() };
                let (x, limits) = (value.leaf(), own.limits());
                let mut fits = b.le(x, b.like(x, greatest.min(limits.1)));
                if to.name.contains("NonZero") {
                    fits = b.and(fits, b.ne(x, b.like(x, 0)));
                }
                least = least.max(limits.0);
                let converted = if target == Scalar::Bool {
                    b.ne(x, b.like(x, 0))
                } else {
                    b.convert(x, target)
                };
                (b.and(fits, b.ge(x, b.like(x, least))), self.plain(converted))
            }
            (.., Some((_, len))) if matches!(value.ty.peeled(), Ty::Slice(_)) => {
                let slice = self.peel(value.into())?;
                let fits = b.eq(self.len(&slice), b.size(len));
                (fits, self.as_array(&slice, len, fits, &ty)?)
            }
            _ if from.id == to.id
                || !result.parts()[2].holds(&|error| *error != Val::unit().ty) =>
            {
                (b.boolean(true), self.convert(value, from, to, &ty)?)
            }
            _ => return self.unmarked("TryFrom", &ty),
        };
        Ok(self.result(fits, converted, Val::unit()))
    }

    /// A slice that `fits`, as an array or a reference to one.
    fn as_array(&mut self, slice: &Place, len: usize, fits: Value, ty: &Ty) -> Flow {
        let b = self.b;
        if let Ty::Ref(_) = ty {
            return Ok(self.borrow(self.element(
                &self.grouped(slice, len, b.size(1))?,
                b.size(0),
                Bounds::Counted,
            )));
        }
        let copy = self.spill("array", self.filler(ty));
        b.when(fits, || {
            let array = self.array_of(len, |this, index| {
                this.read(this.element(slice, index, Bounds::Counted))
            })?;
            self.store(copy.clone(), array)
        })?;
        self.read(copy)
    }
}
