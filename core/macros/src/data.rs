//! `#[derive(Data)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Data, DeriveInput, Error, Fields, Result, Type, parse_quote};

use crate::nominal::Nominal;
use crate::structs;

/// Refuses any layout but `repr(C)`, with or without `align`, and `repr(transparent)`.
fn check_repr(input: &DeriveInput) -> Result<()> {
    let mut fixed = false;
    for attr in input.attrs.iter().filter(|attr| attr.path().is_ident("repr")) {
        attr.parse_nested_meta(|meta| {
            if meta.path.is_ident("packed") {
                return Err(meta.error(
                    "devices need aligned fields; remove `packed`, and fill any gap with a field",
                ));
            }
            fixed |= meta.path.is_ident("C") || meta.path.is_ident("transparent");
            meta.input
                .peek(syn::token::Paren)
                .then(|| meta.input.parse::<proc_macro2::Group>())
                .transpose()
                .map(drop)
        })?;
    }
    if fixed {
        Ok(())
    } else {
        Err(Error::new_spanned(
            &input.ident,
            "add `#[repr(C)]`, so that devices agree on the layout",
        ))
    }
}

struct SpellOutSelf(Type);

impl VisitMut for SpellOutSelf {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if path.path.is_ident("Self") => *ty = self.0.clone(),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

pub(crate) fn derive(mut input: DeriveInput) -> Result<TokenStream> {
    let fields = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => data.fields.clone(),
        _ => {
            return Err(Error::new_spanned(
                &input.ident,
                "only a struct with fields can be `Data`; store an enum as an integer",
            ));
        }
    };
    check_repr(&input)?;
    input.generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(::usm::Data)));
    let (name, vis, private) = (&input.ident, &input.vis, quote!(::usm::__private));
    let (impl_generics, type_generics, bounds) = input.generics.split_for_impl();

    let members = Vec::from_iter(fields.members());
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    // Every use goes through this one spelling, so a field that is not data is reported once.
    let data: Vec<_> =
        types.iter().map(|ty| quote_spanned!(ty.span()=> <#ty as ::usm::Data>)).collect();
    let message = format!(
        "`{name}` has padding or an empty field; reorder its fields, or fill each gap with one"
    );
    let sizes: Vec<_> = types.iter().map(|ty| quote!(::core::mem::size_of::<#ty>())).collect();
    let is_full = quote!(#(#sizes > 0 &&)* ::core::mem::size_of::<Self>() == #(#sizes)+*);
    let valid = quote_spanned!(name.span()=> ::core::assert!(#is_full, #message));
    let check_now = input
        .generics
        .params
        .is_empty()
        .then(|| quote!(const _: () = <#name as ::usm::Data>::__VALID;));

    let mut cells = fields.clone();
    for field in &mut cells {
        SpellOutSelf(parse_quote!(#name #type_generics)).visit_type_mut(&mut field.ty);
        let ty = &field.ty;
        (field.ty, field.attrs) = (parse_quote!(::usm::Cell<#ty>), Vec::new());
    }
    let cells =
        if let Fields::Named(_) = cells { quote!(#bounds #cells) } else { quote!(#cells #bounds;) };
    let repr = input.attrs.iter().filter(|attr| attr.path().is_ident("repr"));

    let nominal = Nominal::new(&input)?;
    let (shape, common) =
        (nominal.shape(), nominal.common(quote!(<Self as #private::Reflect>::__ty())));
    // Data often has a `max` of its own that goes field by field, beside a derived `Ord`.
    let derived = nominal.derived(&structs::derives(&input, true), &["min", "max", "clamp"]);

    Ok(quote! {
        const _: () = {
            #check_now
            #common
            #derived

            unsafe impl #impl_generics ::usm::Data for #name #type_generics #bounds {
                const __VALID: () = { #(let () = #data::__VALID;)* #valid };

                #[inline(always)]
                unsafe fn __load(__usm_at: *mut Self) -> Self {
                    unsafe { Self { #(#members: #data::__load(&raw mut (*__usm_at).#members)),* } }
                }

                #[inline(always)]
                unsafe fn __store(self, __usm_at: *mut Self) {
                    unsafe { #(#data::__store(self.#members, &raw mut (*__usm_at).#members);)* }
                }
            }

            unsafe impl #impl_generics #private::Reflect for #name #type_generics #bounds {
                fn __ty() -> #private::Ty {
                    #shape.data::<Self>([#(#data::__plain()),*])
                }

                fn __scalars(&self, __usm_bits: &mut ::std::vec::Vec<::core::primitive::u64>) {
                    #(#data::__append(&self.#members, __usm_bits);)*
                }
            }

            impl #impl_generics ::usm::mapping::Mapper for #name #type_generics #bounds {
                #private::map_as_data!();
            }

            #(#repr)*
            #[doc(hidden)]
            #[allow(unused, missing_debug_implementations, unnameable_types)]
            #vis struct __UsmCells #impl_generics #cells

            unsafe impl #impl_generics #private::CellFields for #name #type_generics #bounds {
                type Cells = __UsmCells #type_generics;
            }
        };
    })
}
