//! What the derives find out about a struct, beyond its fields' types.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DataStruct, Visibility};

/// Computes the path of the module that can see a field. Outside it, `x.field` may go through `Deref`.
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
    quote!(::usm::__private::Visibility::#reach.within(::core::module_path!()))
}

/// Whether `Clone` is derived, and so only copies. rustc does not show a derive the others, and no
/// trait tells, so this reads the attributes in the source. If it cannot, the answer is the safe no.
pub(crate) fn derives_clone(data: &DataStruct) -> bool {
    let at = data.struct_token.span.unwrap();
    let Some(source) = at.local_file().and_then(|file| std::fs::read_to_string(file).ok()) else {
        return false;
    };
    let lines = source.lines().take(at.line()).enumerate().flat_map(|(index, line)| {
        let end = if index + 1 == at.line() { at.column() - 1 } else { usize::MAX };
        line.split("//").next().unwrap_or(line).chars().take(end).filter(|c| !c.is_whitespace())
    });
    let before = String::from_iter(lines);
    let attributes = before.rsplit([';', '{', '}']).next().unwrap_or("");
    let lists = attributes.split("#[derive(").skip(1).filter_map(|rest| rest.split(')').next());
    lists.flat_map(|list| list.split(',')).any(|name| name.rsplit("::").next() == Some("Clone"))
}
