//! `print!` and `println!`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, LitStr, Macro, Result};

use super::macros::text_of;
use super::{Writer, list, node_at, optional};

impl Writer {
    pub(super) fn print(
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
            Some(format) if format.value().contains('\0') => {
                return Err(Error::new_spanned(
                    format,
                    "a device's text ends at a `\\0`; remove it",
                ));
            }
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
            fragments.push(quote!(::usm::__private::Fragment::Text(#text)));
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
            fragments.push(quote!(::usm::__private::Fragment::Argument(#index, #decimals)));
            rest = after;
        }
        fragments.push(quote!(::usm::__private::Fragment::Text(#rest)));
        if arguments.iter().any(|argument| matches!(argument, Expr::Assign(_))) {
            return Err(refusal());
        }
        let (fragments, trees) = (list(fragments), self.exprs(&mut arguments)?);
        *expr = Expr::Verbatim(quote!(({ #(let _ = #arguments;)* })));
        Ok(node_at(call.path.span(), quote!(Print(#fragments, #trees))))
    }
}
