//! Fills in the types that generic code knows only by their identity.
//!
//! Every value carries its type, so little has to be known ahead. But in
//!
//! ```text
//! let mut best = None;
//! for x in items { best = Some(x); }
//! ```
//!
//! `best` needs room for an `x` before there is one. It gets none: the type is *assumed* to have no
//! values. When `Some(x)` shows otherwise, the kernel is lowered again, with what has been learnt.

use std::any::TypeId;
use std::array::TryFromSliceError;
use std::cell::RefCell;
use std::convert::Infallible;
use std::num::TryFromIntError;

use rustc_hash::{FxHashMap, FxHashSet};
use usm_language::twin::{Description, Identity, Reflect, Ty};
use usm_language::types::f16;
use usm_syntax::Question;

use super::closure::Code;
use super::{Flow, Lowerer, Stop};

/// What is kept from one attempt at lowering a kernel to the next.
pub(super) struct Knowledge {
    types: RefCell<FxHashMap<TypeId, Ty>>,
    /// The holes that this attempt has taken to have no values.
    assumed: RefCell<FxHashSet<TypeId>>,
    /// The closures and the functions that have been values.
    pub(super) code: RefCell<Vec<Code>>,
    /// For each type of pointer to a function, those of them that it may be; and whether this attempt has
    /// called one.
    pub(super) pointers: RefCell<FxHashMap<TypeId, (Vec<Ty>, bool)>>,
}

impl Knowledge {
    pub(super) fn new() -> Self {
        macro_rules! known {
            ($($ty:ty),*) => { [$((TypeId::of::<$ty>(), <$ty>::__ty())),*] };
        }
        let types = known![
            bool,
            i8,
            i16,
            i32,
            i64,
            isize,
            u8,
            u16,
            u32,
            u64,
            usize,
            f16,
            f32,
            f64,
            (),
            Infallible,
            TryFromIntError,
            TryFromSliceError
        ];
        let types = RefCell::new(types.into_iter().collect());
        Self {
            types,
            assumed: RefCell::default(),
            code: RefCell::default(),
            pointers: RefCell::default(),
        }
    }

    pub(super) fn start_again(&self) {
        self.assumed.borrow_mut().clear();
        self.pointers.borrow_mut().values_mut().for_each(|(_, is_called)| *is_called = false);
    }

    pub(super) fn ty(&self, id: TypeId) -> Option<Ty> {
        self.types.borrow().get(&id).cloned()
    }
}

fn has_hole(ty: &Ty) -> bool {
    match ty {
        Ty::Unknown(_) => true,
        Ty::Array(inner, _) | Ty::Ref(inner) | Ty::Slice(inner) => has_hole(inner),
        Ty::Record(_, fields) => fields.iter().any(|(_, ty)| has_hole(ty)),
        Ty::Plain(_) | Ty::Cell(_) => false,
    }
}

impl Lowerer<'_> {
    /// Notes what the type with this id is.
    pub(super) fn learn(&self, id: TypeId, ty: &Ty) -> Flow<()> {
        if matches!(ty, Ty::Unknown(_)) || self.knowledge.types.borrow().contains_key(&id) {
            return Ok(());
        }
        self.knowledge.types.borrow_mut().insert(id, ty.clone());
        if self.knowledge.assumed.borrow().contains(&id) {
            return Err(Stop::Outdated);
        }
        self.learn_structs(ty)
    }

    fn learn_structs(&self, ty: &Ty) -> Flow<()> {
        ty.parts().iter().try_for_each(|part| match part.shape().and_then(|shape| shape.identity) {
            Some(identity) => self.learn(identity.id, part),
            None => self.learn_structs(part),
        })
    }

    /// Whether two types may be the same. What one has where the other has a hole is then learnt.
    pub(super) fn unify(&self, left: &Ty, right: &Ty) -> Flow<bool> {
        Ok(match (left, right) {
            (Ty::Unknown(hole), other) | (other, Ty::Unknown(hole)) => {
                self.learn(hole.id, other).map(|()| true)?
            }
            (Ty::Ref(left), Ty::Ref(right)) | (Ty::Slice(left), Ty::Slice(right)) => {
                self.unify(left, right)?
            }
            (Ty::Array(left, len), Ty::Array(right, other)) => {
                len == other && self.unify(left, right)?
            }
            (Ty::Record(kind, left), Ty::Record(other, right))
                if kind == other && left.len() == right.len() =>
            {
                let mut pairs = left.iter().zip(right.iter());
                pairs.try_fold(true, |all, (left, right)| {
                    Ok(all && self.unify(&left.1, &right.1)?)
                })?
            }
            _ => left == right,
        })
    }

    /// Learns what a description has to teach, and returns its type with its holes.
    pub(super) fn studied(
        &self,
        Description { identity, ty }: &'static Description,
    ) -> Flow<&'static Ty> {
        match self.knowledge.ty(identity.id) {
            None => self.learn(identity.id, ty)?,
            Some(known) if !matches!(ty, Ty::Unknown(_)) && (has_hole(ty) || has_hole(&known)) => {
                self.unify(ty, &known)?;
            }
            Some(_) => {}
        }
        Ok(ty)
    }

    /// The type that rustc expects of a value, as far as it could be said there.
    pub(super) fn expected(&self, question: Question) -> Flow<&'static Ty> {
        self.studied(self.instance().description(question))
    }

    /// The type that a question asks for, to make a value of.
    pub(super) fn ty(&self, question: Question) -> Flow<Ty> {
        match self.filled(self.expected(question)?)? {
            Ty::Unknown(Identity { name, .. }) => self.refuse(format!(
                "generic code makes a `{name}` here before it has seen one; pass it such a value"
            )),
            ty => Ok(ty),
        }
    }

    /// A type with all that is known of its holes. The rest are assumed to have no values.
    pub(super) fn filled(&self, ty: &Ty) -> Flow<Ty> {
        self.fill(ty, &mut Vec::new())
    }

    fn fill(&self, ty: &Ty, open: &mut Vec<TypeId>) -> Flow<Ty> {
        Ok(match ty {
            _ if !has_hole(ty) => ty.clone(),
            Ty::Unknown(hole) if open.contains(&hole.id) => {
                return self.refuse(format!(
                    "`{}` refers to itself, and kernels have no recursion; link by an index instead",
                    hole.name
                ));
            }
            Ty::Unknown(hole) => {
                let Some(known) = self.knowledge.ty(hole.id) else {
                    self.knowledge.assumed.borrow_mut().insert(hole.id);
                    return Ok(ty.clone());
                };
                open.push(hole.id);
                let filled = self.fill(&known, open)?;
                open.pop();
                filled
            }
            Ty::Array(element, len) => self.fill(element, open)?.array(*len),
            Ty::Ref(target) => self.fill(target, open)?.reference(),
            Ty::Slice(element) => self.fill(element, open)?.slice(),
            Ty::Record(kind, fields) => {
                let fields = fields.iter().map(|(name, ty)| Ok((*name, self.fill(ty, open)?)));
                Ty::Record(kind.clone(), fields.collect::<Flow<_>>()?)
            }
            Ty::Plain(_) | Ty::Cell(_) => ty.clone(),
        })
    }
}
