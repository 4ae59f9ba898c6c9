//! `closure!`: a closure that is given what it captures, and so has no state, beside its twin.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, ExprClosure, Pat, Result, parse_quote};

use crate::parameter::nested;
use crate::twin;

pub(crate) fn expand(input: Expr) -> Result<TokenStream> {
    let module = quote!(::usm::__private::closure);
    let (captures, code, twin) = match input {
        Expr::Group(inner) => return expand(*inner.expr),
        Expr::Paren(inner) => return expand(*inner.expr),
        Expr::Path(path) => (
            quote!(()),
            quote!(|(), __usm_arguments| #module::Spread::spread(#path, __usm_arguments)),
            twin::of_closure(
                &parse_quote!(__usm_arguments),
                &parse_quote!(__usm_spread(#path, __usm_arguments)),
                false,
            )?
            .1,
        ),
        Expr::Closure(closure) => {
            if closure.asyncness.is_some() || !(1..=3).contains(&closure.inputs.len()) {
                let message = "a `closure!` has one to three parameters, and is not `async`";
                return Err(Error::new_spanned(closure, message));
            }
            let ((patterns, types), ExprClosure { output, body, .. }) =
                (twin::parameters(&closure), &closure);
            let arguments: Pat = parse_quote!((#(#patterns,)*));
            let (names, twin) = twin::of_closure(&arguments, body, true)?;
            let captures = nested(names.iter());
            let body = if let Expr::Block(_) = **body { quote!(#body) } else { quote!({ #body }) };
            (captures.clone(), quote!(|#captures, #arguments: (#(#types,)*)| #output #body), twin)
        }
        other => {
            return Err(Error::new_spanned(
                other,
                "write a closure, as in `closure!(|x| x * 2)`, or the name of a `#[function]`",
            ));
        }
    };
    let (arguments, result) = (twin::arguments(), twin::result());
    Ok(quote!({
        #[allow(unstable_name_collisions)]
        let __usm_closure = #module::new(#captures, #code, |#arguments, #result| #twin);
        unsafe { __usm_closure.vouch() }
    }))
}
