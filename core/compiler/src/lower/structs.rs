//! Makes structs and enums: from their fields, as copies, and as defaults.

use usm_ir::{Bounds, SHORT_LOOP, Type, Value};
use usm_language::twin::{Record, Shape, Ty};
use usm_syntax::{Expr, Question};

use super::traits::{method, users};
use super::{Flow, Lowerer, Node, Place, Slot, Val, reached};

impl Lowerer<'_> {
    fn shape<'t>(&self, ty: &'t Ty) -> Flow<&'t Shape> {
        match ty.shape() {
            Some(shape) if shape.needs_drop => self.refuse(format!(
                "a device would not drop this `{}`, which has a `Drop` or holds the heap",
                shape.name
            )),
            Some(shape) => Ok(shape),
            None => self.refuse("kernels cannot use this type; put `#[kernel_type]` on it"),
        }
    }

    /// The struct `ty`, or one of its variants, with these fields. The type may have holes.
    pub(super) fn construct(&mut self, ty: &Ty, variant: usize, given: Vec<Val>) -> Flow {
        let (shape, types) = (self.shape(ty)?, ty.parts());
        let (own, mut fields) = (shape.fields(variant), Vec::new());
        for (value, ty) in given.into_iter().zip(&types[own.clone()]) {
            let value = self.coerce(value, ty)?;
            self.unify(&value.ty, ty)?;
            fields.push(value);
        }
        let Ty::Record(Record::Named(named), _) = ty else {
            let (Ty::Plain(plain), leaves) = (ty, Vec::from_iter(fields.iter().map(Val::leaf)))
            else {
                unreachable!()
            };
            return Ok(self.plain(self.b.aggregate(plain.clone(), &leaves)));
        };
        let fillers = |types: &[Ty]| {
            types.iter().map(|ty| Ok(self.filler(&self.filled(ty)?))).collect::<Flow<Vec<_>>>()
        };
        let first = usize::from(shape.is_enum);
        let all =
            [fillers(&types[first..own.start])?, fields, fillers(&types[own.end..])?].concat();
        let tag =
            shape.is_enum.then(|| self.b.number(shape.tag(), shape.variants[variant].discriminant));
        let leaves = tag
            .into_iter()
            .chain(all.iter().flat_map(|field| field.leaves.iter().copied()))
            .collect();
        Ok(Val { ty: named.clone().with(all.into_iter().map(|field| field.ty)), leaves })
    }

    /// Whether an enum is this variant.
    pub(super) fn is_variant(&self, place: &Place, variant: usize) -> Flow<Value> {
        let (b, tag) = (self.b, self.read(self.part(place, 0))?.leaf());
        let discriminant = place.ty.shape().map_or(0, |shape| shape.variants[variant].discriminant);
        Ok(match (b.scalar(tag), discriminant) {
            (usm_ir::Scalar::Bool, 0) => b.not(tag),
            (usm_ir::Scalar::Bool, _) => tag,
            _ => b.eq(tag, b.like(tag, discriminant)),
        })
    }

    /// The number of the variant with this name.
    pub(super) fn variant_named(&self, shape: &Shape, name: &str) -> Flow<usize> {
        shape.variant(name).map_or_else(
            || {
                self.refuse(format!(
                    "kernels know the variants of `{}` by their own names, and `{name}` is none",
                    shape.name
                ))
            },
            Ok,
        )
    }

    /// A struct's or a variant's expression with braces.
    pub(super) fn structure(
        &mut self,
        ty: Question,
        name: &str,
        given: &'static [(String, Expr)],
        rest: Option<Node>,
    ) -> Flow {
        let ty = self.expected(ty)?;
        let shape = self.shape(ty)?;
        let variant = self.variant_named(shape, name)?;
        // Fields are evaluated as they are written, and laid out as they are declared.
        let values = given
            .iter()
            .map(|(name, node)| Ok((name, self.value(node)?)))
            .collect::<Flow<Vec<_>>>()?;
        let rest = rest.map(|rest| self.place(rest)).transpose()?;
        let fields = shape.variants[variant].fields.iter().enumerate().map(|(index, (name, _))| {
            match (values.iter().find(|(given, _)| given == name), &rest) {
                (Some((_, value)), _) => Ok(value.clone()),
                (None, Some(rest)) => self.read(self.part(rest, index)),
                (None, None) => self.refuse(format!("the field `{name}` has no value")),
            }
        });
        let fields = fields.collect::<Flow<_>>()?;
        self.construct(ty, variant, fields)
    }

    /// An array whose elements are computed in a loop, which the optimiser writes out if it is short.
    pub(super) fn array_of(
        &mut self,
        len: usize,
        mut element: impl FnMut(&mut Self, Value) -> Flow,
    ) -> Flow {
        if len == 0 {
            return self.array(&[]);
        }
        let (b, mut array) = (self.b, Slot::new("", None));
        b.count([0, len, 1].map(|n| b.size(n)), |index| {
            let Some(value) = reached(element(self, index))? else { return Ok(()) };
            let whole =
                array.place.insert(self.allocate("elements", &value.ty.clone().array(len))).clone();
            // A fault may end a longer loop early.
            whole.leaves.iter().filter(|_| len <= SHORT_LOOP).for_each(|&leaf| b.will_fill(leaf));
            self.store(self.element(&self.as_slice(whole)?, index, Bounds::Counted), value)
        })?;
        self.read_slot(array)
    }

    /// Whether a trait does anything for `ty` that a derive would not.
    fn has_own(&self, ty: &Ty, of: &str) -> Flow<bool> {
        match (ty, users(ty).map(|_| self.implementation_of(ty, of))) {
            (Ty::Ref(_), _) => Ok(false),
            (_, Some(None)) => self.unmarked(of, ty),
            (_, Some(Some(own))) if !own.methods.is_empty() => Ok(true),
            _ => ty.parts().iter().try_fold(false, |any, part| Ok(self.has_own(part, of)? | any)),
        }
    }

    /// What `Clone` gives.
    pub(super) fn clone_of(&mut self, place: Place) -> Flow {
        if !self.has_own(&place.ty, "Clone")? {
            return self.read(place);
        }
        if let Some(function) = self.own_method(&place.ty, "Clone", "clone") {
            return self.inline(function, vec![self.borrow(place)]);
        }
        if let Some((_, len)) = place.ty.elements() {
            let slice = self.as_slice(place)?;
            return self.array_of(len, |this, index| {
                this.clone_of(this.element(&slice, index, Bounds::Counted))
            });
        }
        let copy = self.spill("clone", self.read(place.clone())?);
        let again = |this: &mut Self, mut parts: std::ops::Range<usize>| {
            parts.try_for_each(|index| {
                let part = this.clone_of(this.part(&place, index))?;
                this.store(this.part(&copy, index), part)
            })
        };
        match place.ty.shape().filter(|shape| shape.is_enum) {
            Some(shape) => (0..shape.variants.len()).try_for_each(|own| {
                self.b.when(self.is_variant(&place, own)?, || {
                    reached(again(self, shape.fields(own))).map(drop)
                })
            })?,
            None => again(self, 0..place.ty.parts().len())?,
        }
        self.read(copy)
    }

    /// What `Default` gives.
    pub(super) fn default_of(&mut self, ty: &Ty) -> Flow {
        if users(ty).is_some() {
            let Some(own) = self.implementation_of(ty, "Default") else {
                return self.unmarked("Default", ty);
            };
            if let Some(function) = method(&own, "default") {
                return self.inline(function, Vec::new());
            }
        }
        let types = ty.parts();
        let mut each =
            |types: &[Ty]| types.iter().map(|ty| self.default_of(ty)).collect::<Flow<Vec<_>>>();
        match (ty, ty.shape(), ty.elements()) {
            (Ty::Plain(plain), ..) if plain.bytes() == 0 => self.array(&[]),
            (Ty::Plain(_), ..) if !ty.holds(&|part| users(part).is_some()) => Ok(self.filler(ty)),
            (_, Some(shape), _) => {
                let variant = shape.variants.iter().position(|own| own.is_default).unwrap_or(0);
                let fields = each(&types[shape.fields(variant)])?;
                self.construct(ty, variant, fields)
            }
            (.., Some((element, len))) => self.array_of(len, |this, _| this.default_of(&element)),
            (Ty::Record(Record::Tuple, _), ..) => Ok(Val::record(Record::Tuple, each(&types)?)),
            (Ty::Ref(_) | Ty::Plain(Type::Scalar(_)), ..) => Ok(self.filler(ty)),
            _ => self.refuse("kernels have no default of this type; write the value out"),
        }
    }
}
