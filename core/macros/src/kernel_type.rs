//! `#[kernel_type]`: keeps a struct or an enum as it is, and describes it to the compiler.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{DeriveInput, Item, Result, parse_quote};

use crate::names::hidden;
use crate::nominal::Nominal;
use crate::structs;

pub(crate) fn expand(item: Item) -> Result<TokenStream> {
    let input: DeriveInput = syn::parse2(item.to_token_stream())?;
    let derives = structs::derives(&input, false);
    if derives.contains("Data") || derives.contains("Args") {
        return Ok(item.into_token_stream());
    }
    let (nominal, name) = (Nominal::new(&input)?, &input.ident);
    let (described, derived, by_value) =
        (nominal.record(), nominal.derived(&derives, &[]), by_value(&nominal));
    let message = format!(
        "a device would not drop a `{name}`, which has a `Drop` or holds the heap; keep that part in another type"
    );
    let lifetimes = input.generics.lifetimes().map(|_| quote!('static));
    let has_no_drop = (input.generics.lifetimes().count() == input.generics.params.len()).then(|| {
        let ty = quote!(#name<#(#lifetimes),*>);
        quote_spanned!(name.span()=> const _: () = ::core::assert!(!::core::mem::needs_drop::<#ty>(), #message);)
    });
    Ok(quote!(#item #has_no_drop const _: () = { #described #derived #by_value };))
}

/// Lets a kernel take one as an argument, if it is `Copy` and can take each of its fields. An enum is
/// passed as the number of its variant, and the fields of every variant.
fn by_value(nominal: &Nominal<'_>) -> Option<TokenStream> {
    let DeriveInput { ident: name, generics, .. } = nominal.input;
    if generics.lifetimes().next().is_some() || nominal.variants.is_empty() {
        return None;
    }
    let (private, hidden, is_enum) = (quote!(::usm::__private), hidden(), nominal.is_enum);
    let by_value = quote!(#private::param::ByValue);
    let types =
        |index: usize| Vec::from_iter(nominal.variants[index].fields.iter().map(|field| &field.ty));
    let all = Vec::from_iter((0..nominal.variants.len()).flat_map(types));
    // With `for`, a bound that does not hold is no error.
    let mut generics = generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(for<'__usm> Self: ::core::marker::Copy + #private::Reflect + 'static));
    bounds.extend(
        all.iter().map(|ty| -> syn::WherePredicate { parse_quote!(for<'__usm> #ty: #by_value) }),
    );
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();

    let (mut packs, mut unpacks) = (TokenStream::new(), TokenStream::new());
    for (index, variant) in nominal.variants.iter().enumerate() {
        let ((names, pattern), own, number) = (variant.bindings(), types(index), index as u32);
        packs.extend(quote! {
            if let #pattern = self { #(<#own as #by_value>::pack(#names, append);)* } else { #(#private::param::pack_zeros::<#own>(append);)* }
        });
        unpacks.extend(quote! {
            #(let #names = <#own as #by_value>::unpack(bytes);)*
            if variant == #number { chosen = ::core::option::Option::Some(#pattern); }
        });
    }
    let (pack, unpack, bytes) = match is_enum {
        true => (
            quote!(#by_value::pack(&(#private::Nominal::__variant(self).unwrap_or(0) as u32), append);),
            quote!(<u32 as #by_value>::unpack(bytes)),
            4usize,
        ),
        false => (quote!(), quote!(0), 0),
    };
    Some(quote! {
        #hidden
        unsafe impl #impl_generics #by_value for #name #type_generics #bounds {
            const BYTES: usize = #bytes #(+ <#all as #by_value>::BYTES)*;

            fn pack(&self, append: &mut impl ::core::ops::FnMut(&[u8])) {
                #pack
                #[allow(irrefutable_let_patterns)]
                { #packs }
            }

            fn unpack(bytes: &mut &[u8]) -> Self {
                let (variant, mut chosen) = (#unpack, ::core::option::Option::None);
                #unpacks
                chosen.expect("a variant that was packed")
            }

            fn parameter() -> #private::Parameter {
                #private::Parameter::Record(<Self as #private::Reflect>::__ty(), ::std::vec![#(<#all as #by_value>::parameter()),*])
            }
        }
    })
}
