//! Expressions, other than constants, calls and control flow.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr, Lit, RangeLimits, Result, UnOp};

use super::large::is_pure;
use super::{Writer, field_name, list, node, node_at, optional};

/// The IR's name for an operator, the name of its trait, and whether it assigns.
fn operator(op: &BinOp) -> Option<(&'static str, String, bool)> {
    const TABLE: [(&str, &str, &str); 16] = [
        ("+", "Add", "Add"),
        ("-", "Sub", "Sub"),
        ("*", "Mul", "Mul"),
        ("/", "Div", "Div"),
        ("%", "Rem", "Rem"),
        ("&", "And", "BitAnd"),
        ("|", "Or", "BitOr"),
        ("^", "Xor", "BitXor"),
        ("<<", "Shl", "Shl"),
        (">>", "Shr", "Shr"),
        ("==", "Eq", "PartialEq"),
        ("!=", "Ne", "PartialEq"),
        ("<", "Lt", "PartialOrd"),
        ("<=", "Le", "PartialOrd"),
        (">", "Gt", "PartialOrd"),
        (">=", "Ge", "PartialOrd"),
    ];
    let text = op.to_token_stream().to_string();
    let find = |text: &str| TABLE.into_iter().find(|(symbol, ..)| *symbol == text);
    let plain = find(&text).map(|(_, name, owner)| (name, owner.into(), false));
    plain.or_else(|| {
        find(text.strip_suffix('=')?).map(|(_, name, owner)| (name, format!("{owner}Assign"), true))
    })
}

fn overload(owner: &str, span: Span, left: impl ToTokens, right: impl ToTokens) -> TokenStream {
    quote_spanned!(span=> ::usm::__private::operator::<{ ::usm::__private::hash(#owner) }, _, _>(#left, #right))
}

impl Writer {
    pub(super) fn expr(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let refuse = |expr: &Expr, message| Err(Error::new_spanned(expr, message));
        Ok(match expr {
            Expr::Lit(literal)
                if matches!(literal.lit, Lit::Str(_) | Lit::CStr(_) | Lit::Char(_)) =>
            {
                return refuse(
                    expr,
                    "kernels have no text, except in `println!` and `assert!`; use bytes such as `b'a'`",
                );
            }
            Expr::Lit(_) => self.literal(expr),
            Expr::Unary(unary)
                if matches!((unary.op, &*unary.expr), (UnOp::Neg(_), Expr::Lit(_))) =>
            {
                self.literal(expr)
            }
            Expr::Const(_) => self.computed("constant", expr),
            Expr::Paren(inner) => self.expr(&mut inner.expr)?,
            Expr::Group(inner) => self.expr(&mut inner.expr)?,
            Expr::Path(_) => self.path(expr),
            Expr::Unary(unary) => {
                let (operand, span) = (self.expr(&mut unary.expr)?, unary.op.span());
                let (kind, owner) = match unary.op {
                    UnOp::Deref(_) => return Ok(node_at(span, quote!(Deref(#operand)))),
                    UnOp::Neg(_) => (quote!(Negate), "Neg"),
                    _ => (quote!(Not), "Not"),
                };
                if self.size.has_only_built_in_operators() {
                    return Ok(node(quote!(#kind(#operand, ::core::option::Option::None))));
                }
                let twin = overload(
                    owner,
                    span,
                    self.watch_place(&mut unary.expr),
                    quote!(::usm::__private::infer::<()>()),
                );
                node(quote!(#kind(#operand, #twin)))
            }
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let (left, right) =
                    (self.assignee(&mut assign.left)?, self.expr(&mut assign.right)?);
                node_at(assign.eq_token.span, quote!(Assign(#left, #right)))
            }
            Expr::Cast(_) => self.cast(expr)?,
            Expr::Reference(reference) => {
                let inner = self.expr(&mut reference.expr)?;
                node(quote!(Borrow(#inner)))
            }
            Expr::Field(field) => {
                let (base, name) = (self.expr(&mut field.base)?, field_name(&field.member));
                node_at(field.member.span(), quote!(Field(#base, #name)))
            }
            Expr::Index(index) => {
                let (base, at) =
                    (self.expr(&mut index.expr)?, self.range_or_expr(&mut index.index)?);
                node_at(index.bracket_token.span.open(), quote!(Index(#base, #at)))
            }
            Expr::Tuple(tuple) => {
                let fields = self.exprs(&mut tuple.elems)?;
                node(quote!(Tuple(#fields)))
            }
            Expr::Array(array) => {
                let (elements, probe) = (self.exprs(&mut array.elems)?, self.watch(expr));
                node(quote!(Array(#probe.ty(), #elements)))
            }
            Expr::Repeat(repeat) => {
                let (element, probe) = (self.expr(&mut repeat.expr)?, self.watch(expr));
                node(quote!(Repeat(#probe.ty(), #element)))
            }
            Expr::Struct(_) => self.structure(expr)?,
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Await(_) => self.call(expr)?,
            Expr::Macro(call) => {
                let call = call.mac.clone();
                self.macro_call(&call, expr)?
            }
            Expr::Range(_) => {
                return refuse(
                    expr,
                    "a kernel cannot keep a range; write it in the `for` or the index itself",
                );
            }
            Expr::Closure(_) => {
                return refuse(
                    expr,
                    "kernels have no closures; write a `for` loop, or a `#[function]`",
                );
            }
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
    ) -> Result<TokenStream> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect::<Result<Vec<_>>>().map(list)
    }

    pub(super) fn optional_expr(&mut self, expr: Option<&mut Expr>) -> Result<TokenStream> {
        Ok(optional(expr.map(|expr| self.expr(expr)).transpose()?))
    }

    /// An expression in one of the places where a range may stand.
    pub(super) fn range_or_expr(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        match expr {
            Expr::Paren(inner) => self.range_or_expr(&mut inner.expr),
            Expr::Group(inner) => self.range_or_expr(&mut inner.expr),
            Expr::Range(range) => {
                let (start, end) = (
                    self.optional_expr(range.start.as_deref_mut())?,
                    self.optional_expr(range.end.as_deref_mut())?,
                );
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                Ok(node(quote!(Range(#start, #end, #inclusive))))
            }
            _ => self.expr(expr),
        }
    }

    fn binary(&mut self, binary: &mut syn::ExprBinary) -> Result<TokenStream> {
        let known = operator(&binary.op);
        // Structs can be compared field by field, so `==` always asks whether it is the user's.
        let is_built_in = self.size.has_only_built_in_operators()
            && known.as_ref().is_some_and(|(_, owner, assigns)| {
                owner != "PartialEq"
                    && (!assigns || is_pure(&binary.left) && is_pure(&binary.right))
            });
        let (left, right, span) =
            (self.expr(&mut binary.left)?, self.expr(&mut binary.right)?, binary.op.span());
        let Some((name, owner, assigns)) = known else {
            return Ok(node(if let BinOp::And(_) = binary.op {
                quote!(And(#left, #right))
            } else {
                quote!(Or(#left, #right))
            }));
        };
        let name = format_ident!("{name}");
        if is_built_in {
            let (line, name) =
                (span.unwrap().line() as u32, quote!(::usm::__private::Binary::#name));
            return Ok(quote!(::usm::__private::built_in(#line, #name, #assigns, #left, #right)));
        }
        let watched =
            if assigns { self.watch_place(&mut binary.left) } else { self.watch(&mut binary.left) };
        let other = self.watch(&mut binary.right);
        let twin = overload(&owner, span, &watched, &other);
        let parts = quote!(::usm::__private::Binary::#name, #left, #right, #twin);
        Ok(node_at(
            span,
            if assigns {
                quote!(Compound(#parts, #watched.is_concrete() && #other.is_concrete()))
            } else {
                quote!(Binary(#parts))
            },
        ))
    }

    /// The left side of `=`. A tuple takes a value apart, and an empty one stands for `_`.
    fn assignee(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let parts = match expr {
            Expr::Infer(_) => Vec::new(),
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter_mut().map(|part| self.assignee(part)).collect::<Result<_>>()?
            }
            Expr::Struct(_) | Expr::Call(_) => {
                return Err(Error::new_spanned(
                    expr,
                    "kernels cannot assign to a struct's pattern; use `let`",
                ));
            }
            Expr::Paren(inner) => return self.assignee(&mut inner.expr),
            Expr::Group(inner) => return self.assignee(&mut inner.expr),
            _ => return self.expr(expr),
        };
        let parts = list(parts);
        Ok(node(quote!(Tuple(#parts))))
    }

    fn structure(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let Expr::Struct(literal) = expr else { unreachable!("the caller matched it") };
        let mut fields = Vec::new();
        for field in &mut literal.fields {
            let (name, value) = (field_name(&field.member), self.expr(&mut field.expr)?);
            field.colon_token.get_or_insert_default();
            fields.push(quote!((#name, #value)));
        }
        let (fields, rest) = (list(fields), self.optional_expr(literal.rest.as_deref_mut())?);
        let probe = self.watch(expr);
        Ok(node(quote!(Struct(#probe.ty(), #fields, #rest))))
    }
}
