//! `#[derive(Args)]`: a struct of kernel parameters, and beside it a struct of their arguments.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields, Result};

use crate::nominal::Nominal;
use crate::parameter::{Parameter, nested};
use crate::{generics, structs};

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
    let names: Vec<_> = fields.named.iter().flat_map(|field| &field.ident).collect();
    let labels: Vec<_> = names.iter().map(|name| name.unraw().to_string()).collect();
    let heads = fields.named.iter().map(|syn::Field { attrs, vis, ident, .. }| {
        let docs = attrs.iter().filter(|attr| attr.path().is_ident("doc"));
        quote!(#(#docs)* #vis #ident)
    });
    let values = Vec::from_iter((0..names.len()).map(|index| format_ident!("__usm_{index}")));
    let (list, pattern) = (nested(kinds.iter()), nested(values.iter()));
    let nominal = Nominal::new(&input)?;
    let (described, derived) =
        (nominal.record(), nominal.derived(&structs::derives(&input, true), &[]));

    let message = format!(
        "a device would not run the `Drop` of `{name}`; make it a method, and call that in the kernel"
    );
    let has_no_drop = quote_spanned! {name.span()=>
        ::core::assert!(!::core::mem::needs_drop::<#name<'static, #chosen>>(), #message)
    };
    let (check_now, check_on_use) = match params.is_empty() {
        true => (quote!(const _: () = #has_no_drop;), quote!()),
        false => (quote!(), quote!(const { #has_no_drop };)),
    };
    // Under a binder, a bound that is false is no error. It only keeps the `impl` from applying.
    let given = bounds.iter().flat_map(|own| &own.predicates);
    let if_all_are_copy = quote!(where #(#given,)* #(for<'__usm> #held: ::core::marker::Copy,)*);
    let doc = format!("The arguments for a kernel's parameter of type [`{name}`].");

    Ok(quote! {
        #[doc = #doc]
        #[allow(missing_debug_implementations)]
        #vis struct #arguments<'a, #params> #bounds { #(#heads: #held),* }

        #[automatically_derived]
        impl<'a, #params> ::core::clone::Clone for #arguments<'a, #chosen> #if_all_are_copy {
            #[inline]
            fn clone(&self) -> Self {
                *self
            }
        }

        #[automatically_derived]
        impl<'a, #params> ::core::marker::Copy for #arguments<'a, #chosen> #if_all_are_copy {}

        #check_now

        #described
        #derived

        unsafe impl #impl_generics #private::param::Record for #name<'static, #chosen> #bounds {
            const FIELDS: &'static [&'static ::core::primitive::str] = &[#(#labels),*];

            type Params = #list;
            type At<'a> = #name<'a, #chosen>;

            #[inline(always)]
            fn assemble<'a>(#pattern: <Self::Params as #private::Param>::At<'a>) -> Self::At<'a> {
                #check_on_use
                #name { #(#names: #values),* }
            }
        }

        impl #impl_generics #private::View for #name<'static, #chosen> #bounds {
            type Kind = #private::param::Fields<Self>;
        }

        unsafe impl #impl_generics #private::Arguments for #name<'static, #chosen> #bounds {
            type Of<'a> = #arguments<'a, #chosen>;

            fn push<'__usm, 'a: '__usm>(__usm_call: &mut #private::CallBuilder<'__usm>, __usm_given: Self::Of<'a>) {
                #(__usm_call.argument::<#kinds>(#labels, __usm_given.#names);)*
            }
        }
    })
}
