//! `#[function]` on a trait. Each of its functions gets a sibling, and a twin that a marked `impl` replaces.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, ItemTrait, Result, Signature, TraitItem, TraitItemFn, Visibility, parse_quote};

use super::siblings::{Sibling, twin_function, twin_or_refusal};
use super::{annotate, check, configured};
use crate::generics;
use crate::names::{hidden, owner_sibling, sibling, twin_of};
use crate::tokens::{disown, mentions};
use crate::twin::{self, Mode};

pub(super) fn is_generic(sig: &Signature) -> bool {
    !generics::arguments(&sig.generics).is_empty()
        || mentions(&sig.inputs.to_token_stream(), &["impl"]).is_some()
}

pub(crate) fn of_trait(mut item: ItemTrait) -> Result<TokenStream> {
    let (name, hidden, mut around) = (item.ident.clone(), hidden(), item.generics.clone());
    let (supertraits, (_, arguments, _)) = (&item.supertraits, item.generics.split_for_impl());
    around.make_where_clause().predicates.push(parse_quote!(Self: #supertraits));
    let own = quote!(#name #arguments);
    // A bound keeps the trait fit for `dyn`, which the host may want, but also keeps it from slices.
    let has_constants = item.items.iter().any(|item| matches!(item, TraitItem::Const(_)));
    let is_static = |item: &TraitItem| {
        matches!(item, TraitItem::Fn(TraitItemFn { sig, .. })
            if (is_generic(sig) || sig.receiver().is_none()) && sig.generics.where_clause.is_none())
    };
    let is_sized = !has_constants
        && !item.items.iter().any(is_static)
        && !crate::source::is_for_a_slice(&name);
    let sized = is_sized.then(|| quote!(where Self: ::core::marker::Sized));

    let [mut added, mut in_place, mut apart] = [(); 3].map(|()| TokenStream::new());
    for function in &mut item.items {
        let TraitItem::Fn(TraitItemFn { attrs, sig, default, .. }) = function else { continue };
        check(attrs)?;
        let (method, twin_name, cfg) = (&sig.ident, twin_of(&sig.ident), configured(attrs));
        let mut bounded = sig.clone();
        bounded.generics.make_where_clause().predicates.extend(
            is_sized.then(|| -> syn::WherePredicate { parse_quote!(Self: ::core::marker::Sized) }),
        );
        let Some(mut link) = Sibling::new(&bounded, &around, &twin_name) else { continue };
        let (text, chosen) = (method.unraw().to_string(), generics::arguments(&sig.generics));
        link.receiver = quote!(self: &::std::boxed::Box<Self>);
        link.item = Some(quote!(<Self as #own>::#method::<#chosen>));
        let hides = format_ident!("__usm_hides");
        link.more = quote!(.of_marked(<Self as #own>::#hides(#text)));
        let arguments = twin::arguments();
        link.twin = Some(quote!(<Self as #own>::#twin_name::<#chosen>(#arguments).0));
        let by_method = link.write(&sibling(method));
        link.receiver = TokenStream::new();
        let by_path = link.write(&owner_sibling(&name, method));
        let twin = match default {
            Some(body) => twin_or_refusal(sig, &around, body, Mode::Lenient).0,
            None => twin::refusing(
                sig,
                &Error::new_spanned(method, "a macro wrote it, in an `impl` with `#[function]`"),
            ),
        };
        let twin = match (default.is_none(), super::siblings::is_opaque(sig)) {
            // The bounds of the result need a type.
            (true, true) => super::siblings::calling_for_the_result(sig, &own, &twin),
            _ => twin,
        };
        let twin = twin_function(&twin_name, &bounded, &twin);
        let permissions = twin::permissions(attrs);
        added.extend(quote!(#cfg #hidden #by_method #cfg #hidden #by_path #cfg #permissions #twin));
        if sig.receiver().is_some() && !is_generic(sig) && sig.generics.where_clause.is_none() {
            let differ =
                |own, found| quote!(::usm::__private::item(#own) != ::usm::__private::item(#found));
            let tests = [
                differ(quote!(<Self as $path>::#method), quote!(Self::#method)),
                super::hiding::apart(&quote!($ty), method, differ),
            ];
            for (arms, test) in [&mut in_place, &mut apart].into_iter().zip(tests) {
                arms.extend(quote!(#cfg #text => #test,));
            }
        }
        if default.is_some() {
            annotate(attrs);
        }
    }
    let hides = quote!(#hidden fn __usm_hides(__usm_name: &::core::primitive::str) -> ::core::option::Option<::core::primitive::bool>);
    item.items
        .push(TraitItem::Verbatim(quote!(#added #hides #sized { ::core::option::Option::None })));

    let mut hasher = DefaultHasher::new();
    (item.to_token_stream().to_string(), format!("{:?}", Span::call_site())).hash(&mut hasher);
    let (expander, vis) = (format_ident!("__usm_trait_{:x}", hasher.finish()), disown(&item.vis));
    let export = matches!(item.vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    Ok(quote! {
        #item

        // It picks the items for a marked trait. The `impl` then says that it is marked too, and which
        // of the trait's methods an inherent one hides.
        #hidden
        #export
        macro_rules! #expander {
            ([beside for $ty:ty] { $($marked:tt)* } $unmarked:tt) => {
                $($marked)*
                #hidden
                impl __UsmBeside {
                    fn hides(__usm_name: &::core::primitive::str) -> ::core::primitive::bool {
                        match __usm_name { #apart _ => false }
                    }
                }
            };
            ([beside $($other:tt)*] { $($marked:tt)* } $unmarked:tt) => { $($marked)* };
            ([] { $($marked:tt)* } $unmarked:tt) => {
                $($marked)*
                #hides { ::core::option::Option::Some(false) }
            };
            ([as $path:path] { $($marked:tt)* } $unmarked:tt) => {
                $($marked)*
                #hides { ::core::option::Option::Some(match __usm_name { #in_place _ => false }) }
            };
            ([for $ty:ty] { $($marked:tt)* } $unmarked:tt) => {
                $($marked)*
                #hides { ::core::option::Option::Some(__UsmBeside::hides(__usm_name)) }
            };
        }

        #hidden
        #vis use #expander as #name;
    })
}
