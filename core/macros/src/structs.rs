//! What the derives find out about a struct, beyond its fields' types.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, DataStruct, Path, Result, Token, Visibility};

/// Computes the path of the module in which `x.field` is surely this field. Where it is out of sight,
/// rustc looks for one of its name through `Deref`.
pub(crate) fn visible_in(vis: &Visibility) -> TokenStream {
    let reach = match vis {
        Visibility::Public(_) => quote!(Words(0)),
        Visibility::Inherited => quote!(Above(0)),
        Visibility::Restricted(to) => {
            let words = Vec::from_iter(to.path.segments.iter().map(|word| word.ident.to_string()));
            let count = |word: &str| words.iter().filter(|own| *own == word).count();
            let (len, up, same) = (words.len(), count("super"), count("self"));
            let levels = up.saturating_sub(len - up - same);
            if up + same == 0 { quote!(Words(#len)) } else { quote!(Above(#levels)) }
        }
    };
    quote!({
        use ::usm::__private::NoDeref as _;
        let __usm_derefs = ::usm::__private::DerefTest::<Self>::DEREFS;
        ::usm::__private::Visibility::#reach.within(::core::module_path!(), __usm_derefs)
    })
}

/// The source of a span's file, before the span and from it on.
fn source_around(span: proc_macro::Span) -> Option<(String, String)> {
    let mut source = std::fs::read_to_string(span.local_file()?).ok()?;
    let line: usize = source.split_inclusive('\n').take(span.line() - 1).map(str::len).sum();
    let after = source.split_off(line + source[line..].char_indices().nth(span.column() - 1)?.0);
    Some((source, after))
}

fn lists_clone(list: ParseStream<'_>) -> Result<bool> {
    let paths = Punctuated::<Path, Token![,]>::parse_terminated(list)?;
    Ok(paths.iter().any(|path| path.segments.last().is_some_and(|last| last.ident == "Clone")))
}

/// Whether `Clone` is derived, and so only copies. rustc does not show a derive the others, and no
/// trait tells, so this reads the source. Where it cannot, the answer is the safe no.
pub(crate) fn derives_clone(data: &DataStruct) -> bool {
    /// How many lines above a struct are searched.
    const ATTRIBUTES: usize = 40;

    let beside_this_derive =
        source_around(proc_macro::Span::call_site()).and_then(|(before, after)| {
            let list = [before.rsplit_once("derive(")?.1, after.split_once(')')?.0].concat();
            lists_clone.parse_str(&list).ok()
        });
    let in_head = |head: ParseStream<'_>| {
        let (attrs, _) = (head.call(Attribute::parse_outer)?, head.parse::<Visibility>()?);
        let mut derives = attrs.iter().filter(|attr| attr.path().is_ident("derive"));
        Ok(derives.any(|attr| attr.parse_args_with(lists_clone).unwrap_or(false)))
    };
    beside_this_derive == Some(true)
        || source_around(data.struct_token.span.unwrap()).is_some_and(|(before, _)| {
            let lines = before.rmatch_indices('\n').map(|(at, _)| at).chain([0]);
            lines.take(ATTRIBUTES).any(|start| in_head.parse_str(&before[start..]).unwrap_or(false))
        })
}
