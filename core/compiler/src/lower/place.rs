//! The parts of a place: fields, elements and sub-slices.

use super::traits::users;
use super::{Flow, Lowerer, Place, Val};
use usm_ir::{Bounds, Scalar, Type, Value};
use usm_language::twin::{Record, Shape, Ty};
use usm_syntax::Question;

/// The number of a struct's field with this name, and the module that can see it.
fn field_of(ty: &Ty, name: &str) -> Option<(usize, &'static str)> {
    let shape = match ty {
        Ty::Record(Record::Tuple, fields) => {
            return Some((fields.iter().position(|own| own.0 == name)?, ""));
        }
        Ty::Cell(Type::Struct(plain)) => Shape::of(plain),
        _ => ty.shape().filter(|shape| !shape.is_enum),
    };
    let fields = shape?.variants[0].fields.iter().enumerate();
    fields
        .into_iter()
        .find_map(|(index, (own, visible_in))| (*own == name).then_some((index, *visible_in)))
}

impl Lowerer<'_> {
    pub(super) fn field(&mut self, base: Place, name: &str, is_mutable: bool) -> Flow<Place> {
        if let Some(element) = self.named_element(&base, name) {
            return Ok(element);
        }
        // Where a private field is out of sight, rustc looks through `Deref` for one of its name.
        let can_see = |visible_in: &str| {
            let inside = self.instance().function.module.strip_prefix(visible_in);
            visible_in.is_empty()
                || inside.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
        };
        match field_of(&base.ty, name) {
            Some((index, visible_in)) if can_see(visible_in) || self.is_only_field(&base, name)? => {
                Ok(self.part(&base, index))
            }
            None if let Some(inner) = self.overloaded_deref(base, is_mutable)? => {
                self.field(self.peel(inner)?, name, is_mutable)
            }
            _ => self.refuse(format!(
                "`{name}` may be a field that is reached through `Deref`; put `#[function]` on that `impl`, \
                 name the whole path to the field, or make the struct's own field `pub`"
            )),
        }
    }

    /// Whether a type's `Deref` is known to lead to no field of this name.
    fn is_only_field(&mut self, base: &Place, name: &str) -> Flow<bool> {
        let Some(deref) = self.own_method(&base.ty, "Deref", "deref") else { return Ok(false) };
        // Inside `deref` itself, reaching a field through `Deref` would recurse for ever.
        if self.frames.iter().any(|frame| frame.instance.function.key() == deref.key()) {
            return Ok(true);
        }
        // Generic code shows where it leads only when it is lowered. That code is dropped.
        let b = self.b;
        let target = b.capture(|| self.overloaded_deref(base.clone(), false)).1?;
        Ok(target.is_some_and(|Place { ty, .. }| {
            self.implementation_of(ty.peeled(), "Deref").is_none()
                && field_of(ty.peeled(), name).is_none()
        }))
    }

    /// What `*` leads to.
    pub(super) fn dereference(&mut self, place: Place, is_mutable: bool) -> Flow<Place> {
        if let Ty::Ref(_) = place.ty {
            return self.target(self.read(place)?);
        }
        let ty = place.ty.clone();
        self.overloaded_deref(place, is_mutable)?.map_or_else(|| self.unmarked("Deref", &ty), Ok)
    }

    /// The field or the array element with this number.
    pub(super) fn part(&self, base: &Place, index: usize) -> Place {
        let ty = match &base.ty {
            Ty::Record(_, fields) => {
                let first: usize = fields[..index].iter().map(|(_, ty)| ty.width()).sum();
                let ty = fields[index].1.clone();
                return Place { leaves: base.leaves[first..][..ty.width()].to_vec(), ty, ..*base };
            }
            Ty::Plain(whole) => Ty::Plain(whole.part(index).clone()),
            Ty::Cell(whole) => Ty::Cell(whole.part(index).clone()),
            Ty::Array(element, _) => (**element).clone(),
            Ty::Ref(_) | Ty::Slice(_) | Ty::Unknown(_) => {
                unreachable!("{:?} has no parts", base.ty)
            }
        };
        let part = |&leaf| {
            if base.in_memory { self.b.part(leaf, index) } else { self.b.extract(leaf, index) }
        };
        Place { ty, leaves: base.leaves.iter().map(part).collect(), ..*base }
    }

    /// An array or a slice, as a slice.
    pub(super) fn as_slice(&self, base: Place) -> Flow<Place> {
        match base.ty.elements() {
            Some((element, 0)) => self.target(self.filler(&element.slice().reference())),
            Some((element, len)) => {
                let starts =
                    self.borrow(base).leaves.into_iter().map(|array| self.b.part(array, 0));
                Ok(Place::memory(element.slice(), starts.chain([self.b.size(len)]).collect()))
            }
            None if matches!(base.ty, Ty::Slice(_)) => Ok(base),
            None => self
                .refuse("kernels can index only arrays, slices and grids; call a method instead"),
        }
    }

    pub(super) fn len(&self, slice: &Place) -> Value {
        slice.leaves[slice.leaves.len() - 1]
    }

    /// An element of a slice, which `bounds` show to be inside it.
    pub(super) fn element(&self, slice: &Place, index: Value, bounds: Bounds<Value>) -> Place {
        let (Ty::Slice(element), [starts @ .., _]) = (&slice.ty, &slice.leaves[..]) else {
            unreachable!("{:?} is not a slice", slice.ty)
        };
        Place::memory(
            (**element).clone(),
            starts.iter().map(|&start| self.b.offset(start, index, bounds)).collect(),
        )
    }

    fn checked_element(&self, slice: &Place, index: Value) -> Place {
        let ok = self.b.lt(index, self.len(slice));
        self.b.check(
            ok,
            "index out of bounds: the len is {1} but the index is {0}",
            &[index, self.len(slice)],
        );
        self.element(slice, index, Bounds::Checked(ok))
    }

    /// A part of a slice, which is empty unless `valid`.
    pub(super) fn sub_slice(&self, slice: &Place, start: Value, end: Value, valid: Value) -> Place {
        self.piece(slice, start, self.b.select(valid, self.b.sub(end, start), self.b.size(0)))
    }

    /// So many elements of a slice that has them.
    pub(super) fn piece(&self, slice: &Place, start: Value, len: Value) -> Place {
        let mut leaves = self.element(slice, start, Bounds::SubSlice).leaves;
        leaves.push(len);
        Place::memory(slice.ty.clone(), leaves)
    }

    fn checked_sub_slice(&self, slice: &Place, start: Value, end: Value) -> Place {
        let (b, len) = (self.b, self.len(slice));
        let (ordered, inside) = (b.le(start, end), b.le(end, len));
        b.check(ordered, "slice index starts at {0} but ends at {1}", &[start, end]);
        b.check(inside, "range end index {0} out of range for slice of length {1}", &[end, len]);
        self.sub_slice(slice, start, end, b.and(ordered, inside))
    }

    /// Where a range of any kind starts and ends, in a slice of this length.
    pub(super) fn bounds(&self, range: Place, len: Value) -> Flow<(Value, Value)> {
        let (b, Some(shape)) =
            (self.b, range.ty.shape().filter(|shape| shape.name.starts_with("Range")))
        else {
            return self.refuse("an index has to be a `usize` or a range");
        };
        let field = |name| {
            field_of(&range.ty, name)
                .map(|(index, _)| self.read(self.part(&range, index)))
                .transpose()
        };
        let (mut start, mut end) = (
            field("start")?.map_or(b.size(0), |own| own.leaf()),
            field("end")?.map_or(len, |own| own.leaf()),
        );
        if shape.name.ends_with("Inclusive") {
            // An end that would wrap stays out of range.
            end = b.add(end, b.convert(b.ne(end, b.size(usize::MAX)), Scalar::U64));
        }
        if let Some(exhausted) = field("exhausted")? {
            start = b.select(exhausted.leaf(), end, start);
        }
        Ok((start, end))
    }

    /// `[]` with a range, or on anything but an array or a slice. `need` is for `Index` or `IndexMut`.
    pub(super) fn index(
        &mut self,
        base: Place,
        index: Val,
        need: Question,
        is_mutable: bool,
    ) -> Flow<Place> {
        let b = self.b;
        if users(&base.ty).is_some() || users(&index.ty).is_some() {
            let (of, name) =
                if is_mutable { ("IndexMut", "index_mut") } else { ("Index", "index") };
            let need = self.instance().need(need);
            self.offer(&need.offers);
            // rustc looks behind references for the type that has the trait.
            let owner = users(&base.ty)
                .or(need.offers.first().map(|own| own.owner))
                .unwrap_or(need.owner.id);
            let found = self.implementation(of, owner, need.argument.id);
            let Some(function) = found.and_then(|own| super::traits::method(&own, name)) else {
                return self.unmarked(of, &base.ty);
            };
            let element = self.inline(function, vec![self.borrow(base), index])?;
            return self.target(element);
        }
        let index = Place::from(index);
        if let Some(columns) = self.columns(&base) {
            return self.indexed_element(columns, index);
        }
        if index.ty.shape().is_some() {
            let slice = self.as_slice(base)?;
            let (start, end) = self.bounds(index, self.len(&slice))?;
            return Ok(self.checked_sub_slice(&slice, start, end));
        }
        if let (Ty::Record(Record::Grid, _), Some((_, dimensions))) =
            (&base.ty, index.ty.elements())
        {
            let (data, shape) = (self.peel(self.part(&base, 0))?, self.part(&base, 1));
            let (mut offset, mut valid) = (b.size(0), b.boolean(true));
            for axis in 0..dimensions {
                let (at, extent) =
                    (self.part(&index, axis).leaves[0], self.read(self.part(&shape, axis))?.leaf());
                let ok = b.lt(at, extent);
                b.check(
                    ok,
                    "grid index out of bounds: the extent is {1} but the index is {0}",
                    &[at, extent],
                );
                (offset, valid) = (b.add(b.mul(offset, extent), at), b.and(valid, ok));
            }
            return Ok(self.element(&data, offset, Bounds::CheckedAxes(valid)));
        }
        self.array_element(base, self.usize_index(self.read(index)?)?)
    }

    pub(super) fn usize_index(&self, index: Val) -> Flow<Value> {
        match index.ty.scalar() {
            Some(Scalar::U64) => Ok(index.leaf()),
            _ => self.refuse("an index has to be a `usize` or a range"),
        }
    }

    /// An element of an array or a slice, which is checked unless it is known to be there.
    pub(super) fn array_element(&self, base: Place, index: Value) -> Flow<Place> {
        match (base.ty.elements(), self.b.known(index)) {
            (Some((_, len)), Some(index)) if index < len as u64 => {
                Ok(self.part(&base, index as usize))
            }
            _ => Ok(self.checked_element(&self.as_slice(base)?, index)),
        }
    }
}
