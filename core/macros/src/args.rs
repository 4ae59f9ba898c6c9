//! `#[derive(Args)]`: a struct of kernel parameters, and beside it a struct of their arguments.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Fields, Result};

use crate::generics;
use crate::parameter::{Parameter, nested};

pub(crate) fn derive(input: DeriveInput) -> Result<TokenStream> {
    let DeriveInput { ident: name, vis, generics: all, data, .. } = &input;
    let (Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }), 1) =
        (data, all.lifetimes().count())
    else {
        return Err(Error::new_spanned(
            name,
            "`Args` needs named fields and one lifetime, as in `struct Csr<'a> { rows: &'a [u32] }`",
        ));
    };
    let (mut kinds, mut held) = (Vec::new(), Vec::new());
    for field in &fields.named {
        match Parameter::of(&field.ty)? {
            Parameter::Position(ty) => {
                return Err(Error::new_spanned(
                    ty,
                    "make the item a parameter of the kernel itself",
                ));
            }
            parameter => {
                kinds.push(parameter.kind());
                held.push(parameter.field());
            }
        }
    }

    let (private, own, arguments) =
        (quote!(::usm::__private), generics::without_lifetimes(all), format_ident!("{name}Args"));
    let (params, chosen, (impl_generics, _, bounds)) =
        (&own.params, generics::arguments(&own), own.split_for_impl());
    let (all_generics, type_generics, _) = all.split_for_impl();
    let names: Vec<_> = fields.named.iter().flat_map(|field| &field.ident).collect();
    let labels: Vec<_> = names.iter().map(ToString::to_string).collect();
    let types = fields.named.iter().map(|field| &field.ty);
    let heads = fields.named.iter().map(|syn::Field { attrs, vis, ident, .. }| {
        let docs = attrs.iter().filter(|attr| attr.path().is_ident("doc"));
        quote!(#(#docs)* #vis #ident)
    });
    let (list, pattern) = (nested(kinds.iter()), nested(names.iter()));
    let doc = format!("The arguments for a kernel's parameter of type [`{name}`].");

    Ok(quote! {
        #[doc = #doc]
        #[allow(missing_debug_implementations)]
        #vis struct #arguments<'a, #params> #bounds { #(#heads: #held),* }

        unsafe impl #all_generics #private::Reflect for #name #type_generics #bounds {
            fn __ty() -> #private::Ty {
                let fields = [#((#labels, <#types as #private::Reflect>::__ty())),*];
                #private::Ty::Record(#private::RecordKind::Args, fields.into())
            }
        }

        impl #all_generics #private::Receiver for #name #type_generics #bounds {}

        impl #impl_generics #private::param::Record for #name<'static, #chosen> #bounds {
            type Params = #list;
            type At<'a> = #name<'a, #chosen>;

            #[inline(always)]
            fn assemble<'a>(#pattern: <Self::Params as #private::Param>::At<'a>) -> Self::At<'a> {
                #name { #(#names),* }
            }
        }

        impl #impl_generics #private::View for #name<'static, #chosen> #bounds {
            type Kind = #private::param::Fields<Self>;
        }

        unsafe impl #impl_generics #private::Arguments for #name<'static, #chosen> #bounds {
            type Of<'a> = #arguments<'a, #chosen>;

            fn push<'a>(call: &mut #private::CallBuilder<'a>, arguments: Self::Of<'a>) {
                #(call.argument::<#kinds>(#labels, arguments.#names);)*
            }
        }
    })
}
