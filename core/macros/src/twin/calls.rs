//! Calls by path. The dead copy makes each as the user wrote it, and beside that asks the callee's
//! sibling for a link.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    AngleBracketedGenericArguments as Turbofish, Error, Expr, ExprCall, ExprPath, Ident,
    PathArguments, Result,
};
use usm_syntax::{Call, Expr as Tree, Question, hash};

use super::closures::Position;
use super::{Mode, Writer, at};
use crate::function::{is_of_core, without_arguments};
use crate::generics::accepting;
use crate::names::{PRIMITIVES, carrier, is_capitalised, owner_sibling, sibling};

pub(super) fn bare(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Group(inner) => bare(&mut inner.expr),
        Expr::Paren(inner) => bare(&mut inner.expr),
        other => other,
    }
}

/// The probes of a call.
pub(super) struct Probes {
    /// That of the callee's link.
    pub(super) link: Ident,
    pub(super) result: Ident,
}

impl Writer {
    pub(super) fn call(&mut self, expr: &mut Expr) -> Result<Tree> {
        let Expr::Await(wait) = expr else { return self.plain_call(expr, false) };
        let tree = match bare(&mut wait.base) {
            call @ (Expr::Call(_) | Expr::MethodCall(_)) => self.plain_call(call, true)?,
            other => {
                let message = "a kernel can await only a call: write `.await` right after it";
                return Err(Error::new_spanned(other, message));
            }
        };
        let call = &wait.base;
        *expr = Expr::Verbatim(
            quote_spanned!(wait.await_token.span=> ::usm::__private::awaited(#call)),
        );
        Ok(tree)
    }

    fn plain_call(&mut self, expr: &mut Expr, awaited: bool) -> Result<Tree> {
        let Expr::Call(call) = expr else { return self.method_call(expr, awaited) };
        let word = self.word(&call.func);
        let path = match bare(&mut call.func) {
            Expr::Path(path) if !word.as_ref().is_some_and(|word| self.is_variable(word)) => {
                path.clone()
            }
            _ => {
                self.may_change(&call.func, true);
                let (span, callee) =
                    (call.paren_token.span.open(), self.place(&mut call.func, true)?);
                return Ok(at(span, Tree::Invoke(callee.into(), self.exprs(&mut call.args)?)));
            }
        };
        self.variables.called.extend(word);
        let last = &path.path.segments[path.path.segments.len() - 1];
        match (&*last.ident.unraw().to_string(), call.args.len()) {
            ("size_of" | "align_of", 0) if !last.arguments.is_none() => Ok(self.computed("", expr)),
            ("__usm_spread", 2) => self.spread(call),
            _ => self.path_call(call, &path, awaited),
        }
    }

    fn path_call(&mut self, call: &mut ExprCall, path: &ExprPath, awaited: bool) -> Result<Tree> {
        let name = &path.path.segments[path.path.segments.len() - 1].ident;
        let span = name.span();
        let (function, result) = (self.probe(span), self.probe(span));
        let (mut arguments, mut probes) = (Vec::new(), Vec::new());
        for argument in &mut call.args {
            let is_closure = matches!(argument, Expr::Closure(_));
            probes.push(if is_closure { self.probe(span) } else { self.fresh(span) });
            arguments.push(match &probes[..] {
                [.., probe] if is_closure => self.closure(argument, Position::Argument(probe))?,
                _ => self.expr(argument)?,
            });
        }
        let own =
            probes.iter().zip(&arguments).filter(|(_, tree)| !is_closure(tree)).map(|own| own.0);
        let own = Vec::from_iter(own);
        let mode = self.strictness(span);
        let (link, ask) = self.link(path, &function, &quote!((#(#probes,)*)), &result, &mode);
        *call.func = Expr::Verbatim(quote_spanned! {path.span()=> ::usm::__private::value({
            ::usm::__private::see_function(#function, &mut #path);
            #(let #own;)*
            ::usm::__private::see(#result, ::usm::__private::value(#function)(#(::usm::__private::value(#probes)),*));
            #ask
            #function
        })});
        let call = self.linked(name, Probes { link, result }, arguments, awaited);
        Ok(at(span, Tree::Call(call)))
    }

    /// A path that is not called, and is not spelt as a constant.
    pub(super) fn function_value(&mut self, path: &ExprPath, expr: &mut Expr) -> Result<Tree> {
        let name = &path.path.segments[path.path.segments.len() - 1].ident;
        let (span, (constant, function)) = (name.span(), self.evaluate(expr, false));
        let [arguments, mode, own] = [(); 3].map(|()| self.fresh(span));
        let (result, strictness) = (self.probe(span), self.strictness(span));
        let (link, ask) = self.link(path, &function, &quote!(#arguments), &result, &quote!(#mode));
        *expr = Expr::Verbatim(quote_spanned! {span=> (*{
            let _ = #expr;
            let (#arguments, #own, #mode) = ::usm::__private::signature(#function, #strictness).probes();
            #result = #own;
            #ask
            ::usm::__private::see_place(#function, loop {})
        })});
        let call = self.linked(name, Probes { link, result }, Vec::new(), false);
        Ok(at(span, Tree::Path(constant, call)))
    }

    /// The tree of a call that has these probes.
    pub(super) fn linked(
        &mut self,
        name: &Ident,
        Probes { link, result }: Probes,
        arguments: Vec<Tree>,
        awaited: bool,
    ) -> Call {
        let (span, is_constructor, name) =
            (name.span(), is_capitalised(name), name.unraw().to_string());
        // These do no more than call the first trait that they need.
        let forwards = ["from", "into", "default", "clone"].contains(&&*name);
        let mut need = |which: TokenStream, is_called| -> Question {
            self.need(quote_spanned!(span=> ::usm::__private::#which(#link)), is_called)
        };
        let needs = match is_constructor || crate::names::needs_nothing(&name) {
            true => Vec::new(),
            false => vec![
                need(quote!(first_need), forwards),
                need(quote!(second_need), false),
                need(quote!(other_needs), false),
            ],
        };
        let result = match (awaited, self.mode) {
            (true, _) => self.describe(quote!(::usm::__private::output(#result))),
            (false, Mode::Lenient) => self.describe(result),
            (false, _) => self.ask(quote_spanned! {span=>
                ::usm::__private::describe(#result, ::usm::__private::Called).described()
            }),
        };
        Call {
            name,
            callee: self.ask(quote!(#link)),
            needs,
            result,
            is_method: false,
            bounded: Vec::new(),
            arguments,
            awaited,
        }
    }

    /// The probe of the link for a path, and the statement that asks for it.
    fn link(
        &mut self,
        path: &ExprPath,
        function: &Ident,
        arguments: &TokenStream,
        result: &Ident,
        mode: &TokenStream,
    ) -> (Ident, TokenStream) {
        let segments = &path.path.segments;
        let name = &segments[segments.len() - 1].ident;
        let (span, link) = (name.span(), self.probe(name.span()));
        let owner = segments.len().checked_sub(2).map(|index| &segments[index].ident);
        let is_type =
            |owner: &Ident| is_capitalised(owner) || PRIMITIVES.iter().any(|p| owner.unraw() == p);
        let is_associated = path.qself.is_some() || owner.is_some_and(is_type);
        let names_a_trait = path.qself.as_ref().is_some_and(|qself| qself.position > 0);
        let given = quote!(#arguments, #result);
        let constructor = quote_spanned! {span=>
            #link = ::usm::__private::constructor(#function, #result, #mode).constructed();
        };
        let check = |ask: TokenStream| {
            quote_spanned! {span=>
                ::usm::__private::by_path::<#names_a_trait, _, _, _, _, _>(#link, #function, #ask, #mode);
            }
        };
        let is_std = ["Some", "Ok", "Err", "Self"].iter().any(|own| name == own);
        let ask = match (is_associated, is_capitalised(name)) {
            (true, false) => check(self.associated(path, function, &given)),
            (false, false) => check(self.free(path, &given)),
            (false, true) if !is_std && !self.constants.contains(name) => {
                // A function with a capital gives its name to a macro too, and a constructor does not.
                let (alias, plain) = (self.fresh(Span::call_site()), without_arguments(&path.path));
                let function = check(self.free(path, &given));
                quote!({
                    use ::usm::__private::unmarked as #alias;
                    { use #plain as #alias; let () = #alias! { [] {{ #function }} {{ #constructor }} }; }
                })
            }
            _ => constructor,
        };
        (link, ask)
    }

    /// The link of a function in a module.
    fn free(&mut self, path: &ExprPath, given: &TokenStream) -> TokenStream {
        let (segments, mut plain) = (&path.path.segments, without_arguments(&path.path));
        let last = &segments[segments.len() - 1];
        let (span, name) = (last.ident.span(), last.ident.unraw().to_string());
        let (hash, turbofish) = (hash(&name), &last.arguments);
        let ask = |owner: TokenStream| {
            quote_spanned! {span=>
                #owner::__usm_owner::<#hash, _, _>(#given).__usm_link(#given)
            }
        };
        let is_std =
            segments.len() > 1 && ["std", "core"].iter().any(|root| segments[0].ident == root);
        if is_std || name == "from_fn" && !turbofish.is_none() {
            return ask(quote!(<()>));
        }
        // Rust cannot import these from a macro's item.
        if carrier(&last.ident) != last.ident || ["size_of", "align_of"].contains(&&*name) {
            plain.segments[segments.len() - 1].ident = carrier(&last.ident);
            return ask(quote!(#plain #turbofish));
        }
        // The import brings in the struct beside the function. Failing one, the outer name shows through.
        let alias = self.fresh(span);
        let fallback = match turbofish {
            PathArguments::AngleBracketed(list) => {
                let (parameters, types) = accepting(list, &self.constants);
                quote!(struct #alias<#parameters>(::core::marker::PhantomData<(#(#types,)*)>);)
            }
            _ => quote!(use ::usm::__private::Missing as #alias;),
        };
        let ask = ask(quote!(#alias #turbofish));
        quote!({ #fallback { use #plain as #alias; #ask } })
    }

    /// The link of a function of a type or a trait.
    fn associated(
        &mut self,
        path: &ExprPath,
        function: &Ident,
        given: &TokenStream,
    ) -> TokenStream {
        let segments = &path.path.segments;
        let (last, count) = (&segments[segments.len() - 1], segments.len() - 1);
        let (name, span) = (&last.ident, last.ident.span());
        let turbofish = match &last.arguments {
            PathArguments::AngleBracketed(list) => Some(list),
            _ => None,
        };
        let (colons, front) =
            (path.path.leading_colon, Vec::from_iter(segments.iter().take(count)));
        let owner = front.last().map(|owner| &owner.ident);
        if let Some(owner) = owner.filter(|owner| is_of_core(owner)) {
            let (mirror, sibling) = (format_ident!("__Usm{owner}", span = span), sibling(name));
            return quote_spanned! {span=>
                ::usm::__private::mirrors::#mirror::#sibling #turbofish(&::usm::__private::boxed(), #given)
            };
        }
        let sibling = self.sibling(name, turbofish);
        let ask = |owner: TokenStream| quote_spanned!(span=> #owner.#sibling #turbofish(#given));
        if let Some(qself) = path.qself.as_ref().filter(|qself| qself.position == count) {
            let (ty, names) = (&qself.ty, front.iter().map(|segment| &segment.ident));
            let import = (count > 0).then(|| quote!(use #colons #(#names)::* as _;));
            let ask = ask(quote!(::usm::__private::boxed::<#ty>()));
            return quote!({ #import #ask });
        }

        let first = owner_sibling(owner.unwrap_or(name), name);
        let fallback = Ident::new(&first.to_string(), Span::call_site());
        self.fallbacks.insert(first.to_string(), quote! {
            fn #fallback(_: impl ::core::marker::Sized, _: impl ::core::marker::Sized) -> ::usm::__private::Owner<Self> { loop {} }
        });
        let mut start = path.clone();
        start.path.segments[count] = first.into();
        // A module may have the name of a number's type, and paths then lead into both.
        let is_primitive =
            path.qself.is_none() && owner.is_some_and(|owner| !is_capitalised(owner));
        let confirmed = is_primitive.then(|| quote_spanned! {span=>
            ::usm::__private::same(::usm::__private::value(#function), <#colons #(#front)::*>::#last);
        });
        let found = self.fresh(span);
        let ask = ask(quote!(#found.owner()));
        quote!({ #confirmed let #found = #start(#given); #found.or(#ask) })
    }

    /// The name of a method's sibling. Every type gets one, which takes as many generic arguments.
    pub(super) fn sibling(&mut self, name: &Ident, turbofish: Option<&Turbofish>) -> Ident {
        let sibling = sibling(name);
        if turbofish.is_some() || !self.fallbacks.contains_key(&sibling.to_string()) {
            let fallback = Ident::new(&sibling.to_string(), Span::call_site());
            let parameters = turbofish.map(|list| accepting(list, &self.constants).0);
            self.fallbacks.insert(sibling.to_string(), quote! {
                fn #fallback<#parameters>(&mut self, _: impl ::core::marker::Sized, _: impl ::core::marker::Sized) -> ::usm::__private::Unlinked { loop {} }
            });
        }
        sibling
    }
}

fn is_closure(tree: &Tree) -> bool {
    matches!(tree, Tree::At(_, inner) if matches!(**inner, Tree::Closure(_)))
}
