//! Where several ways lead to one value: the arms of a branch, and the `break`s of a loop.
//!
//! rustc may coerce each to the type of another, even of one that never runs, and a coercion may call
//! `Deref`. So the tree says which type rustc chose.

use syn::{Block, Expr, Ident, Result, Stmt};
use usm_syntax::Expr as Tree;

use super::Writer;

/// Whether it may be a reference or hold one. What always diverges has no type to ask for.
fn may_refer(expr: &Expr) -> bool {
    let in_tail = |block: &Block| matches!(block.stmts.last(), Some(Stmt::Expr(tail, None)) if may_refer(tail));
    match expr {
        Expr::Paren(inner) => may_refer(&inner.expr),
        Expr::Group(inner) => may_refer(&inner.expr),
        Expr::Block(inner) => {
            in_tail(&inner.block) || inner.label.is_some() && breaks_with_a_value(expr)
        }
        Expr::Unsafe(inner) => in_tail(&inner.block),
        Expr::If(branch) => (branch.else_branch.as_ref())
            .is_some_and(|(_, otherwise)| in_tail(&branch.then_branch) || may_refer(otherwise)),
        Expr::Match(choice) => choice.arms.iter().any(|arm| may_refer(&arm.body)),
        Expr::Loop(_) => breaks_with_a_value(expr),
        Expr::Assign(_) | Expr::ForLoop(_) | Expr::While(_) | Expr::Lit(_) | Expr::Macro(_) => {
            false
        }
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => false,
        _ => true,
    }
}

/// Whether a `break` leaves this loop or labelled block with what may refer.
fn breaks_with_a_value(expr: &Expr) -> bool {
    struct Search {
        label: Option<Ident>,
        /// How many loops a `break` without a label would have to leave first.
        inner_loops: usize,
        found: bool,
    }
    impl syn::visit_mut::VisitMut for Search {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            if let Expr::Break(jump) = expr {
                let is_ours = match &jump.label {
                    Some(label) => self.label.as_ref() == Some(&label.ident),
                    None => self.inner_loops == 0,
                };
                self.found |= is_ours && jump.expr.as_deref().is_some_and(may_refer);
            }
            let is_loop = usize::from(matches!(expr, Expr::Loop(_)));
            self.inner_loops += is_loop;
            syn::visit_mut::visit_expr_mut(self, expr);
            self.inner_loops -= is_loop;
        }
    }
    let label = match expr {
        Expr::Loop(syn::ExprLoop { label, .. }) | Expr::Block(syn::ExprBlock { label, .. }) => {
            label
        }
        _ => return false,
    };
    let label = label.as_ref().map(|label| label.name.ident.clone());
    let mut search = Search { label, inner_loops: 0, found: false };
    syn::visit_mut::visit_expr_mut(&mut search, &mut expr.clone());
    search.found
}

impl Writer {
    /// Control flow whose value is used.
    pub(super) fn joined(&mut self, expr: &mut Expr) -> Result<Tree> {
        let is_plain_block =
            matches!(expr, Expr::Unsafe(_) | Expr::Block(syn::ExprBlock { label: None, .. }));
        let is_join = !is_plain_block && !matches!(expr, Expr::Try(_)) && may_refer(expr);
        let tree = self.control(expr)?;
        if !is_join {
            return Ok(tree);
        }
        let probe = self.watch(expr);
        Ok(Tree::Typed(self.describe(probe), tree.into()))
    }

    /// An expression whose value is not used, or is that of the `if` around it.
    pub(super) fn unjoined(&mut self, expr: &mut Expr) -> Result<Tree> {
        match expr {
            Expr::If(_) | Expr::Match(_) | Expr::Loop(_) | Expr::Block(_) => self.control(expr),
            _ => self.expr(expr),
        }
    }
}
