//! `#[function]`: keeps a function as it is, and adds the siblings that lead a caller to its twin.

mod methods;
mod operator;

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, ItemFn, ItemImpl, Meta, Path, PathArguments, Result, Signature, Token, Type,
    parse_quote,
};

pub(crate) use methods::{of_impl, of_trait};

use crate::tokens::disown;
use crate::{generics, link, twin};

fn annotate(attrs: &mut Vec<Attribute>) {
    // `std` has plans for some of the built-in names, such as `erf`, with the same meaning.
    attrs.push(parse_quote!(#[allow(unstable_name_collisions)]));
    // The host's loops vectorise only if what they call is inlined.
    if !attrs.iter().any(|attr| attr.path().is_ident("inline")) {
        attrs.push(parse_quote!(#[inline]));
    }
}

/// Refuses an attribute that may be a macro, which could change the function after its twin is made.
fn check_attribute(meta: &Meta) -> Result<()> {
    const INERT: [&str; 17] = [
        "allow",
        "automatically_derived",
        "cfg",
        "clippy",
        "cold",
        "deny",
        "deprecated",
        "diagnostic",
        "doc",
        "expect",
        "forbid",
        "inline",
        "must_use",
        "rustfmt",
        "track_caller",
        "unsafe",
        "warn",
    ];
    let name = meta.path().segments[0].ident.to_string();
    if name == "cfg_attr" {
        let list = meta
            .require_list()?
            .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
        // The siblings would stay while the function went.
        if let Some(nested) = list.iter().skip(1).find(|meta| meta.path().is_ident("cfg")) {
            return Err(Error::new_spanned(nested, "write this as a plain `#[cfg]`"));
        }
        return list.iter().skip(1).try_for_each(check_attribute);
    }
    match INERT.contains(&&*name) {
        true => Ok(()),
        false => Err(Error::new_spanned(
            meta,
            "a device would not see what this attribute does; put it above `#[function]`",
        )),
    }
}

fn check(attrs: &[Attribute], sig: &Signature) -> Result<()> {
    attrs.iter().try_for_each(|attr| check_attribute(&attr.meta))?;
    if let syn::Safety::Unsafe(token) = &sig.safety {
        return Err(Error::new_spanned(
            token,
            "a `#[function]` cannot be `unsafe`; put an `unsafe` block inside it",
        ));
    }
    match twin::parameter_types(sig)
        .iter()
        .chain([&twin::result_type(sig)])
        .find(|ty| matches!(ty, Type::ImplTrait(_)))
    {
        Some(ty) => Err(Error::new_spanned(ty, "name the type: write `fn f<T: Number>(x: T)`")),
        None => Ok(()),
    }
}

/// A trait's path, as `use` takes it.
fn without_arguments(owner: &Path) -> Path {
    let mut owner = owner.clone();
    owner.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    owner
}

/// The twin of a function, which may be in an `impl`. That one's trait is in scope there.
fn twin_within(block: Option<&ItemImpl>, sig: &Signature, body: &syn::Block) -> TokenStream {
    let mut sig = sig.clone();
    if let Some(block) = block {
        sig.generics = generics::joined(&block.generics, &sig.generics);
    }
    let owner =
        block.and_then(|block| block.trait_.as_ref()).map(|(path, _)| without_arguments(path));
    let (owner, twin) = (owner.into_iter(), twin::generate(&sig, body));
    quote!(#(#[allow(unused_imports)] use #owner as _;)* #twin)
}

/// The parameters, the result and the body of the sibling for a call of `item` by its path. The one
/// parameter lends its lifetime to those that the signature leaves out.
fn by_path(
    sig: &Signature,
    body: &syn::Block,
    block: Option<&ItemImpl>,
    item: TokenStream,
) -> [TokenStream; 2] {
    let link = link::link(quote!(()), &twin::parameter_types(sig), &twin::result_type(sig));
    let twin = twin_within(block, sig, body);
    let body = quote!({
        let __usm_twin: ::usm::__private::Twin = || { #twin };
        unsafe { ::usm::__private::Link::function(#item, __usm_twin) }
    });
    [quote!((_: &impl ::core::marker::Sized) -> #link), body]
}

pub(crate) fn free(mut function: ItemFn) -> Result<TokenStream> {
    check(&function.attrs, &function.sig)?;
    if let Some(receiver) = function.sig.receiver() {
        return Err(Error::new_spanned(receiver, "put `#[function]` on the whole `impl` block"));
    }
    annotate(&mut function.attrs);
    let ItemFn { attrs, vis, sig, block, .. } = &function;
    let (name, own) = (&sig.ident, generics::without_lifetimes(&sig.generics));
    let (impl_generics, _, bounds) = own.split_for_impl();
    let (chosen, marker, lifetimes) =
        (generics::arguments(&own), generics::marker(&own), sig.generics.lifetimes());
    let [signature, body] = by_path(sig, block, None, quote!(#name::<#chosen>));
    let (carrier, hidden, vis) = (link::carrier(name), link::hidden(), disown(vis));
    let permissions = twin::permissions(attrs);
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(nonstandard_style, unused, missing_debug_implementations)]
        #vis struct #carrier #impl_generics #bounds { __usm: #marker }

        #permissions
        impl #impl_generics #carrier<#chosen> #bounds {
            #hidden
            #vis unsafe fn __usm_twin<#(#lifetimes),*> #signature #body
        }
    })
}
