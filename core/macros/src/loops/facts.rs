//! What syntax shows of an expression.
//!
//! A function that is given only plain values has no effect, and gives the same result for the same
//! values. The compiler knows the exceptions, and a kernel with one does not run as loops.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Expr, Ident, UnOp};

use super::Cutter;

/// The methods of an `NdItem` whose result is the same for all members.
const UNIFORM: [&str; 6] =
    ["group_id", "group_count", "local_size", "global_size", "size", "__stride"];

/// The methods that are no more work than loading their result.
const CHEAP: &str = "id size global_id global_size local_id local_size group_id group_count sub_group \
    __share __stride len is_empty shape min max wrapping_add wrapping_sub wrapping_mul";

/// What is known of a value's type.
#[derive(Clone, Default)]
pub(super) enum Sort {
    /// Nothing can be changed through it, and what can be read through it does not change.
    Plain,
    /// A reference to a slice or an array of such values.
    Slice,
    Grid,
    Item,
    SubGroup,
    /// A reference to a cell, or to cells. The tokens are an expression that says whether they are
    /// local memory.
    Cells(TokenStream),
    #[default]
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) struct Facts {
    /// Whether it has no effect but on the work-item's own variables, and reads nothing that others
    /// change.
    pub(super) is_pure: bool,
    /// It is pure, and the same for all members.
    pub(super) is_uniform: bool,
    /// It names no mutable variable.
    pub(super) is_stable: bool,
}

impl Facts {
    pub(super) const NONE: Self = Self { is_pure: false, is_uniform: false, is_stable: false };
}

/// A word that may be a variable.
pub(super) struct Word {
    pub(super) name: Ident,
    /// The method or the field that follows it.
    member: Option<String>,
    pub(super) is_indexed: bool,
    /// Whether it is the name of a macro that is called.
    pub(super) is_macro: bool,
}

/// All the words of some code but methods and fields, with those that a format string captures.
pub(super) fn words(code: &TokenStream) -> Vec<Word> {
    let tokens = Vec::from_iter(code.clone());
    let is = |at: usize, symbol: char| matches!(tokens.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == symbol);
    let is_dot = |at: usize| {
        let is_joined = |at| matches!(tokens.get(at), Some(TokenTree::Punct(own)) if own.as_char() == '.' && own.spacing() == Spacing::Joint);
        is(at, '.') && !is_joined(at.wrapping_sub(1)) && !(is_joined(at) && is(at + 1, '.'))
    };
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => found.extend(words(&group.stream())),
            TokenTree::Ident(name) if !is_dot(at.wrapping_sub(1)) => found.push(Word {
                name: name.clone(),
                member: tokens.get(at + 2).filter(|_| is_dot(at + 1)).map(ToString::to_string),
                is_indexed: matches!(tokens.get(at + 1), Some(TokenTree::Group(own)) if own.delimiter() == Delimiter::Bracket),
                is_macro: is(at + 1, '!') && matches!(tokens.get(at + 2), Some(TokenTree::Group(_))),
            }),
            TokenTree::Literal(text) if text.to_string().contains('{') => {
                let is_apart = |letter: char| !letter.is_alphanumeric() && letter != '_';
                let (span, text) = (text.span(), text.to_string());
                let names = text.split(is_apart).filter_map(|word| syn::parse_str::<Ident>(word).ok());
                found.extend(names.map(|mut name| {
                    name.set_span(span);
                    Word { name, member: None, is_indexed: false, is_macro: false }
                }));
            }
            _ => {}
        }
    }
    found
}

pub(super) fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(inner) => bare(&inner.expr),
        Expr::Paren(inner) => bare(&inner.expr),
        other => other,
    }
}

pub(super) fn name_of(expr: &Expr) -> Option<&Ident> {
    match bare(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// What a place is a part of, and the indices that lead from there to it.
pub(super) fn root_of(place: &Expr) -> (&Expr, Vec<&Expr>) {
    match bare(place) {
        Expr::Field(field) => root_of(&field.base),
        Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr, .. }) => root_of(expr),
        Expr::Index(index) => {
            let (root, mut indices) = root_of(&index.expr);
            indices.push(&index.index);
            (root, indices)
        }
        root => (root, Vec::new()),
    }
}

/// The sort of a variable, or of a part of one or a reference to that, where the variable's decides it.
pub(super) fn inherited(expr: &Expr, sort_of: &dyn Fn(&Ident) -> Sort) -> Sort {
    match bare(expr) {
        Expr::Path(_) => name_of(expr).map(sort_of).unwrap_or_default(),
        Expr::MethodCall(call) if call.method == "sub_group" => {
            match inherited(&call.receiver, sort_of) {
                Sort::Item => Sort::SubGroup,
                _ => Sort::Unknown,
            }
        }
        Expr::Reference(to) if to.mutability.is_none() && name_of(&to.expr).is_none() => {
            inherited(&to.expr, sort_of)
        }
        Expr::Index(part) => match (inherited(&part.expr, sort_of), bare(&part.index)) {
            (sort @ Sort::Cells(_), _) | (sort @ Sort::Slice, Expr::Range(_)) => sort,
            _ => Sort::Unknown,
        },
        Expr::Field(part) => match inherited(&part.base, sort_of) {
            sort @ Sort::Cells(_) => sort,
            _ => Sort::Unknown,
        },
        _ => Sort::Unknown,
    }
}

/// Whether computing it again is no more work than keeping it. That also shows the optimiser how an
/// index depends on the member.
pub(super) fn is_cheap(expr: &Expr) -> bool {
    use syn::BinOp::{Div, Rem};
    match bare(expr) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(own) => {
            !matches!(own.op, Div(_) | Rem(_)) && is_cheap(&own.left) && is_cheap(&own.right)
        }
        Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. }) => is_cheap(expr),
        Expr::Reference(to) => {
            let (root, indices) = root_of(&to.expr);
            to.mutability.is_none() && is_cheap(root) && indices.into_iter().all(is_cheap)
        }
        Expr::Index(part) => is_cheap(&part.expr) && matches!(bare(&part.index), Expr::Lit(_)),
        Expr::Range(range) => range.start.iter().chain(&range.end).all(|end| is_cheap(end)),
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
            elems.iter().all(is_cheap)
        }
        Expr::MethodCall(call) => {
            CHEAP.split_whitespace().any(|name| call.method == name)
                && is_cheap(&call.receiver)
                && call.args.iter().all(is_cheap)
        }
        _ => false,
    }
}

impl Cutter {
    /// Goes by the words alone, and so takes an inner variable for an outer one of its name.
    pub(super) fn facts(&self, code: &impl ToTokens) -> Facts {
        let mut facts = Facts { is_pure: true, is_uniform: true, is_stable: true };
        for Word { name, member, is_macro, .. } in words(&code.to_token_stream()) {
            let text = name.unraw().to_string();
            let is_harmless = ["matches", "cfg", "if", "while", "in", "match"].contains(&&*text);
            facts.is_pure &= name != "unsafe" && (!is_macro || is_harmless);
            let Some(variable) = self.variables.find(&name) else { continue };
            let member = member.as_deref().unwrap_or_default();
            facts.is_stable &= !variable.is_mutable;
            facts.is_uniform &= match variable.sort {
                Sort::Item => UNIFORM.contains(&member),
                _ => variable.is_uniform,
            };
            facts.is_pure &= match variable.sort {
                Sort::Cells(_) => member == "len",
                Sort::Unknown => false,
                _ => member != "fence",
            };
        }
        Facts { is_uniform: facts.is_uniform && facts.is_pure, ..facts }
    }

    /// The facts and the sort of an expression's value.
    pub(super) fn describe(&self, expr: &Expr) -> (Facts, Sort) {
        let sort = inherited(expr, &|name| self.variables.sort_of(name));
        if let Sort::Cells(_) = sort {
            // Naming cells does not read them.
            let place = if let Expr::Reference(to) = bare(expr) { &to.expr } else { expr };
            let (root, indices) = root_of(place);
            let root = name_of(root).and_then(|name| self.variables.find(name));
            let facts = self.facts(&quote::quote!(#(#indices,)*));
            let is_uniform = facts.is_uniform && root.is_some_and(|root| root.is_uniform);
            return (Facts { is_uniform, is_pure: facts.is_pure && root.is_some(), ..facts }, sort);
        }
        let facts = self.facts(expr);
        (facts, if facts.is_pure && matches!(sort, Sort::Unknown) { Sort::Plain } else { sort })
    }
}
