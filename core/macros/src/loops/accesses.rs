//! Rewrites the accesses to arrays that are known by name.
//!
//! Local memory needs no atomics. In lockstep no index needs its check, and the optimiser is told so.

use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Pat, Stmt, parse_quote_spanned};

use super::facts::{Sort, bare, inherited};
use super::{Cutter, Strategy, own, support};

/// The methods that only a cell has, and a slice of them has not, with their number of arguments.
const METHODS: [(&str, usize); 12] = [
    ("get", 0),
    ("set", 1),
    ("replace", 1),
    ("update", 1),
    ("swap", 1),
    ("fetch_add", 1),
    ("fetch_sub", 1),
    ("fetch_min", 1),
    ("fetch_max", 1),
    ("fetch_and", 1),
    ("fetch_or", 1),
    ("fetch_xor", 1),
];

struct Accesses<'a> {
    cutter: &'a Cutter,
    /// The statement's own variables that are in scope.
    inner: Vec<(Ident, Sort)>,
}

impl Accesses<'_> {
    fn sort_of(&self, expr: &Expr) -> Sort {
        inherited(expr, &|name| match self
            .inner
            .iter()
            .rfind(|(own, _)| syn::ext::IdentExt::unraw(own) == syn::ext::IdentExt::unraw(name))
        {
            Some((_, sort)) => sort.clone(),
            None => self.cutter.variables.sort_of(name),
        })
    }

    /// Has a value that is an element of an array loaded in one piece.
    fn load_whole(&self, value: &mut Expr) {
        if let Expr::Index(part) = bare(value)
            && self.cutter.strategy == Strategy::Lockstep
            && matches!(self.sort_of(&part.expr), Sort::Slice | Sort::Grid)
        {
            let (support, span) = (support(), part.bracket_token.span.join());
            *value = parse_quote_spanned!(span=> #support::whole(&#value));
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let mark = self.inner.len();
        visit(self);
        self.inner.truncate(mark);
    }
}

impl VisitMut for Accesses<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_pat_ident_mut(&mut self, name: &mut syn::PatIdent) {
        self.inner.push((name.ident.clone(), Sort::Unknown));
        visit_mut::visit_pat_ident_mut(self, name);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|this| visit_mut::visit_block_mut(this, block));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let sort = local.init.as_ref().map(|init| self.sort_of(&init.expr));
        if let (Pat::Ident(syn::PatIdent { by_ref: None, subpat: None, .. }), Some(init)) =
            (&local.pat, &mut local.init)
        {
            self.load_whole(&mut init.expr);
        }
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
        if let (
            Pat::Ident(syn::PatIdent {
                ident, by_ref: None, mutability: None, subpat: None, ..
            }),
            Some(sort),
        ) = (&local.pat, sort)
        {
            self.inner.push((ident.clone(), sort));
        }
    }

    // Any other pattern hides its names from where it stands to the end of the block, which is too
    // far, and so safe.
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let sort = match &*expr {
            Expr::MethodCall(call) => self.sort_of(&call.receiver),
            Expr::Index(part) => self.sort_of(&part.expr),
            _ => Sort::Unknown,
        };
        match expr {
            Expr::Call(syn::ExprCall { args, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args, .. }) => {
                args.iter_mut().for_each(|argument| self.load_whole(argument));
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
        match (&mut *expr, sort) {
            (Expr::MethodCall(call), Sort::Cells(is_private))
                if METHODS
                    .iter()
                    .any(|&(name, len)| call.method == name && call.args.len() == len) =>
            {
                let (receiver, span) = (&call.receiver, call.method.span());
                *call.receiver = parse_quote_spanned!(span=> #receiver.__reached(#is_private));
            }
            (Expr::Index(part), Sort::Grid) if self.cutter.strategy == Strategy::Lockstep => {
                let (grid, index, span) = (&part.expr, &part.index, part.bracket_token.span.join());
                *expr = parse_quote_spanned!(span=> (*#grid.__unchecked(#index)));
            }
            (Expr::Index(part), Sort::Slice | Sort::Cells(_))
                if self.cutter.strategy == Strategy::Lockstep
                    && !matches!(bare(&part.index), Expr::Range(_)) =>
            {
                let (array, index, span) =
                    (&part.expr, &part.index, part.bracket_token.span.join());
                let (support, name) = (support(), own("array"));
                *expr = parse_quote_spanned!(span=> (*match &#array { #name => &#name[#support::within(#name, #index)] }));
            }
            _ => {}
        }
    }
}

impl Cutter {
    pub(super) fn rewrite_accesses(&self, statement: &mut Stmt) {
        Accesses { cutter: self, inner: Vec::new() }.visit_stmt_mut(statement);
    }
}
