//! Method calls. The module `twin::rivals` of `usm-language` explains what they have to prove.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, Expr, ExprMethodCall, Ident, Index, Result};

use super::calls::Call;
use super::macros::text_of;
use super::{Writer, ends};
use crate::link::{method_sibling, scope_sibling};
use crate::parameter::nested;

/// How many positions a call is searched for a rival at. `Padded` in `usm-language` has as many.
const POSITIONS: usize = 10;

impl Writer {
    pub(super) fn method_call(
        &mut self,
        call: &mut ExprMethodCall,
        result: &Ident,
    ) -> Result<Call> {
        let (name, span) = (call.method.clone(), call.method.span());
        if name == "expect" && text_of(call.args.first()).is_some() {
            return Err(Error::new_spanned(
                name,
                "kernels have no text; write `unwrap()`, or an `assert!` with the message",
            ));
        }
        let tree = self.range_or_expr(&mut call.receiver)?;
        let (receiver, knew) = self.watch_receiver(&mut call.receiver, span);
        let (mut arguments, mut probes) = (Vec::new(), Vec::new());
        for argument in &mut call.args {
            arguments.push(match name == "zip" {
                true => self.range_or_expr(argument)?,
                false => self.expr(argument)?,
            });
            probes.push(self.watch(argument));
        }
        self.method_fallback(&name, probes.len());

        let [site, owner, link, answer] = [(); 4].map(|()| self.fresh(span));
        let (sibling, turbofish) = (method_sibling(&name, probes.len()), &call.turbofish);
        let (scope, probes) = (scope_sibling(&name), nested(probes.iter().chain([result])));
        let start = quote_spanned! {span=>
            let #site = ::usm::__private::site(#receiver, #knew, #probes);
            let mut #owner = #site.owner();
        };
        let ask = quote_spanned!(span=> #owner.#sibling #turbofish(#site));
        let rivals = self.rule_out_rivals(&name, &site, &link);
        // An `impl` in this module shows that its trait is in scope, but not with which arguments.
        let module =
            if self.has_bound_on_a_type { quote!("") } else { quote!(::core::module_path!()) };
        let end = quote_spanned!(span=> #site.callee(#link, #answer, #module));
        let callee = quote!({
            #start
            let (#answer, #link) = unsafe { (#owner.#scope(), #ask) };
            if false { loop {}; #rivals }
            #end
        });
        Ok(Call { name, callee, receiver: Some(tree), arguments })
    }

    /// Has one probe watch a receiver, and another what rustc knows of it at this point.
    fn watch_receiver(&mut self, receiver: &mut Expr, span: Span) -> (Ident, Ident) {
        let (first, _) = ends(receiver);
        let (probe, knew) = (self.watch_place(receiver), self.probe(span));
        let base = quote_spanned!(span=> (*::usm::__private::base(#probe).stand_in()));
        *receiver = Expr::Verbatim(quote_spanned! {first=>
            (*{
                let _ = #receiver;
                {
                    use ::usm::__private::evidence::{Itself as _, OfAnything as _, OfNumber as _};
                    let _ = #knew.see((#base.to_ne_bytes(), #base.__usm_bound()));
                }
                #probe.place()
            })
        });
        (probe, knew)
    }

    /// Code that compiles only if no other method of this name comes before the link's.
    fn rule_out_rivals(&mut self, name: &Ident, site: &Ident, link: &Ident) -> TokenStream {
        let span = name.span();
        // `std` gives these to every type, so they are a rival at any position.
        if ["into", "try_into"].iter().any(|everywhere| name.unraw() == everywhere) {
            return quote_spanned!(span=> #site.is_first(&#link););
        }
        self.methods.insert(name.unraw().to_string(), name.clone());
        let positions = self.fresh(span);
        let indices = (0..POSITIONS).map(|index| Index { index: index as u32, span });
        quote_spanned! {span=>
            use __usm_rivals::GiveOneOfTheseMethodsAnotherName as _;
            let #positions = #site.positions(&#link);
            #(::usm::__private::unrivalled(#positions.#indices.#name());)*
        }
    }

    /// Gives every type the siblings of a built-in method, which the user's take priority over.
    fn method_fallback(&mut self, name: &Ident, arguments: usize) {
        let (text, scope) = (name.unraw().to_string(), scope_sibling(name));
        let mut sibling = method_sibling(name, arguments);
        sibling.set_span(Span::call_site());
        let link = quote! {
            unsafe fn #sibling<S: ::usm::__private::Method<{ ::usm::__private::hash(#text) }, Row>, Row>(&mut self, _: S)
            -> ::usm::__private::Link<S::Way, ::usm::__private::Unchecked> {
                unsafe { S::link() }
            }
        };
        let answer = quote!(unsafe fn #scope(&mut self) -> ::usm::__private::InScope { ::usm::__private::InScope::NONE });
        self.fallbacks.extend([(sibling.to_string(), link), (scope.to_string(), answer)]);
    }

    /// The items that the function's calls use.
    pub(super) fn call_items(&self) -> TokenStream {
        let (fallbacks, methods) = (self.fallbacks.values(), self.methods.values());
        let methods =
            methods.map(|name| Ident::new_raw(&name.unraw().to_string(), Span::call_site()));
        let fallbacks = (!self.fallbacks.is_empty()).then(|| {
            quote! {
                trait __UsmFallback { #(#fallbacks)* }
                impl<T: ?::core::marker::Sized + ::usm::__private::Receiver> __UsmFallback for T {}
            }
        });
        let rivals = (!self.methods.is_empty()).then(|| {
            quote! {
                mod __usm_rivals {
                    pub(super) struct Alone;
                    unsafe impl ::usm::__private::Unrivalled for Alone {}
                    pub(super) trait GiveOneOfTheseMethodsAnotherName: ::core::marker::Sized {
                        #(fn #methods(self) -> Alone { Alone })*
                    }
                    impl<T> GiveOneOfTheseMethodsAnotherName for T {}
                }
            }
        });
        quote!(#fallbacks #rivals)
    }
}
