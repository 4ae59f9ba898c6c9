//! The names of what the macros add, and what they know of `core` by name.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;
use syn::ext::IdentExt;

pub(crate) const PRIMITIVES: [&str; 20] = [
    "bool", "char", "str", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64",
    "u128", "usize", "bf16", "f16", "f32", "f64", "f128",
];

/// The methods of `Iterator` that take `self`.
pub(crate) const CONSUMING: &str = "count last step_by chain zip map for_each filter filter_map enumerate \
    peekable skip_while take_while map_while skip take scan flat_map flatten fuse inspect fold reduce max \
    min max_by_key max_by min_by_key min_by rev copied cloned cycle sum product cmp partial_cmp eq ne lt le \
    gt ge is_sorted is_sorted_by is_sorted_by_key";

/// Those that take `&mut self`.
pub(crate) const ADVANCING: &str =
    "next nth by_ref try_fold try_for_each all any find find_map position rposition";

/// The trait of `core` that has a method of this name with so many arguments, if references have that
/// trait too. `Intercepts` in `usm-language` says which do.
pub(crate) fn trait_of_references(method: &str, arguments: usize) -> &'static str {
    match (method, arguments) {
        ("into" | "try_into", 0) => "Into",
        ("into_iter", 0) => "IntoIterator",
        ("min" | "max" | "clamp", 1..) => "Ord",
        ("clone" | "cmp" | "partial_cmp" | "eq" | "ne" | "lt" | "le" | "gt" | "ge", _) => "Clone",
        _ if CONSUMING.split_whitespace().chain(["rfold"]).any(|own| own == method) => "Iterator",
        _ => "",
    }
}

/// Whether a function of this name is so often a number's or a slice's that its call asks for no
/// implementations. One of the user's then finds only those that a type's definition offers.
pub(crate) fn needs_nothing(name: &str) -> bool {
    const NAMES: &str = "abs sqrt rsqrt exp ln sin cos tan tanh floor ceil round powi powf mul_add len get \
        id global_id local_id group_id local_size barrier cast fetch_add";
    name.starts_with("wrapping_") || NAMES.split_whitespace().any(|own| own == name)
}

/// Whether a name starts with a capital, and so is taken for a type, a variant or a constant.
pub(crate) fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().starts_with(char::is_uppercase)
}

/// The struct that holds the sibling of a free function. It has the function's own name, so that
/// `use` carries it along, unless that would hide a type or a crate.
pub(crate) fn carrier(name: &Ident) -> Ident {
    let text = name.unraw().to_string();
    match PRIMITIVES.contains(&&*text) || ["alloc", "core", "std", "usm"].contains(&&*text) {
        true => format_ident!("__usm_function_{text}", span = name.span()),
        false => name.clone(),
    }
}

/// The sibling of a method, or of another function of a type.
pub(crate) fn sibling(name: &Ident) -> Ident {
    format_ident!("__usm_link_{}", name.unraw(), span = name.span())
}

/// The function that gives such a function's twin.
pub(crate) fn twin_of(name: &Ident) -> Ident {
    format_ident!("__usm_twin_{}", name.unraw())
}

/// What the path `owner::name` is asked first, since its owner may be a type or a trait.
pub(crate) fn owner_sibling(owner: &Ident, name: &Ident) -> Ident {
    format_ident!("__usm_path_{}_{}", owner.unraw(), name.unraw(), span = name.span())
}

/// The attributes of what the macros add.
pub(crate) fn hidden() -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(unused, nonstandard_style, private_interfaces, private_bounds, deprecated)]
        #[allow(unreachable_pub, unnameable_types, non_local_definitions, unstable_name_collisions)]
        #[allow(clippy::all, clippy::pedantic)]
    }
}
