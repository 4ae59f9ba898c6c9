//! Rust's values and places, as lists of IR values.

use std::sync::Arc;

use super::{Flow, Lowerer};
use usm_ir::{Builder, Op, Scalar, Type, Value};
use usm_language::twin::{Record, Ty};

/// A value of the source, as [`Ty`] lays it out.
#[derive(Clone)]
pub(super) struct Val {
    pub(super) ty: Ty,
    pub(super) leaves: Vec<Value>,
}

/// Something that can be read, borrowed or taken apart.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) ty: Ty,
    pub(super) leaves: Vec<Value>,
    /// If set, `leaves` are those of a reference to it. If not, it is a value that never changes.
    pub(super) in_memory: bool,
}

/// Variables that several ways through the code store one result in. The first gives the type.
pub(super) struct Slot {
    name: &'static str,
    pub(super) place: Option<Place>,
}

impl Slot {
    pub(super) fn new(name: &'static str) -> Self {
        Self { name, place: None }
    }
}

impl Val {
    pub(super) fn unit() -> Self {
        Self::record(Record::Tuple, [])
    }

    pub(super) fn record(kind: Record, fields: impl IntoIterator<Item = Self>) -> Self {
        let (types, leaves): (Vec<_>, Vec<_>) =
            fields.into_iter().map(|f| (f.ty, f.leaves)).unzip();
        Self { ty: Ty::record(kind, types), leaves: leaves.concat() }
    }

    /// The one IR value of something plain.
    pub(super) fn leaf(&self) -> Value {
        self.leaves[0]
    }
}

impl From<Val> for Place {
    fn from(Val { ty, leaves }: Val) -> Self {
        Self { ty, leaves, in_memory: false }
    }
}

impl Place {
    pub(super) fn memory(ty: Ty, leaves: Vec<Value>) -> Self {
        Self { ty, leaves, in_memory: true }
    }
}

/// The types of the IR values of a `ty`. Each pointer gets a region of its own.
pub(super) fn leaf_types(b: &Builder, ty: &Ty) -> Vec<Type> {
    let pointers = |ty| {
        leaf_types(b, ty).into_iter().map(|t| Type::Pointer(b.region(None, false), Arc::new(t)))
    };
    match ty {
        Ty::Plain(ty) | Ty::Cell(ty) => vec![ty.clone()],
        Ty::Array(element, len) => {
            leaf_types(b, element).into_iter().map(|ty| ty.array(*len)).collect()
        }
        Ty::Record(_, fields) => fields.iter().flat_map(|(_, ty)| leaf_types(b, ty)).collect(),
        Ty::Ref(target) => match &**target {
            Ty::Slice(element) => pointers(element).chain([Scalar::U64.into()]).collect(),
            target => pointers(target).collect(),
        },
        Ty::Slice(_) => unreachable!("a slice is not a value"),
    }
}

impl Lowerer<'_> {
    pub(super) fn plain(&self, value: Value) -> Val {
        Val { ty: Ty::Plain(self.b.ty(value)), leaves: vec![value] }
    }

    pub(super) fn option(&self, is_some: Value, value: Val) -> Val {
        Val::record(Record::Option, [self.plain(is_some), value])
    }

    /// A value to stand where none is looked at.
    pub(super) fn filler(&self, ty: &Ty) -> Val {
        fn zero(b: &Builder, ty: &Type) -> Value {
            match ty {
                Type::Scalar(scalar) => b.constant(*scalar, 0),
                Type::Pointer(..) => b.define(ty.clone(), Op::Null, &[]),
                // Every variable starts as zero, and nothing stores to this one.
                _ => b.load(b.variable("zero", ty.clone())),
            }
        }
        Val {
            ty: ty.clone(),
            leaves: leaf_types(self.b, ty).iter().map(|ty| zero(self.b, ty)).collect(),
        }
    }

    /// An array of `ty` with these elements.
    pub(super) fn array(&self, ty: &Ty, elements: &[Val]) -> Flow {
        if elements.is_empty() {
            return self.refuse(
                "devices have no arrays of length zero; use an empty slice of a longer one",
            );
        }
        let column = |(leaf, ty)| {
            self.b.aggregate(
                ty,
                &elements.iter().map(|element: &Val| element.leaves[leaf]).collect::<Vec<_>>(),
            )
        };
        Ok(Val {
            ty: ty.clone(),
            leaves: leaf_types(self.b, ty).into_iter().enumerate().map(column).collect(),
        })
    }

    /// A constant, from the bits that `Reflect` gave. A table goes to constant memory.
    pub(super) fn constant(&self, name: &str, ty: &Ty, bits: &mut &[u64]) -> Flow<Place> {
        let next = |bits: &mut &[u64]| bits.split_off_first().copied().unwrap_or(0);
        let part = |ty: &Ty, bits: &mut &[u64]| self.read(self.constant(name, ty, bits)?);
        Ok(match ty {
            Ty::Plain(plain) if plain.bytes() == 0 => self.array(ty, &[])?.into(),
            Ty::Plain(plain) if plain.bytes() > 32 => {
                let contents = plain.scalars().iter().map(|_| next(bits)).collect();
                Place::memory(ty.clone(), vec![self.b.constant_table(name, plain, contents)])
            }
            Ty::Plain(plain) => {
                self.plain(self.b.assemble(plain, &mut |ty| self.b.constant(ty, next(bits)))).into()
            }
            Ty::Array(element, len) => self
                .array(ty, &(0..*len).map(|_| part(element, bits)).collect::<Flow<Vec<_>>>()?)?
                .into(),
            Ty::Record(Record::Option | Record::Result, fields) => {
                let first = next(bits) != 0;
                let held = fields
                    .get(if first { 1 } else { 2 })
                    .map(|(_, ty)| part(ty, bits))
                    .transpose()?;
                self.variant(ty, first, held)?.into()
            }
            Ty::Record(_, fields) => {
                let fields = fields.iter().map(|(_, ty)| Ok(part(ty, bits)?.leaves));
                Val { ty: ty.clone(), leaves: fields.collect::<Flow<Vec<_>>>()?.concat() }.into()
            }
            Ty::Ref(target) => {
                let stored = match &**target {
                    Ty::Slice(element) => match next(bits) {
                        0 => return Ok(self.filler(ty).into()),
                        len => (**element).clone().array(len as usize),
                    },
                    sized => sized.clone(),
                };
                self.coerce(self.borrow(self.constant(name, &stored, bits)?), ty)?.into()
            }
            Ty::Slice(_) | Ty::Cell(_) => {
                return self.refuse("this constant cannot be used in a kernel");
            }
        })
    }

    /// `Some` or `Ok` if `first`, else `None` or `Err`.
    pub(super) fn variant(&self, ty: &Ty, first: bool, mut held: Option<Val>) -> Flow {
        let Ty::Record(Record::Option | Record::Result, fields) = ty else {
            return self.refuse("only `Option` and `Result` have variants in kernels");
        };
        let mut leaves = vec![self.b.boolean(first)];
        for (index, (_, ty)) in fields.iter().enumerate().skip(1) {
            leaves.extend(match held.take_if(|_| first == (index == 1)) {
                Some(value) => self.coerce(value, ty)?.leaves,
                None => self.filler(ty).leaves,
            });
        }
        Ok(Val { ty: ty.clone(), leaves })
    }

    pub(super) fn read(&self, place: Place) -> Flow {
        let Place { ty, leaves, in_memory } = place;
        match ty {
            Ty::Slice(_) | Ty::Cell(_) => {
                self.refuse("a slice or a cell cannot be copied; borrow it")
            }
            _ if in_memory => {
                Ok(Val { ty, leaves: leaves.into_iter().map(|leaf| self.b.load(leaf)).collect() })
            }
            _ => Ok(Val { ty, leaves }),
        }
    }

    /// What `Clone` gives, where that is known to be a copy.
    pub(super) fn clone_of(&self, place: Place) -> Flow {
        match place.ty.with_own_clone() {
            None => self.read(place),
            Some(name) => self.refuse(format!(
                "this calls the `Clone` of `{name}`, which a device cannot run unless it is derived; \
                 derive it beside `Data`, or copy with `*`, `copied` or a loop"
            )),
        }
    }

    pub(super) fn write(&self, place: Place, value: Val) -> Flow<()> {
        let value = self.coerce(value, &place.ty)?;
        let pointers = self.borrow(place).leaves;
        pointers
            .into_iter()
            .zip(value.leaves)
            .for_each(|(pointer, leaf)| self.b.store(pointer, leaf));
        Ok(())
    }

    /// New variables for a `ty`.
    pub(super) fn allocate(&self, name: &str, ty: &Ty) -> Place {
        Place::memory(
            ty.clone(),
            leaf_types(self.b, ty).into_iter().map(|ty| self.b.variable(name, ty)).collect(),
        )
    }

    /// New variables that hold `value`.
    pub(super) fn spill(&self, name: &str, value: Val) -> Place {
        let place = self.allocate(name, &value.ty);
        for (&pointer, leaf) in place.leaves.iter().zip(value.leaves) {
            self.b.will_fill(pointer);
            self.b.store(pointer, leaf);
        }
        place
    }

    pub(super) fn borrow(&self, place: Place) -> Val {
        let Place { ty, leaves, in_memory } = place;
        let leaves = if in_memory {
            leaves
        } else {
            self.spill("borrowed", Val { ty: ty.clone(), leaves }).leaves
        };
        Val { ty: ty.reference(), leaves }
    }

    /// What a reference refers to.
    pub(super) fn target(&self, reference: Val) -> Flow<Place> {
        match reference.ty {
            Ty::Ref(target) => Ok(Place::memory((*target).clone(), reference.leaves)),
            _ => self.refuse("kernels can apply `*` only to references; name the field instead"),
        }
    }

    /// Follows references, as `.` and `[]` do.
    pub(super) fn peel(&self, mut place: Place) -> Flow<Place> {
        while let Ty::Ref(_) = place.ty {
            place = self.target(self.read(place)?)?;
        }
        Ok(place)
    }

    /// Applies the coercion that rustc has found to be possible.
    pub(super) fn coerce(&self, value: Val, to: &Ty) -> Flow {
        match (&value.ty, to) {
            (from, to) if from == to => return Ok(value),
            (Ty::Ref(from), Ty::Ref(_)) if matches!(**from, Ty::Ref(_)) => {
                return self.coerce(self.read(self.target(value)?)?, to);
            }
            (Ty::Record(Record::Tuple, from), Ty::Record(Record::Tuple, fields))
                if from.len() == fields.len() =>
            {
                let whole = Place::from(value);
                let fields = fields
                    .iter()
                    .enumerate()
                    .map(|(index, (_, ty))| self.coerce(self.read(self.part(&whole, index))?, ty));
                return Ok(Val::record(Record::Tuple, fields.collect::<Flow<Vec<_>>>()?));
            }
            (Ty::Ref(from), Ty::Ref(_)) if from.elements().is_some() => {
                let slice = self.borrow(self.as_slice(self.target(value)?)?);
                if slice.ty == *to {
                    return Ok(slice);
                }
            }
            _ => {}
        }
        self.refuse(
            "kernels do not follow this coercion; write it out, as `&array[..]` or `&outer.field`",
        )
    }

    pub(super) fn fill_slot(&self, slot: &mut Slot, value: Val) -> Flow<()> {
        let place = slot.place.get_or_insert_with(|| self.allocate(slot.name, &value.ty));
        self.write(place.clone(), value)
    }

    /// What was stored, or divergence if nothing ever is.
    pub(super) fn read_slot(&self, slot: Slot) -> Flow {
        self.read(slot.place.ok_or(super::Stop::Diverged)?)
    }
}
