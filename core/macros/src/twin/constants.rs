//! What rustc computes for the twin: literals, constants and `const` blocks. Each has to get the type
//! that it has in the original, which often only its context says.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Block, Expr, Lit, Result, Stmt, UnOp};

use super::calls::is_capitalised;
use super::control::has_hole;
use super::{Writer, ends, node};

pub(super) fn constant(value: impl ToTokens) -> TokenStream {
    quote_spanned!(value.span()=> ::usm::__private::constant("", &#value))
}

fn tail(block: &Block) -> Option<&Expr> {
    if let Some(Stmt::Expr(tail, None)) = block.stmts.last() { Some(tail) } else { None }
}

/// The literal whose type a cast around `expr` would decide, as in `-{ 1 } as i64`; and whether
/// there is nothing else to run.
fn cast_literal(expr: &Expr) -> Option<(&Lit, bool)> {
    let (inner, is_alone) = match expr {
        Expr::Lit(literal) => return Some((&literal.lit, true)),
        Expr::Paren(inner) => (&*inner.expr, true),
        Expr::Group(inner) => (&*inner.expr, true),
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => (&*unary.expr, true),
        Expr::Block(inner) => (tail(&inner.block)?, inner.block.stmts.len() == 1),
        Expr::Unsafe(inner) => (tail(&inner.block)?, inner.block.stmts.len() == 1),
        Expr::Const(inner) => (tail(&inner.block)?, true),
        _ => return None,
    };
    cast_literal(inner).map(|(literal, rest)| (literal, is_alone && rest))
}

impl Writer {
    /// Both parts share one variable for a literal, so the tree gets the type that the copy infers.
    pub(super) fn literal(&mut self, expr: &mut Expr) -> TokenStream {
        let name = self.fresh(ends(expr).1);
        self.declarations.push((name.clone(), expr.to_token_stream()));
        *expr = Expr::Verbatim(quote!(#name));
        constant(name)
    }

    /// An expression that has to be constant. It is computed with the type that the copy infers.
    pub(super) fn computed(&mut self, name: &str, expr: &mut Expr) -> TokenStream {
        let value = quote_spanned!(expr.span()=> const { #expr });
        let probe = self.watch_place(expr);
        quote_spanned!(probe.span()=> #probe.constant(#name, #value))
    }

    /// A variable or a constant.
    pub(super) fn path(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Path(path) = expr else { unreachable!("the caller matched it") };
        if let Some(name) = path.path.get_ident().filter(|_| path.qself.is_none()) {
            let name = if name == "self" { self.receiver(name.span()) } else { name.clone() };
            if self.locals.contains(&name.unraw()) {
                *expr = Expr::Verbatim(quote!(#name));
                return node(quote!(Local(#name)));
            }
            if !is_capitalised(&name) && !self.free.iter().any(|free| free.unraw() == name.unraw())
            {
                self.free.push(name);
            }
        }
        let name = path.path.segments[path.path.segments.len() - 1].ident.unraw().to_string();
        self.computed(&name, expr)
    }

    pub(super) fn cast(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let Expr::Cast(cast) = expr else { unreachable!("the caller matched it") };
        let hint = match cast_literal(&cast.expr).filter(|_| !has_hole(cast.ty.to_token_stream())) {
            Some((_, true)) => return Ok(constant(quote_spanned!(cast.ty.span()=> (#cast)))),
            Some((Lit::Int(number), _)) if number.suffix().is_empty() => {
                Some(quote!(integer_literal))
            }
            Some((Lit::Float(number), _)) if number.suffix().is_empty() => {
                Some(quote!(float_literal))
            }
            _ => None,
        };
        let inner = self.expr(&mut cast.expr)?;
        if let Some(hint) = hint {
            let (ty, value) = (&cast.ty, &cast.expr);
            *cast.expr = Expr::Verbatim(quote!(::usm::__private::#hint::<#ty>(#value)));
        }
        let probe = self.watch(expr);
        Ok(node(quote!(Cast(#inner, #probe.ty()))))
    }
}
