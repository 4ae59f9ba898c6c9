//! Writes a function's twin: a dead copy with probes in it, and code that builds its tree.
//! The module `twin` of `usm-language` explains both.
//!
//! Each method takes a piece of syntax, changes it in place into its dead copy, and returns the
//! code that builds its node.

mod calls;
mod closure;
mod constants;
mod control;
mod expressions;
mod joins;
mod large;
mod macros;
mod methods;
mod patterns;
mod print;

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Block, Error, Expr, FnArg, Ident, Member, Pat, ReceiverKind, Result, ReturnType,
    Signature, Type, parse_quote,
};

pub(crate) use closure::{of_closure, of_path, probes};

use crate::tokens::unused_prefix;

#[derive(Default)]
struct Writer {
    /// Starts each name that is made up, and none of the user's.
    prefix: String,
    /// A probe of what the function returns.
    result: TokenStream,
    /// The probes and the literals, which are declared ahead of both parts, with their values.
    declarations: Vec<(Ident, TokenStream)>,
    /// How many of those are probes.
    probes: usize,
    size: large::Size,
    /// Whether a scope with statements has ended since the last tree was pinned.
    has_nested: bool,
    /// What stands in for the siblings of built-in functions, by name.
    fallbacks: BTreeMap<String, TokenStream>,
    /// The methods that are called, by name.
    methods: BTreeMap<String, Ident>,
    /// The statements that come before the node of the innermost scope.
    statements: TokenStream,
    /// The names of the variables in scope. Only rustc knows which of two with one name is meant.
    locals: Vec<Ident>,
    /// The lower-case names that were used, and that are not among those.
    free: Vec<Ident>,
    /// The numbers of the enclosing loops.
    loops: Vec<u32>,
    /// Every name that was made up.
    made_up: Vec<Ident>,
    /// Whether a `where` clause may choose between the implementations of a trait for a struct.
    has_bound_on_a_type: bool,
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
pub(crate) fn generate(sig: &Signature, body: &Block) -> TokenStream {
    let result = result_type(sig);
    Writer::new(&quote!(#sig #body), quote!(::usm::__private::infer::<#result>()))
        .function(sig, body.clone())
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

fn node(expr: TokenStream) -> TokenStream {
    quote!(::usm::__private::keep(::usm::__private::Expr::#expr))
}

/// A node that knows its line.
fn node_at(span: Span, expr: TokenStream) -> TokenStream {
    let (line, inner) = (span.unwrap().line() as u32, node(expr));
    node(quote!(At(#line, #inner)))
}

/// The name of a field, as `Reflect` gives it.
pub(crate) fn field_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

fn optional(tokens: Option<impl ToTokens>) -> TokenStream {
    tokens.map_or(
        quote!(::core::option::Option::None),
        |tokens| quote!(::core::option::Option::Some(#tokens)),
    )
}

fn list(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let items = items.into_iter();
    quote!(::usm::__private::list(&[#(#items),*]))
}

impl Writer {
    fn new(code: &TokenStream, result: TokenStream) -> Self {
        Self { prefix: unused_prefix(code), result, ..Self::default() }
    }

    /// What `self` is called in the twin, where it is not a receiver.
    fn receiver(&self, span: Span) -> Ident {
        format_ident!("{}self", self.prefix, span = span)
    }

    fn function(mut self, sig: &Signature, mut body: Block) -> Result<TokenStream> {
        self.has_bound_on_a_type = crate::generics::bounds_a_type(&sig.generics);
        self.made_up.push(self.receiver(Span::call_site()));
        let (mut attributes, mut inputs) = (Attributes::default(), sig.inputs.clone());
        inputs.iter_mut().for_each(|input| attributes.visit_fn_arg_mut(input));
        attributes.visit_block_mut(&mut body);
        attributes.0.map_or(Ok(()), Err)?;

        self.size = large::Size::of(&mut body);
        let (mut patterns, mut parameters, types) = (Vec::new(), Vec::new(), parameter_types(sig));
        for (input, ty) in inputs.into_iter().zip(&types) {
            let pattern: Pat = match input {
                FnArg::Typed(typed) => *typed.pat,
                FnArg::Receiver(receiver) => {
                    let (mutability, name) =
                        (receiver.mutability, self.receiver(receiver.self_token.span));
                    parse_quote!(#mutability #name)
                }
            };
            let tree = self.declare(&pattern, false)?;
            parameters.push(quote!((#tree, ::usm::__private::ty::<#ty>())));
            patterns.push(pattern);
        }
        let tree = self.block(&mut body, None)?;
        self.check_size()?;
        let (name, waits, result) =
            (sig.ident.unraw().to_string(), sig.asyncness.is_some(), result_type(sig));
        let (dead, parameters) =
            (quote!(|#(#patterns: #types),*| -> #result { loop {}; #body }), list(parameters));
        let head = quote! {
            name: #name, waits: #waits, parameters: #parameters, result: ::usm::__private::ty::<#result>(),
        };
        Ok(self.finish(sig.ident.span(), dead, head, tree))
    }

    /// The whole twin, around the dead copy and the tree of the body. `head` has the fields of the
    /// definition that come from the signature.
    fn finish(
        self,
        at: Span,
        dead: TokenStream,
        head: TokenStream,
        tree: TokenStream,
    ) -> TokenStream {
        let (line, statements) = (at.unwrap().line() as u32, &self.statements);
        let (items, declarations) = (self.call_items(), self.declare_all());
        quote! {
            // The original has been linted.
            #[allow(unused, nonstandard_style, deprecated, overflowing_literals)]
            #[allow(irrefutable_let_patterns, unstable_name_collisions)]
            #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let __usm_definition = {
                use ::usm::__private::{Generic as _, NoOwner as _, Opaque as _, traits::*};
                #items
                #declarations
                // Code that cannot be reached has its types checked, but not its borrows.
                let _ = #dead;
                #statements
                ::usm::__private::Definition {
                    #head
                    module: ::core::module_path!(),
                    file: ::core::file!(),
                    body: ::usm::__private::keep(::usm::__private::Expr::At(#line, #tree)),
                }
            };
            unsafe { ::usm::__private::Function::new(__usm_definition) }
        }
    }

    fn number(&mut self) -> u32 {
        self.count += 1;
        self.count
    }

    fn fresh(&mut self, span: Span) -> Ident {
        let number = self.number();
        self.made_up.push(format_ident!("{}{number}", self.prefix, span = span));
        self.made_up[self.made_up.len() - 1].clone()
    }

    fn probe(&mut self, span: Span) -> Ident {
        let probe = self.fresh(span);
        self.declare_probe(probe.clone());
        probe
    }

    fn declare_probe(&mut self, probe: Ident) {
        self.declarations.push((probe, quote!(::usm::__private::infer())));
        self.probes += 1;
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
        self.pin_as(quote!(nodes), tree)
    }

    /// The same, for the sort of tree that this field of `Pins` holds.
    fn pin_as(&mut self, sort: TokenStream, tree: TokenStream) -> TokenStream {
        if self.size.is_large() {
            return self.pin_in_table(sort, tree);
        }
        let name = self.fresh(Span::call_site());
        self.statements.extend(quote!(let #name = #tree;));
        quote!(#name)
    }

    /// Has rustc check `code`, with the names that are in scope here. It never runs.
    fn confirm(&mut self, code: TokenStream) {
        self.statements.extend(quote!(if false { loop {}; #code; }));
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
        self.has_nested |= !statements.is_empty();
        Ok(quote!({ #statements #tree }))
    }
}
