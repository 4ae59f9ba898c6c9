//! Calls. The dead copy makes each as the user wrote it, and also reaches for the callee's
//! sibling, so that rustc resolves both in the same way.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprCall, ExprMethodCall, ExprPath, Ident, Result, parse_quote};

use super::expressions::constant;
use super::{Writer, list, node, node_at, optional};
use crate::function::{method_sibling, path_sibling};

/// The built-in functions whose result's type says what they do.
const CONVERSIONS: [&str; 5] = ["into", "from", "cast", "from_f32", "from_bits"];

const PRIMITIVES: [&str; 14] = [
    "bool", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f16", "f32",
    "f64",
];

pub(super) fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// The parts of a call's node.
struct Call {
    name: Ident,
    callee: TokenStream,
    receiver: Option<TokenStream>,
    arguments: TokenStream,
}

impl Writer {
    pub(super) fn call(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let awaited = matches!(expr, Expr::Await(_));
        if let Expr::Await(wait) = expr {
            *expr = (*wait.base).clone();
        }
        let call = match expr {
            Expr::MethodCall(call) => {
                let (call, dead) = self.method_call(call, awaited)?;
                *expr = Expr::Verbatim(dead);
                call
            }
            Expr::Call(ExprCall { func, .. }) => {
                let path = callee_path(func)?;
                let last = &path.path.segments[path.path.segments.len() - 1].ident;
                if is_capitalised(last) {
                    return self.constructor(expr, &path);
                }
                if last == "size_of" || last == "align_of" {
                    return Ok(constant("", quote!(const { #expr })));
                }
                let Expr::Call(call) = expr else { unreachable!("it was just matched") };
                let call = self.path_call(call, &path)?;
                if awaited {
                    *expr = Expr::Verbatim(quote!(__usm::awaited(#expr)));
                }
                call
            }
            _ => {
                return Err(Error::new_spanned(
                    expr,
                    "a kernel can await only a call: write `.await` right after it",
                ));
            }
        };
        let Call { name, callee, receiver, arguments } = call;
        let (text, receiver) = (name.unraw().to_string(), optional(receiver));
        let result = optional(
            CONVERSIONS
                .contains(&&*text)
                .then(|| self.watch(expr))
                .map(|probe| quote!(#probe.ty())),
        );
        Ok(node_at(
            name.span(),
            quote!(Call(__usm::Call {
                callee: #callee, name: #text, arguments: #arguments, receiver: #receiver, result: #result, awaited: #awaited,
            })),
        ))
    }

    /// What a call of `path` runs, and the dead copy of the path.
    pub(super) fn callee(&mut self, path: &ExprPath) -> Result<(TokenStream, Expr)> {
        let mut call: ExprCall = parse_quote!(#path());
        Ok((self.path_call(&mut call, path)?.callee, *call.func))
    }

    /// `Some(x)` or a tuple struct. In braces, it compiles only if it really is a constructor.
    fn constructor(&mut self, expr: &mut Expr, path: &ExprPath) -> Result<TokenStream> {
        let Expr::Call(call) = expr else { unreachable!("the caller matched it") };
        let name = path.path.segments[path.path.segments.len() - 1].ident.to_string();
        if let ("Some" | "Ok" | "Err", 1) = (&*name, call.args.len()) {
            let (first, held) = (name != "Err", self.expr(&mut call.args[0])?);
            let probe = self.watch(expr);
            return Ok(node(
                quote!(Variant(#probe.ty(), #first, ::core::option::Option::Some(#held))),
            ));
        }
        let (members, values) = ((0..call.args.len()).map(syn::Index::from), call.args.iter());
        *expr = parse_quote!(#path { #(#members: #values),* });
        self.structure(expr)
    }

    fn path_call(&mut self, call: &mut ExprCall, path: &ExprPath) -> Result<Call> {
        let segments = &path.path.segments;
        let name = segments[segments.len() - 1].ident.clone();
        let owner = segments.len().checked_sub(2).map(|index| &segments[index].ident);
        let mut sibling = path.clone();
        if path.qself.is_some()
            || owner.is_some_and(|o| is_capitalised(o) || PRIMITIVES.iter().any(|p| o == p))
        {
            let own = path_sibling(&name);
            self.fallback(&own, &name, quote!(_: impl ::core::marker::Sized));
            sibling.path.segments[segments.len() - 1].ident = own;
        } else if ["std", "core"].iter().any(|root| segments[0].ident == root) {
            return Err(Error::new_spanned(
                path,
                "kernels cannot call `std`'s functions; write `a.min(b)`, `(a, b) = (b, a)`, or a `#[function]`",
            ));
        } else {
            sibling.path.segments.push(Ident::new("__usm_twin", name.span()).into());
        }
        let (probe, arguments) = (self.probe(name.span()), self.exprs(&mut call.args)?);
        *call.func =
            Expr::Verbatim(quote_spanned!(path.span()=> #probe.see_function(#path, #sibling)));
        Ok(Call {
            callee: quote_spanned!(name.span()=> #probe.function()),
            name,
            receiver: None,
            arguments,
        })
    }

    fn method_call(
        &mut self,
        call: &mut ExprMethodCall,
        awaited: bool,
    ) -> Result<(Call, TokenStream)> {
        let name = call.method.clone();
        if name == "expect" {
            return Err(Error::new_spanned(
                name,
                "kernels have no text; write `unwrap()`, or an `assert!` with the message",
            ));
        }
        let (tree, receiver) =
            (self.range_or_expr(&mut call.receiver)?, self.watch_place(&mut call.receiver));
        let (mut trees, mut probes) = (Vec::new(), Vec::new());
        for argument in &mut call.args {
            trees.push(if name == "zip" {
                self.range_or_expr(argument)?
            } else {
                self.expr(argument)?
            });
            probes.push(self.watch(argument));
        }

        let (sibling, turbofish) = (method_sibling(&name, probes.len()), &call.turbofish);
        let anything = probes.iter().map(|_| quote!(_: impl ::core::marker::Sized));
        let anything = quote!(#(#anything,)*);
        self.fallback(&sibling, &name, quote!(&self, #anything _: impl ::core::marker::Sized));
        let (values, link, result) =
            (quote!(#(#probes.value(),)*), self.probe(name.span()), self.probe(Span::call_site()));
        let decoy = self.decoy(&sibling, &name, &anything).filter(|_| turbofish.is_none()).map(
            |module| quote!({ use #module::Decoy as _; (*#receiver.place()).#name(#values); }),
        );
        let value = if awaited { quote!(__usm::awaited(#call)) } else { quote!(#call) };
        let dead = quote!(({
            #result.see(#value);
            #link.see(#receiver.place().#sibling #turbofish(#values #result.value()));
            #decoy
            #result.value()
        }));
        let callee = quote_spanned!(name.span()=> #link.method());
        Ok((Call { name, callee, receiver: Some(tree), arguments: list(trees) }, dead))
    }

    /// Gives every type a sibling of this name, which the one from `#[function]` takes priority over.
    fn fallback(&mut self, sibling: &Ident, name: &Ident, parameters: TokenStream) {
        let (text, sibling) =
            (name.unraw().to_string(), format_ident!("{sibling}", span = Span::call_site()));
        self.fallbacks.insert(sibling.to_string(), quote! {
            fn #sibling(#parameters) -> __usm::Intrinsic<Self, { __usm::hash(#text) }> { __usm::Intrinsic::value() }
        });
    }

    /// A trait of the user's can hide a built-in method: `fn sqrt(&self)` wins on a `&f32`. A decoy
    /// with the same reach makes that call ambiguous, and so an error. Returns its module.
    fn decoy(&mut self, sibling: &Ident, name: &Ident, parameters: &TokenStream) -> Option<Ident> {
        // Where a trait of `std` already has that reach, it is the decoy.
        let bound = match &*name.to_string() {
            "clone" | "into" | "into_iter" | "add" => return None,
            "min" | "max" | "clamp" => quote!(::usm::Float),
            _ => quote!(::usm::__private::Builtin + ?::core::marker::Sized),
        };
        let module = format_ident!("{sibling}_decoy", span = Span::call_site());
        self.decoys.insert(
            module.to_string(),
            quote! {
                mod #module {
                    pub(super) trait Decoy: ::core::marker::Sized { fn #name(self, #parameters) {} }
                    impl<T: #bound> Decoy for &T {}
                }
            },
        );
        Some(module)
    }
}

fn callee_path(callee: &Expr) -> Result<ExprPath> {
    match callee {
        Expr::Path(path) => Ok(path.clone()),
        Expr::Group(inner) => callee_path(&inner.expr),
        _ => Err(Error::new_spanned(
            callee,
            "kernels call functions only by name; mark one with `#[function]`",
        )),
    }
}
