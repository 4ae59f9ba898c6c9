//! What only the user's file can tell a macro.

use syn::Ident;

/// The source of a span's file, before the span and from it on.
pub(crate) fn source_around(span: proc_macro::Span) -> Option<(String, String)> {
    let mut source = std::fs::read_to_string(span.local_file()?).ok()?;
    let line: usize = source.split_inclusive('\n').take(span.line() - 1).map(str::len).sum();
    let after = source.split_off(line + source[line..].char_indices().nth(span.column() - 1)?.0);
    Some((source, after))
}

/// Whether the file of `name` has `text`, and after it what passes a test.
fn follows(name: &Ident, text: &str, test: impl Fn(&str) -> bool) -> bool {
    source_around(name.span().unwrap())
        .is_some_and(|(before, after)| (before + &after).split(text).skip(1).any(test))
}

/// Whether the file of a trait has an `impl` of it for a slice.
pub(crate) fn is_for_a_slice(name: &Ident) -> bool {
    follows(name, &format!(" {name} for ["), |rest| {
        rest.chars().find(|&c| c == '{' || c == ';') == Some('{')
    })
}

/// Whether the file of a name imports something else under it.
pub(crate) fn is_renamed(name: &Ident) -> bool {
    follows(name, &format!(" as {name}"), |rest| rest.starts_with([',', ';', '}']))
}
