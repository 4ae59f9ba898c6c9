//! Lists of generic parameters, and lifetimes in types.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Generics, Lifetime, Type, TypeReference};

pub(crate) fn without_lifetimes(generics: &Generics) -> Generics {
    let params = generics.params.iter().filter(|param| !matches!(param, GenericParam::Lifetime(_)));
    Generics { params: params.cloned().collect(), ..generics.clone() }
}

/// The names of the type and constant parameters, each followed by a comma.
pub(crate) fn arguments(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(#(#names,)*)
}

/// A type that mentions every type parameter, for a struct that holds none.
pub(crate) fn marker(generics: &Generics) -> TokenStream {
    let names = generics.type_params().map(|param| &param.ident);
    quote!(::core::marker::PhantomData<(#(#names,)*)>)
}

/// `ty` with `lifetime` for each one that `replaces` picks. One that is left out counts as `'_`.
pub(crate) fn with_lifetime(
    ty: &Type,
    lifetime: &Lifetime,
    replaces: fn(&Lifetime) -> bool,
) -> Type {
    struct Replace<'a>(&'a Lifetime, fn(&Lifetime) -> bool);
    impl VisitMut for Replace<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if self.1(lifetime) {
                *lifetime = self.0.clone();
            }
        }

        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.lifetime.get_or_insert_with(|| syn::parse_quote!('_));
            visit_mut::visit_type_reference_mut(self, reference);
        }
    }
    let mut ty = ty.clone();
    Replace(lifetime, replaces).visit_type_mut(&mut ty);
    ty
}

pub(crate) fn made_static(ty: &Type) -> Type {
    with_lifetime(ty, &syn::parse_quote!('static), |_| true)
}
