//! Blocks, statements, branches and loops.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    BinOp, Block, Error, Expr, Ident, Item, Label, Lifetime, Local, LocalInit, Pat, Result, Stmt,
};

use super::{Writer, ends, list, node, node_at, optional};

impl Writer {
    pub(super) fn control(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let span = ends(expr).0;
        let tree = match expr {
            Expr::Block(block) => return self.block(&mut block.block, block.label.as_ref()),
            Expr::Unsafe(block) => return self.block(&mut block.block, None),
            Expr::If(branch) => {
                let otherwise = branch.else_branch.as_mut().map(|(_, other)| self.unjoined(other));
                let otherwise = otherwise.transpose()?;
                return self.scoped(|this| {
                    let otherwise = optional(otherwise.map(|tree| this.pin(tree)));
                    let (test, then) = (
                        this.condition(&mut branch.cond)?,
                        this.block(&mut branch.then_branch, None)?,
                    );
                    Ok(node_at(span, quote!(If(#test, #then, #otherwise))))
                });
            }
            Expr::Match(choice) => {
                let scrutinee = self.expr(&mut choice.expr)?;
                let arms = list(
                    choice.arms.iter_mut().map(|arm| self.arm(arm)).collect::<Result<Vec<_>>>()?,
                );
                quote!(Match(#scrutinee, #arms))
            }
            Expr::Loop(looped) => {
                return self.scoped(|this| {
                    let (target, body) = this.within(looped.label.as_ref(), true, |this| {
                        this.block(&mut looped.body, None)
                    })?;
                    Ok(node_at(span, quote!(Loop(#target, ::core::option::Option::None, #body))))
                });
            }
            Expr::While(looped) => {
                return self.scoped(|this| {
                    let (target, parts) = this.within(looped.label.as_ref(), true, |this| {
                        let (test, body) = (
                            this.condition(&mut looped.cond)?,
                            this.block(&mut looped.body, None)?,
                        );
                        Ok(quote!(::core::option::Option::Some(#test), #body))
                    })?;
                    Ok(node_at(span, quote!(Loop(#target, #parts))))
                });
            }
            Expr::ForLoop(looped) => {
                let over = self.range_or_expr(&mut looped.expr)?;
                return self.scoped(|this| {
                    let (over, pattern) = (this.pin(over), this.declare(&looped.pat, false)?);
                    let (target, body) = this.within(looped.label.as_ref(), true, |this| {
                        this.block(&mut looped.body, None)
                    })?;
                    Ok(node_at(span, quote!(For(#target, #pattern, #over, #body))))
                });
            }
            Expr::Break(jump) => {
                let (target, value) = (
                    self.target(jump.label.as_ref(), &jump.break_token)?,
                    self.optional_expr(jump.expr.as_deref_mut())?,
                );
                quote!(Break(#target, #value))
            }
            Expr::Continue(jump) => {
                let target = self.target(jump.label.as_ref(), &jump.continue_token)?;
                quote!(Continue(#target))
            }
            Expr::Return(jump) => {
                let value = self.optional_expr(jump.expr.as_deref_mut())?;
                quote!(Return(#value))
            }
            Expr::Try(attempt) => {
                let inner = self.expr(&mut attempt.expr)?;
                let (probe, result) = (self.watch(&mut attempt.expr), &self.result);
                quote!(Try(#inner, ::usm::__private::converts(#probe, #result)))
            }
            _ => {
                return Err(Error::new_spanned(
                    expr,
                    "kernels do not support this kind of expression",
                ));
            }
        };
        Ok(node_at(span, tree))
    }

    /// Writes the inside of a loop or a labelled block. Returns its target too.
    fn within(
        &mut self,
        label: Option<&Label>,
        is_loop: bool,
        write: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<(TokenStream, TokenStream)> {
        let (number, outer) = (self.number(), self.loops.len());
        if let Some(label) = label {
            let name = self.label(&label.name);
            self.made_up.push(name.clone());
            self.statements.extend(quote!(let #name = ::usm::__private::Target(#number);));
        }
        self.loops.extend(is_loop.then_some(number));
        let tree = write(self)?;
        self.loops.truncate(outer);
        Ok((quote!(::usm::__private::Target(#number)), tree))
    }

    /// A variable for a label. It has the label's hygiene, so rustc resolves both alike.
    fn label(&self, label: &Lifetime) -> Ident {
        format_ident!("{}label_{}", self.prefix, label.ident.unraw(), span = label.ident.span())
    }

    fn target(&self, label: Option<&Lifetime>, keyword: &impl ToTokens) -> Result<TokenStream> {
        match (label, self.loops.last()) {
            (Some(label), _) => Ok(self.label(label).into_token_stream()),
            (None, Some(number)) => Ok(quote!(::usm::__private::Target(#number))),
            (None, None) => Err(Error::new_spanned(keyword, "there is no such loop here")),
        }
    }

    /// A condition. The variables of its patterns stay in scope.
    fn condition(&mut self, test: &mut Expr) -> Result<TokenStream> {
        match test {
            Expr::Let(binding) => {
                let scrutinee = self.expr(&mut binding.expr)?;
                let (scrutinee, pattern) = (self.pin(scrutinee), self.declare(&binding.pat, true)?);
                Ok(node(quote!(Matches(#pattern, #scrutinee))))
            }
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
                let (left, right) =
                    (self.condition(&mut both.left)?, self.condition(&mut both.right)?);
                Ok(node(quote!(And(#left, #right))))
            }
            _ => self.expr(test).map(|tree| self.pin(tree)),
        }
    }

    fn arm(&mut self, arm: &mut syn::Arm) -> Result<TokenStream> {
        self.scoped(|this| {
            let (pattern, guard) = match &mut arm.pat {
                Pat::Guard(guarded) => {
                    (this.declare(&guarded.pat, true)?, Some(this.condition(&mut guarded.guard)?))
                }
                pattern => (this.declare(pattern, true)?, None),
            };
            let (guard, body) = (optional(guard), this.expr(&mut arm.body)?);
            arm.comma.get_or_insert_default();
            Ok(quote!(::usm::__private::Arm(#pattern, #guard, #body)))
        })
    }

    pub(super) fn block(
        &mut self,
        block: &mut Block,
        label: Option<&Label>,
    ) -> Result<TokenStream> {
        self.scoped(|this| {
            let (target, parts) = match label {
                Some(_) => this
                    .within(label, false, |this| this.statements(block))
                    .map(|(t, parts)| (Some(t), parts))?,
                None => (None, this.statements(block)?),
            };
            let target = optional(target);
            Ok(node(quote!(Block(#target, #parts))))
        })
    }

    /// The list of statements, and the tail.
    fn statements(&mut self, block: &mut Block) -> Result<TokenStream> {
        let (mut trees, mut tail, count) = (Vec::new(), None, block.stmts.len());
        for (index, statement) in block.stmts.iter_mut().enumerate() {
            if let Stmt::Macro(call) = statement {
                let expr = Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.mac.clone() });
                *statement = Stmt::Expr(
                    expr,
                    call.semi_token.or((index + 1 < count).then(Default::default)),
                );
            }
            match statement {
                Stmt::Local(Local { let_token, pat, init: Some(init), .. }) => {
                    trees.push(self.local(let_token.span, pat, init)?)
                }
                Stmt::Local(local) => {
                    let pattern =
                        if let Pat::Type(typed) = &local.pat { &typed.pat } else { &local.pat };
                    let names = self.declare_names(pattern, false)?.1;
                    let (types, watchers) = self.deferred(&names);
                    let types = list(types);
                    trees.push(self.pin(node_at(local.let_token.span, quote!(Declare(#types)))));
                    *statement = Stmt::Expr(Expr::Verbatim(quote!(#local #watchers)), None);
                }

                Stmt::Item(item @ (Item::Const(_) | Item::Use(_) | Item::Type(_))) => {
                    item.to_tokens(&mut self.statements)
                }
                Stmt::Item(Item::Static(item)) => {
                    return Err(Error::new_spanned(
                        item,
                        "kernels have no statics; use a `const`, or pass an array",
                    ));
                }
                Stmt::Expr(expr, None) if index + 1 == count => tail = Some(self.expr(expr)?),
                Stmt::Expr(expr, _) => trees.push(self.unjoined(expr).map(|tree| self.pin(tree))?),
                _ => {
                    return Err(Error::new_spanned(
                        statement,
                        "move this item out of the kernel; a function needs `#[function]`",
                    ));
                }
            }
        }
        // An imported constant would hide a variable of ours from the rest of its block.
        if block.stmts.iter().any(|statement| matches!(statement, Stmt::Item(Item::Use(_)))) {
            let names = &self.made_up;
            self.confirm(quote!(#(let mut #names = ();)*));
        }
        let (trees, tail) = (list(trees), optional(tail));
        Ok(quote!(#trees, #tail))
    }

    /// A `let` with a value.
    fn local(&mut self, start: Span, pattern: &Pat, init: &mut LocalInit) -> Result<TokenStream> {
        let value = self.expr(&mut init.expr).map(|tree| self.pin(tree))?;
        let otherwise = init.diverge.as_mut().map(|(_, block)| self.unjoined(block)).transpose()?;
        let otherwise = otherwise.map(|tree| self.pin(tree));
        let (pattern, ty) = match pattern {
            // What the holes stand for is learnt from the value.
            Pat::Type(syn::PatType { pat, ty, .. }) if has_hole(ty.to_token_stream()) => {
                let (probe, typed, value) =
                    (self.probe(ty.span()), self.fresh(ty.span()), &init.expr);
                *init.expr =
                    Expr::Verbatim(quote!(#probe.see({ let #typed: #ty = #value; #typed })));
                (&**pat, Some(quote!(#probe.ty())))
            }
            Pat::Type(syn::PatType { pat, ty, .. }) => {
                (&**pat, Some(quote!(::usm::__private::ty::<#ty>())))
            }
            pattern => (pattern, None),
        };
        let pattern = self.declare(pattern, otherwise.is_some())?;
        let (ty, otherwise) = (optional(ty), optional(otherwise));
        Ok(self.pin(node_at(start, quote!(Let(#pattern, #ty, #value, #otherwise)))))
    }
}

/// Whether a type has a `_` in it, other than as a lifetime.
pub(super) fn has_hole(tokens: TokenStream) -> bool {
    use proc_macro2::TokenTree::{Group, Ident, Punct};
    let mut after_tick = false;
    tokens.into_iter().any(|token| {
        let is_lifetime =
            std::mem::replace(&mut after_tick, matches!(&token, Punct(p) if p.as_char() == '\''));
        match token {
            Group(group) => has_hole(group.stream()),
            Ident(name) => name == "_" && !is_lifetime,
            _ => false,
        }
    })
}
