//! Streams of tokens, before they are parsed.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::{Expr, Pat};

fn is(token: Option<&TokenTree>, symbols: &str) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if symbols.contains(punct.as_char()))
}

/// Puts real parentheses around each `$e` from a `macro_rules!` that needs them.
///
/// Such a fragment arrives in an invisible group, which rustc ignores in what we return. With
/// `1 + 2` for `$e`, the host would then compute `x * $e` as `x * 1 + 2`.
pub(crate) fn regroup(stream: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(stream);
    let regrouped = tokens.iter().enumerate().map(|(at, token)| -> TokenStream {
        let before = |back| tokens.get(at.wrapping_sub(back));
        let is_attribute = is(before(1), "#") || is(before(2), "#") && is(before(1), "!");
        let group = match token {
            TokenTree::Group(group) if !is_attribute => group,
            other => return other.clone().into(),
        };
        let (inside, mut span) = (regroup(group.stream()), group.span());
        let mut delimiter = group.delimiter();
        if delimiter == Delimiter::None {
            // In a group, a statement would be parsed as the `let` of a condition.
            if inside.clone().into_iter().next().is_some_and(|first| first.to_string() == "let") {
                let end = (!is(tokens.get(at + 1), ";")).then(|| quote!(;));
                return quote!(#inside #end);
            }
            delimiter = delimiter_of(&inside, before(1), &tokens[at + 1..]);
            if delimiter != Delimiter::None {
                span = Span::call_site().located_at(span);
            }
        }
        let mut group = Group::new(delimiter, inside);
        group.set_span(span);
        TokenTree::from(group).into()
    });
    regrouped.collect()
}

/// What keeps a fragment in one piece. Parentheses are as good around a type or a pattern.
fn delimiter_of(
    fragment: &TokenStream,
    before: Option<&TokenTree>,
    after: &[TokenTree],
) -> Delimiter {
    let Ok(expr) = syn::parse2::<Expr>(fragment.clone()) else {
        return match Pat::parse_multi_with_leading_vert.parse2(fragment.clone()) {
            Ok(Pat::Or(_) | Pat::Range(_) | Pat::Reference(_)) => Delimiter::Parenthesis,
            Ok(Pat::Ident(name)) if name.subpat.is_some() && is(after.first(), "|") => {
                Delimiter::Parenthesis
            }
            _ => Delimiter::None,
        };
    };
    let may_be_generic_argument =
        is(before, "<") && is(after.first(), ">,") || is(before, ",") && is(after.first(), ">");
    let has_method = is(after.first(), ".") && matches!(after.get(1), Some(TokenTree::Ident(_)));
    match expr {
        // A range pattern takes no parentheses around its ends.
        Expr::Unary(unary) if matches!(*unary.expr, Expr::Lit(_)) && !has_method => Delimiter::None,
        Expr::Range(syn::ExprRange { start: None, end: None, .. })
        | Expr::Array(_)
        | Expr::Block(_)
        | Expr::Call(_)
        | Expr::Group(_)
        | Expr::Infer(_)
        | Expr::Macro(_)
        | Expr::Paren(_)
        | Expr::Path(_)
        | Expr::Repeat(_)
        | Expr::Tuple(_) => Delimiter::None,
        Expr::Lit(_) if !(has_method && fragment.to_string().starts_with('-')) => Delimiter::None,
        Expr::Binary(_) | Expr::Cast(_) if may_be_generic_argument => Delimiter::Brace,
        _ => Delimiter::Parenthesis,
    }
}

/// The start of a name that no identifier in `code` has.
pub(crate) fn unused_prefix(code: &impl ToTokens) -> String {
    let (text, mut prefix) = (code.to_token_stream().to_string(), String::from("__usm_"));
    while text.contains(&prefix) {
        prefix.push('_');
    }
    prefix
}

/// `code`, as if the macro had written it. rustc then blames the user for nothing that starts so.
pub(crate) fn disown(code: &impl ToTokens) -> TokenStream {
    let disowned = code.to_token_stream().into_iter().map(|mut token| {
        token.set_span(Span::call_site());
        token
    });
    disowned.collect()
}

/// Where `code` first has one of these words.
pub(crate) fn mentions(code: &TokenStream, words: &[&str]) -> Option<Span> {
    code.clone().into_iter().find_map(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), words),
        TokenTree::Ident(word) if words.contains(&&*word.to_string()) => Some(word.span()),
        _ => None,
    })
}

/// `code`, with `replacement` in the place of a word.
pub(crate) fn replace(code: TokenStream, word: &str, replacement: &TokenStream) -> TokenStream {
    let replaced = code.into_iter().map(|token| match token {
        TokenTree::Group(group) => {
            let mut new = Group::new(group.delimiter(), replace(group.stream(), word, replacement));
            new.set_span(group.span());
            new.into_token_stream()
        }
        TokenTree::Ident(own) if own == word => replacement.clone(),
        other => other.into(),
    });
    replaced.collect()
}
