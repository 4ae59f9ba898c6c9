//! Writes a function's twin: its syntax tree, and a dead copy in which rustc answers that tree's
//! questions. The module `twin` of `usm-language` explains how.
//!
//! Each method takes a piece of syntax, changes it in place into its dead copy, and returns its tree.

mod calls;
mod closures;
mod constants;
mod control;
mod expressions;
mod joins;
mod macros;
mod methods;
mod patterns;
mod print;
mod probes;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Error, Expr, FnArg, Generics, Ident, Item, Member, Pat, Result, Safety,
    Signature, parse_quote,
};
use usm_syntax::{Definition, Expr as Tree, Pattern, Question};

pub(crate) use closures::{of_closure, parameters};
pub(crate) use probes::Mode;
pub(crate) use variables::hygiene;

use crate::tokens::{mentions, unused_prefix};

#[derive(Default)]
struct Writer {
    /// Starts each name that is made up, and none of the user's.
    prefix: String,
    mode: Mode,
    count: u32,
    /// What computes each answer, at the end of the dead copy.
    questions: Vec<TokenStream>,
    probes: probes::Probes,
    variables: variables::Variables,
    /// A probe of what the innermost function or closure returns.
    result: TokenStream,
    /// The sibling that every type has, for each function that is called.
    fallbacks: BTreeMap<String, TokenStream>,
    /// The methods that are called.
    methods: BTreeSet<String>,
    /// The names of the constant parameters.
    constants: Vec<Ident>,
    /// A probe of each type with a bound that may have any method.
    bounded: Vec<TokenStream>,
    /// Whether it is a `closure!`, whose types may not be known yet.
    is_late: bool,
    /// Whether a path here may be a `static mut`.
    is_unsafe: bool,
    /// Whether a block around here has items.
    has_items: bool,
}

/// The variable with a tuple of probes, one for each parameter.
pub(crate) fn arguments() -> Ident {
    Ident::new("__usm_arguments", Span::mixed_site())
}

/// The variable with the probe of the result.
pub(crate) fn result() -> Ident {
    Ident::new("__usm_result", Span::mixed_site())
}

/// An expression that gives the twin, where [`arguments`] and [`result`] are in scope. `around` are
/// the generics of the function's `impl`.
pub(crate) fn generate(
    sig: &Signature,
    around: &Generics,
    body: &Block,
    mode: Mode,
) -> Result<TokenStream> {
    let code = quote!(#sig #body);
    if let Some(token) = mentions(&code, &["dyn"]) {
        let message = "kernels have no `dyn`; take a generic parameter, or match on an enum";
        return Err(Error::new(token, message));
    }
    let mut writer = Writer::new(&code, mode);
    let constants = around.const_params().chain(sig.generics.const_params());
    writer.constants = constants.map(|constant| constant.ident.clone()).collect();
    writer.bounded = crate::generics::with_unknown_bounds(sig, around);
    writer.is_unsafe = matches!(sig.safety, Safety::Unsafe(_));
    let pattern = |input: &FnArg| match input {
        FnArg::Typed(typed) => (*typed.pat).clone(),
        FnArg::Receiver(receiver) => {
            let (mutability, name) =
                (receiver.mutability, writer.receiver(receiver.self_token.span));
            parse_quote!(#mutability #name)
        }
    };
    let patterns = sig.inputs.iter().map(pattern).collect();
    writer.function(&sig.ident, sig.asyncness.is_some(), patterns, body.clone())
}

/// The twin of a method that no device can run, and that says why if a kernel calls it.
pub(crate) fn refusing(sig: &Signature, reason: &Error) -> TokenStream {
    let (name, line) = (sig.ident.unraw().to_string(), line(reason.span()));
    let body =
        Tree::At(line, Tree::Refused(format!("`{name}` cannot run on a device: {reason}")).into());
    let (waits, parameters, result) = (sig.asyncness.is_some(), Vec::new(), Question(0));
    let definition = Definition { name, line, waits, is_library: false, parameters, result, body };
    finished(
        &definition,
        quote!(::usm::__private::infer::<::usm::__private::Probe<::usm::__private::Numbered<0>>>()),
    )
}

fn finished(definition: &Definition, answers: TokenStream) -> TokenStream {
    let bytes = Literal::byte_string(&definition.encode());
    quote!(unsafe { ::usm::__private::Function::new(#bytes, #answers, ::core::module_path!(), ::core::file!()) })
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

/// Drops the attributes that only set lints, and notes the first other one. Items keep theirs.
#[derive(Default)]
struct Attributes(Option<Error>);

impl VisitMut for Attributes {
    fn visit_item_mut(&mut self, item: &mut Item) {
        if let Item::Const(_) | Item::Static(_) = item {
            visit_mut::visit_item_mut(self, item);
        }
    }

    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        for attr in attrs.drain(..) {
            let name = attr.path().segments[0].ident.to_string();
            if !["allow", "expect", "warn", "deny", "doc", "rustfmt", "inline"].contains(&&*name) {
                let message =
                    "kernels take only lint attributes inside; for `cfg`, write `if cfg!(…)`";
                self.0.get_or_insert(Error::new_spanned(attr, message));
            }
        }
    }
}

/// Drops the attributes of a body's statements and expressions, which may only set lints.
pub(crate) fn strip_attributes(body: &mut Block) -> Result<()> {
    let mut attributes = Attributes::default();
    attributes.visit_block_mut(body);
    attributes.0.map_or(Ok(()), Err)
}

/// Whether rust-analyzer runs the macro. It would offer all that a dead copy has at a user's token as that
/// token's definitions, and it builds nothing, so it gets no twins.
pub(crate) fn is_in_an_editor() -> bool {
    let program = std::env::current_exe().unwrap_or_default();
    program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rust-analyzer"))
}

/// The spans of the first and the last token.
fn ends(tokens: &impl ToTokens) -> (Span, Span) {
    let mut spans = tokens.to_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

fn line(span: Span) -> u32 {
    span.unwrap().line() as u32
}

/// A tree that knows its line.
fn at(span: Span, tree: Tree) -> Tree {
    Tree::At(line(span), tree.into())
}

/// Code that rustc takes to be at `span`, as one expression.
fn enclosed(span: Span, code: TokenStream) -> Expr {
    Expr::Verbatim(quote_spanned!(span=> ({ #code })))
}

/// The name of a field, as `Reflect` gives it.
pub(crate) fn field_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

impl Writer {
    fn new(code: &TokenStream, mode: Mode) -> Self {
        Self {
            prefix: unused_prefix(code),
            mode,
            result: result().into_token_stream(),
            ..Self::default()
        }
    }

    /// What `self` is called in the twin, where it is not a receiver.
    fn receiver(&self, span: Span) -> Ident {
        format_ident!("{}self", self.prefix, span = span)
    }

    fn number(&mut self) -> u32 {
        self.count += 1;
        self.count
    }

    fn fresh(&mut self, span: Span) -> Ident {
        let number = self.number();
        format_ident!("{}{number}", self.prefix, span = span)
    }

    fn function(
        &mut self,
        name: &Ident,
        waits: bool,
        mut patterns: Vec<Pat>,
        mut body: Block,
    ) -> Result<TokenStream> {
        let mut attributes = Attributes::default();
        patterns.iter_mut().for_each(|pattern| attributes.visit_pat_mut(pattern));
        attributes.0.map_or_else(|| strip_attributes(&mut body), Err)?;

        let arguments = arguments();
        let probes =
            (0..patterns.len()).map(syn::Index::from).map(|index| quote!(#arguments.#index));
        let probes = Vec::from_iter(probes);
        let (dead, (parameters, tree)) = self.root(|this| {
            let (bindings, parameters) = this.parameters(&patterns, &probes)?;
            let (tree, result) = (this.block(&mut body, None)?, result());
            let safety = this.is_unsafe.then(|| quote!(unsafe));
            Ok((quote!(#bindings #safety #body), result.into_token_stream(), (parameters, tree)))
        })?;
        if is_in_an_editor() {
            return Ok(quote!(::usm::__private::value(::usm::__private::infer())));
        }
        let definition = Definition {
            name: name.unraw().to_string(),
            line: line(name.span()),
            waits,
            is_library: self.mode == Mode::Library,
            parameters,
            result: self.describe(result()),
            body: tree,
        };

        let (top, items, answers) =
            (self.fresh(Span::call_site()), self.call_items(), self.answers());
        let function = finished(&definition, top.to_token_stream());
        Ok(quote!({
            let #top = ::usm::__private::infer();
            // The original has been linted.
            #[allow(unused, nonstandard_style, deprecated, overflowing_literals, non_local_definitions)]
            #[allow(irrefutable_let_patterns, unstable_name_collisions)]
            #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            if false {
                use ::usm::__private::siblings::*;
                #items
                // Code that cannot be reached has its types checked, but not its borrows.
                loop {}
                #dead
                ::usm::__private::see(#top, #answers);
            };
            #function
        }))
    }

    /// The statements that bind each pattern to what its probe watches, and the trees of both.
    fn parameters(
        &mut self,
        patterns: &[Pat],
        probes: &[TokenStream],
    ) -> Result<(TokenStream, Vec<(Pattern, Question)>)> {
        let mut parameters = Vec::new();
        for (pattern, probe) in patterns.iter().zip(probes) {
            parameters.push((self.declare(pattern, false)?, self.describe(probe)));
        }
        Ok((quote!(#(let #patterns = ::usm::__private::value(#probes);)*), parameters))
    }
}
