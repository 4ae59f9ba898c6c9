//! Closures in a body, and the twin of a `closure!`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprClosure, Ident, Lifetime, Pat, Result, Type, parse_quote};
use usm_syntax::{Closure, Expr as Tree};

use super::{Mode, Writer, at};
use crate::parameter::nested;

/// The pattern and the type of each parameter. A type that is left out is `_`.
pub(crate) fn parameters(closure: &ExprClosure) -> (Vec<Pat>, Vec<Type>) {
    let split = |input: &Pat| match input {
        Pat::Type(typed) => ((*typed.pat).clone(), (*typed.ty).clone()),
        untyped => (untyped.clone(), parse_quote!(_)),
    };
    closure.inputs.iter().map(split).unzip()
}

/// Returns the variables that a `closure!` captures, and its twin, which takes those and a tuple of
/// its arguments. `captures` is false for a `closure!` of a path, which cannot have any.
pub(crate) fn of_closure(
    arguments: &Pat,
    body: &Expr,
    captures: bool,
) -> Result<(Vec<Ident>, TokenStream)> {
    let (code, name) = (quote!(#arguments #body), Ident::new("call", arguments.span()));
    let write = |writer: &mut Writer, captures: TokenStream| {
        writer.is_late = true;
        let patterns = vec![parse_quote!(#captures), arguments.clone()];
        writer.function(&name, false, patterns, parse_quote!({ #body }))
    };

    // A trial finds the names that the closure does not declare.
    let mut trial = Writer::new(&code, Mode::Strict);
    let twin = write(&mut trial, quote!(()))?;
    if !captures {
        return Ok((Vec::new(), twin));
    }
    let free = std::mem::take(&mut trial.variables.free);
    if let Some(receiver) = free.iter().find(|name| **name == trial.receiver(name.span())) {
        let message = "a `closure!` cannot capture `self`; copy what it needs into a variable";
        return Err(Error::new_spanned(receiver, message));
    }
    let twin = write(&mut Writer::new(&code, Mode::Strict), nested(free.iter()))?;
    Ok((free, twin))
}

/// Where a closure stands.
#[derive(Clone, Copy)]
pub(super) enum Position<'a> {
    /// It is an argument of a method.
    Method,
    /// It is the argument that this probe watches, of a call by path.
    Argument(&'a Ident),
    Elsewhere,
}

impl Writer {
    /// Has a new probe watch a closure. Around a call, rustc would no longer infer the closure's
    /// parameters from the bound that it has to meet.
    pub(super) fn watch_closure(&mut self, expr: &mut Expr) -> Ident {
        let span = expr.span();
        let probe = self.probe(span);
        let label = Lifetime::new(&format!("'{probe}"), span);
        let value = quote_spanned!(span=> ::usm::__private::value(#probe));
        *expr = Expr::Verbatim(
            quote_spanned!(span=> (#label: { if false { break #label #value; } #expr })),
        );
        probe
    }

    pub(super) fn closure(&mut self, expr: &mut Expr, position: Position<'_>) -> Result<Tree> {
        let Expr::Closure(closure) = expr else { unreachable!("the caller matched it") };
        if let Some(token) = closure.asyncness {
            let message = "kernels have no `async` closures; write an `async` `#[function]`";
            return Err(Error::new_spanned(token, message));
        }
        let (span, (patterns, types)) = (closure.span(), parameters(closure));
        let (moves, original) = (closure.capture.is_some(), closure.clone());

        // Only a closure that captures nothing can become a pointer to a function, and a probe would be
        // captured. So such a one stays as it is, and is watched in a copy that comes later.
        let may_be_a_pointer =
            !matches!(position, Position::Method) && !self.has_items && self.mode != Mode::Library;
        if may_be_a_pointer && !self.names_a_variable(&original)? {
            let own = match position {
                Position::Argument(probe) => probe.clone(),
                _ => self.watch_closure(expr),
            };
            let probes = Vec::from_iter(patterns.iter().map(|_| self.fresh(span)));
            let (result, mut body) = (self.fresh(span), *original.body);
            let (dead, tree) = self.root(|this| {
                let (bindings, tree) =
                    this.inside(moves, &patterns, &probes, &result, &mut body)?;
                Ok((quote!(#bindings #body), result.to_token_stream(), tree))
            })?;
            self.postpone(quote! {
                let (#result, #(#probes,)*);
                ::usm::__private::see(#result, ::usm::__private::value(#own)(#(::usm::__private::value(#probes)),*));
                #dead
            });
            return Ok(at(span, tree));
        }

        let outer = self.open(true);
        let probes = Vec::from_iter(patterns.iter().map(|pattern| self.probe(pattern.span())));
        let (result, names) =
            (self.probe(span), Vec::from_iter(probes.iter().map(|_| self.fresh(span))));
        let (bindings, tree) =
            self.inside(moves, &patterns, &probes, &result, &mut closure.body)?;
        let (preamble, export) = (self.preamble(&outer), self.close(outer));
        let ExprClosure { capture, output, body, .. } = closure;
        *expr = Expr::Verbatim(quote_spanned! {span=>
            #capture |#(#names: #types),*| #output {
                loop {}
                #preamble
                #export
                #(::usm::__private::see(#probes, #names);)*
                #bindings
                if false { return ::usm::__private::value(#result); }
                #body
            }
        });
        Ok(at(span, tree))
    }

    /// Whether a closure has a word in it that is a variable from outside.
    fn names_a_variable(&self, closure: &ExprClosure) -> Result<bool> {
        let mut trial = Self { prefix: self.prefix.clone(), ..Self::default() };
        let mut copy = Expr::Closure(closure.clone());
        trial.closure(&mut copy, Position::Method)?;
        let called = trial.variables.called.iter();
        Ok(trial.variables.free.iter().chain(called).any(|name| self.is_variable(name)))
    }

    /// The statements that bind a closure's parameters, and its tree.
    fn inside(
        &mut self,
        moves: bool,
        patterns: &[Pat],
        probes: &[Ident],
        result: &Ident,
        body: &mut Expr,
    ) -> Result<(TokenStream, Tree)> {
        let outer = std::mem::replace(&mut self.result, result.to_token_stream());
        let probes = Vec::from_iter(probes.iter().map(ToTokens::to_token_stream));
        let (((bindings, parameters), body), captures) = self
            .capturing(moves, |this| Ok((this.parameters(patterns, &probes)?, this.expr(body)?)))?;
        self.result = outer;
        let result = self.describe(result);
        Ok((bindings, Tree::Closure(Closure { moves, captures, parameters, result, body }.into())))
    }

    /// The tree of `f.spread(arguments)`, which is how a `closure!` of a path calls that.
    pub(super) fn spread(&mut self, call: &mut syn::ExprCall) -> Result<Tree> {
        let (function, arguments) = (self.expr(&mut call.args[0])?, self.expr(&mut call.args[1])?);
        *call.func = Expr::Verbatim(quote!(::usm::__private::closure::Spread::spread));
        Ok(at(Span::call_site(), Tree::Spread(function.into(), arguments.into())))
    }
}
