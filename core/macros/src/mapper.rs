//! `#[derive(Mapper)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Field, Fields, Result, parse_quote};

fn is_skipped(field: &Field) -> Result<bool> {
    let mut skipped = false;
    for attr in field.attrs.iter().filter(|attr| attr.path().is_ident("mapper")) {
        attr.parse_nested_meta(|meta| {
            skipped = meta.path.is_ident("skip");
            if skipped { Ok(()) } else { Err(meta.error("the only option is `skip`")) }
        })?;
    }
    Ok(skipped)
}

/// The arm of `method` for one struct or variant.
fn arm(method: &TokenStream, path: TokenStream, fields: &Fields) -> Result<TokenStream> {
    let (mut bindings, mut additions) = (Vec::new(), Vec::new());
    for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
        if !is_skipped(field)? {
            let (name, ty) = (format_ident!("__part{index}"), &field.ty);
            bindings.push(quote!(#member: #name));
            // With the type named, both methods give the same error, which rustc shows once.
            additions.push(quote!(<#ty as ::usm::mapping::Mapper>::#method(#name, __ranges);));
        }
    }
    Ok(quote!(#path { #(#bindings,)* .. } => { #(#additions)* }))
}

pub(crate) fn derive(mut input: DeriveInput) -> Result<TokenStream> {
    let variants = match &input.data {
        Data::Enum(data) => data.variants.iter().collect(),
        _ => Vec::new(),
    };
    let mut outer = input.attrs.iter().chain(variants.iter().flat_map(|variant| &variant.attrs));
    if let Some(attr) = outer.find(|attr| attr.path().is_ident("mapper")) {
        return Err(Error::new_spanned(attr, "`#[mapper(skip)]` goes on a field"));
    }
    let arms = |method| match &input.data {
        Data::Struct(data) => arm(&method, quote!(Self), &data.fields),
        Data::Enum(_) if !variants.is_empty() => variants
            .iter()
            .map(|syn::Variant { ident, fields, .. }| arm(&method, quote!(Self::#ident), fields))
            .collect(),
        _ => {
            let problem = "only a struct, or an enum with variants, can derive `Mapper`";
            Err(Error::new_spanned(&input.ident, problem))
        }
    };
    let (to_read, to_write) = (arms(quote!(list_ranges))?, arms(quote!(list_ranges_mut))?);
    let mapping = quote!(::usm::mapping);
    input.generics.type_params_mut().for_each(|p| p.bounds.push(parse_quote!(#mapping::Mapper)));
    let (name, (impl_generics, type_generics, bounds)) =
        (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        impl #impl_generics #mapping::Mapper for #name #type_generics #bounds {
            fn list_ranges<'__r>(&'__r self, __ranges: &mut #mapping::Ranges<'__r>) {
                match self { #to_read }
            }

            fn list_ranges_mut<'__r>(&'__r mut self, __ranges: &mut #mapping::RangesMut<'__r>) {
                match self { #to_write }
            }
        }
    })
}
