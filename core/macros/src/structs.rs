//! What the macros find out about a struct or an enum, beyond its fields' types.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Path, Result, Token, Visibility};

use crate::source::source_around;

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

fn last_words(list: ParseStream<'_>) -> Result<Vec<String>> {
    let paths = Punctuated::<Path, Token![,]>::parse_terminated(list)?;
    Ok(paths.iter().filter_map(|path| Some(path.segments.last()?.ident.to_string())).collect())
}

fn derived_by(attrs: &[Attribute]) -> Vec<String> {
    let derives = attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    derives.flat_map(|attr| attr.parse_args_with(last_words).unwrap_or_default()).collect()
}

/// The traits that a type derives. rustc shows a macro only the derives below it, and no trait tells, so
/// this reads the source. Where it cannot, the answer is the safe no.
pub(crate) fn derives(input: &DeriveInput, is_derive: bool) -> BTreeSet<String> {
    /// How many lines above a type are searched.
    const ATTRIBUTES: usize = 40;

    let beside = source_around(proc_macro::Span::call_site()).filter(|_| is_derive).and_then(
        |(before, after)| {
            let list = [before.rsplit_once("derive(")?.1, after.split_once(')')?.0].concat();
            last_words.parse_str(&list).ok()
        },
    );
    let keyword = match &input.data {
        Data::Struct(data) => data.struct_token.span,
        Data::Enum(data) => data.enum_token.span,
        Data::Union(data) => data.union_token.span,
    };
    let in_head = |head: ParseStream<'_>| {
        let (attrs, _) = (head.call(Attribute::parse_outer)?, head.parse::<Visibility>()?);
        Ok(derived_by(&attrs))
    };
    let above = source_around(keyword.unwrap()).map(|(before, _)| {
        let lines = before.rmatch_indices('\n').map(|(at, _)| at).chain([0]).take(ATTRIBUTES);
        lines.flat_map(|start| in_head.parse_str(&before[start..]).unwrap_or_default()).collect()
    });
    [beside, above].into_iter().flatten().flatten().chain(derived_by(&input.attrs)).collect()
}
