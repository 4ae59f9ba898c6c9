//! Describes a struct or an enum to the compiler. `#[kernel_type]` and the derives share this.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields, Ident, Result, parse_quote};
use usm_syntax::hash;

use crate::function::core_traits::{reserve, reserved};
use crate::names::hidden;
use crate::{structs, twin};

/// A struct, or one variant of an enum.
pub(crate) struct Variant<'a> {
    name: &'a Ident,
    pub(crate) path: TokenStream,
    pub(crate) fields: &'a Fields,
    /// Computes it, as an `i128`.
    discriminant: TokenStream,
    is_default: bool,
}

impl Variant<'_> {
    /// The names of variables for its fields, and a pattern that binds them.
    pub(crate) fn bindings(&self) -> (Vec<Ident>, TokenStream) {
        let names =
            Vec::from_iter((0..self.fields.len()).map(|index| format_ident!("__usm_{index}")));
        let (path, members) = (&self.path, self.fields.members());
        let pattern = quote!(#path { #(#members: #names),* });
        (names, pattern)
    }
}

pub(crate) struct Nominal<'a> {
    pub(crate) input: &'a DeriveInput,
    pub(crate) variants: Vec<Variant<'a>>,
    pub(crate) is_enum: bool,
    /// Whether it is a type of `core`, whose traits all go through its fields.
    pub(crate) is_of_core: bool,
}

/// The integer type that `repr` names.
fn representation(input: &DeriveInput) -> Ident {
    let lists = input.attrs.iter().filter(|attr| attr.path().is_ident("repr"));
    let words =
        lists.filter_map(|attr| attr.meta.require_list().ok()).flat_map(|list| list.tokens.clone());
    let integer = words.map(|word| word.to_string()).find(|word| word.starts_with(['i', 'u']));
    format_ident!("{}", integer.as_deref().unwrap_or("isize"))
}

impl<'a> Nominal<'a> {
    pub(crate) fn new(input: &'a DeriveInput) -> Result<Self> {
        let variants = match &input.data {
            Data::Struct(data) => {
                let (path, discriminant) = (quote!(Self), quote!(0));
                vec![Variant {
                    name: &input.ident,
                    path,
                    fields: &data.fields,
                    discriminant,
                    is_default: false,
                }]
            }
            Data::Enum(data) => {
                let (integer, mut last, mut since) = (representation(input), quote!(0), -1i128);
                let variant =
                    |syn::Variant { attrs, ident, fields, discriminant, .. }: &'a syn::Variant| {
                        since += 1;
                        if let Some((_, value)) = discriminant {
                            (last, since) =
                                (quote!(::core::convert::identity::<#integer>(#value) as i128), 0);
                        }
                        let is_default = attrs.iter().any(|attr| attr.path().is_ident("default"));
                        Variant {
                            name: ident,
                            path: quote!(Self::#ident),
                            fields,
                            discriminant: quote!(#last + #since),
                            is_default,
                        }
                    };
                data.variants.iter().map(variant).collect()
            }
            Data::Union(data) => {
                return Err(Error::new_spanned(
                    data.union_token,
                    "kernels have no unions; write an enum",
                ));
            }
        };
        Ok(Self {
            input,
            variants,
            is_enum: matches!(input.data, Data::Enum(_)),
            is_of_core: false,
        })
    }

    /// Computes its `Shape`.
    pub(crate) fn shape(&self) -> TokenStream {
        let (private, name, is_enum) =
            (quote!(::usm::__private), self.input.ident.unraw().to_string(), self.is_enum);
        let variants = self.variants.iter().map(
            |Variant { name, fields, discriminant, is_default, .. }| {
                let (name, labels) = (
                    name.unraw().to_string(),
                    fields.members().map(|member| twin::field_name(&member)),
                );
                let is_public = self.is_enum || self.is_of_core;
                let visible_in = fields.iter().map(|field| {
                    if is_public { quote!("") } else { structs::visible_in(&field.vis) }
                });
                quote!(#private::Variant {
                    name: #name, discriminant: #discriminant, is_default: #is_default,
                    fields: ::std::vec![#((#labels, #visible_in)),*],
                })
            },
        );
        let own = match self.is_of_core {
            true => {
                quote!(identity: ::core::option::Option::None, implementations: ::std::vec::Vec::new, needs_drop: false,
                    reader: ::core::option::Option::None)
            }
            false => quote! {
                identity: ::core::option::Option::Some(#private::Identity::of::<Self>()),
                implementations: #private::implementations!(),
                needs_drop: ::core::mem::needs_drop::<Self>(),
                reader: { use #private::NotReflected as _; #private::Held::<Self>::reader() }
            },
        };
        quote!(#private::Shape { name: #name, is_enum: #is_enum, variants: ::std::vec![#(#variants),*], #own })
    }

    /// The implementations that every such type has. `outline` computes the type.
    pub(crate) fn common(&self, outline: TokenStream) -> TokenStream {
        let (private, name, hidden) = (quote!(::usm::__private), &self.input.ident, hidden());
        let (impl_generics, type_generics, bounds) = self.input.generics.split_for_impl();
        let (paths, numbers) =
            (self.variants.iter().map(|variant| &variant.path), 0..self.variants.len());
        let variant = self.is_enum.then(|| {
            quote! {
                fn __variant(&self) -> ::core::option::Option<::core::primitive::usize> {
                    ::core::option::Option::Some(match *self { #(#paths { .. } => #numbers,)* })
                }
            }
        });
        let constructors = self.variants.iter().map(|Variant { path, fields, .. }| match fields {
            Fields::Unnamed(_) => quote!(#private::item(#path)),
            _ => quote!(::core::option::Option::None),
        });
        let from = hash("From");
        let users = (!self.is_of_core).then(|| {
            let reservation = reserve(&self.input.generics, &quote!(#name #type_generics), &["into", "try_into"], name);
            quote! {
                impl #impl_generics #private::User for #name #type_generics #bounds {}
                impl #impl_generics #private::Operand for #name #type_generics #bounds { type Kind = #private::Overloaded; }
                unsafe impl #impl_generics #private::Implements<#from, Self> for #name #type_generics #bounds {}
                #reservation
            }
        });
        quote! {
            #hidden
            unsafe impl #impl_generics #private::Nominal for #name #type_generics #bounds {
                fn __outline() -> #private::Ty { #outline }
                #variant
                fn __constructors() -> ::std::vec::Vec<::core::option::Option<::core::any::TypeId>> {
                    ::std::vec![#(#constructors),*]
                }
            }
            #users
        }
    }

    /// The implementations for a type that is kept as its fields.
    pub(crate) fn record(&self) -> TokenStream {
        let (private, name, hidden, shape) =
            (quote!(::usm::__private), &self.input.ident, hidden(), self.shape());
        let types = self.variants.iter().flat_map(|variant| variant.fields).map(|field| &field.ty);
        let ty = quote! {
            #shape.record(|| ::std::vec![#(#private::describe(#private::infer::<#types>(), #private::Lenient).described().ty()),*])
        };
        let arms = self.variants.iter().map(|variant| {
            let (names, pattern) = variant.bindings();
            quote!(#pattern => { #(#private::Held(#names).append(__usm_bits);)* })
        });
        let fields = (!self.variants.is_empty()).then(|| quote!(match self { #(#arms)* }));
        let mut known = self.input.generics.clone();
        known.type_params_mut().for_each(|own| own.bounds.push(parse_quote!(#private::Reflect)));
        let ((impl_generics, type_generics, bounds), common) =
            (known.split_for_impl(), self.common(ty.clone()));
        quote! {
            #common

            #hidden
            unsafe impl #impl_generics #private::Reflect for #name #type_generics #bounds {
                fn __ty() -> #private::Ty { #ty }

                fn __scalars(&self, __usm_bits: &mut ::std::vec::Vec<::core::primitive::u64>) {
                    use #private::NotReflected as _;
                    __usm_bits.extend(#private::Nominal::__variant(self).map(|variant| variant as ::core::primitive::u64));
                    #fields
                }
            }
        }
    }

    /// Says which of the traits that kernels call are among these `derives`. The methods in `shared` may
    /// be inherent too, and kernels then call the trait's only by path.
    pub(crate) fn derived(&self, derives: &BTreeSet<String>, shared: &[&str]) -> TokenStream {
        let (name, generics) = (&self.input.ident, &self.input.generics);
        let (impl_generics, type_generics, bounds) = generics.split_for_impl();
        let traits = [
            ("Clone", false),
            ("Default", false),
            ("Ord", false),
            ("PartialEq", true),
            ("PartialOrd", true),
        ];
        let derived = traits.into_iter().filter(|(own, _)| derives.contains(*own)).map(|(own, compares)| {
            let (key, argument) = (hash(own), if compares { quote!(Self) } else { quote!(()) });
            let names = Vec::from_iter(reserved(own).into_iter().filter(|name| !shared.contains(name)));
            let reservation = reserve(generics, &quote!(#name #type_generics), &names, name);
            // A field's own generic `impl` may be known only here.
            let types = self.variants.iter().flat_map(|variant| variant.fields).map(|field| &field.ty);
            let fields = types.map(|ty| {
                let argument = if compares { quote!(#ty) } else { quote!(()) };
                quote!(::usm::__private::Offer::<#key, #ty, #argument>::offer(__usm_offers);)
            });
            let hidden = hidden();
            quote! {
                #hidden
                unsafe impl #impl_generics ::usm::__private::Implements<#key, #argument> for #name #type_generics #bounds {
                    const RESERVED: &'static [&'static ::core::primitive::str] = &[#(#names),*];

                    fn offer_parts(__usm_offers: &mut ::std::vec::Vec<::usm::__private::Implementation>) {
                        use ::usm::__private::Unoffered as _;
                        #(#fields)*
                    }
                }
                #reservation
            }
        });
        derived.collect()
    }
}
