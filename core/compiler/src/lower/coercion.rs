//! The coercions that rustc applies without being asked.

use usm_language::twin::{Record, Ty};

use super::{Flow, Lowerer, Place, Val};

/// Whether `actual` has the outline of a type that is known by its name, behind so many references.
fn fits_name(actual: &Ty, wanted: usm_language::twin::Identity, skipped: usize) -> bool {
    let (depth, name) = wanted.references();
    let own = actual.shape().and_then(|shape| shape.identity);
    actual.depth() + skipped == depth
        && matches!(actual.peeled(), Ty::Slice(_)) == wanted.leads_to_a_slice()
        && own.is_none_or(|own| own.name == name)
}

impl Lowerer<'_> {
    /// Applies the coercion that rustc has found to be possible. `to` may have holes, or be one.
    pub(super) fn coerce(&mut self, value: Val, to: &Ty) -> Flow {
        let value = match (&value.ty, to) {
            (from, to) if from == to => return Ok(value),
            (Ty::Record(Record::Callable(_), _), Ty::Unknown(to)) if to.is_function_pointer() => {
                self.function_pointer(value, to.id)?
            }
            (Ty::Record(Record::Callable(_), _), Ty::Record(Record::FunctionPointer(to), _)) => {
                self.function_pointer(value, *to)?
            }
            (Ty::Ref(_), _) if to.depth() > 0 => self.coerce_reference(value, to)?,
            (Ty::Record(Record::Tuple, from), Ty::Record(Record::Tuple, fields))
                if from.len() == fields.len() =>
            {
                let (whole, mut parts) = (Place::from(value), Vec::new());
                for (index, (_, ty)) in fields.iter().enumerate() {
                    parts.push(self.coerce(self.part(&whole, index).into_value(), ty)?);
                }
                return Ok(Val::record(Record::Tuple, parts));
            }
            (_, Ty::Unknown(_)) => value,
            // The library passes values off as others.
            (from, to) if self.unify(from, to)? || self.is_in_library() => value,
            _ => return self.uncoercible(),
        };
        // The library's own types stand for many, so they teach nothing.
        if let (Ty::Unknown(hole), false) = (to, self.is_in_library()) {
            self.learn(hole.id, &value.ty)?;
        }
        Ok(value)
    }

    pub(super) fn uncoercible<T>(&self) -> Flow<T> {
        self.refuse(
            "kernels do not follow this coercion; write it out, as `&array[..]` or `&outer.field`",
        )
    }

    fn coerce_reference(&mut self, mut value: Val, to: &Ty) -> Flow {
        loop {
            let target = self.target(value.clone())?;
            let (fits, wants_a_slice) = match to {
                Ty::Unknown(to) => (fits_name(&target.ty, *to, 1), to.leads_to_a_slice()),
                Ty::Ref(to) if let Ty::Unknown(hole) = **to => (
                    fits_name(&target.ty, hole, 0) && self.unify(&target.ty, to)?,
                    hole.leads_to_a_slice(),
                ),
                Ty::Ref(to) => (
                    target.ty.depth() == to.depth() && self.unify(&target.ty, to)?,
                    matches!(**to, Ty::Slice(_)),
                ),
                _ => unreachable!("the caller saw a reference"),
            };
            value = match target.ty {
                _ if fits => return Ok(value),
                Ty::Ref(_) => self.read(target)?,
                _ if wants_a_slice && target.ty.elements().is_some() => {
                    self.borrow(self.as_slice(target)?)
                }
                // Nothing says which of the two rustc calls here.
                _ if self.implementation_of(&target.ty, "DerefMut").is_some() => {
                    return self.uncoercible();
                }
                _ => match self.overloaded_deref(target, false)? {
                    Some(inner) => self.borrow(inner),
                    None => return self.uncoercible(),
                },
            };
        }
    }

    /// What the user's `Deref` or `DerefMut` leads to, if the place has one.
    pub(super) fn overloaded_deref(
        &mut self,
        place: Place,
        is_mutable: bool,
    ) -> Flow<Option<Place>> {
        let (of, name) = if is_mutable { ("DerefMut", "deref_mut") } else { ("Deref", "deref") };
        let Some(function) = self.own_method(&place.ty, of, name) else { return Ok(None) };
        let reference = self.inline(function, vec![self.borrow(place)])?;
        self.target(reference).map(Some)
    }
}
