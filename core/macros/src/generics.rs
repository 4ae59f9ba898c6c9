//! Lists of generic parameters, and lifetimes in types.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, GenericParam, Generics, Ident, Lifetime, Signature, Token, Type,
    TypeParamBound, TypeReference, WherePredicate,
};

use crate::function::is_of_core;
use crate::function::siblings::parameter_types;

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

/// Takes the type and constant parameters out of `generics`, and leaves their bounds as a `where` clause.
pub(crate) fn split_off_parameters(generics: &mut Generics) -> Generics {
    let mut own = Generics { where_clause: None, ..without_lifetimes(generics) };
    generics.params = generics.lifetimes().cloned().map(GenericParam::Lifetime).collect();
    for syn::TypeParam { ident, bounds, .. } in own.type_params_mut() {
        let is_relaxed = |bound: &TypeParamBound| quote!(#bound).to_string().starts_with('?');
        let (kept, moved): (Vec<_>, Vec<_>) =
            std::mem::take(bounds).into_iter().partition(is_relaxed);
        bounds.extend(kept);
        generics.make_where_clause().predicates.push(syn::parse_quote!(#ident: #(#moved)+*));
    }
    own
}

/// A signature with `'_` for each of its own lifetimes, whose types can then stand in a body.
pub(crate) fn without_own_lifetimes(sig: &Signature) -> Signature {
    struct Erase(Vec<Lifetime>);
    impl VisitMut for Erase {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if self.0.contains(lifetime) {
                *lifetime = syn::parse_quote!('_);
            }
        }
    }
    let mut erased = Signature { generics: Generics::default(), ..sig.clone() };
    Erase(sig.generics.lifetimes().map(|own| own.lifetime.clone()).collect())
        .visit_signature_mut(&mut erased);
    erased
}

/// The generics of a method, with those of its `impl`.
pub(crate) fn joined(outer: &Generics, inner: &Generics) -> Generics {
    let mut all = inner.clone();
    all.params.extend(outer.params.clone());
    let predicates = outer.where_clause.iter().flat_map(|clause| clause.predicates.clone());
    all.make_where_clause().predicates.extend(predicates);
    all
}

/// A probe of each type that has a bound other than those of `core` and `usm`, and not `Into` too.
pub(crate) fn with_unknown_bounds(sig: &Signature, around: &Generics) -> Vec<TokenStream> {
    const KNOWN: &str =
        "Copy Sized Send Sync Debug Eq Fn FnMut FnOnce Data Number Int Float AtomicNumber Closure";
    let is_unknown = |bounds: &Punctuated<TypeParamBound, Token![+]>| {
        let mut names = bounds.iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(own) => own.path.segments.last().map(|last| &last.ident),
            _ => None,
        });
        names.clone().all(|name| name != "Into" && name != "TryInto")
            && names.any(|name| !is_of_core(name) && !KNOWN.split(' ').any(|known| name == known))
    };
    let (all, arguments) = (joined(around, &sig.generics), crate::twin::arguments());
    let inline = all
        .type_params()
        .filter(|own| is_unknown(&own.bounds))
        .map(|own| own.ident.to_token_stream());
    let clauses =
        all.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(|own| match own {
            WherePredicate::Type(own) if own.lifetimes.is_none() && is_unknown(&own.bounds) => {
                Some(own.bounded_ty.to_token_stream())
            }
            _ => None,
        });
    let unnamed = parameter_types(sig).into_iter().enumerate().filter_map(|(index, mut ty)| {
        while let Type::Reference(TypeReference { elem, .. })
        | Type::Paren(syn::TypeParen { elem, .. }) = ty
        {
            ty = *elem;
        }
        let index = syn::Index::from(index);
        matches!(ty, Type::ImplTrait(own) if is_unknown(&own.bounds))
            .then(|| quote!(#arguments.#index))
    });
    inline
        .chain(clauses)
        .map(|ty| quote!(::usm::__private::infer::<#ty>()))
        .chain(unnamed)
        .collect()
}

/// A type that mentions every type parameter, for a struct that holds none.
pub(crate) fn marker(generics: &Generics) -> TokenStream {
    let names = generics.type_params().map(|param| &param.ident);
    quote!(::core::marker::PhantomData<(#(fn(&#names),)*)>)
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

/// Generic parameters that would take these arguments, and those among them that are types.
/// `constants` are the constant parameters in scope.
pub(crate) fn accepting(
    turbofish: &syn::AngleBracketedGenericArguments,
    constants: &[Ident],
) -> (TokenStream, Vec<Ident>) {
    let (mut parameters, mut types) = (TokenStream::new(), Vec::new());
    for (index, argument) in turbofish.args.iter().enumerate() {
        let name = format_ident!("__Usm{index}");
        match argument {
            GenericArgument::Lifetime(_) => {}
            GenericArgument::Type(ty)
                if !constants.iter().any(|own| *own == quote!(#ty).to_string()) =>
            {
                parameters.extend(quote!(#name,));
                types.push(name);
            }
            _ => parameters.extend(quote!(const #name: ::core::primitive::usize,)),
        }
    }
    (parameters, types)
}
