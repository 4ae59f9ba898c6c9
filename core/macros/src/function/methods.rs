//! `#[function]` on an `impl` block.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Error, ImplItem, ImplItemFn, ItemImpl, Path, Result, Type, TypePath, parse_quote};

use super::hiding::{has_generics, unhidden};
use super::siblings::{Sibling, twin_function, twin_or_refusal, way};
use super::{annotate, check, configured, core_traits, without_arguments};
use crate::generics;
use crate::names::{PRIMITIVES, hidden, owner_sibling, sibling, twin_of};
use crate::tokens::disown;
use crate::twin::{self, Mode};

/// Traits whose methods only the host calls.
const OF_THE_HOST: [&str; 7] =
    ["Debug", "Display", "Error", "FromIterator", "FromStr", "Hash", "Mapper"];

/// Spells `Self::Output` as `<Self as Trait>::Output`, for use outside the trait's `impl`.
struct Qualify<'a>(&'a Path, Vec<syn::Ident>);

impl VisitMut for Qualify<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
        if ty.qself.is_none() && ty.path.segments.len() == 2 && ty.path.segments[0].ident == "Self"
        {
            let name = &ty.path.segments[1];
            // It may be that of a supertrait.
            let owner = match &*name.ident.to_string() {
                _ if self.1.contains(&name.ident) => self.0.clone(),
                "Item" => parse_quote!(::core::iter::Iterator),
                "Target" => parse_quote!(::core::ops::Deref),
                _ => {
                    let mut owner = self.0.clone();
                    let last = owner.segments.len() - 1;
                    if owner.segments[last].ident == "IndexMut" {
                        let arguments = &owner.segments[last].arguments;
                        owner = parse_quote!(::core::ops::Index #arguments);
                    }
                    owner
                }
            };
            *ty = parse_quote!(<Self as #owner>::#name);
        }
        visit_mut::visit_type_path_mut(self, ty);
    }
}

/// The functions of a trait's `impl`, as they would be written outside it.
pub(crate) fn qualified(
    block: &ItemImpl,
    path: &Path,
    functions: &[ImplItemFn],
) -> Vec<ImplItemFn> {
    let types = block.items.iter().filter_map(|item| match item {
        ImplItem::Type(ty) => Some(ty.ident.clone()),
        _ => None,
    });
    let (mut qualify, mut functions) = (Qualify(path, types.collect()), functions.to_vec());
    functions.iter_mut().for_each(|function| qualify.visit_impl_item_fn_mut(function));
    functions
}

pub(crate) fn of_impl(mut block: ItemImpl) -> Result<TokenStream> {
    check(&block.attrs)?;
    let mut functions = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            check(&function.attrs)?;
            functions.extend(way(&function.sig).map(|_| function.clone()));
            annotate(&mut function.attrs);
        }
    }
    let attrs = block.attrs.iter().chain(functions.iter().flat_map(|function| &function.attrs));
    let permissions = twin::permissions(&attrs.cloned().collect::<Vec<_>>());
    let Some((path, _)) = block.trait_.clone() else {
        let siblings = inherent(&block, &functions, None);
        return Ok(quote!(#block #permissions #siblings));
    };
    let name = &path.segments[path.segments.len() - 1].ident;
    if name == "Drop" {
        let message = "a device would not run this `Drop`; make it a method, and call that";
        return Err(Error::new_spanned(path, message));
    }
    if core_traits::is_of_core(name) {
        let twins = core_traits::implement(
            &block,
            &path,
            &qualified(&block, &path, &functions),
            Mode::Lenient,
        )?;
        return Ok(quote!(#block #permissions #twins));
    }
    Ok(match OF_THE_HOST.iter().any(|own| name == own) {
        true => block.into_token_stream(),
        false => of_trait_impl(block, &path, &functions, &permissions),
    })
}

/// Whether the type may have inherent methods that the user wrote.
fn may_be_the_users(block: &ItemImpl) -> bool {
    let Type::Path(ty) = &*block.self_ty else { return false };
    let is = |name: &dyn ToString| ty.path.is_ident(&name.to_string());
    !PRIMITIVES.iter().any(|name| is(name))
        && !block.generics.type_params().any(|own| is(&own.ident))
}

/// The name of a type that has generic arguments.
fn generic_name(ty: &Type) -> Option<&syn::Ident> {
    let Type::Path(ty) = ty else { return None };
    ty.path.segments.last().filter(|last| !last.arguments.is_none()).map(|last| &last.ident)
}

/// An inherent `impl` with the siblings and the twins of these functions, which may be a trait's.
fn inherent(block: &ItemImpl, functions: &[ImplItemFn], of_trait: Option<&Path>) -> TokenStream {
    let items =
        functions.iter().filter_map(|ImplItemFn { attrs, vis, sig, block: body, .. }| {
            let (name, twin_name, attrs) = (&sig.ident, twin_of(&sig.ident), configured(attrs));
            let (mut twin, runs) = twin_or_refusal(sig, &block.generics, body, Mode::Lenient);
            let mut own =
                Sibling { is_host_only: !runs, ..Sibling::new(sig, &block.generics, &twin_name)? };
            let (mut vis, chosen) = (disown(vis), generics::arguments(&sig.generics));
            if let Some(path) = of_trait {
                // Which of a generic trait's `impl`s a method call means, only the trait can say.
                let is_generic = path.segments.iter().any(|segment| !segment.arguments.is_none());
                let in_scope = path.get_ident().is_some() && !is_generic;
                let module = if in_scope { quote!(::core::module_path!()) } else { quote!("") };
                let import = without_arguments(path);
                let proof =
                    (in_scope && sig.receiver().is_some()).then(|| unhidden(block, path, sig));
                (vis, own.more) = (quote!(pub), quote!(.of_unmarked(#module)));
                (own.item, twin) = (
                    Some(quote!(<Self as #path>::#name::<#chosen>)),
                    quote!({ use #import as _; #proof #twin }),
                );
            }
            let (link, twin) = (own.write(&sibling(name)), twin_function(&twin_name, sig, &twin));
            // In `Owner::name()`, the owner's arguments may not be known yet, and no method can be called on
            // what derefs to one of them. So that path is answered at once.
            let by_path =
                (of_trait.is_none() && sig.receiver().is_none() && !super::traits::is_generic(sig))
                    .then(|| generic_name(&block.self_ty))
                    .flatten()
                    .map(|owner| {
                        let link = Sibling { receiver: TokenStream::new(), ..own }
                            .write(&owner_sibling(owner, name));
                        quote!(#attrs #vis #link)
                    });
            Some(quote!(#attrs #vis #link #by_path #attrs #twin))
        });
    let ((impl_generics, _, bounds), ty, hidden) =
        (block.generics.split_for_impl(), &block.self_ty, hidden());
    quote!(#hidden impl #impl_generics #ty #bounds { #(#items)* })
}

/// Expands the `impl` of a trait that is not from `core`.
///
/// If the trait has `#[function]`, the twins go into the `impl`, where generic code finds them.
/// Otherwise they go into an inherent `impl` beside it. A macro cannot ask which is the case. But a
/// marked trait also has a macro of its own name, so importing the trait as `__usm_trait` brings
/// that along and hides the outer macro `unmarked`. Whichever of the two is found picks the code.
fn of_trait_impl(
    mut block: ItemImpl,
    path: &Path,
    functions: &[ImplItemFn],
    permissions: &TokenStream,
) -> TokenStream {
    let is_users = may_be_the_users(&block);
    let is_generic = path.segments.iter().any(|segment| !segment.arguments.is_none());
    // Inside the `impl`, its trait is in scope even in a module.
    let mut beside = TokenStream::new();
    let twins = functions.iter().map(|ImplItemFn { attrs, sig, block: body, .. }| {
        let (twin, _) = twin_or_refusal(sig, &block.generics, body, Mode::Lenient);
        // The trait's macro looks after the other methods, and lets an inherent one have their name.
        let needs_proof =
            is_users && sig.receiver().is_some() && (is_generic || super::traits::is_generic(sig));
        let mut proof = needs_proof.then(|| unhidden(&block, path, sig));
        beside.extend(
            proof
                .take_if(|_| !has_generics(&block))
                .map(|proof| quote!(const _: fn() = || { #proof };)),
        );
        let (attrs, twin) = (
            configured(attrs),
            twin_function(&twin_of(&sig.ident), sig, &quote!({ #proof #twin })),
        );
        quote!(#attrs #permissions #twin)
    });
    let twins = TokenStream::from_iter(twins);
    let apart = match is_users || functions.is_empty() {
        true => (!functions.is_empty())
            .then(|| inherent(&block, &qualified(&block, path, functions), Some(path))),
        false => Some(
            Error::new_spanned(path, "put `#[function]` on this trait too").into_compile_error(),
        ),
    };
    let ty = &block.self_ty;
    let compared = (is_users && !is_generic)
        .then(|| if has_generics(&block) { quote!(as #path) } else { quote!(for #ty) });
    block.items.push(ImplItem::Verbatim(quote!(__usm_trait! { [#compared] { #twins } {} })));
    let (import, permissions) =
        (without_arguments(path), apart.as_ref().filter(|_| is_users).map(|_| permissions));
    quote! {
        #[allow(unused_imports)]
        const _: () = {
            use ::usm::__private::unmarked as __usm_trait;
            #[allow(dead_code)]
            enum __UsmBeside {}
            const _: () = {
                use #import as __usm_trait;
                #block
                const _: () = { __usm_trait! { [beside #compared] { #beside } { #permissions #apart } } };
            };
        };
    }
}
