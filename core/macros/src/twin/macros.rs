//! The macros of `std` that kernels may use.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Lit, LitStr, Macro, Pat, Result, Token, parse_quote_spanned};

use super::{Writer, list, node_at, optional};

fn text_of(expr: Option<&Expr>) -> Option<&LitStr> {
    match expr? {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        Expr::Group(inner) => text_of(Some(&inner.expr)),
        _ => None,
    }
}

impl Writer {
    /// Replaces `expr`, which is `call`, with its dead copy.
    pub(super) fn macro_call(&mut self, call: &Macro, expr: &mut Expr) -> Result<TokenStream> {
        let span = call.path.span();
        let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let arguments = || {
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
                .map(Vec::from_iter)
        };
        match &*name {
            "assert" | "assert_eq" | "assert_ne" => {
                let (mut test, message) = match (&*name, &arguments()?[..]) {
                    ("assert", [test, rest @ ..]) => (test.clone(), text_of(rest.first()).cloned()),
                    ("assert_eq", [a, b, rest @ ..]) => {
                        (parse_quote_spanned!(span=> (#a) == (#b)), text_of(rest.first()).cloned())
                    }
                    (_, [a, b, rest @ ..]) => {
                        (parse_quote_spanned!(span=> (#a) != (#b)), text_of(rest.first()).cloned())
                    }
                    _ => {
                        return Err(Error::new_spanned(call, "this assertion has nothing to test"));
                    }
                };
                let written =
                    call.delimiter.span().join().source_text().map(|text| format!("{name}!{text}"));
                let message = message.map_or_else(
                    || {
                        format!(
                            "assertion failed: {}",
                            written.unwrap_or_else(|| test.to_token_stream().to_string())
                        )
                    },
                    |text| text.value(),
                );
                let tree = self.expr(&mut test)?;
                *expr = Expr::Verbatim(quote!((if (#test) {})));
                Ok(node_at(span, quote!(Assert(#tree, #message))))
            }
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let (plain, tokens) = (Ident::new(&name["debug_".len()..], span), &call.tokens);
                *expr = parse_quote_spanned!(span=> if const { ::core::cfg!(debug_assertions) } { #plain!(#tokens) });
                self.expr(expr)
            }
            "panic" | "unreachable" | "unimplemented" | "todo" => {
                let message = text_of(arguments()?.first())
                    .map_or_else(|| format!("reached `{name}!`"), LitStr::value);
                *expr = Expr::Verbatim(quote!((loop {})));
                Ok(node_at(span, quote!(Panic(#message))))
            }
            "matches" => {
                *expr = call.parse_body_with(|input: ParseStream<'_>| {
                    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
                    let (pattern, mut guard) = (Pat::parse_multi_with_leading_vert(input)?, None);
                    if input.parse::<Option<Token![if]>>()?.is_some() {
                        guard = Some(input.parse::<Expr>().map(|test| quote!(if #test))?);
                    }
                    input.parse::<Option<Token![,]>>()?;
                    Ok(parse_quote_spanned!(span=> (match (#value) { #pattern #guard => true, _ => false })))
                })?;
                self.expr(expr)
            }
            "cfg" => Ok(super::expressions::constant("", call)),
            "print" | "println" => self.print(call, arguments()?, name == "println", expr),
            // The original reports this.
            "local" => Ok(quote!(loop {})),
            _ => Err(Error::new_spanned(
                call,
                "kernels cannot see into this macro; write its code out, or use a `#[function]`",
            )),
        }
    }

    fn print(
        &mut self,
        call: &Macro,
        mut arguments: Vec<Expr>,
        newline: bool,
        expr: &mut Expr,
    ) -> Result<TokenStream> {
        let refusal = || {
            Error::new_spanned(
                call,
                "kernels print numbers with `{}`, `{name}` or `{:.3}`, in a literal format",
            )
        };
        let format = match text_of(arguments.first()).cloned() {
            Some(format) => format,
            None if arguments.is_empty() => LitStr::new("", call.span()),
            None => return Err(refusal()),
        };
        arguments.drain(..arguments.len().min(1));

        let (mut fragments, mut next, whole) =
            (Vec::new(), 0usize, format.value() + if newline { "\n" } else { "" });
        let mut rest = &whole[..];
        while let Some(brace) = rest.find(['{', '}']) {
            let escaped = rest[brace + 1..].starts_with(&rest[brace..=brace]);
            let text = &rest[..brace + usize::from(escaped)];
            fragments.push(quote!(__usm::Fragment::Text(#text)));
            if escaped {
                rest = &rest[brace + 2..];
                continue;
            }
            let (field, after) = rest[brace + 1..].split_once('}').ok_or_else(refusal)?;
            let (which, style) = field.split_once(':').unwrap_or((field, ""));
            let decimals = match style.trim_end_matches('?') {
                "" => None,
                style => Some(
                    style
                        .strip_prefix('.')
                        .and_then(|n| n.parse::<usize>().ok())
                        .ok_or_else(refusal)?,
                ),
            };
            let index = if which.is_empty() {
                next += 1;
                next - 1
            } else if let Ok(index) = which.parse() {
                index
            } else {
                let mut name: Ident = syn::parse_str(which).map_err(|_| refusal())?;
                name.set_span(format.span());
                arguments.push(syn::parse_quote!(#name));
                arguments.len() - 1
            };
            let decimals = optional(decimals);
            fragments.push(quote!(__usm::Fragment::Argument(#index, #decimals)));
            rest = after;
        }
        fragments.push(quote!(__usm::Fragment::Text(#rest)));
        if arguments.iter().any(|argument| matches!(argument, Expr::Assign(_))) {
            return Err(refusal());
        }
        let (fragments, trees) = (list(fragments), self.exprs(&mut arguments)?);
        *expr = Expr::Verbatim(quote!(({ #(let _ = #arguments;)* })));
        Ok(node_at(call.path.span(), quote!(Print(#fragments, #trees))))
    }
}
