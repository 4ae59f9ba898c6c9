//! Patterns, and the variables that they declare.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Lit, Pat, RangeLimits, Result, Token, UnOp};

use super::calls::is_capitalised;
use super::constants::constant;
use super::{Writer, field_name, list, optional};

/// The variables of one pattern.
struct Bindings {
    found: Vec<Ident>,
    /// Whether the pattern may fail to match, so that a name in it may be a constant.
    refutable: bool,
}

/// The variant of `Option` or `Result` with this name.
pub(super) fn variant_path(name: &str) -> TokenStream {
    match name {
        "Some" => quote!(::core::option::Option::Some),
        "None" => quote!(::core::option::Option::None),
        "Ok" => quote!(::core::result::Result::Ok),
        _ => quote!(::core::result::Result::Err),
    }
}

fn last_word(path: &syn::Path) -> String {
    path.segments[path.segments.len() - 1].ident.unraw().to_string()
}

fn keep(pattern: TokenStream) -> TokenStream {
    quote!(::usm::__private::keep(::usm::__private::Pattern::#pattern))
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(binding) => binding.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

/// A float is rounded once, from its digits, to whichever type it is matched with.
fn float(digits: &str, negated: bool) -> Result<TokenStream> {
    let sign = if negated { -1.0 } else { 1.0 };
    let unreadable = |error| Error::new(proc_macro2::Span::call_site(), error);
    let single =
        Literal::u32_suffixed((sign as f32 * digits.parse::<f32>().map_err(unreadable)?).to_bits());
    let double =
        Literal::u64_suffixed((sign * digits.parse::<f64>().map_err(unreadable)?).to_bits());
    Ok(quote!(::usm::__private::Bound::Float(#single, #double)))
}

fn bound(value: &Expr) -> Result<TokenStream> {
    let (sign, literal) = match value {
        Expr::Group(inner) => return bound(&inner.expr),
        Expr::Lit(literal) => (None, &literal.lit),
        Expr::Unary(syn::ExprUnary { op: UnOp::Neg(minus), expr, .. })
            if let Expr::Lit(literal) = &**expr =>
        {
            (Some(minus), &literal.lit)
        }
        _ => {
            let value = constant(quote!(const { #value }));
            return Ok(quote!(::usm::__private::Bound::Constant(#value)));
        }
    };
    let integer = match literal {
        Lit::Int(number) if number.suffix().starts_with('f') => {
            return float(number.base10_digits(), sign.is_some());
        }
        Lit::Int(number) => number.base10_parse::<i128>()?,
        Lit::Byte(byte) => byte.value().into(),
        Lit::Bool(truth) => truth.value.into(),
        Lit::Float(number) => return float(number.base10_digits(), sign.is_some()),
        _ => return Err(Error::new_spanned(value, "kernels have no text; match on numbers")),
    };
    Ok(quote!(::usm::__private::Bound::Integer(#sign #integer)))
}

impl Writer {
    /// Builds a pattern, and brings its variables into scope.
    pub(super) fn declare(&mut self, pattern: &Pat, refutable: bool) -> Result<TokenStream> {
        self.declare_names(pattern, refutable).map(|(tree, _)| tree)
    }

    /// The same, and the variables too.
    pub(super) fn declare_names(
        &mut self,
        pattern: &Pat,
        refutable: bool,
    ) -> Result<(TokenStream, Vec<Ident>)> {
        let mut bindings = Bindings { found: Vec::new(), refutable };
        let tree = self.pattern(pattern, &mut bindings)?;
        // The tree names each variable, so rustc says which of these are the same one. If a name is
        // really a constant's, this does not compile.
        for name in &bindings.found {
            let number = self.number();
            self.statements.extend(quote!(let #name = ::usm::__private::Local(#number);));
            self.locals.push(name.unraw());
        }
        Ok((self.pin_as(quote!(patterns), tree), bindings.found))
    }

    /// A variant's tree. A `match` of it and the other variant is complete only if it is the one that
    /// it is spelt as.
    fn variant_pattern(
        &mut self,
        path: &impl ToTokens,
        name: &str,
        inner: Option<TokenStream>,
    ) -> TokenStream {
        let [some, none, ok, err] = ["Some", "None", "Ok", "Err"].map(variant_path);
        let (option, result) =
            (quote!(#some(loop {})), quote!(if true { #ok(loop {}) } else { #err(loop {}) }));
        let (value, patterns) = match name {
            "Some" => (option, quote!(#path(..) | #none)),
            "None" => (option, quote!(#path | #some(..))),
            "Ok" => (result, quote!(#path(..) | #err(..))),
            _ => (result, quote!(#path(..) | #ok(..))),
        };
        self.confirm(quote_spanned!(path.span()=> match &(#value) { #patterns => {} }));
        let (first, inner) = (matches!(name, "Some" | "Ok"), optional(inner));
        quote!(Variant(#first, #inner))
    }

    fn pattern(&mut self, pattern: &Pat, bindings: &mut Bindings) -> Result<TokenStream> {
        let equal = |value: Expr| bound(&value).map(|value| quote!(Equal(#value)));
        Ok(keep(match pattern {
            Pat::Wild(_) | Pat::Rest(_) => quote!(Any),
            Pat::Paren(inner) => return self.pattern(&inner.pat, bindings),
            Pat::Ident(name) if name.ident.unraw() == "None" => {
                self.variant_pattern(&name.ident, "None", None)
            }
            Pat::Path(path) if last_word(&path.path) == "None" => {
                self.variant_pattern(path, "None", None)
            }
            Pat::Ident(name)
                if bindings.refutable
                    && name.to_token_stream().into_iter().count() == 1
                    && is_capitalised(&name.ident)
                    && !self.locals.contains(&name.ident.unraw()) =>
            {
                equal(syn::parse_quote!(#name))?
            }
            Pat::Ident(binding) => {
                let (local, by_ref) = (&binding.ident, binding.by_ref.is_some());
                bindings.found.push(local.clone());
                let name = local.unraw().to_string();
                let name =
                    name.strip_prefix("__usm").map_or(&*name, |own| own.trim_start_matches('_'));
                let mutable = binding.mutability.is_some() && !by_ref;
                let inner = optional(
                    binding
                        .subpat
                        .as_ref()
                        .map(|(_, inner)| self.pattern(inner, bindings))
                        .transpose()?,
                );
                quote!(Bind { local: #local, name: #name, by_ref: #by_ref, mutable: #mutable, inner: #inner })
            }
            Pat::Lit(literal) => equal(Expr::Lit(literal.clone()))?,
            Pat::Path(path) => equal(Expr::Path(path.clone()))?,
            Pat::Range(range) => {
                let start = optional(range.start.as_deref().map(bound).transpose()?);
                let end = optional(range.end.as_deref().map(bound).transpose()?);
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                quote!(Range(#start, #end, #inclusive))
            }
            Pat::Reference(reference) => {
                let inner = self.pattern(&reference.pat, bindings)?;
                quote!(Deref(#inner))
            }
            Pat::Or(choice) => {
                let cases = list(
                    choice
                        .cases
                        .iter()
                        .map(|case| self.pattern(case, bindings))
                        .collect::<Result<Vec<_>>>()?,
                );
                quote!(Or(#cases))
            }
            Pat::Tuple(tuple) => self.sequence(&tuple.elems, bindings)?,
            Pat::Slice(slice) => self.sequence(&slice.elems, bindings)?,
            Pat::TupleStruct(tuple) => match &*last_word(&tuple.path) {
                name @ ("Some" | "Ok" | "Err") => {
                    let inner = tuple.elems.iter().find(|inner| !matches!(inner, Pat::Rest(_)));
                    let inner = inner.map(|inner| self.pattern(inner, bindings)).transpose()?;
                    self.variant_pattern(&tuple.path, name, inner)
                }
                _ => self.sequence(&tuple.elems, bindings)?,
            },
            Pat::Struct(structure)
                if let name @ ("Some" | "None" | "Ok" | "Err") = &*last_word(&structure.path) =>
            {
                let inner =
                    structure.fields.first().map(|field| self.pattern(&field.pat, bindings));
                self.variant_pattern(&structure.path, name, inner.transpose()?)
            }
            Pat::Struct(structure) => {
                let mut fields = Vec::new();
                for field in &structure.fields {
                    let (name, inner) =
                        (field_name(&field.member), self.pattern(&field.pat, bindings)?);
                    fields.push(quote!((#name, #inner)));
                }
                let fields = list(fields);
                quote!(Struct(#fields))
            }
            _ => {
                return Err(Error::new_spanned(
                    pattern,
                    "kernels do not support this kind of pattern; write it out",
                ));
            }
        }))
    }

    fn sequence(
        &mut self,
        parts: &Punctuated<Pat, Token![,]>,
        bindings: &mut Bindings,
    ) -> Result<TokenStream> {
        let mut before =
            parts.iter().map(|part| self.pattern(part, bindings)).collect::<Result<Vec<_>>>()?;
        let mut after =
            before.split_off(parts.iter().position(is_rest).unwrap_or(parts.len())).into_iter();
        let (before, rest) = (list(before), optional(after.next()));
        let after = list(after);
        Ok(quote!(Sequence(#before, #rest, #after)))
    }
}
