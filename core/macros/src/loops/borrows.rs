//! Which variables some code may borrow, or change.

use std::collections::BTreeSet;

use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Stmt, parse_quote};

use super::facts::{Sort, bare, name_of, root_of, words};
use super::{Cutter, support};

/// The methods of iterators that take `self`, and so borrow nothing from a temporary.
const ADAPTORS: [&str; 11] = [
    "rev",
    "step_by",
    "enumerate",
    "zip",
    "skip",
    "take",
    "chain",
    "copied",
    "cloned",
    "into_iter",
    "unwrap",
];

/// The methods of iterators and slices whose argument is a number, and so borrows nothing.
pub(super) const COUNTED: [&str; 7] =
    ["step_by", "skip", "take", "chunks", "chunks_exact", "windows", "strided"];

pub(super) fn assigns(op: &BinOp) -> bool {
    use BinOp::*;
    matches!(
        op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

struct Changes<'a> {
    cutter: &'a Cutter,
    found: BTreeSet<usize>,
}

impl Changes<'_> {
    fn all_in(&mut self, code: &impl ToTokens) {
        let variables = &self.cutter.variables;
        let named =
            words(&code.to_token_stream()).into_iter().filter_map(|word| variables.id(&word.name));
        self.found.extend(named.filter(|&id| variables[id].is_mutable));
    }
}

impl<'ast> Visit<'ast> for Changes<'_> {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        let place = match expr {
            Expr::Assign(own) => Some(&own.left),
            Expr::Binary(own) if assigns(&own.op) => Some(&own.left),
            Expr::Reference(own) if own.mutability.is_some() => Some(&own.expr),
            Expr::MethodCall(call) => Some(&call.receiver),
            Expr::Call(call) => Some(&call.func),
            _ => None,
        };
        // Any other root is a temporary, or a pattern on the left of `=`.
        match place.map(|place| root_of(place).0) {
            Some(root) if name_of(root).is_some() || matches!(expr, Expr::Assign(_)) => {
                self.all_in(root)
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.all_in(&call.tokens);
    }
}

impl Cutter {
    /// The variables from before that a statement may change.
    pub(super) fn changes(&self, statement: &Stmt) -> BTreeSet<usize> {
        let mut changes = Changes { cutter: self, found: BTreeSet::new() };
        if crate::tokens::mentions(&statement.to_token_stream(), &["ref"]).is_some() {
            changes.all_in(statement);
        }
        changes.visit_stmt(statement);
        changes.found
    }

    /// Whether a place is reached through a reference, and so is not in a variable or a temporary.
    pub(super) fn is_elsewhere(&self, place: &Expr) -> bool {
        let root = name_of(root_of(place).0).and_then(|name| self.variables.find(name));
        root.is_some_and(|root| {
            matches!(root.sort, Sort::Slice | Sort::Cells(_)) && !root.may_borrow
        })
    }

    /// Whether a value may hold a reference to a variable or a temporary, which would not outlast the stretch.
    pub(super) fn may_borrow(&self, expr: &Expr) -> bool {
        let any = |mut parts: &mut dyn Iterator<Item = &Expr>| {
            Iterator::any(&mut parts, |own| self.may_borrow(own))
        };
        match bare(expr) {
            Expr::Lit(_) | Expr::Range(_) => false,
            Expr::Path(_) => name_of(expr)
                .and_then(|name| self.variables.find(name))
                .is_some_and(|own| own.may_borrow),
            Expr::Cast(own) => !matches!(*own.ty, syn::Type::Path(_)),
            Expr::Reference(to) => name_of(&to.expr).is_some() || !self.is_elsewhere(&to.expr),
            Expr::Unary(syn::ExprUnary { expr, .. })
            | Expr::Field(syn::ExprField { base: expr, .. })
            | Expr::Index(syn::ExprIndex { expr, .. })
            | Expr::Repeat(syn::ExprRepeat { expr, .. }) => self.may_borrow(expr),
            Expr::Binary(own) => self.may_borrow(&own.left) || self.may_borrow(&own.right),
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => any(&mut elems.iter()),
            Expr::Struct(own) => {
                any(&mut own.fields.iter().map(|field| &field.expr).chain(own.rest.as_deref()))
            }
            Expr::Call(call) => self.may_borrow(&call.func) || any(&mut call.args.iter()),
            Expr::MethodCall(call) => {
                let takes_a_value =
                    matches!(bare(&call.receiver), Expr::Range(_) | Expr::MethodCall(_))
                        && ADAPTORS.iter().any(|name| call.method == name);
                let is_safe = self.is_elsewhere(&call.receiver)
                    || matches!(self.describe(&call.receiver).1, Sort::Item | Sort::SubGroup)
                    || takes_a_value && !self.may_borrow(&call.receiver);
                let takes_a_count = COUNTED.iter().any(|name| call.method == name);
                !is_safe || !takes_a_count && any(&mut call.args.iter())
            }
            _ => true,
        }
    }

    /// A closure that borrows nothing and does what `expr` does, if that is a closure that captures
    /// only immutable variables, and returns no reference to them.
    pub(super) fn detached(&self, expr: &Expr) -> Option<Expr> {
        let Expr::Closure(closure) = bare(expr) else { return None };
        let code = closure.to_token_stream();
        let ids = BTreeSet::from_iter(
            words(&code).iter().filter_map(|word| self.variables.id(&word.name)),
        );
        let captured = Vec::from_iter(ids.into_iter().map(|id| &self.variables[id]));
        let returns_no_reference = match bare(&closure.body) {
            Expr::Block(own) => !matches!(own.block.stmts.last(), Some(Stmt::Expr(_, None))),
            body => !self.may_borrow(body),
        };
        if !returns_no_reference
            || crate::tokens::mentions(&code, &["return"]).is_some()
            || captured.iter().any(|own| own.is_mutable || own.may_borrow)
        {
            return None;
        }
        let closure = syn::ExprClosure { capture: Some(Default::default()), ..closure.clone() };
        let (names, support) = (captured.iter().map(|own| &own.name), support());
        let copies = names.map(|name| quote!(let #name = #support::duplicate(&#name);));
        Some(parse_quote!({ #(#copies)* #closure }))
    }
}
