//! Finds the user's implementations of the traits of `core`, among those that the twins have offered.

use std::any::TypeId;
use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use usm_language::twin::{Callee, Function, Implementation, Need, Ty};
use usm_syntax::hash;

use super::{Flow, Lowerer, Place, Val};

#[derive(Default)]
pub(super) struct Offers {
    /// By the type that each is for.
    implementations: RefCell<FxHashMap<TypeId, Vec<Implementation>>>,
    /// The types whose definitions have already been asked for their implementations.
    asked: RefCell<FxHashSet<TypeId>>,
}

/// The id of a struct or an enum of the user's.
pub(super) fn users(ty: &Ty) -> Option<TypeId> {
    Some(ty.shape()?.identity?.id)
}

pub(super) fn method(implementation: &Implementation, name: &str) -> Option<Function> {
    implementation.methods.iter().find(|(own, _)| *own == name).map(|(_, twin)| twin())
}

impl Lowerer<'_> {
    pub(super) fn offer(&self, offers: &[Implementation]) {
        for offer in offers {
            let mut all = self.offers.implementations.borrow_mut();
            let own = all.entry(offer.owner).or_default();
            if !own.iter().any(|known| (known.of, known.argument) == (offer.of, offer.argument)) {
                own.push(offer.clone());
            }
        }
    }

    /// Takes what the definition of a type offers.
    fn ask(&self, ty: &Ty) {
        if let (Some(shape), Some(id)) = (ty.peeled().shape(), users(ty.peeled()))
            && self.offers.asked.borrow_mut().insert(id)
        {
            self.offer(&(shape.implementations)());
        }
    }

    /// The first implementation for `owner` that passes a test.
    fn find(
        &self,
        owner: TypeId,
        test: impl Fn(&Implementation) -> bool,
    ) -> Option<Implementation> {
        self.knowledge.ty(owner).iter().for_each(|ty| self.ask(ty));
        self.offers.implementations.borrow().get(&owner)?.iter().find(|own| test(own)).cloned()
    }

    pub(super) fn implementation(
        &self,
        of: &str,
        owner: TypeId,
        argument: TypeId,
    ) -> Option<Implementation> {
        self.find(owner, |own| (own.of, own.argument) == (hash(of), argument))
    }

    /// The implementation of a trait without a type argument, for a type of the user's.
    pub(super) fn implementation_of(&self, ty: &Ty, of: &str) -> Option<Implementation> {
        self.ask(ty);
        self.implementation(of, users(ty)?, TypeId::of::<()>())
    }

    pub(super) fn own_method(&self, ty: &Ty, of: &str, name: &str) -> Option<Function> {
        method(&self.implementation_of(ty, of)?, name)
    }

    /// The implementation of a comparison between these types, one of which is the user's.
    pub(super) fn comparison(&self, of: &str, left: &Ty, right: &Ty) -> Option<Implementation> {
        self.ask(left);
        let is = |id, ty: &Ty| {
            users(ty).map_or_else(|| self.knowledge.ty(id).as_ref() == Some(ty), |own| own == id)
        };
        let all = self.offers.implementations.borrow();
        let mut all = all.values().flatten().filter(|own| own.of == hash(of));
        all.find(|own| is(own.owner, left) && is(own.argument, right)).cloned()
    }

    /// The user's method for what an operator needs, where its left operand is a `ty`.
    pub(super) fn needed(&self, need: &Need, ty: &Ty, of: &str, name: &str) -> Option<Function> {
        self.offer(&need.offers);
        self.ask(ty);
        method(&self.implementation(of, need.owner.id, need.argument.id)?, name)
    }

    pub(super) fn unmarked<T>(&self, of: &str, ty: &Ty) -> Flow<T> {
        let name = ty.peeled().shape().map_or("this type", |shape| shape.name);
        self.refuse(format!(
            "this calls the `{of}` of `{name}`, which a device cannot run; derive it, or put `#[function]` on \
             its `impl`, and name `{of}` itself among the bounds of generic code"
        ))
    }

    /// The user's own method that a call of one of `core`'s traits runs, if there is one.
    pub(super) fn overriding(
        &self,
        callee: &Callee,
        receiver: Option<&Place>,
        arguments: &[Val],
    ) -> Flow<Option<Function>> {
        let Some((of, argument)) = callee.of_trait else { return Ok(None) };
        let (name, owner) = (callee.name, callee.owner.id);
        receiver
            .map(|own| &own.ty)
            .into_iter()
            .chain(arguments.iter().map(|own| &own.ty))
            .for_each(|ty| self.ask(ty));
        if let Some(id) =
            receiver.and_then(|own| users(own.ty.peeled())).filter(|_| !self.is_in_library())
        {
            let is_general =
                ["into", "try_into"].contains(&name) || name == "into_iter" && id != owner;
            if !is_general && self.find(id, |own| own.reserved.contains(&name)).is_none() {
                return self.refuse(format!(
                    "`{name}` may be an inherent method here, or that of a `{of}` that is not marked; put \
                     `#[function]` on its `impl`, or call it by its path, as in `{of}::{name}(…)`"
                ));
            }
        }
        Ok(match of.strip_suffix("Into") {
            Some(fallible) => self
                .implementation(&format!("{fallible}From"), argument.id, owner)
                .and_then(|own| method(&own, &name.replace("into", "from"))),
            None => self.implementation(of, owner, argument.id).and_then(|own| method(&own, name)),
        })
    }
}
