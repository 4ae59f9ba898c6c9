//! The traits of `core` that kernels call, which can hold no siblings. The module
//! `twin::implementation` of `usm-language` says how their implementations are found.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{
    Block, Error, GenericArgument, Generics, Ident, ImplItem, ImplItemFn, ItemImpl, Path,
    PathArguments, Result, Signature, Type, TypeParamBound, WherePredicate, parse_quote,
};
use usm_syntax::hash;

use super::siblings::{inferred, parameter_types, probes, twin_or_refusal, with_result};
use crate::names::{ADVANCING, CONSUMING, hidden};
use crate::tokens::replace;
use crate::twin::{self, Mode};

const OPERATORS: [&str; 10] =
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// The module of a trait, and whether it has an argument.
fn find(name: &str) -> Option<(&'static str, bool)> {
    Some(match name {
        _ if OPERATORS.contains(&name.trim_end_matches("Assign")) => ("ops", true),
        "Index" | "IndexMut" => ("ops", true),
        "Neg" | "Not" | "Deref" | "DerefMut" => ("ops", false),
        "PartialEq" | "PartialOrd" => ("cmp", true),
        "Ord" => ("cmp", false),
        "Clone" => ("clone", false),
        "Default" => ("default", false),
        "From" | "Into" | "TryFrom" | "TryInto" | "AsRef" | "AsMut" => ("convert", true),
        "Sum" | "Product" => ("iter", true),
        "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" | "IntoIterator" => {
            ("iter", false)
        }
        _ => return None,
    })
}

pub(crate) fn is_of_core(name: &Ident) -> bool {
    find(&name.unraw().to_string()).is_some()
}

/// The methods of a trait that a type with it may not have as inherent ones too, since nothing could
/// tell a call of one from a call of the other.
pub(crate) fn reserved(name: &str) -> Vec<&'static str> {
    let names = match name {
        "Clone" => "clone",
        "PartialOrd" => "partial_cmp",
        "Ord" => "cmp min max clamp",
        "IntoIterator" => "into_iter",
        "DoubleEndedIterator" => "next_back nth_back rfold rfind try_rfold",
        "ExactSizeIterator" => "len",
        "Iterator" => {
            let all =
                [CONSUMING, ADVANCING, "into_iter"].into_iter().flat_map(str::split_whitespace);
            return all.filter(|name| !["cmp", "partial_cmp"].contains(name)).collect();
        }
        _ => "",
    };
    names.split_whitespace().collect()
}

/// Code that compiles only if `ty` has no inherent method with one of these names.
pub(crate) fn reserve(
    generics: &Generics,
    ty: &impl ToTokens,
    names: &[&str],
    at: &Ident,
) -> TokenStream {
    let (hidden, mut never) = (hidden(), generics.clone());
    never
        .make_where_clause()
        .predicates
        .push(parse_quote!(for<'__usm> &'__usm (): ::usm::__private::Unimplemented));
    let (impl_generics, _, bounds) = never.split_for_impl();
    let twice = names
        .iter()
        .map(|name| Ident::new(name, at.span()))
        .map(|name| quote_spanned!(at.span()=> fn #name() {}));
    quote!(#hidden impl #impl_generics #ty #bounds { #(#twice)* })
}

/// A trait of `core` for a type: its name, the type that has it, and its argument. `Into` is turned round.
fn key(ty: &Type, path: &Path) -> Option<(String, Type, Type)> {
    let last = path.segments.last()?;
    let name = last.ident.unraw().to_string();
    let given = match &last.arguments {
        PathArguments::AngleBracketed(list)
            if let Some(GenericArgument::Type(ty)) = list.args.first() =>
        {
            Some(ty)
        }
        _ => None,
    };
    let argument = if find(&name)?.1 { given.unwrap_or(ty).clone() } else { parse_quote!(()) };
    Some(match &*name {
        "Into" | "TryInto" => (name.replace("Into", "From"), argument, ty.clone()),
        _ => (name, ty.clone(), argument),
    })
}

pub(super) fn takes_an_argument(bound: &TypeParamBound) -> bool {
    let TypeParamBound::Trait(bound) = bound else { return false };
    bound
        .path
        .segments
        .last()
        .and_then(|last| find(&last.ident.to_string()))
        .is_some_and(|own| own.1)
}

/// What these bounds need, as `(First, Second, Others)`. Those that no definition offers come first.
pub(super) fn needs(generics: &Generics) -> TokenStream {
    let inline = generics
        .type_params()
        .map(|own| (Type::Verbatim(own.ident.to_token_stream()), &own.bounds));
    let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let clauses = clauses.filter_map(|predicate| match predicate {
        WherePredicate::Type(own) if own.lifetimes.is_none() => {
            Some((own.bounded_ty.clone(), &own.bounds))
        }
        _ => None,
    });
    let mut all = Vec::new();
    for (ty, bounds) in inline.chain(clauses) {
        for bound in bounds {
            if let TypeParamBound::Trait(own) = bound
                && own.lifetimes.is_none()
                && let Some((name, owner, argument)) = key(&ty, &own.path)
            {
                let name = hash(&name);
                all.push((
                    !takes_an_argument(bound),
                    quote!(::usm::__private::Needs<#name, #owner, #argument>),
                ));
            }
        }
    }
    all.sort_by_key(|(is_offered, _)| *is_offered);
    let mut all = all.into_iter().map(|(_, need)| need);
    let [first, second] = [(); 2].map(|()| all.next().unwrap_or(quote!(())));
    let others = crate::parameter::nested(all);
    quote!((#first, #second, #others))
}

/// Lets the compiler find the twins of an `impl` of one of those traits.
pub(crate) fn implement(
    block: &ItemImpl,
    path: &Path,
    functions: &[ImplItemFn],
    mode: Mode,
) -> Result<TokenStream> {
    let written = &path.segments[path.segments.len() - 1].ident;
    let Some((name, owner, argument)) = key(&block.self_ty, path) else {
        unreachable!("the caller found it")
    };
    // A macro could write a `ne` that is not the opposite of `eq`.
    if let Some(item) = block.items.iter().find(|item| matches!(item, ImplItem::Macro(_))) {
        return Err(Error::new_spanned(
            item,
            "a device would not see what this macro writes; write it out",
        ));
    }
    let (private, ty, arguments) = (quote!(::usm::__private), &block.self_ty, twin::arguments());
    let (module, has_argument) = find(&written.to_string()).unwrap_or_default();
    let (module, own) =
        (format_ident!("{module}"), if *written == name { &argument } else { &owner });
    let real = has_argument.then(|| quote!(<#own>));
    let real = quote!(::core::#module::#written #real);
    let import = super::without_arguments(path);

    let methods = functions.iter().map(|ImplItemFn { attrs, sig, block: body, .. }| {
        let (method, mut chosen) = (&sig.ident, quote!());
        // Where `Into` is turned round, `Self` is the other type.
        let spelt_out = |code| if *written == name { code } else { replace(code, "Self", &quote!(#ty)) };
        let [head, code] = [quote!(#sig), quote!(#body)].map(spelt_out);
        let (mut sig, mut body): (Signature, Block) = (parse_quote!(#head), parse_quote!(#code));
        // The compiler goes by the iterator that it is given, so any will do here.
        if let (Some(iterator), "Sum" | "Product") = (sig.generics.type_params().next(), &*name) {
            chosen = quote!(::core::iter::Empty<#argument>);
            let (word, inputs) = (iterator.ident.to_string(), &sig.inputs);
            let [inputs, code] = [quote!(#inputs), quote!(#body)].map(|code| replace(code, &word, &chosen));
            (sig.inputs, body, sig.generics) = (parse_quote!(#inputs), parse_quote!(#code), Generics::default());
        }
        let twin = if sig.generics.type_params().next().is_some() {
            twin::refusing(&sig, &Error::new_spanned(method, "kernels cannot run your own generic method of this trait; remove it"))
        } else {
            sig = crate::generics::without_own_lifetimes(&sig);
            let (twin, _) = twin_or_refusal(&sig, &block.generics, &body, mode);
            let (types, inferred, twin) = (spelt_out(probes(&parameter_types(&sig))), inferred(&sig), with_result(&sig, &twin));
            let proof = (mode != Mode::Library).then(|| quote_spanned! {written.span()=>
                ::usm::__private::same(<#ty as #real>::#method::<#chosen>, <#ty as #path>::#method::<#chosen>);
            });
            quote!({ use #import as _; #proof let #arguments: #types = #inferred; #twin })
        };
        let (text, attrs) = (method.to_string().replace("into", "from").replace("from_iter", "into_iter"), super::configured(attrs));
        quote!(#attrs (#text, || #twin))
    });
    let names = if let Type::Path(_) = &**ty { reserved(&name) } else { Vec::new() };
    let reservation = (!names.is_empty() && mode != Mode::Library)
        .then(|| reserve(&block.generics, ty, &names, written));
    let ((impl_generics, _, bounds), name, hidden) =
        (block.generics.split_for_impl(), hash(&name), hidden());
    Ok(quote! {
        #hidden
        unsafe impl #impl_generics #private::Implements<#name, #argument> for #owner #bounds {
            const METHODS: &'static [(&'static ::core::primitive::str, #private::Twin)] = &[#(#methods),*];
            const RESERVED: &'static [&'static ::core::primitive::str] = &[#(#names),*];
        }
        #reservation
    })
}
