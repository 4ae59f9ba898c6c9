//! `#[library]`: writes the siblings and the twins for a part of `core`, or of another crate, from code
//! that is never compiled for the host. The module `library` of `usm-language` shows each form.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{
    Block, Error, Generics, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Path, Result, Signature,
    TraitItem, TraitItemFn, Type, parse_quote,
};
use usm_syntax::hash;

use crate::function::siblings::{self, Sibling, parameter_types, probes, with_result};
use crate::function::{carrier, core_traits};
use crate::generics;
use crate::names::{hidden, sibling};
use crate::nominal::Nominal;
use crate::tokens::replace;
use crate::twin::Mode;

pub(crate) fn expand(options: TokenStream, item: Item) -> Result<TokenStream> {
    match item {
        Item::Impl(block) if block.trait_.is_some() => operator(&block),
        Item::Impl(block) => inherent(&block, &options.to_string()),
        Item::Trait(item) => mirror(&item, &syn::parse2(options)?),
        Item::Struct(_) | Item::Enum(_) => {
            let input = syn::parse2(item.into_token_stream())?;
            Ok(Nominal { is_of_core: true, ..Nominal::new(&input)? }.record())
        }
        // The body is the host's alone.
        Item::Fn(function) if options.to_string() == "built_in" => {
            let carrier = carrier(&function, None);
            Ok(quote!(#function #carrier))
        }
        // A function without a body is kept as its tokens.
        other => {
            let Declared(vis, TraitItemFn { sig, default, .. }) =
                syn::parse2(other.into_token_stream())?;
            match options.is_empty() {
                true => helper(&vis, &sig, default.as_ref()),
                false => free(&sig, default.as_ref(), &syn::parse2(options)?),
            }
        }
    }
}

/// A function that may have no body.
struct Declared(syn::Visibility, TraitItemFn);

impl syn::parse::Parse for Declared {
    fn parse(input: syn::parse::ParseStream<'_>) -> Result<Self> {
        input.call(syn::Attribute::parse_outer)?;
        Ok(Self(input.parse()?, input.parse()?))
    }
}

fn twin(sig: &Signature, around: &Generics, body: Option<&Block>) -> Result<Option<TokenStream>> {
    body.map(|body| siblings::twin(sig, around, body, Mode::Library)).transpose()
}

/// The sibling of a function, with its twin inside it.
fn whole<'a>(
    sig: &'a Signature,
    around: &'a Generics,
    body: Option<&Block>,
) -> Result<Sibling<'a>> {
    let sibling = Sibling::new(sig, around, &sig.ident)
        .ok_or_else(|| Error::new_spanned(sig, "take plain `self`"))?;
    Ok(Sibling {
        twin: twin(sig, around, body)?.map(|twin| with_result(sig, &twin)),
        item: None,
        ..sibling
    })
}

/// A function that only the library calls.
fn helper(vis: &syn::Visibility, sig: &Signature, body: Option<&Block>) -> Result<TokenStream> {
    let hidden = hidden();
    let function: ItemFn =
        parse_quote!(#vis #sig { ::usm::__private::value(::usm::__private::infer()) });
    let carrier = carrier(&function, twin(sig, &Generics::default(), body)?);
    Ok(quote!(#hidden #function #carrier))
}

/// A free function of the module `path`.
fn free(sig: &Signature, body: Option<&Block>, path: &Path) -> Result<TokenStream> {
    let (name, chosen, hidden) = (&sig.ident, generics::arguments(&sig.generics), hidden());
    let plain = Signature { generics: Generics::default(), ..sig.clone() };
    let link = Sibling {
        item: Some(quote!(#path::#name::<#chosen>)),
        ..whole(&plain, &sig.generics, body)?
    };
    let (key, probes, result) =
        (hash(&name.to_string()), probes(&parameter_types(sig)), link.result());
    let ((impl_generics, _, bounds), link) =
        (sig.generics.split_for_impl(), link.write(&parse_quote!(__usm_link)));
    Ok(
        quote!(#hidden impl #impl_generics ::usm::__private::Free<#key, #probes, #result> #bounds { pub #link }),
    )
}

fn functions(block: &ItemImpl) -> Result<Vec<TraitItemFn>> {
    let own = block.self_ty.to_token_stream();
    let spelt_out = |item: &ImplItem| syn::parse2(replace(item.to_token_stream(), "Self", &own));
    block.items.iter().map(|item| spelt_out(item).map(|Declared(_, function)| function)).collect()
}

/// Inherent functions. With the option `alone` they are from a trait that may not be in scope. With
/// `declared`, the trait of their siblings has them too, which gives them to the library's generic code.
fn inherent(block: &ItemImpl, option: &str) -> Result<TokenStream> {
    let (ty, hidden) = (&block.self_ty, hidden());
    let mut items = TokenStream::new();
    for TraitItemFn { sig, default, .. } in functions(block)? {
        let mut link = whole(&sig, &block.generics, default.as_ref())?;
        link.way = match (&*link.way.to_string(), &**ty) {
            ("ByShared", Type::Slice(_)) => quote!(BySlice),
            ("ByUnique", Type::Slice(_)) => quote!(BySliceMut),
            ("ByValue", _) if option == "alone" => quote!(ByValueAlone),
            _ => link.way,
        };
        (link.receiver, link.owner) =
            (quote!(self: ::std::boxed::Box<__UsmSelf>), quote!(__UsmSelf));
        // In a trait, the type of `self` has to be spelt out, and the twin has a `Self` of its own.
        let twin = link.twin.as_mut().map(|twin| std::mem::replace(twin, quote!(__UsmTwin)));
        let link = replace(link.write(&sibling(&sig.ident)), "Self", &quote!(#ty));
        items.extend(replace(
            replace(link, "__UsmSelf", &quote!(Self)),
            "__UsmTwin",
            &quote!(#twin),
        ));
        if option == "declared" {
            items.extend(quote!(#sig where Self: ::core::marker::Sized { loop {} }));
        }
    }
    let name = format_ident!("__Usm{:x}", hash(&block.to_token_stream().to_string()));
    let (generics, (impl_generics, arguments, bounds)) =
        (&block.generics, block.generics.split_for_impl());
    let arrays = if let Type::Slice(syn::TypeSlice { elem, .. }) = &**ty {
        let mut generics = generics.clone();
        generics.params.push(parse_quote!(const __USM: usize));
        Some(quote!(impl #generics #name #arguments for [#elem; __USM] #bounds {}))
    } else {
        None
    };
    Ok(quote! {
        #hidden pub trait #name #generics #bounds { #items }
        impl #impl_generics #name #arguments for #ty #bounds {}
        #arrays
    })
}

/// The methods of a trait of the module `path`.
fn mirror(item: &ItemTrait, path: &Path) -> Result<TokenStream> {
    let ItemTrait { ident, generics, .. } = item;
    let ((_, arguments, _), text) = (generics.split_for_impl(), ident.to_string());
    let real = quote!(#path::#ident #arguments);
    let argument =
        generics.type_params().next().map_or(quote!(()), |own| own.ident.to_token_stream());
    let (mut around, mut items) = (generics.clone(), TokenStream::new());
    around.make_where_clause().predicates.push(parse_quote!(Self: #real));
    for function in &item.items {
        let TraitItem::Fn(TraitItemFn { sig, default, .. }) = function else { continue };
        let (name, chosen, mut sized) =
            (&sig.ident, generics::arguments(&sig.generics), sig.clone());
        if !generics.type_params().any(|own| own.bounds.to_token_stream().to_string().contains('?'))
            && name != "cmp"
        {
            sized
                .generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(Self: ::core::marker::Sized));
        }
        let link = Sibling {
            receiver: quote!(self: &::std::boxed::Box<Self>),
            // Stable Rust cannot write the bound `Try`, without which these have no type.
            item: (!["try_fold", "try_for_each"].contains(&&*name.to_string()))
                .then(|| quote!(<Self as #real>::#name::<#chosen>)),
            more: quote!(.of_core::<#argument>(#text)),
            ..whole(&sized, &around, default.as_ref())?
        };
        items.extend(link.write(&sibling(name)));
    }
    let (name, hidden, mut all) = (format_ident!("__Usm{ident}"), hidden(), generics.clone());
    all.params.push(parse_quote!(__UsmSelf: ?::core::marker::Sized + #real));
    Ok(
        quote!(#hidden pub trait #name #generics: #real { #items } impl #all #name #arguments for __UsmSelf {}),
    )
}

/// An `impl` of a trait of `core`, for a type of another crate.
fn operator(block: &ItemImpl) -> Result<TokenStream> {
    let Some((path, _)) = &block.trait_ else { unreachable!("the caller found it") };
    let functions = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(function) => Some(function.clone()),
        _ => None,
    });
    core_traits::implement(block, path, &Vec::from_iter(functions), Mode::Library)
}
