//! Patterns, and the variables that they declare.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, Lit, Pat, RangeLimits, Result, Token, UnOp};

use super::expressions::constant;
use super::{Writer, list, optional};

/// The variables of one pattern, each with its number.
struct Bindings {
    found: Vec<(Ident, u32)>,
    /// Whether the pattern may fail to match, so that a name in it may be a constant.
    refutable: bool,
}

fn keep(pattern: TokenStream) -> TokenStream {
    quote!(__usm::keep(__usm::Pattern::#pattern))
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(binding) => binding.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

fn bound(value: &Expr) -> Result<TokenStream> {
    let (sign, literal) = match value {
        Expr::Lit(literal) => (None, &literal.lit),
        Expr::Unary(syn::ExprUnary { op: UnOp::Neg(minus), expr, .. })
            if let Expr::Lit(literal) = &**expr =>
        {
            (Some(minus), &literal.lit)
        }
        _ => {
            let value = constant("", quote!(const { #value }));
            return Ok(quote!(__usm::Bound::Constant(#value)));
        }
    };
    let integer = match literal {
        Lit::Int(number) => number.base10_parse::<i128>()?,
        Lit::Byte(byte) => byte.value().into(),
        Lit::Bool(truth) => truth.value.into(),
        Lit::Float(number) => {
            let single = Literal::u32_suffixed(number.base10_parse::<f32>()?.to_bits());
            let double = Literal::u64_suffixed(number.base10_parse::<f64>()?.to_bits());
            return Ok(
                quote!(__usm::Bound::Float(#sign f32::from_bits(#single), #sign f64::from_bits(#double))),
            );
        }
        _ => return Err(Error::new_spanned(value, "kernels have no text; match on numbers")),
    };
    Ok(quote!(__usm::Bound::Integer(#sign #integer)))
}

impl Writer {
    /// Builds a pattern, and brings its variables into scope.
    pub(super) fn declare(&mut self, pattern: &Pat, refutable: bool) -> Result<TokenStream> {
        let mut bindings = Bindings { found: Vec::new(), refutable };
        let tree = self.pattern(pattern, &mut bindings)?;
        for (name, number) in bindings.found {
            // If the name is really a constant's, this does not compile.
            self.statements.extend(quote!(let #name = __usm::Local(#number);));
            self.locals.push(name.to_string());
        }
        Ok(tree)
    }

    fn pattern(&mut self, pattern: &Pat, bindings: &mut Bindings) -> Result<TokenStream> {
        let equal = |value: Expr| bound(&value).map(|value| quote!(Equal(#value)));
        Ok(keep(match pattern {
            Pat::Wild(_) | Pat::Rest(_) => quote!(Any),
            Pat::Paren(inner) => return self.pattern(&inner.pat, bindings),
            Pat::Ident(name) if name.ident == "None" => {
                quote!(Variant(false, ::core::option::Option::None))
            }
            Pat::Path(path)
                if path.path.segments.last().is_some_and(|last| last.ident == "None") =>
            {
                quote!(Variant(false, ::core::option::Option::None))
            }
            Pat::Ident(name)
                if bindings.refutable
                    && name.to_token_stream().into_iter().count() == 1
                    && name.ident.to_string().starts_with(char::is_uppercase) =>
            {
                equal(syn::parse_quote!(#name))?
            }
            Pat::Ident(binding) => {
                let known = bindings
                    .found
                    .iter()
                    .find(|(name, _)| *name == binding.ident)
                    .map(|(_, number)| *number);
                let number = known.unwrap_or_else(|| self.number());
                bindings.found.extend(known.is_none().then(|| (binding.ident.clone(), number)));
                let (name, by_ref) = (
                    binding.ident.unraw().to_string().replace("__usm_", ""),
                    binding.by_ref.is_some(),
                );
                let mutable = binding.mutability.is_some() && !by_ref;
                let inner = optional(
                    binding
                        .subpat
                        .as_ref()
                        .map(|(_, inner)| self.pattern(inner, bindings))
                        .transpose()?,
                );
                quote!(Bind { local: __usm::Local(#number), name: #name, by_ref: #by_ref, mutable: #mutable, inner: #inner })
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
            Pat::TupleStruct(tuple) => {
                match tuple.path.segments.last().map(|last| last.ident.to_string()).as_deref() {
                    Some(name @ ("Some" | "Ok" | "Err")) => {
                        let first = name != "Err";
                        let inner = optional(
                            tuple
                                .elems
                                .first()
                                .map(|inner| self.pattern(inner, bindings))
                                .transpose()?,
                        );
                        quote!(Variant(#first, #inner))
                    }
                    _ => self.sequence(&tuple.elems, bindings)?,
                }
            }
            Pat::Struct(structure) => {
                let mut fields = Vec::new();
                for field in &structure.fields {
                    let (name, inner) = (
                        field.member.to_token_stream().to_string(),
                        self.pattern(&field.pat, bindings)?,
                    );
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
