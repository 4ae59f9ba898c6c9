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
    /// What each is coerced to.
    pub(super) expected: Option<&'static Ty>,
    pub(super) place: Option<Place>,
}

impl Slot {
    pub(super) fn new(name: &'static str, expected: Option<&'static Ty>) -> Self {
        Self { name, expected, place: None }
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

    /// The value of a place that is not in memory.
    pub(super) fn into_value(self) -> Val {
        debug_assert!(!self.in_memory);
        Val { ty: self.ty, leaves: self.leaves }
    }
}

/// Whether a variable of this type is put in memory even if it is not `mut`: a cell changes there, and a
/// long array would otherwise be copied each time that it is indexed.
pub(super) fn lives_in_memory(ty: &Ty) -> bool {
    const SMALL: usize = 4;

    ty.holds(&|part| part.is("Cell") || part.elements().is_some_and(|(_, len)| len > SMALL))
}

/// The types of the IR values of a `ty`. Each pointer gets a region of its own.
fn leaf_types(b: &Builder, ty: &Ty) -> Vec<Type> {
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
        Ty::Unknown(_) => Vec::new(),
        Ty::Slice(_) => unreachable!("a slice is not a value"),
    }
}

impl Lowerer<'_> {
    pub(super) fn plain(&self, value: Value) -> Val {
        Val { ty: Ty::Plain(self.b.ty(value)), leaves: vec![value] }
    }

    pub(super) fn option(&self, is_some: Value, value: Val) -> Val {
        Val {
            ty: Ty::like::<Option<()>>([value.ty]),
            leaves: [vec![is_some], value.leaves].concat(),
        }
    }

    pub(super) fn result(&self, is_ok: Value, value: Val, error: Val) -> Val {
        let leaves = [vec![self.b.not(is_ok)], value.leaves, error.leaves].concat();
        Val { ty: Ty::like::<Result<(), ()>>([value.ty, error.ty]), leaves }
    }

    /// Whether it is `Some`, `Ok` or `Continue`. Each of those holds the first part after the tag.
    pub(super) fn is_success(&self, place: &Place) -> Flow<Value> {
        self.is_variant(place, usize::from(place.ty.is("Option")))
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

    /// An array of these elements, which have one type.
    pub(super) fn array(&self, elements: &[Val]) -> Flow {
        let Some(first) = elements.first() else {
            return self.refuse(
                "devices have no arrays of length zero; use an empty slice of a longer one",
            );
        };
        if elements.iter().any(|element| element.ty != first.ty) {
            return self.uncoercible();
        }
        let ty = first.ty.clone().array(elements.len());
        let column = |(leaf, ty)| {
            self.b.aggregate(
                ty,
                &Vec::from_iter(elements.iter().map(|element: &Val| element.leaves[leaf])),
            )
        };
        Ok(Val {
            leaves: leaf_types(self.b, &ty).into_iter().enumerate().map(column).collect(),
            ty,
        })
    }

    pub(super) fn read(&self, place: Place) -> Flow {
        let Place { ty, leaves, in_memory } = place;
        match ty {
            Ty::Slice(_) | Ty::Cell(_) => {
                self.refuse("a slice or a cell cannot be copied; borrow it")
            }
            // No value has this type.
            Ty::Unknown(_) => Err(super::Stop::Diverged),
            _ if in_memory => {
                Ok(Val { ty, leaves: leaves.into_iter().map(|leaf| self.b.load(leaf)).collect() })
            }
            _ => Ok(Val { ty, leaves }),
        }
    }

    /// Assigns a value, coerced to the type of the place.
    pub(super) fn write(&mut self, place: Place, value: Val) -> Flow<()> {
        let value = self.coerce(value, &place.ty)?;
        self.store(place, value)
    }

    /// Assigns a value that has the type of the place.
    pub(super) fn store(&self, place: Place, value: Val) -> Flow<()> {
        if value.ty != place.ty {
            return self.unify(&value.ty, &place.ty).and_then(|_| self.uncoercible());
        }
        let pointers = self.borrow(place).leaves;
        pointers
            .into_iter()
            .zip(value.leaves)
            .for_each(|(pointer, leaf)| self.b.store(pointer, leaf));
        Ok(())
    }

    /// The place itself if it is in memory, and else new variables that hold its value.
    pub(super) fn in_memory(&self, name: &str, place: Place) -> Flow<Place> {
        Ok(if place.in_memory { place } else { self.spill(name, self.read(place)?) })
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

    pub(super) fn fill_slot(&mut self, slot: &mut Slot, mut value: Val) -> Flow<()> {
        if let Some(expected) = slot.expected {
            value = self.coerce(value, expected)?;
        }
        let place = slot.place.get_or_insert_with(|| self.allocate(slot.name, &value.ty));
        self.write(place.clone(), value)
    }

    /// What was stored, or divergence if nothing ever is.
    pub(super) fn read_slot(&self, slot: Slot) -> Flow {
        self.read(slot.place.ok_or(super::Stop::Diverged)?)
    }
}
