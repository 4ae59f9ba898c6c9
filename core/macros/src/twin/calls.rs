//! Calls. The dead copy makes each as the user wrote it, with probes on its parts. The builder then
//! asks the callee's sibling for a link, which has to fit what the probes saw.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprCall, ExprPath, Ident, Result, parse_quote};

use super::{Writer, list, node, node_at, optional};
use crate::link::{PRIMITIVES, carrier, path_sibling};
use crate::parameter::nested;

/// The built-in functions whose result's type says what they do.
const CONVERSIONS: [&str; 5] = ["into", "from", "cast", "from_f32", "from_bits"];

pub(super) fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().starts_with(char::is_uppercase)
}

/// The parts of a call's node.
pub(super) struct Call {
    pub(super) name: Ident,
    pub(super) callee: TokenStream,
    pub(super) receiver: Option<TokenStream>,
    pub(super) arguments: Vec<TokenStream>,
}

impl Writer {
    pub(super) fn call(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let awaited = matches!(expr, Expr::Await(_));
        if let Expr::Await(wait) = expr {
            *expr = (*wait.base).clone();
        }
        while let Expr::Group(syn::ExprGroup { expr: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. }) = expr
        {
            *expr = (**inner).clone();
        }
        let result = self.fresh(Span::call_site());
        let call = match expr {
            Expr::MethodCall(call) => self.method_call(call, &result)?,
            Expr::Call(call) => {
                let path = callee_path(&call.func)?;
                let last = &path.path.segments[path.path.segments.len() - 1];
                match (&*last.ident.unraw().to_string(), call.args.len()) {
                    (name @ ("Some" | "Ok" | "Err"), 1) => return self.variant(expr, &path, name),
                    ("size_of" | "align_of", 0) if !last.arguments.is_none() => {
                        return Ok(self.computed("", expr));
                    }
                    _ => self.path_call(call, &path, &result)?,
                }
            }
            _ => {
                return Err(Error::new_spanned(
                    expr,
                    "a kernel can await only a call: write `.await` right after it",
                ));
            }
        };
        self.declare_probe(result.clone());
        // In a statement of its own, the result is seen before anything coerces it.
        let (first, last) = super::ends(expr);
        let value = if awaited { quote!(::usm::__private::awaited(#expr)) } else { quote!(#expr) };
        let after = quote_spanned!(last=> ());
        let after = quote_spanned!(first=> .value #after);
        let seen = quote!(({ let _ = #result.see(#value); #result }));
        let seen = seen.into_iter().map(|mut group| {
            group.set_span(first);
            group
        });
        *expr = Expr::Verbatim(seen.chain(after).collect());

        let Call { name, callee, receiver, arguments } = call;
        let (text, receiver, arguments) =
            (name.unraw().to_string(), optional(receiver), list(arguments));
        let result = optional(CONVERSIONS.contains(&&*text).then(|| quote!(#result.ty())));
        Ok(node_at(
            name.span(),
            quote!(Call(::usm::__private::Call {
                callee: #callee, name: #text, arguments: #arguments, receiver: #receiver, result: #result, awaited: #awaited,
            })),
        ))
    }

    /// `Some(x)`, `Ok(x)` or `Err(x)`, which compiles only if it is what it is spelt as.
    fn variant(&mut self, expr: &mut Expr, path: &ExprPath, name: &str) -> Result<TokenStream> {
        let Expr::Call(call) = expr else { unreachable!("the caller matched it") };
        let (first, held) = (name != "Err", self.expr(&mut call.args[0])?);
        let real = super::patterns::variant_path(name);
        *call.func =
            Expr::Verbatim(quote_spanned!(path.span()=> ::usm::__private::same(#real, #path)));
        let probe = self.watch(expr);
        Ok(node(quote!(Variant(#probe.ty(), #first, ::core::option::Option::Some(#held)))))
    }

    fn path_call(&mut self, call: &mut ExprCall, path: &ExprPath, result: &Ident) -> Result<Call> {
        let (mut arguments, mut probes) = (Vec::new(), Vec::new());
        for argument in &mut call.args {
            arguments.push(self.expr(argument)?);
            probes.push(self.watch(argument));
        }
        let (callee, function) = self.callee(path, nested(probes.iter().chain([result])))?;
        *call.func = Expr::Verbatim(function);
        let name = path.path.segments[path.path.segments.len() - 1].ident.clone();
        Ok(Call { name, callee, receiver: None, arguments })
    }

    /// What a call of `path` with these probes runs, and the dead copy of the path.
    pub(super) fn callee(
        &mut self,
        path: &ExprPath,
        probes: TokenStream,
    ) -> Result<(TokenStream, TokenStream)> {
        let segments = &path.path.segments;
        let (last, mut sibling) = (&segments[segments.len() - 1], path.clone());
        let (name, span) = (&last.ident, last.ident.span());
        let owner = segments.len().checked_sub(2).map(|index| &segments[index].ident);
        let primitive = owner.filter(|owner| PRIMITIVES.iter().any(|p| owner.unraw() == p));
        let function = self.probe(span);
        let mut dead = quote_spanned!(path.span()=> #function.see(#path));

        if path.qself.is_some() || primitive.is_some() || owner.is_some_and(is_capitalised) {
            let (own, arguments) = (path_sibling(name), &last.arguments);
            self.path_fallback(name);
            sibling.path.segments[segments.len() - 1].ident = own.clone();
            if let Some(qself) = &path.qself
                && segments.len() == qself.position + 1
            {
                let ty = &qself.ty;
                sibling = parse_quote!(<#ty>::#own #arguments);
            } else if let (Some(_), None) = (primitive, &path.qself) {
                // A module may have the name of a number's type, and paths then lead into both.
                let (colons, ty) =
                    (path.path.leading_colon, segments.iter().take(segments.len() - 1));
                dead = quote_spanned!(path.span()=> ::usm::__private::same(#dead, <#colons #(#ty)::*>::#last));
            }
        } else if owner.is_some() && ["std", "core"].iter().any(|root| segments[0].ident == root) {
            return Err(Error::new_spanned(
                path,
                "kernels cannot call `std`'s functions; write `a.min(b)`, `(a, b) = (b, a)`, or a `#[function]`",
            ));
        } else {
            sibling.path.segments[segments.len() - 1].ident = carrier(name);
            sibling.path.segments.push(Ident::new("__usm_twin", span).into());
        }
        let names_a_trait = path.qself.as_ref().is_some_and(|qself| qself.position > 0);
        let given = self.fresh(span);
        let ask = quote_spanned!(span=> #sibling(&#given));
        let link = quote!(unsafe { #ask });
        let callee = quote_spanned!(span=> #function.callee(#link, #given, #names_a_trait));
        Ok((quote!({ let #given = #probes; #callee }), dead))
    }

    /// Gives every type a sibling of this name, which the one from `#[function]` takes priority over.
    fn path_fallback(&mut self, name: &Ident) {
        let (text, mut sibling) = (name.unraw().to_string(), path_sibling(name));
        sibling.set_span(Span::call_site());
        let built_in =
            quote!(::usm::__private::Associated<{ ::usm::__private::hash(#text) }, P, Row>);
        let fallback = quote! {
            unsafe fn #sibling<P, Row>(_: &P) -> ::usm::__private::Link<(), ::usm::__private::Unchecked> where Self: #built_in {
                unsafe { <Self as #built_in>::link() }
            }
        };
        self.fallbacks.insert(sibling.to_string(), fallback);
    }
}

fn callee_path(callee: &Expr) -> Result<ExprPath> {
    match callee {
        Expr::Path(path) => Ok(path.clone()),
        Expr::Group(inner) => callee_path(&inner.expr),
        Expr::Paren(inner) => callee_path(&inner.expr),
        _ => Err(Error::new_spanned(
            callee,
            "kernels call functions only by name; mark one with `#[function]`",
        )),
    }
}
