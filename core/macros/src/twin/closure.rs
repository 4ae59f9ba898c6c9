//! The twin of a closure. It takes its captures and a tuple of its arguments, and is given
//! probes of their types and of the result's.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Block, Error, Expr, ExprPath, Ident, Pat, Result, parse_quote};

use super::large::Size;
use super::{Attributes, Writer, node_at};
use crate::parameter::nested;

/// The variable with the probes, which the user's code cannot name.
pub(crate) fn probes() -> Ident {
    Ident::new("__usm_probes", Span::mixed_site())
}

fn writer(code: &impl ToTokens) -> Writer {
    let probes = probes();
    Writer::new(&code.to_token_stream(), quote!(#probes.2))
}

/// The variables that a closure captures, and its twin.
pub(crate) fn of_closure(arguments: &Pat, body: &Expr) -> Result<(Vec<Ident>, TokenStream)> {
    let (mut attributes, mut body): (_, Block) = (Attributes::default(), parse_quote!({ #body }));
    attributes.visit_block_mut(&mut body);
    attributes.0.map_or(Ok(()), Err)?;

    // A trial finds the names that the closure does not declare.
    let code = quote!(#arguments #body);
    let size = Size::of(&mut body);
    let mut trial = writer(&code);
    trial.declare(arguments, false)?;
    trial.block(&mut body.clone(), None)?;
    if let Some(receiver) = trial.free.iter().find(|name| **name == trial.receiver(name.span())) {
        let message = "a `closure!` cannot capture `self`; copy what it needs into a variable";
        return Err(Error::new_spanned(receiver, message));
    }

    let (mut writer, captures) = (Writer { size, ..writer(&code) }, nested(trial.free.iter()));
    let patterns =
        [writer.declare(&parse_quote!(#captures), false)?, writer.declare(arguments, false)?];
    let tree = writer.block(&mut body, None)?;
    writer.check_size()?;
    let dead = quote!(|#captures, #arguments| { loop {}; #body });
    Ok((trial.free, writer.closure(arguments.span(), patterns, dead, tree)))
}

/// The twin of a closure that only calls a function.
pub(crate) fn of_path(path: &ExprPath) -> Result<TokenStream> {
    let (mut writer, probes) = (writer(path), probes());
    let arguments = quote!(__usm_arguments);
    let patterns = [
        writer.declare(&parse_quote!(()), false)?,
        writer.declare(&parse_quote!(#arguments), false)?,
    ];
    let (callee, function) =
        writer.callee(path, quote!(::usm::__private::closure::passed_on(#probes)))?;
    let name = path.path.segments.last().map(|last| last.ident.unraw().to_string());
    let call = quote!(Call(::usm::__private::Call {
        callee: #callee,
        name: #name,
        arguments: ::usm::__private::spread(#arguments, #probes.1.ty()),
        receiver: ::core::option::Option::None,
        result: ::core::option::Option::Some(#probes.2.ty()),
        awaited: false,
    }));
    let dead =
        quote!(|(), #arguments| ::usm::__private::closure::Spread::spread(#function, #arguments));
    Ok(writer.closure(path.span(), patterns, dead, node_at(path.span(), call)))
}

impl Writer {
    fn closure(
        self,
        at: Span,
        [captures, arguments]: [TokenStream; 2],
        dead: TokenStream,
        tree: TokenStream,
    ) -> TokenStream {
        let probes = probes();
        let head = quote! {
            name: "call",
            waits: false,
            parameters: ::usm::__private::list(&[(#captures, #probes.0.ty()), (#arguments, #probes.1.ty())]),
            result: #probes.2.ty(),
        };
        let dead = quote!(::usm::__private::closure::see(#probes, #dead));
        self.finish(at, dead, head, tree)
    }
}
