//! The macros that kernels may use. Each is recognised by its name, which rustc then confirms.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, Ident, Lit, LitStr, Macro, Pat, Result, Token, parse_quote_spanned};
use usm_syntax::{Expr as Tree, Message};

use super::{Attributes, Writer, at};

pub(super) fn text_of(expr: Option<&Expr>) -> Option<&LitStr> {
    match expr? {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        Expr::Group(inner) => text_of(Some(&inner.expr)),
        _ => None,
    }
}

/// A macro's arguments were only tokens when the function's attributes were looked at.
fn without_attributes(mut expr: Expr) -> Result<Expr> {
    let mut attributes = Attributes::default();
    attributes.visit_expr_mut(&mut expr);
    attributes.0.map_or(Ok(expr), Err)
}

fn arguments(call: &Macro) -> Result<Vec<Expr>> {
    let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
    arguments.into_iter().map(without_attributes).collect()
}

/// A panic's `Message`, which has these arguments.
fn with_values(text: &str, arguments: &[Expr]) -> Message {
    let captures = text_of(arguments.first()).is_some_and(|format| format.value().contains('{'));
    let has_values = arguments.len() > 1 || captures;
    Message { text: text.into(), has_values }
}

impl Writer {
    /// Replaces `expr`, which is `call`, with its dead copy.
    pub(super) fn macro_call(&mut self, call: &Macro, expr: &mut Expr) -> Result<Tree> {
        let span = call.path.span();
        let name = call.path.segments[call.path.segments.len() - 1].ident.unraw().to_string();
        match &*name {
            "assert" | "assert_eq" | "assert_ne" => self.assertion(call, &name, expr),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let assertion = self.assertion(call, &name, expr)?;
                let mut test = syn::parse_quote!(::core::cfg!(debug_assertions));
                let is_on = self.computed("", &mut test);
                self.confirm(quote!(let _ = #test;));
                Ok(Tree::If(is_on.into(), assertion.into(), None))
            }
            "panic" | "unreachable" | "unimplemented" | "todo" => {
                self.confirm_macro(call, quote!());
                let arguments = arguments(call)?;
                let message = text_of(arguments.first())
                    .map_or_else(|| format!("reached `{name}!`"), LitStr::value);
                let typed = self.message(call, quote!(), &arguments);
                *expr = Expr::Verbatim(quote!(({ #typed loop {} })));
                let message = with_values(&message, &arguments);
                Ok(at(span, Tree::Panic(message)))
            }
            "matches" => {
                self.confirm_macro(call, quote!((), ()));
                *expr = call.parse_body_with(|input: ParseStream<'_>| {
                    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
                    let (pattern, mut guard) = (Pat::parse_multi_with_leading_vert(input)?, None);
                    if input.parse::<Option<Token![if]>>()?.is_some() {
                        guard = Some(input.parse::<Expr>().map(|test| quote!(if #test))?);
                    }
                    input.parse::<Option<Token![,]>>()?;
                    Ok(parse_quote_spanned!(span=> (match (#value) { #pattern #guard => true, _ => false })))
                }).and_then(without_attributes)?;
                self.expr(expr)
            }
            "cfg" => Ok(self.computed("", expr)),
            "print" | "println" => {
                self.confirm_macro(call, quote!(""));
                self.print(call, arguments(call)?, name == "println", expr)
            }
            "local" => {
                let declared = |input: ParseStream<'_>| {
                    input.parse::<Token![@]>().and_then(|_| input.parse::<Ident>())?;
                    Ok((input.parse::<Ident>()?, input.parse()?))
                };
                match call.parse_body_with(declared) {
                    Ok((parameter, path)) => {
                        self.confirm_macro(
                            &Macro { path, ..call.clone() },
                            quote!(@declared () local),
                        );
                        *expr = syn::parse_quote!(#parameter);
                        self.expr(expr)
                    }
                    Err(_) => self.local_array(call, expr),
                }
            }
            "vec" | "format" => Err(Error::new_spanned(
                call,
                "kernels have no heap; write an array, whose length is a constant",
            )),
            _ => Err(Error::new_spanned(
                call,
                "kernels cannot see into this macro; write its code out, or make it a `#[function]`",
            )),
        }
    }

    /// A `local!` that is not a kernel's own.
    fn local_array(&mut self, call: &Macro, expr: &mut Expr) -> Result<Tree> {
        self.confirm_macro(call, quote!(@declared () local));
        let (span, tokens) = (call.path.span(), &call.tokens);
        let (array, site) = (self.probe(span), self.probe(span));
        *expr = Expr::Verbatim(quote_spanned! {span=> ({
            ::usm::__private::see(#site, || ());
            ::usm::__private::see(#array, ::usm::local![#tokens])
        })});
        Ok(at(span, Tree::LocalArray(self.describe(array), self.describe(site))))
    }

    /// Where a glob imports the real macro, a call is ambiguous if its name means any other.
    fn confirm_macro(&mut self, call: &Macro, harmless: TokenStream) {
        let (path, segments) = (&call.path, &call.path.segments);
        let name = &segments[segments.len() - 1].ident;
        let real = match () {
            () if name.unraw() == "local" => quote!(own_macros),
            () if segments[0].ident == "core" => quote!(core_macros),
            () => quote!(std_macros),
        };
        let import = path.get_ident().is_none().then(|| quote!(use #path;));
        self.confirm(quote!(#import { use ::usm::__private::#real::*; #name!(#harmless); }));
    }

    fn assertion(&mut self, call: &Macro, name: &str, expr: &mut Expr) -> Result<Tree> {
        let (span, arguments) = (call.path.span(), arguments(call)?);
        let (mut test, harmless, rest) = match (name.rsplit('_').next(), &arguments[..]) {
            (Some("assert"), [test, rest @ ..]) => (test.clone(), quote!(true,), rest),
            (Some("eq"), [a, b, rest @ ..]) => {
                (parse_quote_spanned!(span=> (#a) == (#b)), quote!((), (),), rest)
            }
            (Some("ne"), [a, b, rest @ ..]) => {
                (parse_quote_spanned!(span=> (#a) != (#b)), quote!((), (),), rest)
            }
            _ => return Err(Error::new_spanned(call, "this assertion has nothing to test")),
        };
        self.confirm_macro(call, harmless.clone());
        let message = text_of(rest.first()).map(LitStr::value).unwrap_or_else(|| {
            let written = call.delimiter.span().join().source_text();
            let written = written.map(|text| format!("{name}!{text}"));
            let written = written.unwrap_or_else(|| test.to_token_stream().to_string());
            format!("assertion failed: {written}")
        });
        let (tree, typed) = (self.expr(&mut test)?, self.message(call, harmless, rest));
        *expr = Expr::Verbatim(quote!((if (#test) { #typed })));
        let message = with_values(&message, rest);
        Ok(at(span, Tree::Assert(tree.into(), message)))
    }

    /// The dead copy of a panic's message. No device computes it, but it may decide a type.
    fn message(&self, call: &Macro, before: TokenStream, arguments: &[Expr]) -> TokenStream {
        // A width such as `{x:width$}` is a `usize`.
        if arguments.len() < 2
            && !text_of(arguments.first()).is_some_and(|text| text.value().contains('$'))
        {
            return TokenStream::new();
        }
        let (path, arguments) = (&call.path, self.rename_self(quote!(#(#arguments),*)));
        quote_spanned! {path.span()=>
            let _ = || -> ::usm::__private::MessageThatDoesNotReturn {
                loop {}
                #path!(#before #arguments);
                loop {}
            };
        }
    }

    fn rename_self(&self, code: TokenStream) -> TokenStream {
        let tokens = Vec::from_iter(code);
        let renamed = tokens.iter().enumerate().map(|(at, token)| -> TokenTree {
            let is_path =
                matches!(tokens.get(at + 1), Some(TokenTree::Punct(p)) if p.as_char() == ':');
            let mut renamed: TokenTree = match token {
                TokenTree::Group(group) => {
                    Group::new(group.delimiter(), self.rename_self(group.stream())).into()
                }
                TokenTree::Ident(name) if name == "self" && !is_path => {
                    self.receiver(name.span()).into()
                }
                TokenTree::Literal(text)
                    if let Lit::Str(text) = Lit::new(text.clone())
                        && text.value().contains("{self") =>
                {
                    let own: Ident = self.receiver(text.span());
                    let text = text.value().replace("{self}", &format!("{{{own}}}"));
                    proc_macro2::Literal::string(&text.replace("{self:", &format!("{{{own}:")))
                        .into()
                }
                other => other.clone(),
            };
            renamed.set_span(token.span());
            renamed
        });
        renamed.collect()
    }
}
