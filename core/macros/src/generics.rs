//! Lists of generic parameters, and lifetimes in types.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Generics, Lifetime, Type, TypeReference, WherePredicate};

pub(crate) fn without_lifetimes(generics: &Generics) -> Generics {
    let params = generics.params.iter().filter(|param| !matches!(param, GenericParam::Lifetime(_)));
    Generics { params: params.cloned().collect(), ..generics.clone() }
}

/// The names of the type and constant parameters, each followed by a comma.
pub(crate) fn arguments(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(#ident)),
        // Without braces, a type of that name would be meant.
        GenericParam::Const(syn::ConstParam { ident, .. }) => Some(quote!({ #ident })),
        GenericParam::Lifetime(_) => None,
    });
    quote!(#(#names,)*)
}

/// Likewise, with each type as `Settle` passes it on.
pub(crate) fn settled(generics: &Generics) -> TokenStream {
    let arguments = generics.params.iter().map(|param| match param {
        GenericParam::Type(syn::TypeParam { ident, .. }) => {
            quote!(<#ident as ::usm::__private::Settle>::Same)
        }
        GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
        GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => quote!(#lifetime),
    });
    quote!(#(#arguments,)*)
}

/// Whether a `where` clause bounds anything but a type parameter.
pub(crate) fn bounds_a_type(generics: &Generics) -> bool {
    let is_parameter = |ty: &Type| matches!(ty, Type::Path(ty) if generics.type_params().any(|own| ty.path.is_ident(&own.ident)));
    let mut predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    predicates
        .any(|each| matches!(each, WherePredicate::Type(own) if !is_parameter(&own.bounded_ty)))
}

/// The generics of a method, with those of its `impl`.
pub(crate) fn joined(outer: &Generics, inner: &Generics) -> Generics {
    let mut all = inner.clone();
    all.params.extend(outer.params.clone());
    let predicates = outer.where_clause.iter().flat_map(|clause| clause.predicates.clone());
    all.make_where_clause().predicates.extend(predicates);
    all
}

/// A type that mentions every type parameter, for a struct that holds none.
pub(crate) fn marker(generics: &Generics) -> TokenStream {
    let names = generics.type_params().map(|param| &param.ident);
    quote!(::core::marker::PhantomData<(#(#names,)*)>)
}

/// `ty` with `'static` for each lifetime, written or left out.
pub(crate) fn made_static(ty: &Type) -> Type {
    struct Replace;
    impl VisitMut for Replace {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            *lifetime = syn::parse_quote!('static);
        }

        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.lifetime.get_or_insert_with(|| syn::parse_quote!('_));
            visit_mut::visit_type_reference_mut(self, reference);
        }
    }
    let mut ty = ty.clone();
    Replace.visit_type_mut(&mut ty);
    ty
}
