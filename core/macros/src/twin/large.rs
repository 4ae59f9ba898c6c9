//! What keeps the twin of a very large function within rustc's reach.
//!
//! | rustc | So |
//! |---|---|
//! | looks at every unsettled probe after each call, which is quadratic | beyond [`OPERATORS`], operators get no probes, and beyond [`PROBES`] a function is refused |
//! | overflows its stack on some thousand `let`s in a row, in a debug build | variables are declared many at a time, and trees are kept in a table |
//! | checks borrows in time that is quadratic in one body | each statement's tree is built by a closure |

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Error, Expr, Result, UnOp};

use super::Writer;

/// The most operators in a function whose operators may be the user's own.
const OPERATORS: usize = 2000;

/// The most probes in a function. These take rustc some minutes.
const PROBES: usize = 20_000;

/// The most expressions in a function that is not large.
const EXPRESSIONS: usize = 1000;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    expressions: usize,
    operators: usize,
}

impl VisitMut for Size {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expressions += 1;
        self.operators += usize::from(match expr {
            Expr::Binary(binary) => !matches!(binary.op, BinOp::And(_) | BinOp::Or(_)),
            Expr::Unary(unary) => {
                !matches!((unary.op, &*unary.expr), (UnOp::Deref(_), _) | (_, Expr::Lit(_)))
            }
            _ => false,
        });
        visit_mut::visit_expr_mut(self, expr);
    }
}

impl Size {
    pub(super) fn of(body: &mut Block) -> Self {
        let mut size = Self::default();
        size.visit_block_mut(body);
        size
    }

    pub(super) fn is_large(self) -> bool {
        self.expressions > EXPRESSIONS
    }

    /// Whether operators are taken to be built in. The lowering refuses one that is not.
    pub(super) fn has_only_built_in_operators(self) -> bool {
        self.operators > OPERATORS
    }
}

/// Whether it changes no variable, so that it does not matter what is computed before it.
pub(super) fn is_pure(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. }) => is_pure(expr),
        Expr::Index(index) => is_pure(&index.expr) && is_pure(&index.index),
        // An assignment has no value that another operator takes.
        Expr::Binary(binary) => is_pure(&binary.left) && is_pure(&binary.right),
        _ => false,
    }
}

impl Writer {
    /// Declares the probes and the literals.
    pub(super) fn declare_all(&self) -> TokenStream {
        if !self.size.is_large() {
            return self
                .declarations
                .iter()
                .map(|(name, value)| quote!(let #name = #value;))
                .collect();
        }
        let pins = self.pins();
        let rows = self.declarations.chunks(64).map(|row| {
            let (names, values): (Vec<_>, Vec<_>) = row.iter().cloned().unzip();
            quote!(let (#(#names,)*) = (#(#values,)*);)
        });
        quote!(let #pins = &::usm::__private::Pins::default(); #(#rows)*)
    }

    fn pins(&self) -> syn::Ident {
        quote::format_ident!("{}pins", self.prefix)
    }

    /// Builds a tree now, and keeps it in the table of that name.
    pub(super) fn pin_in_table(&mut self, table: TokenStream, tree: TokenStream) -> TokenStream {
        let (pins, number) = (self.pins(), self.number());
        // A closure around others would capture all that they do again.
        self.statements.extend(match std::mem::take(&mut self.has_nested) {
            true => quote!(#pins.#table.set(#number, #tree);),
            false => quote!(#pins.#table.build(#number, &|| #tree);),
        });
        quote!(#pins.#table.get(#number))
    }

    pub(super) fn check_size(&self) -> Result<()> {
        if self.probes <= PROBES {
            return Ok(());
        }
        let (probes, span) = (self.probes, proc_macro2::Span::call_site());
        Err(Error::new(
            span,
            format!(
                "this function is too large: its calls, casts and comparisons have {probes} values, \
                 and the limit is {PROBES}; split it into several, each with `#[function]`"
            ),
        ))
    }
}
