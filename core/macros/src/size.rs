//! Very large functions, as code generators write them.
//!
//! rustc, `syn` and the twin's writer all recurse over an expression, on one stack of a few
//! mebibytes. So a long chain of operators is cut into statements before anything else sees it,
//! and code that is nested too deeply even then is refused.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Error, Expr, ExprBinary, Ident, Result, Stmt, parse_quote};

/// The most operators that stay in one chain.
const CHAIN: usize = 64;

/// The most levels of brackets, and of expressions inside each other. A call counts twice.
const DEPTH: usize = 600;

fn too_deep(at: Span) -> Error {
    let advice = "keep parts of it in variables, or move them to a `#[function]`";
    Error::new(at, format!("kernels nest expressions at most {DEPTH} deep; {advice}"))
}

/// Refuses brackets that are too deep to be parsed.
pub(crate) fn check_brackets(code: &TokenStream) -> Result<()> {
    let mut open = vec![code.clone().into_iter()];
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Group(group)) if open.len() > DEPTH => {
                return Err(too_deep(group.span()));
            }
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
    }
    Ok(())
}

/// Turns `a + b + … + z` into `{ let part = a + …; let part = part + …; part }`, which computes the
/// same in the same order.
#[derive(Default)]
pub(crate) struct Shortener {
    depth: usize,
    pub(crate) error: Option<Error>,
}

/// The operator of `expr`, if the value of its left side may be kept in a variable first.
fn link(expr: &mut Expr) -> Option<&mut ExprBinary> {
    use BinOp::{Add, And, BitAnd, BitOr, BitXor, Div, Mul, Or, Rem, Shl, Shr, Sub};
    let Expr::Binary(binary) = expr else { return None };
    let is_arithmetic = matches!(binary.op, Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_));
    let is_of_bits = matches!(binary.op, BitAnd(_) | BitOr(_) | BitXor(_) | Shl(_) | Shr(_));
    (is_arithmetic || is_of_bits || matches!(binary.op, And(_) | Or(_))).then_some(binary)
}

/// Whether it is a chain that is too long, and declares no variable.
fn needs_cutting(mut expr: &mut Expr) -> bool {
    let mut len = 0;
    while link(expr).is_some() {
        let Expr::Binary(ExprBinary { left, right, .. }) = expr else { return false };
        if matches!((&**left, &**right), (Expr::Let(_), _) | (_, Expr::Let(_))) {
            return false;
        }
        (expr, len) = (left, len + 1);
    }
    len > CHAIN
}

fn cut(expr: &mut Expr) {
    let part = Ident::new("__usm_part", Span::mixed_site());
    let (mut rest, mut pieces) = (std::mem::replace(expr, Expr::PLACEHOLDER), Vec::new());
    loop {
        let mut end = Some(&mut rest);
        for _ in 0..CHAIN {
            end = end.and_then(link).map(|binary| &mut *binary.left);
        }
        let start = end.filter(|end| matches!(end, Expr::Binary(_)));
        let Some(start) = start.map(|start| std::mem::replace(start, parse_quote!(#part))) else {
            break;
        };
        pieces.push(std::mem::replace(&mut rest, start));
    }
    let statements = pieces.into_iter().chain([rest]).rev().map(|piece| {
        let mut statement: Stmt = parse_quote!(let #part = (););
        if let Stmt::Local(syn::Local { init: Some(init), .. }) = &mut statement {
            *init.expr = piece;
        }
        statement
    });
    let mut block: syn::ExprBlock = parse_quote!({ #part });
    block.block.stmts.splice(..0, statements);
    *expr = Expr::Paren(syn::ExprParen {
        attrs: Vec::new(),
        paren_token: Default::default(),
        expr: Box::new(Expr::Block(block)),
    });
}

impl VisitMut for Shortener {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if self.depth >= DEPTH {
            // Even to find its span, or to drop it, would recurse.
            std::mem::forget(std::mem::replace(expr, Expr::PLACEHOLDER));
            self.error.get_or_insert_with(|| too_deep(Span::call_site()));
            return;
        }
        if needs_cutting(expr) {
            cut(expr);
        }
        let level = match expr {
            Expr::Paren(_) => 0,
            Expr::Call(_) | Expr::MethodCall(_) => 2,
            _ => 1,
        };
        self.depth += level;
        visit_mut::visit_expr_mut(self, expr);
        self.depth -= level;
    }
}
