//! What a kernel's parameter is, judged by its syntax. A wrong guess fails to compile: the kernel
//! is called with the types that the guess stands for.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, GenericArgument, Lifetime, PathArguments, Result, Type, parse_quote};

use crate::generics::made_static;

/// The types of `usm` that have a lifetime.
const VIEWS: [&str; 4] = ["Grid", "Sum", "Min", "Max"];

pub(crate) enum Parameter {
    Value(Type),
    Element {
        ty: Type,
        mutable: bool,
        optional: bool,
    },
    Slice(Type),
    Chunk(Type),
    Cells(Type),
    /// An `Item` or an `NdItem`.
    Position(Type),
    /// A by-value type with a lifetime, which is `'static` here.
    View(Type),
    /// What `local![T; N]` declares, as `[T; N]`.
    LocalArray(Type),
}

fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => bare(&inner.elem),
        Type::Paren(inner) => bare(&inner.elem),
        _ => ty,
    }
}

/// The last word of a path, and its generic arguments.
fn name_and_arguments(ty: &Type) -> Option<(String, Vec<&GenericArgument>)> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last()?;
    let arguments = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().collect(),
        _ => Vec::new(),
    };
    Some((last.ident.unraw().to_string(), arguments))
}

/// The `T` of `Name<T>`.
fn inside<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    match name_and_arguments(ty)? {
        (own, arguments) if own == name => match arguments[..] {
            [GenericArgument::Type(inner)] => Some(inner),
            _ => None,
        },
        _ => None,
    }
}

impl Parameter {
    pub(crate) fn of(ty: &Type) -> Result<Self> {
        let refuse = |message| Err(Error::new_spanned(ty, message));
        if let Some(inner) = inside(ty, "Option") {
            return match Self::of(inner)? {
                Self::Element { ty, mutable, optional: false } => {
                    Ok(Self::Element { ty, mutable, optional: true })
                }
                _ => refuse(
                    "only `&T` and `&mut T` can be optional; pass a `bool` beside the value instead",
                ),
            };
        }
        if let Type::Reference(reference) = bare(ty) {
            let mutable = reference.mutability.is_some();
            if reference.lifetime.as_ref().is_some_and(|lifetime| lifetime.ident == "static") {
                return refuse("a kernel's argument lives only for the launch; remove `'static`");
            }
            return match bare(&reference.elem) {
                Type::Slice(slice) => match (inside(&slice.elem, "Cell"), mutable) {
                    (Some(_), true) => {
                        refuse("cells are shared, and need no `mut`; write `&[Cell<T>]`")
                    }
                    (Some(inner), false) => Ok(Self::Cells(inner.clone())),
                    (None, true) => Ok(Self::Chunk((*slice.elem).clone())),
                    (None, false) => Ok(Self::Slice((*slice.elem).clone())),
                },
                cell if inside(cell, "Cell").is_some() => refuse(
                    "take the whole array as `&[Cell<T>]`, or this work-item's element as `&mut T`",
                ),
                element => Ok(Self::Element { ty: element.clone(), mutable, optional: false }),
            };
        }
        match (bare(ty), name_and_arguments(ty)) {
            (Type::Ptr(_), _) => {
                refuse("a kernel takes no raw pointer; write `&[T]`, `&[Cell<T>]` or `Ptr<T>`")
            }
            (Type::ImplTrait(_), _) => refuse("name the type: write `fn f<T: Number>(x: T)`"),
            (_, Some((name, _))) if name == "Item" || name == "NdItem" => {
                Ok(Self::Position(ty.clone()))
            }
            (_, Some((_, arguments)))
                if arguments.iter().any(|a| matches!(a, GenericArgument::Lifetime(_))) =>
            {
                Ok(Self::View(made_static(ty)))
            }
            (_, Some((name, _))) if VIEWS.contains(&&*name) => {
                refuse("write this type with its lifetime, as in `Sum<'_, T>` or `Grid<'_, T, 2>`")
            }
            _ => Ok(Self::Value(ty.clone())),
        }
    }

    /// The type that implements `Param` for it.
    pub(crate) fn kind(&self) -> TokenStream {
        let param = quote!(::usm::__private::param);
        match self {
            Self::Value(ty) => quote!(#param::Value<#ty>),
            Self::Element { ty, mutable, optional } => {
                let element = if *mutable {
                    quote!(#param::ElementMut<#ty>)
                } else {
                    quote!(#param::Element<#ty>)
                };
                if *optional { quote!(#param::Optional<#element>) } else { element }
            }
            Self::Slice(ty) => quote!(#param::Slice<#ty>),
            Self::Chunk(ty) => quote!(#param::Chunk<#ty>),
            Self::Cells(ty) => quote!(#param::Cells<#ty>),
            Self::Position(ty) => quote!(#ty),
            Self::View(ty) => quote_spanned!(ty.span()=> <#ty as ::usm::__private::View>::Kind),
            Self::LocalArray(ty) => quote!(#param::LocalArray<#ty>),
        }
    }

    /// The type of its argument as a field, which borrows for `'a`. The read-only ones are spelt
    /// out, since a struct with a projection in it is not covariant.
    pub(crate) fn field(&self) -> TokenStream {
        match (self, self.kind()) {
            (Self::Value(ty), _) => quote!(#ty),
            (Self::Slice(ty), _) => quote!(&'a dyn ::usm::Input<#ty>),
            (Self::Element { ty, mutable: false, .. }, _) => {
                quote!(&'a dyn ::usm::__private::Elements<#ty>)
            }
            (_, kind) => quote!(<#kind as ::usm::__private::Argument>::Of<'a>),
        }
    }

    /// Whether it is a struct of parameters. A wrong guess does no harm.
    pub(crate) fn is_a_struct(&self) -> bool {
        let Self::View(ty) = self else { return false };
        name_and_arguments(ty).is_some_and(|(name, _)| !VIEWS.contains(&&*name))
    }

    /// The type of its argument, which borrows for `'__usm`, and the builder's method that takes it.
    /// The argument of a type with a lifetime borrows for `view`.
    pub(crate) fn argument(&self, view: &Lifetime) -> Option<(Type, TokenStream)> {
        let (private, any) = (quote!(::usm::__private), quote!(?::core::marker::Sized));
        Some(match self {
            Self::Value(ty) => (ty.clone(), quote!(value)),
            Self::Element { ty, mutable: false, optional } => (
                parse_quote!(&'__usm (impl #private::Elements<#ty> + #any)),
                quote!(element::<#optional, _>),
            ),
            Self::Element { ty, mutable: true, optional } => (
                parse_quote!(&'__usm mut (impl #private::ElementsMut<#ty> + #any)),
                quote!(element_mut::<#optional, _>),
            ),
            Self::Slice(ty) => {
                (parse_quote!(&'__usm (impl ::usm::Input<#ty> + #any)), quote!(slice))
            }
            Self::Chunk(ty) => {
                (parse_quote!(&'__usm mut ::usm::ChunksMut<'_, #ty>), quote!(chunks))
            }
            Self::Cells(ty) => {
                (parse_quote!(&'__usm mut (impl #private::Shareable<#ty> + #any)), quote!(cells))
            }
            Self::View(_) => {
                let kind = self.kind();
                (parse_quote!(<#kind as #private::Argument>::Of<#view>), quote!(argument::<#kind>))
            }
            Self::Position(_) | Self::LocalArray(_) => return None,
        })
    }
}

/// `(a, (b, ()))`, which is a list as a type, a pattern or a value.
pub(crate) fn nested<T: quote::ToTokens>(items: impl DoubleEndedIterator<Item = T>) -> TokenStream {
    items.rev().fold(quote!(()), |rest, item| quote!((#item, #rest)))
}
