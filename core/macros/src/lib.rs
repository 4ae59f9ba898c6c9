//! The attributes and derives of `usm`, which documents them.
//!
//! This crate is internal and has no stable API; depend on `usm`.
//!
//! Generated `unsafe` keeps the macro's own span and has no `allow`, so that it passes a user's
//! `forbid(unsafe_code)`. What comes from the user keeps its spans, so that rustc reports a mistake
//! once, though it sees two copies of it.

#![forbid(unsafe_code)]

mod args;
mod closure;
mod data;
mod function;
mod generics;
mod kernel;
mod mapper;
mod parameter;
mod twin;

use proc_macro::TokenStream;
use quote::ToTokens;
use syn::{DeriveInput, Error, Expr, Item, parse_macro_input};

/// Expands an attribute. If it refuses the item, that is kept, so that its uses still resolve.
fn attribute(
    input: TokenStream,
    expand: impl FnOnce(Item) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let item = parse_macro_input!(input as Item);
    let original = item.to_token_stream();
    expand(item)
        .unwrap_or_else(|error| [error.into_compile_error(), original].into_iter().collect())
        .into()
}

#[proc_macro_attribute]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn kernel(options: TokenStream, input: TokenStream) -> TokenStream {
    attribute(input, |item| match item {
        Item::Fn(function) => kernel::expand(options.into(), function),
        other => Err(Error::new_spanned(other, "`#[kernel]` goes on a free function")),
    })
}

#[proc_macro_attribute]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn function(options: TokenStream, input: TokenStream) -> TokenStream {
    let options = proc_macro2::TokenStream::from(options);
    attribute(input, |item| match item {
        _ if !options.is_empty() => Err(Error::new_spanned(
            options,
            "`#[function]` takes no options; put them on the `#[kernel]`",
        )),
        Item::Fn(function) => function::free(function),
        Item::Impl(block) => function::methods(block),
        other => Err(Error::new_spanned(
            other,
            "`#[function]` goes on a free function or an `impl` block",
        )),
    })
}

#[proc_macro]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn closure(input: TokenStream) -> TokenStream {
    closure::expand(parse_macro_input!(input as Expr))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

#[proc_macro_derive(Data)]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn derive_data(input: TokenStream) -> TokenStream {
    data::derive(parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

#[proc_macro_derive(Args)]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn derive_args(input: TokenStream) -> TokenStream {
    args::derive(parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

#[proc_macro_derive(Mapper, attributes(mapper))]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn derive_mapper(input: TokenStream) -> TokenStream {
    mapper::derive(parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}
