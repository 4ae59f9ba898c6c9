//! `#[function]` on the `impl` of an operator, whose twin is found through a trait.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, Ident, ImplItem, ImplItemFn, ItemImpl, Path, PathArguments, Result};

use super::{twin_within, without_arguments};

const OPERATORS: [&str; 10] =
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// The implementation that leads to the twin, if `owner` is an operator's trait.
pub(super) fn expand(
    block: &ItemImpl,
    owner: &Path,
    functions: &[ImplItemFn],
) -> Result<Option<TokenStream>> {
    let Some(last) = owner.segments.last() else { return Ok(None) };
    let name = last.ident.unraw().to_string();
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
        (_, PathArguments::AngleBracketed(list)) if let Some(right) = list.args.first() => {
            quote!(#right)
        }
        _ => quote!(Self),
    };
    // A macro could write a `ne` that is not the opposite of `eq`.
    let is_plain = |item: &ImplItem| matches!(item, ImplItem::Fn(_) | ImplItem::Type(_));
    let ([function], true) = (functions, block.items.iter().all(is_plain)) else {
        return Err(Error::new_spanned(
            owner,
            "write only the operator's one required method here",
        ));
    };
    if function.attrs.iter().any(|attr| attr.path().is_ident("cfg")) {
        return Err(Error::new_spanned(owner, "put `#[cfg]` on the whole `impl` block"));
    }
    let ((impl_generics, _, bounds), ty) = (block.generics.split_for_impl(), &block.self_ty);
    let (private, twin) =
        (quote!(::usm::__private), twin_within(Some(block), &function.sig, &function.block));
    let proof = is_the_operator(owner, &last.ident);
    Ok(Some(quote! {
        unsafe impl #impl_generics #private::Operator<{ #private::hash(#name) }, #right> for #ty #bounds {
            const TWIN: ::core::option::Option<#private::Twin> = ::core::option::Option::Some(|| { #twin });
        }
        #proof
    }))
}

/// Code that compiles only if `owner` is the trait of `core` that it is named after. Otherwise the
/// host would run one function for the operator, and a device another.
fn is_the_operator(owner: &Path, name: &Ident) -> TokenStream {
    let owner = without_arguments(owner);
    let module = if name.unraw() == "PartialEq" { quote!(cmp) } else { quote!(ops) };
    let right = (name.unraw() != "Neg" && name.unraw() != "Not").then(|| quote!(<R>));
    quote_spanned! {name.span()=>
        #[allow(unused, clippy::all)]
        const _: () = {
            fn named<L: #owner #right, R>() { let _ = operator::<L, R>; }
            fn operator<L: ::core::#module::#name #right, R>() { let _ = named::<L, R>; }
        };
    }
}
