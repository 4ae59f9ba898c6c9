//! Writes a function's twin: a dead copy with probes in it, and code that builds its tree.
//! The module `twin` of `usm-kernel` explains both.
//!
//! Each method takes a piece of syntax, changes it in place into its dead copy, and returns the
//! code that builds its node.

mod calls;
mod closure;
mod control;
mod expressions;
mod macros;
mod patterns;

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Block, Error, Expr, FnArg, Ident, Pat, ReceiverKind, Result, ReturnType, Signature,
    Type, parse_quote,
};

pub(crate) use closure::{of_closure, of_path};

#[derive(Default)]
struct Writer {
    /// Declares the probes and the literals, ahead of both parts.
    declarations: TokenStream,
    /// What stands in for the siblings of built-in methods, by name.
    fallbacks: BTreeMap<String, TokenStream>,
    /// Modules that hold the decoys of methods, by name.
    decoys: BTreeMap<String, TokenStream>,
    /// The statements that come before the node of the innermost scope.
    statements: TokenStream,
    /// The names of the variables in scope.
    locals: Vec<String>,
    /// The lower-case names that were used, and that are not among those.
    free: Vec<Ident>,
    /// The enclosing loops and labelled blocks: the label, whether it is a loop, and its number.
    targets: Vec<(Option<String>, bool, u32)>,
    count: u32,
}

pub(crate) fn parameter_types(sig: &Signature) -> Vec<Type> {
    let ty = |input: &FnArg| match input {
        FnArg::Typed(typed) => (*typed.ty).clone(),
        FnArg::Receiver(receiver) => match &receiver.kind {
            ReceiverKind::Reference(_, lifetime, mutability) => {
                parse_quote!(&#lifetime #mutability Self)
            }
            ReceiverKind::Typed(_, ty) => (**ty).clone(),
            _ => parse_quote!(Self),
        },
    };
    sig.inputs.iter().map(ty).collect()
}

pub(crate) fn result_type(sig: &Signature) -> Type {
    match &sig.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}

/// The body of a function that returns the twin; or one error, if the function cannot have one.
/// `path` and `hidden` compute the fields of those names.
pub(crate) fn generate(
    sig: &Signature,
    body: &Block,
    path: TokenStream,
    hidden: TokenStream,
) -> TokenStream {
    Writer::default()
        .function(sig, body.clone(), path, hidden)
        .unwrap_or_else(Error::into_compile_error)
}

/// The lints that `attrs` permit, for code that repeats what they were put on.
pub(crate) fn permissions(attrs: &[Attribute]) -> TokenStream {
    let permits =
        |attr: &&Attribute| attr.path().is_ident("allow") || attr.path().is_ident("expect");
    let lints = attrs
        .iter()
        .filter(permits)
        .filter_map(|attr| Some(&attr.meta.require_list().ok()?.tokens));
    quote!(#(#[allow(#lints)])*)
}

/// Drops the attributes that only set lints, and notes the first other one.
#[derive(Default)]
struct Attributes(Option<Error>);

impl VisitMut for Attributes {
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        for attr in attrs.drain(..) {
            let name = attr.path().segments[0].ident.to_string();
            if !["allow", "expect", "warn", "deny", "doc", "rustfmt"].contains(&&*name) {
                let message = "kernels take only lint attributes inside; for `cfg`, write `if const { cfg!(…) }`";
                self.0.get_or_insert(Error::new_spanned(attr, message));
            }
        }
    }
}

/// The spans of the first and the last token.
fn ends(tokens: &impl ToTokens) -> (Span, Span) {
    let mut spans = tokens.to_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// What `self` is called in the twin, where it is not a receiver.
fn receiver_name(span: Span) -> Ident {
    Ident::new("__usm_self", span)
}

fn node(expr: TokenStream) -> TokenStream {
    quote!(__usm::keep(__usm::Expr::#expr))
}

/// A node that knows its line.
fn node_at(span: Span, expr: TokenStream) -> TokenStream {
    let (line, inner) = (span.unwrap().line() as u32, node(expr));
    node(quote!(At(#line, #inner)))
}

fn optional(tokens: Option<impl ToTokens>) -> TokenStream {
    tokens.map_or(
        quote!(::core::option::Option::None),
        |tokens| quote!(::core::option::Option::Some(#tokens)),
    )
}

fn list(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let items = items.into_iter();
    quote!(__usm::list(&[#(#items),*]))
}

impl Writer {
    fn function(
        mut self,
        sig: &Signature,
        mut body: Block,
        path: TokenStream,
        hidden: TokenStream,
    ) -> Result<TokenStream> {
        let (mut attributes, mut inputs) = (Attributes::default(), sig.inputs.clone());
        inputs.iter_mut().for_each(|input| attributes.visit_fn_arg_mut(input));
        attributes.visit_block_mut(&mut body);
        attributes.0.map_or(Ok(()), Err)?;

        let (mut patterns, mut parameters, types) = (Vec::new(), Vec::new(), parameter_types(sig));
        for (input, ty) in inputs.into_iter().zip(&types) {
            let pattern: Pat = match input {
                FnArg::Typed(typed) => *typed.pat,
                FnArg::Receiver(receiver) => {
                    let (mutability, name) =
                        (receiver.mutability, receiver_name(receiver.self_token.span));
                    parse_quote!(#mutability #name)
                }
            };
            let tree = self.declare(&pattern, false)?;
            parameters.push(quote!((#tree, __usm::ty::<#ty>())));
            patterns.push(pattern);
        }
        let tree = self.block(&mut body, None)?;
        let (name, waits, result) =
            (sig.ident.unraw().to_string(), sig.asyncness.is_some(), result_type(sig));
        let (dead, parameters) =
            (quote!(|#(#patterns: #types),*| -> #result { loop {}; #body }), list(parameters));
        let head = quote! {
            name: #name, waits: #waits, parameters: #parameters, result: __usm::ty::<#result>(),
        };
        Ok(self.finish(sig.ident.span(), dead, [path, hidden], head, tree))
    }

    /// The whole twin, around the dead copy and the tree of the body. `head` has the fields of the
    /// definition that come from the signature.
    fn finish(
        self,
        at: Span,
        dead: TokenStream,
        [path, hidden]: [TokenStream; 2],
        head: TokenStream,
        tree: TokenStream,
    ) -> TokenStream {
        let (line, Self { declarations, statements, .. }) = (at.unwrap().line() as u32, &self);
        let (fallbacks, decoys) = (self.fallbacks.values(), self.decoys.values());
        quote! {
            #[allow(unused, nonstandard_style, irrefutable_let_patterns, unstable_name_collisions)]
            #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let definition = {
                use ::usm::__private as __usm;
                use ::usm::{Float as _, Int as _, Number as _, __private::Generic as _};
                trait __UsmFallback { #(#fallbacks)* }
                impl<T: ?::core::marker::Sized + __usm::Receiver> __UsmFallback for T {}
                #(#decoys)*
                #declarations
                // Code that cannot be reached has its types checked, but not its borrows.
                let _ = #dead;
                let (__usm_path, __usm_hidden) = (#path, #hidden);
                #statements
                __usm::Definition {
                    #head
                    path: __usm_path,
                    hidden: __usm_hidden,
                    file: ::core::file!(),
                    body: __usm::keep(__usm::Expr::At(#line, #tree)),
                }
            };
            unsafe { ::usm::__private::Function::new(definition) }
        }
    }

    fn number(&mut self) -> u32 {
        self.count += 1;
        self.count
    }

    fn fresh(&mut self, span: Span) -> Ident {
        format_ident!("__usm_{}", self.number(), span = span)
    }

    fn probe(&mut self, span: Span) -> Ident {
        let probe = self.fresh(span);
        self.declarations.extend(quote!(let #probe = __usm::infer();));
        probe
    }

    /// Has a new probe watch the value of `expr`, whose span stays what it was.
    fn watch(&mut self, expr: &mut Expr) -> Ident {
        let (first, last) = ends(expr);
        let (probe, arguments) = (self.probe(first), quote_spanned!(last=> (#expr)));
        *expr = Expr::Verbatim(quote_spanned!(first=> #probe.see #arguments));
        probe
    }

    /// Has a new probe watch `expr` as a place. Unlike a value's, its type is not bent by the type
    /// that rustc merely hopes for, as it does for the operand of `-`.
    fn watch_place(&mut self, expr: &mut Expr) -> Ident {
        let (first, last) = ends(expr);
        let (probe, arguments) = (self.probe(first), quote_spanned!(last=> (&(#expr))));
        *expr = Expr::Verbatim(quote_spanned!(first=> (*#probe.see_place #arguments)));
        probe
    }

    /// Builds `tree` now, before any later binding hides a name in it.
    fn pin(&mut self, tree: TokenStream) -> TokenStream {
        let name = self.fresh(Span::call_site());
        self.statements.extend(quote!(let #name = #tree;));
        quote!(#name)
    }

    /// Gives `write` a scope of its own.
    fn scoped(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<TokenStream> {
        let (outer, locals) = (std::mem::take(&mut self.statements), self.locals.len());
        let tree = write(self)?;
        self.locals.truncate(locals);
        let statements = std::mem::replace(&mut self.statements, outer);
        Ok(quote!({ #statements #tree }))
    }
}
