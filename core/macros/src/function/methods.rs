//! `#[function]` on an `impl` block or a trait. The module `twin::link` of `usm-language` says what
//! each of the added items proves.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, ImplItem, ImplItemFn, ItemImpl, ItemTrait, Path, ReceiverKind, Result, TraitItem,
    Type, TypePath, parse_quote,
};

use super::{annotate, by_path, check, check_attribute, operator};
use crate::link::{hidden, link, method_sibling, path_sibling, scope_sibling};
use crate::tokens::disown;
use crate::{generics, twin};

fn configured(attrs: &[Attribute]) -> TokenStream {
    let attrs = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    quote!(#(#attrs)*)
}

/// Gives a trait the methods by which it shows that it is in scope.
pub(crate) fn of_trait(mut item: ItemTrait) -> Result<TokenStream> {
    let scopes = item.items.iter().filter_map(|item| match item {
        TraitItem::Fn(method) if method.sig.receiver().is_some() => {
            let (attrs, hidden) = (configured(&method.attrs), hidden());
            let name = scope_sibling(&method.sig.ident);
            Some(TraitItem::Verbatim(quote! {
                #attrs #hidden
                unsafe fn #name(self: &::std::boxed::Box<Self>) -> ::usm::__private::InScope
                where
                    Self: ::core::marker::Sized,
                {
                    unsafe { ::usm::__private::InScope::of_trait(|| ()) }
                }
            }))
        }
        _ => None,
    });
    item.items.extend(Vec::from_iter(scopes));
    Ok(item.into_token_stream())
}

/// Spells `Self::Output` as `<Self as Trait>::Output`, for use outside the trait's `impl`.
struct Qualify<'a>(&'a Path);

impl VisitMut for Qualify<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
        if ty.qself.is_none() && ty.path.segments.len() == 2 && ty.path.segments[0].ident == "Self"
        {
            let (owner, name) = (self.0, &ty.path.segments[1]);
            *ty = parse_quote!(<Self as #owner>::#name);
        }
        visit_mut::visit_type_path_mut(self, ty);
    }
}

pub(crate) fn of_impl(mut block: ItemImpl) -> Result<TokenStream> {
    block.attrs.iter().try_for_each(|attr| check_attribute(&attr.meta))?;
    let mut functions = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            check(&function.attrs, &function.sig)?;
            functions.push(function.clone());
            annotate(&mut function.attrs);
        }
    }
    let attrs = block.attrs.iter().chain(functions.iter().flat_map(|function| &function.attrs));
    let permissions = twin::permissions(&attrs.cloned().collect::<Vec<_>>());
    let owner = block.trait_.as_ref().map(|(path, _)| path);
    let mut proofs = TokenStream::new();
    if let Some(owner) = owner {
        functions.iter_mut().for_each(|function| Qualify(owner).visit_impl_item_fn_mut(function));
        if let Some(operator) = operator::expand(&block, owner, &functions)? {
            return Ok(quote!(#block #permissions #operator));
        }
        proofs = trait_proofs(&block, owner, &functions);
    }
    let ((impl_generics, _, bounds), ty) = (block.generics.split_for_impl(), &block.self_ty);
    let siblings = functions.iter().map(|function| siblings(function, &block));
    Ok(quote!(#block #permissions impl #impl_generics #ty #bounds { #(#siblings)* } #proofs))
}

/// What shows that the type has no inherent method with the name of one of the trait's, and that
/// the trait is in scope wherever this `impl` is.
fn trait_proofs(block: &ItemImpl, owner: &Path, functions: &[ImplItemFn]) -> TokenStream {
    let methods = Vec::from_iter(functions.iter().filter(|f| f.sig.receiver().is_some()));
    if methods.is_empty() {
        return TokenStream::new();
    }
    let attrs = Vec::from_iter(methods.iter().map(|method| configured(&method.attrs)));
    let names = Vec::from_iter(methods.iter().map(|method| &method.sig.ident));
    let (private, hidden, ty) = (quote!(::usm::__private), hidden(), &block.self_ty);
    let (impl_generics, _, bounds) = block.generics.split_for_impl();

    let mut never = block.generics.clone();
    let never = never.make_where_clause();
    never.predicates.push(parse_quote!(for<'__usm> &'__usm (): #private::Unimplemented));
    let twice = names.iter().map(|name| quote_spanned!(name.span()=> fn #name() {}));
    let mut proofs = quote!(#hidden impl #impl_generics #ty #never { #(#attrs #twice)* });

    if owner.leading_colon.is_none() && owner.segments.len() == 1 {
        let mut hasher = DefaultHasher::new();
        block.to_token_stream().to_string().hash(&mut hasher);
        let neighbour = format_ident!("__UsmNeighbour{:x}", hasher.finish());
        let scopes = names.iter().map(|name| scope_sibling(name));
        proofs.extend(quote! {
            #hidden
            trait #neighbour {#(
                #attrs
                unsafe fn #scopes(&self) -> #private::InScope {
                    unsafe { #private::InScope::of_neighbour(::core::module_path!()) }
                }
            )*}
            impl #impl_generics #neighbour for #ty #bounds {}
        });
    }
    proofs
}

fn siblings(function: &ImplItemFn, around: &ItemImpl) -> TokenStream {
    let owner = around.trait_.as_ref().map(|(path, _)| path);
    let ImplItemFn { attrs, vis, sig, block, .. } = function;
    let (name, all_generics, bounds) = (&sig.ident, &sig.generics, &sig.generics.where_clause);
    let (private, chosen) = (quote!(::usm::__private), generics::arguments(all_generics));
    let (vis, item) = match owner {
        Some(owner) => (quote!(pub), quote!(<Self as #owner>::#name::<#chosen>)),
        None => (disown(vis), quote!(Self::#name::<#chosen>)),
    };
    let (attrs, hidden) = (configured(attrs), hidden());
    let head = quote!(#attrs #hidden #vis unsafe fn);
    let ([signature, body], path) = (by_path(sig, block, Some(around), item), path_sibling(name));
    let mut tokens = quote!(#head #path #all_generics #signature #bounds #body);

    let types = twin::parameter_types(sig);
    let (Some(own), [receiver, parameters @ ..]) = (sig.receiver(), &types[..]) else {
        return tokens;
    };
    let (way, assumed) = match receiver {
        Type::Reference(to) if to.mutability.is_some() => (quote!(ByUnique), quote!(&mut Self)),
        Type::Reference(_) => (quote!(ByShared), quote!(&Self)),
        _ => (quote!(ByValue), quote!(Self)),
    };
    // Only `self: Type` can be other than it looks.
    let confirmed = matches!(own.kind, ReceiverKind::Typed(..)).then(|| {
        quote!(let _: ::core::marker::PhantomData<#assumed> = ::core::marker::PhantomData::<#receiver>;)
    });
    let mut of_trait = quote!(::core::option::Option::None);
    if let Some(owner) = owner {
        // A bound's method beats this one, so that only the trait itself can answer.
        let (scope, answer) = (scope_sibling(name), format_ident!("__usm_answer{path}"));
        of_trait = quote!(::core::option::Option::Some(Self::#answer(&<Self as #private::Owner>::sample())));
        tokens.extend(quote! {
            #attrs #hidden
            unsafe fn #answer<__Usm: #owner>(__usm_sample: &::std::boxed::Box<__Usm>) -> #private::InScope {
                trait __UsmUnmarked: ::core::marker::Sized {
                    unsafe fn #scope(self: &::std::boxed::Box<Self>) -> #private::InScope {
                        #private::InScope::NONE
                    }
                }
                impl<T> __UsmUnmarked for T {}
                unsafe { __usm_sample.#scope() }
            }
        });
    }
    let link = link(quote!(#private::#way), parameters, &twin::result_type(sig));
    let method = method_sibling(name, parameters.len());
    tokens.extend(quote! {
        #head #method #all_generics(&mut self, _: impl ::core::marker::Sized) -> #link #bounds {
            #confirmed
            unsafe { #private::Link::method(Self::#path::<#chosen>(&()), #of_trait) }
        }
    });
    tokens
}
