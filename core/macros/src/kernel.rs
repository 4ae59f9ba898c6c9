//! `#[kernel]`: replaces a function with one that takes arrays and returns a call to launch.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, Expr, FnArg, Generics, Item, ItemFn, LitInt, Pat, Result, ReturnType, Safety, Stmt,
    Type, parse_quote,
};

use crate::function::siblings::{inferred, twin_function};
use crate::generics;
use crate::parameter::{Parameter, nested};
use crate::tokens::mentions;
use crate::twin::{self, Mode};

pub(crate) fn expand(options: TokenStream, mut function: ItemFn) -> Result<TokenStream> {
    let options = parse_options(options, function.sig.asyncness.is_some())?;
    if let ReturnType::Type(_, ty) = &function.sig.output {
        return Err(Error::new_spanned(
            ty,
            "a kernel returns nothing; write the result to a `&mut T` parameter",
        ));
    }
    if let Some(token) = function.sig.constness {
        return Err(Error::new_spanned(token, "a kernel cannot be `const`; remove it"));
    }
    let mut parameters = Vec::new();
    for (index, input) in function.sig.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(
                input,
                "a kernel is a free function; call the method from one",
            ));
        };
        let name = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument_{index}", span = Span::mixed_site()),
        };
        parameters.push((name, Parameter::of(&input.ty)?));
    }
    let mut locals = Locals::default();
    locals.visit_block_mut(&mut function.block);
    locals.error.map_or(Ok(()), Err)?;
    for (name, array) in locals.found {
        let Type::Array(syn::TypeArray { elem, len, .. }) = &array else {
            unreachable!("it was parsed as one")
        };
        function.sig.inputs.push(parse_quote!(#name: &[::usm::Cell<#elem>; #len]));
        parameters.push((name, Parameter::LocalArray(array)));
    }
    Ok(generate(&function, &parameters, options))
}

fn parse_options(tokens: TokenStream, waits: bool) -> Result<TokenStream> {
    let (mut fast_math, mut fp_contract, mut sub_group_size) = (false, false, 32usize);
    let mut resident_groups = quote!(::core::option::Option::None);
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("fast_math") {
            fast_math = true;
        } else if option.path.is_ident("fp_contract") {
            fp_contract = true;
        } else if option.path.is_ident("sub_group_size") {
            let size: LitInt = option.value()?.parse()?;
            sub_group_size = size.base10_parse()?;
            if !sub_group_size.is_power_of_two() || sub_group_size > 1024 {
                return Err(Error::new_spanned(
                    size,
                    "a sub-group's size is a power of two, up to 1024",
                ));
            }
        } else if option.path.is_ident("resident_groups") {
            let count: LitInt = option.value()?.parse()?;
            let groups = count.base10_parse::<usize>()?;
            if !(1..=32).contains(&groups) {
                return Err(Error::new_spanned(count, "a compute unit holds 1 to 32 work-groups"));
            }
            resident_groups = quote!(::core::option::Option::Some(#groups));
        } else {
            return Err(option.error(
                "the options of a kernel are `fp_contract`, `fast_math`, `sub_group_size = N` and `resident_groups = N`",
            ));
        }
        Ok(())
    });
    parser.parse2(tokens)?;
    Ok(
        quote!(::usm::__private::Options { waits: #waits, fast_math: #fast_math, fp_contract: #fp_contract, sub_group_size: #sub_group_size, resident_groups: #resident_groups }),
    )
}

/// Turns each `local![T; N]` into a parameter.
#[derive(Default)]
struct Locals {
    /// The names of the items in the body, which a parameter could not name.
    items: Vec<String>,
    found: Vec<(syn::Ident, Type)>,
    error: Option<Error>,
}

impl Locals {
    /// The user's name in that of a parameter.
    fn name_in(parameter: &str) -> &str {
        let name = parameter.trim_start_matches("__usm_");
        name.rsplit_once('_').map_or(name, |(name, _)| name)
    }

    /// Gives each array the name of its variable.
    fn replace_named(&mut self, pattern: &Pat, value: &mut Expr) {
        match (pattern, value) {
            (Pat::Ident(name), value) => self.replace(value, &name.ident.unraw().to_string()),
            (Pat::Tuple(patterns), Expr::Tuple(values)) => {
                let parts = patterns.elems.iter().zip(&mut values.elems);
                parts.for_each(|(pattern, value)| self.replace_named(pattern, value));
            }
            _ => {}
        }
    }

    /// Such an array is declared as a function's is.
    fn cannot_be_a_parameter(&self, array: &syn::TypeArray) -> bool {
        let words = Vec::from_iter(self.items.iter().map(String::as_str).chain(["bool"]));
        mentions(&quote!(#array), &words).is_some()
    }

    fn replace(&mut self, expr: &mut Expr, name: &str) {
        let Expr::Macro(call) = expr else { return };
        let is_declared = call.mac.tokens.to_string().starts_with('@');
        if !is_declared
            && call.mac.path.segments.last().is_some_and(|last| last.ident.unraw() == "local")
        {
            let tokens = &call.mac.tokens;
            match syn::parse2::<syn::TypeArray>(quote!([#tokens])) {
                Ok(array) if self.cannot_be_a_parameter(&array) => {}
                Ok(array) => {
                    let span = Span::mixed_site().located_at(call.span());
                    let name = format_ident!("__usm_{name}_{}", self.found.len(), span = span);
                    // The twin confirms that the path which the user wrote means our macro.
                    let written = std::mem::replace(&mut call.mac.path, parse_quote!(::usm::local));
                    call.mac.tokens = quote!(@declared #name #written);
                    self.found.push((name, Type::Array(array)));
                }
                Err(_) => {
                    self.error =
                        Some(Error::new_spanned(call, "write `local![T; N]`, with a constant `N`"))
                }
            }
        }
    }
}

impl VisitMut for Locals {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.items.extend(block.stmts.iter().filter_map(|statement| match statement {
            Stmt::Item(
                Item::Const(syn::ItemConst { ident, .. })
                | Item::Struct(syn::ItemStruct { ident, .. })
                | Item::Type(syn::ItemType { ident, .. }),
            ) => Some(ident.to_string()),
            _ => None,
        }));
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Local(syn::Local { pat, init: Some(init), .. }) = statement {
            self.replace_named(pat, &mut init.expr);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.replace(expr, "local");
        visit_mut::visit_expr_mut(self, expr);
    }
}

fn generate(
    function: &ItemFn,
    parameters: &[(syn::Ident, Parameter)],
    options: TokenStream,
) -> TokenStream {
    let ItemFn { attrs, vis, sig, block, .. } = function;
    let (name, private) = (&sig.ident, quote!(::usm::__private));
    let text = name.unraw().to_string();
    let own = generics::without_lifetimes(&sig.generics);
    let (params, (impl_generics, _, bounds)) = (&own.params, own.split_for_impl());
    let (chosen, marker) = (generics::arguments(&own), generics::marker(&own));

    let builder = syn::Ident::new("__usm_call", Span::mixed_site());
    let (mut inputs, mut pushes, mut lifetimes) = (Vec::new(), Vec::new(), Vec::new());
    for (name, parameter) in parameters {
        // A struct of arguments may be invariant. With the call's lifetime, one that is used again
        // would keep the call's other arguments borrowed.
        let mut view = syn::Lifetime::new("'__usm", Span::call_site());
        if parameter.is_a_struct() {
            view.ident = format_ident!("__usm_{}", lifetimes.len());
            lifetimes.push(view.clone());
        }
        if let Some((ty, method)) = parameter.argument(&view) {
            let label = name.unraw().to_string();
            inputs.push(quote!(#name: #ty));
            pushes.push(quote!(#builder.#method(#label, #name);));
        }
    }
    let labels =
        parameters.iter().map(|(name, parameter)| match (name.unraw().to_string(), parameter) {
            (name, Parameter::LocalArray(_)) => Locals::name_in(&name).into(),
            (name, _) => name,
        });
    let kinds = nested(parameters.iter().map(|(_, parameter)| parameter.kind()));
    // A type that is not what its syntax suggests is reported at the user's parameter.
    let spans = sig.inputs.iter().map(|input| Span::mixed_site().located_at(input.span()));
    let values: Vec<_> =
        spans.enumerate().map(|(i, span)| format_ident!("__usm_{i}", span = span)).collect();
    let pattern = nested(values.iter());

    let mut call = quote!(#name::<#chosen>(#(#values),*));
    let mut safety = TokenStream::new();
    if let Safety::Unsafe(token) = &sig.safety {
        (call, safety) = (quote!(unsafe { #call }), quote!(#token));
    }
    if sig.asyncness.is_none() {
        call = quote!(#call; ::core::future::ready(()));
    }
    let twin = twin::generate(sig, &Generics::default(), block, Mode::Strict);
    let twin = twin_function(
        &parse_quote!(__usm_twin),
        sig,
        &twin.unwrap_or_else(Error::into_compile_error),
    );
    let (probes, loops) = (inferred(sig), crate::loops::of_kernel(function, parameters));
    let permissions = twin::permissions(attrs);
    // `expect` has to stay with the code that fulfils it.
    let (inner, outer): (Vec<_>, Vec<_>) = attrs
        .iter()
        .filter(|attr| !attr.path().is_ident("inline"))
        .partition(|attr| attr.path().is_ident("expect"));

    quote! {
        #(#outer)*
        #[allow(clippy::too_many_arguments, clippy::used_underscore_binding)]
        #vis #safety fn #name<'__usm, #(#lifetimes: '__usm,)* #params>(#(#inputs),*) -> ::usm::Call<'__usm> #bounds {
            // In a block of their own, these items hide no parameter.
            #[allow(unused_mut)]
            let mut #builder = {
                #(#inner)*
                #[allow(unstable_name_collisions)]
                #[inline(always)]
                #sig #block

                #permissions
                #twin

                struct __UsmKernel #impl_generics(#marker) #bounds;

                unsafe impl #impl_generics #private::Kernel for __UsmKernel<#chosen> #bounds {
                    const NAME: &'static ::core::primitive::str = #text;
                    const PARAMETERS: &'static [&'static ::core::primitive::str] = &[#(#labels),*];
                    const OPTIONS: #private::Options = #options;
                    type Params = #kinds;

                    fn twin() -> #private::Function {
                        unsafe { __usm_twin::<#chosen>(#probes).0 }
                    }

                    #[inline(always)]
                    fn call<'a>(
                        #pattern: <Self::Params as #private::Param>::At<'a>,
                    ) -> impl ::core::future::Future<Output = ()> {
                        #call
                    }

                    #loops
                }

                unsafe { #private::CallBuilder::new::<__UsmKernel<#chosen>>() }
            };
            #(#pushes)*
            #builder.finish()
        }
    }
}
