//! Shortens the loop over the members, where only the first few have anything to do.
//!
//! In a tree of sums, each stretch is an `if own < half { … }`. A local id never falls along a row, so
//! once that *guard* fails for one member, it fails for the rest. A loop with no effect looks for that
//! member, and rustc makes a `min` of it. The stretch then runs up to there.

use quote::quote;
use syn::{BinOp, Expr, Lit, Pat};

use super::Cutter;
use super::facts::{Sort, bare, name_of};

/// The integers that hold any local id.
const WIDE: [&str; 6] = ["i32", "u32", "i64", "u64", "isize", "usize"];

fn is_zero(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Lit(syn::ExprLit { lit: Lit::Int(own), .. }) if own.base10_digits() == "0")
}

impl Cutter {
    fn is_local_id(&self, expr: &Expr) -> bool {
        matches!(bare(expr), Expr::MethodCall(call)
            if call.method == "local_id" && matches!(self.describe(&call.receiver).1, Sort::Item))
    }

    /// Whether it is one coordinate of the member's local id.
    fn is_coordinate(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Index(part) => {
                self.is_local_id(&part.expr) && matches!(bare(&part.index), Expr::Lit(_))
            }
            Expr::Cast(syn::ExprCast { expr, ty, .. }) => {
                WIDE.contains(&&*quote!(#ty).to_string()) && self.is_coordinate(expr)
            }
            other => name_of(other)
                .and_then(|name| self.variables.find(name))
                .is_some_and(|own| own.is_coordinate),
        }
    }

    /// Whether each variable of `let pattern = value;` is a coordinate of the local id, and cannot
    /// change.
    pub(super) fn binds_coordinates(&self, pattern: &Pat, value: &Expr) -> bool {
        let is_simple = |pattern: &Pat| {
            matches!(
                pattern,
                Pat::Wild(_)
                    | Pat::Ident(syn::PatIdent {
                        by_ref: None,
                        mutability: None,
                        subpat: None,
                        ..
                    })
            )
        };
        match pattern {
            Pat::Slice(all) => all.elems.iter().all(is_simple) && self.is_local_id(value),
            other => is_simple(other) && self.is_coordinate(value),
        }
    }

    /// The guard of a statement, which does nothing else for a member that fails it.
    pub(super) fn guard_of<'a>(&self, statement: &'a Expr) -> Option<&'a Expr> {
        let Expr::If(syn::ExprIf { cond, else_branch: None, .. }) = bare(statement) else {
            return None;
        };
        let mut guard = bare(cond);
        while let Expr::Binary(syn::ExprBinary { left, op: BinOp::And(_), .. }) = guard {
            guard = bare(left);
        }
        let Expr::Binary(syn::ExprBinary { left, op, right, .. }) = guard else { return None };
        let (own, limit) = match op {
            BinOp::Lt(_) | BinOp::Le(_) => (left, right),
            BinOp::Gt(_) | BinOp::Ge(_) => (right, left),
            BinOp::Eq(_) if is_zero(right) => (left, right),
            _ => return None,
        };
        // It is computed more often than the user wrote.
        let is_fixed = self.facts(limit).is_uniform
            && self.changes(&syn::Stmt::Expr((**limit).clone(), None)).is_empty();
        (self.is_coordinate(own) && is_fixed).then_some(guard)
    }
}
