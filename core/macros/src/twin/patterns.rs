//! Patterns, and the variables that they declare.

use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Pat, Path, RangeLimits, Result, Token};
use usm_syntax::{Bound, Id, Pattern};

use super::constants::literal;
use super::variables::is_same;
use super::{Writer, field_name};
use crate::names::is_capitalised;

/// A variable: its name, its id, and whether it is `mut`.
type Variable = (Ident, Id, bool);

/// The variables of one pattern.
struct Bindings {
    found: Vec<Variable>,
    /// Whether the pattern may fail to match, so that a name in it may be a constant.
    refutable: bool,
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(binding) => binding.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

/// Whether a path is spelt as `Type::Variant`.
fn is_variant(path: &Path) -> bool {
    match Vec::from_iter(path.segments.iter().map(|segment| &segment.ident))[..] {
        // These may be numbers to a kernel, and so are left to rustc as constants are.
        [.., owner, _] if ["Combine", "Ordering", "Scope"].iter().any(|own| owner == own) => false,
        [.., owner, name] => is_capitalised(owner) && name.to_string().contains(char::is_lowercase),
        _ => false,
    }
}

impl Writer {
    /// Builds a pattern, and brings its variables into scope.
    pub(super) fn declare(&mut self, pattern: &Pat, refutable: bool) -> Result<Pattern> {
        self.declare_names(pattern, refutable).map(|(tree, _)| tree)
    }

    /// The same, and the variables too.
    pub(super) fn declare_names(
        &mut self,
        pattern: &Pat,
        refutable: bool,
    ) -> Result<(Pattern, Vec<Variable>)> {
        let mut bindings = Bindings { found: Vec::new(), refutable };
        let tree = self.pattern(pattern, &mut bindings)?;
        for (name, id, is_mutable) in &bindings.found {
            self.introduce(name, *id, *is_mutable);
            if refutable {
                self.confirm(quote!(let #name = ::usm::__private::Variable;));
            }
        }
        Ok((tree, bindings.found))
    }

    fn bound(&mut self, value: &Expr) -> Result<Bound> {
        if let Some(literal) = literal(value) {
            return literal.map(Bound::Literal);
        }
        let mut copy = value.clone();
        let (question, _) = self.evaluate(&mut copy, true);
        self.confirm(quote!(let _ = #copy;));
        Ok(Bound::Constant(question))
    }

    /// A struct or a variant, which goes by its name. A `match` of one of the prelude's and of its
    /// opposite is complete only if it is the one that it is spelt as.
    fn named(&mut self, path: &Path, inner: Pattern) -> Pattern {
        let name = path.segments[path.segments.len() - 1].ident.unraw().to_string();
        let (option, result) = (quote!(::core::option::Option), quote!(::core::result::Result));
        let opposite = match &*name {
            "Some" => Some((quote!(#option<()>), quote!(#option::None))),
            "None" => Some((quote!(#option<()>), quote!(#option::Some(..)))),
            "Ok" => Some((quote!(#result<(), ()>), quote!(#result::Err(..)))),
            "Err" => Some((quote!(#result<(), ()>), quote!(#result::Ok(..)))),
            _ => None,
        };
        if let Some((ty, opposite)) = opposite.filter(|_| path.get_ident().is_some()) {
            // With braces, `None` would be looked for among types.
            let rest = (name != "None").then(|| quote!({ .. }));
            self.confirm(quote_spanned! {path.span()=>
                match ::usm::__private::value::<#ty>(::usm::__private::infer()) { #path #rest | #opposite => {} }
            });
        }
        // A struct may have any name, but no variant has this one.
        let is_renamed = path.get_ident().is_some_and(crate::source::is_renamed);
        Pattern::Named(if is_renamed { format!("… as {name}") } else { name }, inner.into())
    }

    fn pattern(&mut self, pattern: &Pat, bindings: &mut Bindings) -> Result<Pattern> {
        Ok(match pattern {
            Pat::Wild(_) | Pat::Rest(_) => Pattern::Any,
            Pat::Paren(inner) => return self.pattern(&inner.pat, bindings),
            Pat::Ident(name) if name.ident.unraw() == "None" => {
                self.named(&name.ident.clone().into(), Pattern::Any)
            }
            Pat::Path(path) if is_variant(&path.path) => self.named(&path.path, Pattern::Any),
            Pat::Ident(name)
                if bindings.refutable
                    && name.to_token_stream().into_iter().count() == 1
                    && is_capitalised(&name.ident)
                    && !self.is_variable(&name.ident) =>
            {
                Pattern::Equal(self.bound(&syn::parse_quote!(#name))?)
            }
            Pat::Ident(binding) => {
                let (ident, by_ref, mutable) =
                    (&binding.ident, binding.by_ref.is_some(), binding.mutability.is_some());
                let known =
                    bindings.found.iter().find(|(own, ..)| is_same(own, ident)).map(|own| own.1);
                let id = known.unwrap_or_else(|| Id(self.number()));
                bindings
                    .found
                    .extend(known.is_none().then(|| (ident.clone(), id, mutable && !by_ref)));
                let name = ident.unraw().to_string();
                let name = name
                    .strip_prefix("__usm")
                    .map_or(&*name, |own| own.trim_start_matches('_'))
                    .into();
                let inner = binding.subpat.as_ref().map(|(_, inner)| self.pattern(inner, bindings));
                Pattern::Bind { id, name, by_ref, mutable, inner: inner.transpose()?.map(Box::new) }
            }
            Pat::Lit(literal) => Pattern::Equal(self.bound(&Expr::Lit(literal.clone()))?),
            Pat::Path(path) => Pattern::Equal(self.bound(&Expr::Path(path.clone()))?),
            Pat::Range(range) => Pattern::Range(
                range.start.as_deref().map(|start| self.bound(start)).transpose()?,
                range.end.as_deref().map(|end| self.bound(end)).transpose()?,
                matches!(range.limits, RangeLimits::Closed(_)),
            ),
            Pat::Reference(reference) => {
                Pattern::Deref(self.pattern(&reference.pat, bindings)?.into())
            }
            Pat::Or(choice) => Pattern::Or(
                choice
                    .cases
                    .iter()
                    .map(|case| self.pattern(case, bindings))
                    .collect::<Result<_>>()?,
            ),
            Pat::Tuple(tuple) => self.sequence(&tuple.elems, bindings)?,
            Pat::Slice(slice) => self.sequence(&slice.elems, bindings)?,
            Pat::TupleStruct(tuple) => {
                let inner = self.sequence(&tuple.elems, bindings)?;
                self.named(&tuple.path, inner)
            }
            Pat::Struct(structure) => {
                let mut fields = Vec::new();
                for field in &structure.fields {
                    fields.push((field_name(&field.member), self.pattern(&field.pat, bindings)?));
                }
                self.named(&structure.path, Pattern::Fields(fields))
            }
            _ => {
                let message = "kernels do not support this kind of pattern; write it out";
                return Err(Error::new_spanned(pattern, message));
            }
        })
    }

    fn sequence(
        &mut self,
        parts: &Punctuated<Pat, Token![,]>,
        bindings: &mut Bindings,
    ) -> Result<Pattern> {
        let mut before =
            parts.iter().map(|part| self.pattern(part, bindings)).collect::<Result<Vec<_>>>()?;
        let mut after =
            before.split_off(parts.iter().position(is_rest).unwrap_or(parts.len())).into_iter();
        Ok(Pattern::Sequence(before, after.next().map(Box::new), after.collect()))
    }
}
