//! The names and the signatures of *siblings*: the hidden functions that lead a call to a twin.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Ident, Type};

use crate::parameter::nested;

pub(crate) const PRIMITIVES: [&str; 19] = [
    "bool", "char", "str", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64",
    "u128", "usize", "f16", "f32", "f64", "f128",
];

/// The struct that holds the sibling of a free function. It has the function's own name, so that
/// `use` carries it along, unless that would hide a type or a crate.
pub(crate) fn carrier(name: &Ident) -> Ident {
    let text = name.unraw().to_string();
    match PRIMITIVES.contains(&&*text) || ["alloc", "core", "std", "usm"].contains(&&*text) {
        true => format_ident!("__usm_function_{text}", span = name.span()),
        false => name.clone(),
    }
}

/// The sibling for a call by path.
pub(crate) fn path_sibling(name: &Ident) -> Ident {
    format_ident!("__usm_path_{}", name.unraw(), span = name.span())
}

/// The sibling for a method call with so many arguments.
pub(crate) fn method_sibling(name: &Ident, arguments: usize) -> Ident {
    format_ident!("__usm_method{arguments}_{}", name.unraw(), span = name.span())
}

/// The method by which a trait with a method of this name shows that it is in scope.
pub(crate) fn scope_sibling(name: &Ident) -> Ident {
    format_ident!("__usm_scope_{}", name.unraw())
}

/// What a sibling returns.
pub(crate) fn link(way: TokenStream, parameters: &[Type], result: &Type) -> TokenStream {
    let list = nested(parameters.iter().chain([result]));
    quote!(::usm::__private::Link<#way, ::usm::__private::Declared<#list>>)
}

/// The attributes of a sibling.
pub(crate) fn hidden() -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(unused, nonstandard_style, private_interfaces, deprecated, clippy::all, clippy::pedantic)]
    }
}
