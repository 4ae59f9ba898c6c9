//! `#[function]`: keeps a function as it is, and adds the siblings that lead a caller to its twin.

pub(crate) mod core_traits;
mod hiding;
mod methods;
pub(crate) mod siblings;
mod traits;

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, Generics, ItemFn, Meta, Path, PathArguments, Result, Token, parse_quote,
};

pub(crate) use core_traits::is_of_core;
pub(crate) use methods::of_impl;
use siblings::{Sibling, twin_function, twin_or_refusal};
pub(crate) use traits::of_trait;

use crate::tokens::disown;
use crate::twin::{self, Mode};
use crate::{generics, names};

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

fn check(attrs: &[Attribute]) -> Result<()> {
    attrs.iter().try_for_each(|attr| check_attribute(&attr.meta))
}

/// The attributes that decide whether an item is there.
fn configured(attrs: &[Attribute]) -> TokenStream {
    let attrs = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    quote!(#(#attrs)*)
}

/// A path, as `use` takes it.
pub(crate) fn without_arguments(path: &Path) -> Path {
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    path
}

pub(crate) fn free(mut function: ItemFn, mode: Mode) -> Result<TokenStream> {
    check(&function.attrs)?;
    if let Some(receiver) = function.sig.receiver() {
        return Err(Error::new_spanned(receiver, "put `#[function]` on the whole `impl` block"));
    }
    let twin = twin_or_refusal(&function.sig, &Generics::default(), &function.block, mode).0;
    annotate(&mut function.attrs);
    if function.sig.asyncness.is_some() {
        crate::loops::share_sites(&mut function);
    }
    let carrier = carrier(&function, Some(twin));
    Ok(quote!(#function #carrier))
}

/// The struct that holds the sibling of a free function, which is built in if it has no twin.
pub(crate) fn carrier(function: &ItemFn, twin: Option<TokenStream>) -> TokenStream {
    // The struct takes the generic arguments of a call, and leaves their bounds to its functions.
    let (name, mut sig) = (&function.sig.ident, function.sig.clone());
    let own = generics::split_off_parameters(&mut sig.generics);
    let (chosen, marker, (impl_generics, ..)) =
        (generics::arguments(&own), generics::marker(&own), own.split_for_impl());
    let (twin_name, hidden) = (parse_quote!(__usm_twin), names::hidden());
    let Some(mut sibling) = Sibling::new(&sig, &own, &twin_name) else {
        unreachable!("it has no `self`")
    };
    sibling.item = Some(quote!(#name::<#chosen>));
    sibling.twin.take_if(|_| twin.is_none());
    let (link, twin) = (
        sibling.write(&parse_quote!(__usm_link)),
        twin.map(|twin| twin_function(&twin_name, &sig, &twin)),
    );
    let loops = (sig.asyncness.is_some() && twin.is_some())
        .then(|| crate::loops::of_function(function, &sig));
    let (carrier, vis) = (names::carrier(name), disown(&function.vis));
    let permissions = twin::permissions(&function.attrs);
    let marked = names::is_capitalised(name)
        .then(|| quote!(#hidden #vis use ::usm::__private::marked as #name;));
    quote! {
        #hidden
        #[allow(missing_debug_implementations)]
        #vis struct #carrier #impl_generics { __usm: #marker }

        #marked

        #hidden
        #permissions
        impl #impl_generics #carrier<#chosen> {
            #vis fn __usm_owner<const __USM: ::core::primitive::u64, __UsmA, __UsmR>(_: __UsmA, _: __UsmR) -> ::std::boxed::Box<Self> {
                ::usm::__private::boxed()
            }

            #vis #link
            #twin
            #loops
        }
    }
}
