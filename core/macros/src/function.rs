//! `#[function]`: keeps a function as it is, and adds *siblings* that lead a caller to its twin.
//!
//! The sibling of a free function is on a braced struct of the same name, so that `use`, renames
//! and turbofish carry it. Those of an associated function are beside it: one for a call by path,
//! and one for a method call. An operator is found through a trait.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Error, FnArg, GenericArgument, Ident, ImplItem, ImplItemFn, ItemFn, ItemImpl, Path,
    PathArguments, Result, Signature, Type, TypePath, parse_quote,
};

use crate::{generics, twin};

const OPERATORS: [&str; 10] =
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// The name of the sibling for a call by path.
pub(crate) fn path_sibling(name: &Ident) -> Ident {
    format_ident!("__usm_{}", name.unraw(), span = name.span())
}

/// The name of the sibling for a method call with so many arguments.
pub(crate) fn method_sibling(name: &Ident, arguments: usize) -> Ident {
    format_ident!("__usm_{}_of_{arguments}", name.unraw(), span = name.span())
}

fn returned() -> TokenStream {
    quote!(impl ::core::ops::Fn() -> ::usm::__private::Function + ::core::marker::Copy)
}

/// A bound that the function's own item satisfies, from which its generic arguments are inferred.
fn callable(sig: &Signature) -> TokenStream {
    let (mut inputs, mut output) = (twin::parameter_types(sig), twin::result_type(sig));
    // `Fn` does not give an elided result the lifetime of `&self`.
    if let (Some(_), Some(Type::Reference(receiver))) = (sig.receiver(), inputs.first_mut()) {
        let lifetime = receiver.lifetime.get_or_insert_with(|| parse_quote!('__usm));
        output = generics::with_lifetime(&output, lifetime, |lifetime| lifetime.ident == "_");
    }
    let kind = if sig.asyncness.is_some() { quote!(AsyncFn) } else { quote!(Fn) };
    quote!(impl for<'__usm> ::core::ops::#kind(#(#inputs),*) -> #output)
}

fn annotate(attrs: &mut Vec<Attribute>) {
    // `std` has plans for some of the built-in names, such as `erf`, with the same meaning.
    attrs.push(parse_quote!(#[allow(unstable_name_collisions)]));
    // The host's loops vectorise only if what they call is inlined.
    if !attrs.iter().any(|attr| attr.path().is_ident("inline")) {
        attrs.push(parse_quote!(#[inline]));
    }
}

fn check(sig: &Signature) -> Result<()> {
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

pub(crate) fn free(mut function: ItemFn) -> Result<TokenStream> {
    check(&function.sig)?;
    if let Some(receiver) = function.sig.receiver() {
        return Err(Error::new_spanned(receiver, "put `#[function]` on the whole `impl` block"));
    }
    annotate(&mut function.attrs);
    let ItemFn { attrs, vis, sig, block, .. } = &function;
    let permissions = twin::permissions(attrs);
    let (name, own) = (&sig.ident, generics::without_lifetimes(&sig.generics));
    let (impl_generics, type_generics, bounds) = own.split_for_impl();
    let (chosen, marker, lifetimes) =
        (generics::arguments(&own), generics::marker(&own), sig.generics.lifetimes());
    let twin = twin::generate(
        sig,
        block,
        quote!(::core::any::type_name_of_val(&#name::<#chosen>)),
        quote!(false),
    );
    let (callable, returned) = (callable(sig), returned());
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(nonstandard_style, unused, missing_debug_implementations)]
        #vis struct #name #impl_generics #bounds { __usm: #marker }

        #permissions
        #[allow(unused)]
        impl #impl_generics #name #type_generics #bounds {
            #[doc(hidden)]
            #vis fn __usm_twin<#(#lifetimes),*>(_: #callable) -> #returned { || { #twin } }
        }
    })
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

pub(crate) fn methods(mut block: ItemImpl) -> Result<TokenStream> {
    let mut functions = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            check(&function.sig)?;
            functions.push(function.clone());
            annotate(&mut function.attrs);
        }
    }
    let owner = block.trait_.as_ref().map(|(path, _)| path);
    if let Some(owner) = owner {
        functions.iter_mut().for_each(|function| Qualify(owner).visit_impl_item_fn_mut(function));
    }
    let added = match owner.map(|owner| operator(&block, owner, &functions)).transpose()?.flatten()
    {
        Some(operator) => operator,
        None => {
            let ((impl_generics, _, bounds), ty) =
                (block.generics.split_for_impl(), &block.self_ty);
            let siblings = functions.iter().map(|function| siblings(function, owner));
            quote!(impl #impl_generics #ty #bounds { #(#siblings)* })
        }
    };
    let attrs = block.attrs.iter().chain(functions.iter().flat_map(|function| &function.attrs));
    let permissions = twin::permissions(&attrs.cloned().collect::<Vec<_>>());
    Ok(quote!(#block #permissions #added))
}

/// The implementation that leads to the twin of an operator, if the trait is one.
fn operator(
    block: &ItemImpl,
    owner: &Path,
    functions: &[ImplItemFn],
) -> Result<Option<TokenStream>> {
    let Some(last) = owner.segments.last() else { return Ok(None) };
    let name = last.ident.to_string();
    let right = match (&*name, &last.arguments) {
        ("Neg" | "Not", _) => quote!(()),
        ("PartialOrd" | "Ord" | "Index" | "IndexMut" | "Deref" | "DerefMut" | "Drop", _) => {
            return Err(Error::new_spanned(
                owner,
                format!("kernels cannot use your own `{name}`; write a named method instead"),
            ));
        }
        _ if name != "PartialEq" && !OPERATORS.contains(&name.trim_end_matches("Assign")) => {
            return Ok(None);
        }
        (_, PathArguments::AngleBracketed(list)) => {
            list.args.first().map(|a: &GenericArgument| quote!(#a)).unwrap_or_default()
        }
        _ => quote!(Self),
    };
    let [function] = functions else {
        return Err(Error::new_spanned(
            owner,
            "write only the operator's one required method here",
        ));
    };
    let ((impl_generics, _, bounds), ty) = (block.generics.split_for_impl(), &block.self_ty);
    let (private, twin) = (
        quote!(::usm::__private),
        twin::generate(&function.sig, &function.block, quote!(""), quote!(false)),
    );
    let proof = is_the_operator(owner, &last.ident);
    Ok(Some(quote! {
        #proof
        unsafe impl #impl_generics #private::Operator<{ #private::hash(#name) }, #right> for #ty #bounds {
            const TWIN: ::core::option::Option<#private::Twin> = ::core::option::Option::Some(|| { #twin });
        }
    }))
}

/// Code that compiles only if `owner` is the trait of `core` that it is named after. Otherwise the
/// host would run one function for the operator, and a device another.
fn is_the_operator(owner: &Path, name: &syn::Ident) -> TokenStream {
    let mut owner = owner.clone();
    owner.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    let module = if name == "PartialEq" { quote!(cmp) } else { quote!(ops) };
    let right = (name != "Neg" && name != "Not").then(|| quote!(<R>));
    quote::quote_spanned! {name.span()=>
        #[allow(unused, clippy::all)]
        const _: () = {
            fn named<L: #owner #right, R>() { let _ = operator::<L, R>; }
            fn operator<L: ::core::#module::#name #right, R>() { let _ = named::<L, R>; }
        };
    }
}

fn siblings(function: &ImplItemFn, owner: Option<&Path>) -> TokenStream {
    let ImplItemFn { attrs, vis, sig, block, .. } = function;
    let (name, all_generics, bounds) = (&sig.ident, &sig.generics, &sig.generics.where_clause);
    let chosen = generics::arguments(all_generics);
    let by_type = quote!(::core::any::type_name_of_val(&Self::#name::<#chosen>));
    let (vis, path, hidden) = match owner {
        Some(owner) => {
            let path = quote!(::core::any::type_name_of_val(&<Self as #owner>::#name::<#chosen>));
            (quote!(pub), path.clone(), quote!(#path != #by_type))
        }
        None => (quote!(#vis), by_type, quote!(false)),
    };
    let configured = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    let head = quote!(#(#configured)* #[doc(hidden)] #[allow(unused, nonstandard_style, clippy::all)] #vis fn);
    let (twin, callable, returned) =
        (twin::generate(sig, block, path, hidden), callable(sig), returned());
    let by_path = path_sibling(name);
    let mut tokens =
        quote!(#head #by_path #all_generics(_: #callable) -> #returned #bounds { || { #twin } });
    if let Some(FnArg::Receiver(_)) = sig.inputs.first() {
        let (arguments, result) = (twin::parameter_types(sig).split_off(1), twin::result_type(sig));
        let by_method = method_sibling(name, arguments.len());
        tokens.extend(quote! {
            #head #by_method #all_generics(&self, #(_: #arguments,)* _: #result) -> #returned #bounds {
                || Self::#by_path::<#chosen>(Self::#name::<#chosen>)()
            }
        });
    }
    tokens
}
