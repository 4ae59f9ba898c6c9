//! `print!` and `println!`. A device records the values, and the host formats them later, with the
//! user's own format string.

use quote::quote;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, LitStr, Macro, Result};
use usm_syntax::Expr as Tree;

use super::macros::text_of;
use super::{Writer, at};

/// The arguments of a format.
#[derive(Default)]
struct Arguments {
    values: Vec<Expr>,
    /// The name of each, if it has one; and whether it is a width or a precision.
    roles: Vec<(Option<Ident>, bool)>,
    /// The position that the next `{}` takes.
    next: usize,
}

impl Arguments {
    fn push(&mut self, name: Option<Ident>, value: Expr) {
        self.values.push(value);
        self.roles.push((name, false));
    }

    /// Notes the use of an argument, which `format` names by a word, a position or nothing.
    fn refer(&mut self, which: &str, is_count: bool, format: &LitStr) -> Option<()> {
        let index = if which.is_empty() {
            self.next += 1;
            self.next - 1
        } else if let Ok(index) = which.parse() {
            index
        } else {
            let mut name: Ident = syn::parse_str(which).ok()?;
            name.set_span(format.span());
            let known = self.roles.iter().position(|(own, _)| own.as_ref() == Some(&name));
            known.unwrap_or_else(|| {
                self.push(Some(name.clone()), syn::parse_quote!(#name));
                self.roles.len() - 1
            })
        };
        self.roles.get_mut(index)?.1 |= is_count;
        Some(())
    }

    /// Goes through the fields of `format`, and adds the variables that they capture.
    fn scan(&mut self, format: &LitStr) -> Option<()> {
        let text = format.value();
        let mut rest = &text[..];
        while let Some((_, after)) = rest.split_once('{') {
            if let Some(after) = after.strip_prefix('{') {
                rest = after;
                continue;
            }
            let (field, after) = after.split_once('}')?;
            let (which, style) = field.split_once(':').unwrap_or((field, ""));
            // A character that fills may be anything, and comes before the alignment.
            let style = style.rsplit(['<', '^', '>']).next()?;
            if style.contains(".*") {
                self.refer("", true, format)?;
            }
            for count in style.split_inclusive('$').filter_map(|part| part.strip_suffix('$')) {
                let word = count.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
                // A zero in front asks for padding with zeros.
                let word = word.strip_prefix('0').filter(|rest| !rest.is_empty()).unwrap_or(word);
                self.refer(word, true, format)?;
            }
            self.refer(which.trim(), false, format)?;
            rest = after;
        }
        Some(())
    }
}

impl Writer {
    pub(super) fn print(
        &mut self,
        call: &Macro,
        given: Vec<Expr>,
        newline: bool,
        expr: &mut Expr,
    ) -> Result<Tree> {
        let refusal = || Error::new_spanned(call, "kernels print numbers, with a literal format");
        let format = match text_of(given.first()) {
            Some(format) => format.clone(),
            None if given.is_empty() => LitStr::new("", call.span()),
            None => return Err(refusal()),
        };
        let mut arguments = Arguments::default();
        for argument in given.into_iter().skip(1) {
            match argument {
                Expr::Assign(named) => {
                    let name = &named.left;
                    arguments.push(Some(syn::parse2(quote!(#name))?), *named.right);
                }
                value => arguments.push(None, value),
            }
        }
        arguments.scan(&format).ok_or_else(refusal)?;

        let Arguments { mut values, roles, .. } = arguments;
        let (trees, printed) =
            (self.exprs(&mut values)?, self.fresh(proc_macro2::Span::call_site()));
        let typed = values.iter().zip(&roles).map(|(value, (_, is_count))| match is_count {
            true => quote!(let _: &::core::primitive::usize = &(#value);),
            false => quote!(let _ = #value;),
        });
        let passed = roles.iter().enumerate().map(|(index, (name, is_count))| {
            let (name, count) = (name.iter(), is_count.then(|| quote!(.count())));
            quote!(#(#name =)* #printed[#index] #count)
        });
        let end = if newline { "\n" } else { "" };
        let formatter = quote!(|#printed| ::usm::__private::text(::core::format_args!(#format, #(#passed),*), #end));
        let probe = self.probe(call.path.span());
        *expr = Expr::Verbatim(
            quote!(({ #(#typed)* ::usm::__private::formatter(#probe, #formatter); })),
        );
        Ok(at(call.path.span(), Tree::Print(self.ask(quote!(#probe)), trees)))
    }
}
