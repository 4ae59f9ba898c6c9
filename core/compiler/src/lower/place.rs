//! The parts of a place: fields, elements and sub-slices.

use super::{Flow, Lowerer, Place, Val};
use usm_ir::{Bounds, Scalar, Type, Value};
use usm_language::twin::syntax::{Expr, Node};
use usm_language::twin::{Record, Ty};

impl Lowerer<'_> {
    pub(super) fn field(&self, base: Place, name: &str) -> Flow<Place> {
        if let Some(element) = self.named_element(&base, name) {
            return Ok(element);
        }
        // Where a private field is out of sight, rustc looks through `Deref` for one of its name.
        let can_see = |visible_in: &str| {
            let inside = self.frame.module.strip_prefix(visible_in);
            visible_in.is_empty()
                || inside.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
        };
        let index = match &base.ty {
            Ty::Record(Record::Tuple, fields) => fields.iter().position(|(own, _)| *own == name),
            Ty::Record(Record::Args(_, visible_in), fields) => fields
                .iter()
                .zip(*visible_in)
                .position(|((own, _), to)| *own == name && can_see(to)),
            Ty::Plain(Type::Struct(shape)) | Ty::Cell(Type::Struct(shape)) => shape
                .fields
                .iter()
                .position(|field| field.name == name && can_see(field.visible_in)),
            _ => None,
        };
        match index {
            Some(index) => Ok(self.part(&base, index)),
            None => self.refuse(format!(
                "`{name}` may be a field that is reached through `Deref`, which kernels do not \
                 follow; name the whole path to it, or make the struct's own field `pub`"
            )),
        }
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
            Ty::Ref(_) | Ty::Slice(_) => unreachable!("{:?} has no parts", base.ty),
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

    pub(super) fn checked_element(&self, slice: &Place, index: Value) -> Place {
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
        let mut leaves = self.element(slice, start, Bounds::SubSlice).leaves;
        leaves.push(self.b.select(valid, self.b.sub(end, start), self.b.size(0)));
        Place::memory(slice.ty.clone(), leaves)
    }

    pub(super) fn checked_sub_slice(&self, slice: &Place, start: Value, end: Value) -> Place {
        let (b, len) = (self.b, self.len(slice));
        let (ordered, inside) = (b.le(start, end), b.le(end, len));
        b.check(ordered, "slice index starts at {0} but ends at {1}", &[start, end]);
        b.check(inside, "range end index {0} out of range for slice of length {1}", &[end, len]);
        self.sub_slice(slice, start, end, b.and(ordered, inside))
    }

    /// `[]` with a range, or on anything but an array or a slice.
    pub(super) fn index(&mut self, base: Place, index: Node) -> Flow<Place> {
        let b = self.b;
        if let Some(columns) = self.columns(&base) {
            let index = self.value(index)?;
            return self.indexed_element(columns, index.into());
        }
        if let Expr::Range(start, end, inclusive) = *super::expression::unwrapped(index) {
            let slice = self.as_slice(base)?;
            let start = start.map_or(Ok(b.size(0)), |start| self.scalar(start))?;
            let mut end = end.map_or(Ok(self.len(&slice)), |end| self.scalar(end))?;
            if inclusive {
                // An end that would wrap stays out of range.
                end = b.add(end, b.convert(b.ne(end, b.size(usize::MAX)), Scalar::U64));
            }
            return Ok(self.checked_sub_slice(&slice, start, end));
        }

        let index = Place::from(self.value(index)?);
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
            _ => self.refuse("an index has to be a `usize`, or a range that is written in place"),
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
