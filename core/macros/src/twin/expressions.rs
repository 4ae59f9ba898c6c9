//! Expressions, other than constants, calls and control flow.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr, Ident, Lit, RangeLimits, Result, UnOp};
use usm_syntax::{Expr as Tree, Operator, Question, hash};

use super::closures::Position;
use super::{Writer, at, enclosed, field_name};

/// The operator, and whether it assigns.
fn operator(op: &BinOp) -> Option<(Operator, bool)> {
    macro_rules! table {
        ($($plain:ident $($assigns:ident)?),*) => {
            match op {
                $(BinOp::$plain(_) => Some((Operator::$plain, false)),)*
                $($(BinOp::$assigns(_) => Some((Operator::$plain, true)),)?)*
                _ => None,
            }
        };
    }
    table!(
        Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign,
        BitAnd BitAndAssign, BitOr BitOrAssign, BitXor BitXorAssign, Shl ShlAssign, Shr ShrAssign,
        Eq, Ne, Lt, Le, Gt, Ge
    )
}

/// Whether it changes no variable, so that it does not matter what is computed before it.
fn is_pure(expr: &Expr) -> bool {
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
    pub(super) fn expr(&mut self, expr: &mut Expr) -> Result<Tree> {
        let refuse = |expr: &Expr, message| Err(Error::new_spanned(expr, message));
        if let Expr::Lit(syn::ExprLit { lit: Lit::Bool(truth), .. }) = expr {
            return Ok(Tree::Truth(truth.value));
        }
        if let Some((tree, _)) = self.literal(expr)? {
            return Ok(tree);
        }
        Ok(match expr {
            Expr::Const(_) => self.computed("constant", expr),
            Expr::Paren(inner) => self.expr(&mut inner.expr)?,
            Expr::Group(inner) => self.expr(&mut inner.expr)?,
            Expr::Path(_) => self.path(expr)?,
            Expr::Field(_)
            | Expr::Index(_)
            | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }) => self.place(expr, false)?,
            Expr::Unary(unary) => {
                let (operand, span) = (self.expr(&mut unary.expr)?.into(), unary.op.span());
                let (watched, unit) =
                    (self.watch_place(&mut unary.expr), quote!(::usm::__private::infer::<()>()));
                at(
                    span,
                    match unary.op {
                        UnOp::Neg(_) => {
                            Tree::Negate(operand, self.overload("Neg", span, &watched, &unit, true))
                        }
                        _ => Tree::Not(operand, self.overload("Not", span, &watched, &unit, true)),
                    },
                )
            }
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let (left, right) =
                    (self.assignee(&mut assign.left)?, self.expr(&mut assign.right)?);
                at(assign.eq_token.span, Tree::Assign(left.into(), right.into()))
            }
            Expr::Cast(_) => self.cast(expr)?,
            Expr::Reference(reference) => {
                let is_mutable = reference.mutability.is_some();
                if is_mutable {
                    self.may_change(&reference.expr, false);
                }
                Tree::Borrow(is_mutable, self.place(&mut reference.expr, is_mutable)?.into())
            }
            Expr::Tuple(tuple) => Tree::Tuple(self.exprs(&mut tuple.elems)?),
            Expr::Array(array) => {
                let (elements, probe) = (self.exprs(&mut array.elems)?, self.watch(expr));
                Tree::Array(self.describe(quote!(::usm::__private::element(#probe))), elements)
            }
            Expr::Repeat(_) => self.repeat(expr)?,
            Expr::Struct(_) => self.structure(expr)?,
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Await(_) => self.call(expr)?,
            Expr::Macro(call) => {
                let call = call.mac.clone();
                self.macro_call(&call, expr)?
            }
            Expr::Range(range) => Tree::Range(
                self.optional_expr(range.start.as_deref_mut())?,
                self.optional_expr(range.end.as_deref_mut())?,
                matches!(range.limits, RangeLimits::Closed(_)),
            ),
            Expr::Closure(_) => self.closure(expr, Position::Elsewhere)?,
            Expr::Async(_) => {
                return refuse(
                    expr,
                    "kernels have no `async` blocks; write an `async` `#[function]`",
                );
            }
            Expr::RawAddr(_) => {
                return refuse(expr, "kernels have no raw pointers; use a reference, or `Ptr<T>`");
            }
            _ => self.joined(expr)?,
        })
    }

    pub(super) fn exprs<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a mut Expr>,
    ) -> Result<Vec<Tree>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn optional_expr(&mut self, expr: Option<&mut Expr>) -> Result<Option<Box<Tree>>> {
        expr.map(|expr| self.expr(expr).map(Box::new)).transpose()
    }

    /// An expression, and a probe that watches its value.
    pub(super) fn watched(&mut self, expr: &mut Expr) -> Result<(Tree, Ident)> {
        if matches!(expr, Expr::Lit(syn::ExprLit { lit: Lit::Int(_) | Lit::Float(_), .. }))
            && let Some(literal) = self.literal(expr)?
        {
            return Ok(literal);
        }
        Ok((self.expr(expr)?, self.watch(expr)))
    }

    /// An expression that may name a place, which the code around it `may_change`.
    pub(super) fn place(&mut self, expr: &mut Expr, may_change: bool) -> Result<Tree> {
        Ok(match expr {
            Expr::Paren(inner) => self.place(&mut inner.expr, may_change)?,
            Expr::Group(inner) => self.place(&mut inner.expr, may_change)?,
            Expr::Unary(syn::ExprUnary { op: UnOp::Deref(star), expr: inner, .. }) => {
                at(star.span, Tree::Deref(self.place(inner, may_change)?.into()))
            }
            Expr::Field(field) => {
                let base = self.place(&mut field.base, may_change)?;
                at(field.member.span(), Tree::Field(base.into(), field_name(&field.member)))
            }
            Expr::Index(index) => {
                let (span, base) =
                    (index.bracket_token.span.open(), self.place(&mut index.expr, may_change)?);
                let (indexed, (position, by)) =
                    (self.watch_place(&mut index.expr), self.watched(&mut index.index)?);
                let shared = self.overload("Index", span, &indexed, &by, true);
                let unique =
                    may_change.then(|| self.overload("IndexMut", span, &indexed, &by, false));
                at(span, Tree::Index(base.into(), position.into(), shared, unique))
            }
            _ => self.expr(expr)?,
        })
    }

    /// Asks for the user's implementation of an operator.
    fn overload(
        &mut self,
        name: &str,
        span: Span,
        left: &Ident,
        right: &impl ToTokens,
        is_called: bool,
    ) -> Question {
        let name = hash(name);
        self.need(
            quote_spanned!(span=> ::usm::__private::operator::<#name, _, _>(#left, #right)),
            is_called,
        )
    }

    fn binary(&mut self, binary: &mut syn::ExprBinary) -> Result<Tree> {
        let syn::ExprBinary { left, op, right, .. } = binary;
        let (span, Some((operator, assigns))) = (op.span(), operator(op)) else {
            let (left, right) = (self.expr(left)?.into(), self.expr(right)?.into());
            return Ok(if let BinOp::And(_) = op {
                Tree::And(left, right)
            } else {
                Tree::Or(left, right)
            });
        };
        let order_matters = assigns && !(is_pure(left) && is_pure(right));
        if assigns {
            self.may_change(left, false);
        }
        let mut operand = |expr: &mut Expr, is_place: bool, may_change| match expr {
            _ if is_place && !matches!(expr, Expr::Lit(_)) => {
                Ok((self.place(expr, may_change)?, self.watch_place(expr)))
            }
            _ => self.watched(expr),
        };
        let (left, first) = operand(left, assigns || operator.compares(), assigns)?;
        let (right, second) = operand(right, operator.compares(), false)?;
        let found = self.overload(&operator.trait_name(assigns), span, &first, &second, true);
        if !assigns {
            return Ok(at(span, Tree::Binary(operator, left.into(), right.into(), found)));
        }
        let sides = [first, second].into_iter().filter(|_| order_matters);
        let sides = sides.map(|side| self.ask(quote!(#side.is_concrete()))).collect();
        Ok(at(span, Tree::Compound(operator, left.into(), right.into(), found, sides)))
    }

    /// The left side of `=`. A tuple takes a value apart, and an empty one stands for `_`.
    fn assignee(&mut self, expr: &mut Expr) -> Result<Tree> {
        Ok(match expr {
            Expr::Infer(_) => Tree::Tuple(Vec::new()),
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => Tree::Tuple(
                elems.iter_mut().map(|part| self.assignee(part)).collect::<Result<_>>()?,
            ),
            Expr::Struct(_) | Expr::Call(_) | Expr::Range(_) => {
                let message =
                    "kernels cannot assign to this pattern; take the value apart with `let`";
                return Err(Error::new_spanned(expr, message));
            }
            Expr::Paren(inner) => self.assignee(&mut inner.expr)?,
            Expr::Group(inner) => self.assignee(&mut inner.expr)?,
            _ => {
                self.may_change(expr, false);
                self.place(expr, true)?
            }
        })
    }

    fn repeat(&mut self, expr: &mut Expr) -> Result<Tree> {
        let (span, original) = (expr.span(), expr.to_token_stream());
        let Expr::Repeat(repeat) = expr else { unreachable!("the caller matched it") };
        let is_variable = self.word(&repeat.expr).is_some_and(|word| self.is_variable(&word));
        let is_constant = matches!(*repeat.expr, Expr::Const(_) | Expr::Path(_)) && !is_variable;
        let (element, dead) = (self.expr(&mut repeat.expr)?, repeat.expr.clone());
        let probe = if is_constant {
            // Only a constant may be repeated without `Copy`, and its dead copy is none.
            *expr = Expr::Verbatim(original);
            let probe = self.watch(expr);
            let element: TokenStream = quote!(::usm::__private::element(#probe));
            *expr = enclosed(span, quote!(::usm::__private::see(#element, #dead); #expr));
            probe
        } else {
            self.watch(expr)
        };
        let ty = self.describe(quote!(::usm::__private::element(#probe)));
        Ok(at(
            span,
            Tree::Repeat(ty, element.into(), self.ask(quote!(::usm::__private::length(#probe)))),
        ))
    }

    fn structure(&mut self, expr: &mut Expr) -> Result<Tree> {
        let Expr::Struct(literal) = expr else { unreachable!("the caller matched it") };
        let mut fields = Vec::new();
        for field in &mut literal.fields {
            fields.push((field_name(&field.member), self.expr(&mut field.expr)?));
            field.colon_token.get_or_insert_default();
        }
        let name = literal.path.segments[literal.path.segments.len() - 1].ident.unraw();
        let (rest, probe) = (self.optional_expr(literal.rest.as_deref_mut())?, self.watch(expr));
        Ok(at(
            name.span(),
            Tree::Struct(self.ask(self.usable(&probe)), name.to_string(), fields, rest),
        ))
    }
}
