//! Method calls. The module `twin::rivals` of `usm-language` explains what they have to prove.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Expr, Ident, Index, Result};
use usm_syntax::{Call, Expr as Tree, hash};

use super::calls::{Probes, bare};
use super::closures::Position;
use super::macros::text_of;
use super::{Writer, at, ends};
use crate::names::trait_of_references;

/// How many positions a call is searched for a rival at. `Padded` in `usm-language` has as many.
const POSITIONS: u32 = 10;

impl Writer {
    pub(super) fn method_call(&mut self, expr: &mut Expr, awaited: bool) -> Result<Tree> {
        let (first, last) = ends(expr);
        let Expr::MethodCall(call) = expr else { unreachable!("the caller matched it") };
        let (name, span) = (call.method.clone(), call.method.span());
        let text = name.unraw().to_string();
        self.may_change(&call.receiver, true);
        let mut arguments = vec![self.place(&mut call.receiver, true)?];
        let (receiver, mut probes) = (self.watch_place(&mut call.receiver), Vec::new());
        for argument in &mut call.args {
            let message = text_of(Some(argument)).filter(|_| text.starts_with("expect"));
            let (tree, probe) = match (message.map(syn::LitStr::value), bare(argument)) {
                (Some(message), argument) => (Tree::Text(message), self.watch(argument)),
                (_, closure @ Expr::Closure(_)) => {
                    (self.closure(closure, Position::Method)?, self.watch_closure(closure))
                }
                (_, argument) => self.watched(argument)?,
            };
            arguments.push(tree);
            probes.push(probe);
        }

        let (sibling, turbofish) = (self.sibling(&name, call.turbofish.as_ref()), &call.turbofish);
        let (link, result) = (self.probe(span), self.probe(span));
        let [site, own, positions] = [(); 3].map(|()| self.fresh(span));
        let (key, of_trait) = (hash(&text), hash(trait_of_references(&text, probes.len())));
        let (mode, indices) =
            (self.strictness(span), (0..POSITIONS).map(|index| Index { index, span }));
        self.methods.insert(text);
        let ask = quote_spanned! {span=>
            let (#site, #own) = (::usm::__private::receiver::<#of_trait, _>(#receiver).site(), ::usm::__private::infer());
            let #positions = #site.linked::<#key, __usm_rivals::Nothing, _, _, _, _, _>(
                #link, #own, #result, #site.owner().#sibling #turbofish((#own, #(#probes,)*), #result), #mode,
            );
            {
                use __usm_rivals::GiveOneOfTheseMethodsAnotherName as _;
                ::usm::__private::unrivalled((#(#positions.#indices.#name(),)*));
            }
        };
        // In a statement of its own, the result is seen before anything coerces it.
        let value =
            quote_spanned!(last=> ({ ::usm::__private::see(#result, #call); #ask #result }));
        *expr = Expr::Verbatim(quote_spanned!(first=> ::usm::__private::value #value));
        let call = self.linked(&name, Probes { link, result }, arguments, awaited);
        let is_of_all_types = ["into", "try_into"].contains(&&*call.name);
        let bounded = if is_of_all_types { self.bounded.clone() } else { Vec::new() };
        let bounded = bounded.into_iter().map(|probe| self.describe(probe)).collect();
        Ok(at(span, Tree::Call(Call { is_method: true, bounded, ..call })))
    }

    /// The items that the function's calls use.
    pub(super) fn call_items(&self) -> TokenStream {
        let fallbacks = self.fallbacks.values();
        let methods = self.methods.iter().map(|name| Ident::new_raw(name, Span::call_site()));
        let methods = Vec::from_iter(
            methods.map(|name| quote!(fn #name(self) -> ::usm::__private::Alone { loop {} })),
        );
        let fallbacks = (!self.fallbacks.is_empty()).then(|| {
            quote! {
                trait __UsmFallback { #(#fallbacks)* }
                impl<T: ?::core::marker::Sized> __UsmFallback for T {}
            }
        });
        let rivals = (!self.methods.is_empty()).then(|| {
            quote! {
                mod __usm_rivals {
                    pub(super) trait GiveOneOfTheseMethodsAnotherName: ::core::marker::Sized { #(#methods)* }
                    impl<T> GiveOneOfTheseMethodsAnotherName for T {}
                    pub(super) struct Nothing;
                    impl Nothing { #(pub(super) #methods)* }
                }
            }
        });
        quote!(#fallbacks #rivals)
    }
}
