//! Finds out whether an inherent method hides one of a trait, which `x.name()` would then not call.
//!
//! `Type::name` is the inherent method if there is one, and is compared with the trait's. That path is
//! ambiguous if two traits in scope have the name, so where it can be, it is written in a module with
//! only one. The generics of an `impl` cannot be taken there.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Ident, ItemImpl, Path, Signature};

use crate::{generics, twin};

pub(super) fn has_generics(block: &ItemImpl) -> bool {
    !block.generics.params.is_empty() || block.self_ty.to_token_stream().to_string().contains('\'')
}

/// Writes a `bool` expression that runs in a module of its own, where no trait of the user's is in
/// scope. `test` is given two paths: a stand-in for `name`, and `Type::name`. They are the same
/// function unless the type has an inherent one of that name.
pub(super) fn apart(
    ty: &impl ToTokens,
    name: &Ident,
    test: impl FnOnce(TokenStream, TokenStream) -> TokenStream,
) -> TokenStream {
    let test = test(quote!(<Owner as Absent>::#name), quote_spanned!(name.span()=> Owner::#name));
    quote!({
        #[no_implicit_prelude]
        #[allow(unused)]
        mod __usm_apart {
            pub(super) trait Names { type Owner: ?::core::marker::Sized; }
            type Owner = <() as Names>::Owner;
            trait Absent { fn #name() {} }
            impl<T: ?::core::marker::Sized> Absent for T {}
            pub(super) fn test() -> ::core::primitive::bool { #test }
        }
        #[allow(non_local_definitions)]
        impl __usm_apart::Names for () { type Owner = #ty; }
        __usm_apart::test()
    })
}

/// A statement in a twin that compiles only if no inherent method hides this one of the trait `path`.
pub(super) fn unhidden(block: &ItemImpl, path: &Path, sig: &Signature) -> TokenStream {
    let (name, chosen, arguments) =
        (&sig.ident, generics::arguments(&sig.generics), twin::arguments());
    let same = |own, found| quote_spanned!(name.span()=> ::usm::__private::unhidden(#own, #found));
    if !has_generics(block) {
        let test = apart(&block.self_ty, name, |own, found| {
            TokenStream::from_iter([same(own, found), quote!(; true)])
        });
        return quote!(if false { #test; });
    }
    let same = same(quote!(<Self as #path>::#name::<#chosen>), quote!(Self::#name));
    let indices = (0..sig.inputs.len()).map(syn::Index::from);
    quote!(if false { loop {} #same(#(::usm::__private::value(#arguments.#indices)),*); })
}
