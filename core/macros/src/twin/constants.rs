//! Literals, and what rustc computes for the twin: constants, statics and `const` blocks. Each has to get
//! the type that it has in the original, which often only its context says.

use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Block, Error, Expr, Ident, Lit, Result, Stmt, UnOp};
use usm_syntax::{Expr as Tree, Literal, Question};

use super::control::has_hole;
use super::{Writer, at};
use crate::names::is_capitalised;

fn tail(block: &Block) -> Option<&Expr> {
    if let Some(Stmt::Expr(tail, None)) = block.stmts.last() { Some(tail) } else { None }
}

/// The literal whose type a cast around `expr` would decide, as in `-{ 1 } as i64`.
fn cast_literal(expr: &Expr) -> Option<&Lit> {
    cast_literal(match expr {
        Expr::Lit(literal) => return Some(&literal.lit),
        Expr::Paren(inner) => &inner.expr,
        Expr::Group(inner) => &inner.expr,
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => &unary.expr,
        Expr::Block(inner) => tail(&inner.block)?,
        Expr::Unsafe(inner) => tail(&inner.block)?,
        Expr::Const(inner) => tail(&inner.block)?,
        _ => return None,
    })
}

/// A float is rounded once, from its digits, to whichever type it gets.
fn float(digits: &str, at: &Lit) -> Result<Literal> {
    let unreadable = |error| Error::new_spanned(at, error);
    let single = digits.parse::<f32>().map_err(unreadable)?;
    Ok(Literal::Float(single.to_bits(), digits.parse::<f64>().map_err(unreadable)?.to_bits()))
}

/// What `expr` says, if it is a literal or a negative one.
pub(super) fn literal(expr: &Expr) -> Option<Result<Literal>> {
    let literal = match expr {
        Expr::Group(inner) => return literal(&inner.expr),
        Expr::Lit(literal) => &literal.lit,
        Expr::Unary(unary) if matches!((unary.op, &*unary.expr), (UnOp::Neg(_), Expr::Lit(_))) => {
            return Some(literal(&unary.expr)?.map(|positive| match positive {
                Literal::Integer(number) => Literal::Integer(-number),
                Literal::Float(single, double) => {
                    Literal::Float(single ^ 1 << 31, double ^ 1 << 63)
                }
                bytes => bytes,
            }));
        }
        _ => return None,
    };
    Some(match literal {
        Lit::Int(number) if number.suffix().starts_with('f') => {
            float(number.base10_digits(), literal)
        }
        Lit::Int(number) => number.base10_parse().map(Literal::Integer),
        Lit::Float(number) => float(number.base10_digits(), literal),
        Lit::Byte(byte) => Ok(Literal::Integer(byte.value().into())),
        Lit::Bool(truth) => Ok(Literal::Integer(truth.value.into())),
        Lit::ByteStr(bytes) => Ok(Literal::Bytes(bytes.value())),
        _ => Err(Error::new_spanned(
            expr,
            "kernels have no text, except in `println!`, `assert!` and `expect`; use bytes, as in `b'a'` or `b\"abc\"`",
        )),
    })
}

impl Writer {
    /// The tree of `expr` and a probe that watches it, if it is a literal.
    pub(super) fn literal(&mut self, expr: &mut Expr) -> Result<Option<(Tree, Ident)>> {
        let Some(value) = literal(expr).transpose()? else { return Ok(None) };
        let probe = match value {
            // It may be coerced to a slice.
            Literal::Bytes(_) => self.watch_place(expr),
            _ => self.watch(expr),
        };
        Ok(Some((Tree::Literal(value, self.ask(self.usable(&probe))), probe)))
    }

    /// Asks for the value of an expression that names only items, with the type that the copy infers.
    /// It has to have one that kernels can use if it `is_used`.
    pub(super) fn evaluate(&mut self, expr: &mut Expr, is_used: bool) -> (Question, Ident) {
        let span = expr.span();
        // rustc lets no constant read a `static mut`.
        let is_path = matches!(expr, Expr::Path(_)) && !self.is_unsafe;
        let value = if is_path { quote!(#expr) } else { quote_spanned!(span=> const { #expr }) };
        let (probe, reader, read) = (self.probe(span), self.probe(span), self.fresh(span));
        *expr = Expr::Verbatim(quote_spanned! {span=>
            (*::usm::__private::reader(::usm::__private::see_place(#probe, &(#expr)), #reader, |#read| #read(&#value)))
        });
        let ty = match is_used {
            true => self.usable(&probe),
            false => {
                quote!(::usm::__private::describe(#probe, ::usm::__private::Lenient).described())
            }
        };
        (self.ask(quote!(::usm::__private::constant(#ty, #reader))), probe)
    }

    /// An expression that has to be constant.
    pub(super) fn computed(&mut self, name: &str, expr: &mut Expr) -> Tree {
        Tree::Constant(name.into(), self.evaluate(expr, true).0)
    }

    /// A variable, a constant, or a function as a value.
    pub(super) fn path(&mut self, expr: &mut Expr) -> Result<Tree> {
        let Expr::Path(path) = expr.clone() else { unreachable!("the caller matched it") };
        if let Some(word) = self.word(expr) {
            if let Some(name) = self.resolve(&word) {
                *expr = Expr::Verbatim(word.into_token_stream());
                return Ok(Tree::Local(name));
            }
            if self.constants.contains(&word) {
                return Ok(self.computed("", expr));
            }
            let variables = &mut self.variables;
            let list =
                if is_capitalised(&word) { &mut variables.called } else { &mut variables.free };
            if !list.iter().any(|known| known.unraw() == word.unraw()) {
                list.push(word);
            }
        }
        let last = &path.path.segments[path.path.segments.len() - 1].ident;
        let name = last.unraw().to_string();
        let is_shouted = name.len() > 1 && !name.contains(char::is_lowercase);
        if is_shouted || name == "None" {
            // That of a type parameter may have a type that only the compiler will know.
            let is_alone = path.qself.is_none() && path.path.segments.len() == 1;
            return Ok(at(last.span(), Tree::Constant(name, self.evaluate(expr, is_alone).0)));
        }
        self.function_value(&path, expr)
    }

    pub(super) fn cast(&mut self, expr: &mut Expr) -> Result<Tree> {
        let Expr::Cast(cast) = expr else { unreachable!("the caller matched it") };
        if let syn::Type::Ptr(ty) = &*cast.ty {
            return Err(Error::new_spanned(
                ty,
                "kernels have no raw pointers; use a reference, or `Ptr<T>`",
            ));
        }
        let hint = match cast_literal(&cast.expr).filter(|_| !has_hole(cast.ty.to_token_stream())) {
            Some(Lit::Int(number)) if number.suffix().is_empty() => Some(quote!(integer_literal)),
            Some(Lit::Float(number)) if number.suffix().is_empty() => Some(quote!(float_literal)),
            _ => None,
        };
        let inner = self.expr(&mut cast.expr)?;
        if let Some(hint) = hint {
            let (ty, value) = (&cast.ty, &cast.expr);
            *cast.expr = Expr::Verbatim(quote!(::usm::__private::#hint::<#ty>(#value)));
        }
        let is_function = crate::tokens::mentions(&cast.ty.to_token_stream(), &["fn"]).is_some();
        let probe = self.watch(expr);
        let ty = if is_function { self.describe(probe) } else { self.ask(self.usable(&probe)) };
        Ok(Tree::Cast(inner.into(), ty))
    }
}
