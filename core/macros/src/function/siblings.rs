//! The two functions that are added for each of the user's. Its *sibling* leads a call to it, and takes
//! probes where the function takes values. The other gives its twin.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Error, FnArg, Generics, Ident, Lifetime, ReceiverKind, Result, ReturnType, Signature,
    Type, TypeParamBound, TypeReference, parse_quote,
};

use super::core_traits;
use crate::tokens::mentions;
use crate::twin::{self, Mode};
use crate::{generics, names};

/// Whether a method names a type of text or of the heap, and so is for the host alone. Without its `<`, a
/// `Box` or an `Arc` may be the user's own shape.
fn uses_the_heap(code: &TokenStream) -> Option<Span> {
    const ALWAYS: [&str; 8] =
        ["String", "str", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "BinaryHeap"];
    let text = code.to_string();
    let has_arguments =
        |name: &&str| text.contains(&format!(" {name} <")) || text.contains(&format!(" {name}<"));
    let generic = ["Vec", "Box", "Rc", "Arc", "Cow"].into_iter().filter(has_arguments);
    mentions(code, &Vec::from_iter(generic.chain(ALWAYS)))
}

pub(crate) fn parameter_types(sig: &Signature) -> Vec<Type> {
    let ty = |input: &FnArg| match input {
        FnArg::Typed(typed) => (*typed.ty).clone(),
        FnArg::Receiver(receiver) => match &receiver.kind {
            ReceiverKind::Reference(_, lifetime, mutability) => {
                parse_quote!(&#lifetime #mutability Self)
            }
            ReceiverKind::Typed(_, ty) => (**ty).clone(),
            _ => parse_quote!(Self),
        },
    };
    sig.inputs.iter().map(ty).collect()
}

/// The type of a tuple of probes for these.
pub(crate) fn probes(types: &[Type]) -> TokenStream {
    quote!((#(::usm::__private::Probe<#types>,)*))
}

/// Such a tuple, whose types are yet to be inferred.
pub(crate) fn inferred(sig: &Signature) -> TokenStream {
    let probes = sig.inputs.iter().map(|_| quote!(::usm::__private::infer()));
    quote!((#(#probes,)*))
}

/// The type of the result, unless it has no name.
pub(crate) fn named_result(sig: &Signature) -> Option<Type> {
    match &sig.output {
        ReturnType::Default => Some(parse_quote!(())),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) || is_opaque(sig) => None,
        ReturnType::Type(_, ty) => Some((**ty).clone()),
    }
}

pub(super) fn is_opaque(sig: &Signature) -> bool {
    mentions(&sig.output.to_token_stream(), &["impl"]).is_some()
}

/// The marker of how a function takes `self`, unless that is in a box or the like.
pub(crate) fn way(sig: &Signature) -> Option<TokenStream> {
    let Some(receiver) = sig.receiver().and(parameter_types(sig).into_iter().next()) else {
        return Some(quote!(NoSelf));
    };
    let (way, own) = match &receiver {
        Type::Reference(to) if to.mutability.is_some() => (quote!(ByUnique), &*to.elem),
        Type::Reference(to) => (quote!(ByShared), &*to.elem),
        own => (quote!(ByValue), own),
    };
    (own.to_token_stream().to_string() == "Self").then_some(way)
}

/// Names the lifetimes that are left out, and drops `use<…>`.
struct NameLifetimes(Option<Lifetime>);

impl VisitMut for NameLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if let Some(name) = self.0.as_ref().filter(|_| lifetime.ident == "_") {
            *lifetime = name.clone();
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        reference.lifetime = reference.lifetime.take().or_else(|| self.0.clone());
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
        let bounds = std::mem::take(&mut ty.bounds).into_iter();
        ty.bounds =
            bounds.filter(|bound| !matches!(bound, TypeParamBound::PreciseCapture(_))).collect();
        visit_mut::visit_type_impl_trait_mut(self, ty);
    }

    // The lifetimes of `Fn(&T)` are its own.
    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}

/// The twin of a function, or why it has none.
pub(crate) fn twin(
    sig: &Signature,
    around: &Generics,
    body: &Block,
    mode: Mode,
) -> Result<TokenStream> {
    match uses_the_heap(&quote!(#sig #body)).filter(|_| mode == Mode::Lenient) {
        Some(span) => Err(Error::new(span, "kernels have no heap and no text")),
        None => twin::generate(sig, around, body, mode),
    }
}

/// The twin of a function, and whether a device can run it. If none can, a lenient function gets a
/// twin that refuses the launch, and any other gets a compile error.
pub(crate) fn twin_or_refusal(
    sig: &Signature,
    around: &Generics,
    body: &Block,
    mode: Mode,
) -> (TokenStream, bool) {
    match twin(sig, around, body, mode) {
        Ok(twin) => (twin, true),
        Err(reason) if mode == Mode::Lenient => (twin::refusing(sig, &reason), false),
        Err(error) => (error.into_compile_error(), true),
    }
}

/// A block that gives `twin`, where only the probes of the arguments are in scope.
pub(crate) fn with_result(sig: &Signature, twin: &TokenStream) -> TokenStream {
    let (result, ty) = (twin::result(), named_result(sig).unwrap_or(parse_quote!(_)));
    quote!({ let #result = ::usm::__private::infer::<#ty>(); #twin })
}

/// The function `name`, which takes the probes of the arguments and gives `twin`. If the result is an
/// `impl Trait`, it also returns a probe of that, so that the dead copy has to meet the same bounds.
pub(crate) fn twin_function(name: &Ident, sig: &Signature, twin: &TokenStream) -> TokenStream {
    let (arguments, result, hidden) = (twin::arguments(), twin::result(), names::hidden());
    let (mut generics, mut types) = (sig.generics.clone(), parameter_types(sig));
    let bounds = &sig.generics.where_clause;
    let (ReturnType::Type(_, opaque), true) = (&sig.output, is_opaque(sig)) else {
        let (probes, body) = (probes(&types), with_result(sig, twin));
        return quote! {
            #hidden unsafe fn #name #generics(#arguments: #probes) -> (::usm::__private::Function, ()) #bounds { (#body, ()) }
        };
    };
    let (mut opaque, mut lifetime) = (opaque.clone(), None);
    if let (Some(Type::Reference(own)), Some(_)) = (types.first_mut(), sig.receiver()) {
        if own.lifetime.is_none() {
            generics.params.insert(0, parse_quote!('__usm));
        }
        lifetime = Some(own.lifetime.get_or_insert(parse_quote!('__usm)).clone());
    }
    NameLifetimes(lifetime).visit_type_mut(&mut opaque);
    let probes = probes(&types);
    quote! {
        #hidden
        unsafe fn #name #generics(#arguments: #probes) -> (::usm::__private::Function, ::usm::__private::Probe<#opaque>) #bounds {
            let #result = ::usm::__private::infer();
            if false { return (loop {}, #result); }
            (#twin, #result)
        }
    }
}

/// Wraps the twin of a function that the trait `path` only declares, and that returns an `impl
/// Trait`. A call that never runs gives the probe of the result its type.
pub(super) fn calling_for_the_result(
    sig: &Signature,
    path: &TokenStream,
    twin: &TokenStream,
) -> TokenStream {
    let (name, chosen) = (&sig.ident, generics::arguments(&sig.generics));
    let (arguments, result, indices) =
        (twin::arguments(), twin::result(), (0..sig.inputs.len()).map(syn::Index::from));
    quote!({
        if false {
            loop {}
            ::usm::__private::see(#result, <Self as #path>::#name::<#chosen>(#(::usm::__private::value(#arguments.#indices)),*));
        }
        #twin
    })
}

/// What a sibling is made of.
pub(crate) struct Sibling<'a> {
    pub(crate) sig: &'a Signature,
    /// The generics of what it is in.
    pub(crate) around: &'a Generics,
    pub(crate) way: TokenStream,
    /// Its own `self`.
    pub(crate) receiver: TokenStream,
    /// The type that has the function.
    pub(crate) owner: TokenStream,
    /// The path of the function, unless no other can have that.
    pub(crate) item: Option<TokenStream>,
    /// What gives the twin, unless it is built in.
    pub(crate) twin: Option<TokenStream>,
    /// The calls that say more of the link.
    pub(crate) more: TokenStream,
    /// Whether no device can run the function.
    pub(crate) is_host_only: bool,
}

impl<'a> Sibling<'a> {
    /// That of an inherent function of `Self`, whose twin the function `twin` gives.
    pub(crate) fn new(sig: &'a Signature, around: &'a Generics, twin: &Ident) -> Option<Self> {
        let (name, chosen, arguments) =
            (&sig.ident, generics::arguments(&sig.generics), twin::arguments());
        Some(Self {
            sig,
            around,
            way: way(sig)?,
            receiver: quote!(self: ::std::boxed::Box<Self>),
            owner: quote!(Self),
            item: Some(quote!(Self::#name::<#chosen>)),
            twin: Some(quote!(Self::#twin::<#chosen>(#arguments).0)),
            more: TokenStream::new(),
            is_host_only: false,
        })
    }

    /// The type of the probe of what a call gives.
    pub(crate) fn result(&self) -> TokenStream {
        match (named_result(self.sig), self.sig.asyncness) {
            (Some(ty), None) => quote!(::usm::__private::Probe<#ty>),
            (Some(ty), Some(_)) => {
                quote!(::usm::__private::Probe<impl ::core::future::Future<Output = #ty>>)
            }
            (None, _) => quote!(::usm::__private::Probe<impl ::core::marker::Sized>),
        }
    }

    /// The function, from `fn` on.
    pub(crate) fn write(&self, name: &Ident) -> TokenStream {
        let Self { sig, way, receiver, owner, more, .. } = self;
        let (private, arguments) = (quote!(::usm::__private), twin::arguments());
        let (mut generics, mut types) = (sig.generics.clone(), parameter_types(sig));
        // A need has to name its type.
        for (index, ty) in types.iter_mut().enumerate() {
            if let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty
                && bounds.iter().any(core_traits::takes_an_argument)
            {
                let named = format_ident!("__Usm{index}");
                generics.params.push(parse_quote!(#named: #bounds));
                *ty = parse_quote!(#named);
            }
        }
        let needs = core_traits::needs(&generics::joined(self.around, &generics));
        let indices = (0..types.len()).map(syn::Index::from);
        let item = self.item.as_ref().map_or(quote!(::core::option::Option::None), |item| {
            quote!({
                let __usm_item = #item;
                if false { loop {} __usm_item(#(#private::value(#arguments.#indices)),*); }
                #private::item(__usm_item)
            })
        });
        let twin = self.twin.as_ref().map_or(
            quote!(::core::option::Option::None),
            |twin| quote!(::core::option::Option::Some(#twin)),
        );
        let (text, probes, result) = (sig.ident.unraw().to_string(), probes(&types), self.result());
        let mut source = quote!(impl ::core::ops::Fn() -> #private::Linked<#private::#way>);
        let mut closure =
            quote!(move || unsafe { #private::Linked::new::<#owner>(#text, #twin, #item) #more });
        if self.is_host_only {
            (source, closure) =
                (quote!(#private::HostOnly<#source>), quote!(#private::HostOnly(#closure)));
        }
        let (bounds, receiver) =
            (&generics.where_clause, (!receiver.is_empty()).then(|| quote!(#receiver,)));
        quote! {
            fn #name #generics(#receiver #arguments: #probes, _: #result) -> #private::Link<#private::#way, #needs, #source> #bounds {
                #private::Link::new(#closure)
            }
        }
    }
}
