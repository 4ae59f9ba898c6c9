//! Blocks, statements, branches and loops.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, BinOp, Block, Error, Expr, Item, Label, Local, LocalInit, Pat, Result, Stmt,
    parse_quote,
};
use usm_syntax::{Arm, Expr as Tree, Id};

use super::calls::bare;
use super::{Writer, at, ends};
use crate::names::PRIMITIVES;
use crate::tokens::mentions;

/// A block with more statements declares its own probes.
const SHORT: usize = 4;

/// Gives an item of the body the attribute that lets kernels use it, unless it has that.
fn mark(item: &mut Item) {
    let (attrs, attribute): (_, Attribute) = match item {
        // It may be there only to compute a constant.
        Item::Fn(item) if item.sig.constness.is_some() => {
            (&mut item.attrs, parse_quote!(#[::usm::function(__usm_lenient)]))
        }
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. }) => (attrs, parse_quote!(#[::usm::function])),
        Item::Struct(syn::ItemStruct { attrs, .. }) | Item::Enum(syn::ItemEnum { attrs, .. }) => {
            (attrs, parse_quote!(#[::usm::kernel_type]))
        }
        _ => return,
    };
    if mentions(&quote!(#(#attrs)*), &["function", "kernel_type"]).is_none() {
        attrs.insert(0, attribute);
    }
}

impl Writer {
    pub(super) fn control(&mut self, expr: &mut Expr) -> Result<Tree> {
        let span = ends(expr).0;
        let tree = match expr {
            Expr::Block(block) => return self.block(&mut block.block, block.label.as_ref()),
            Expr::Unsafe(block) => {
                let outer = std::mem::replace(&mut self.is_unsafe, true);
                let tree = self.block(&mut block.block, None);
                self.is_unsafe = outer;
                return tree;
            }
            Expr::If(branch) => {
                let (test, then) = self.scoped(|this| {
                    Ok((
                        this.condition(&mut branch.cond)?,
                        this.block(&mut branch.then_branch, None)?,
                    ))
                })?;
                let otherwise = branch.else_branch.as_mut().map(|(_, other)| self.unjoined(other));
                Tree::If(test.into(), then.into(), otherwise.transpose()?.map(Box::new))
            }
            Expr::Match(choice) => {
                let patterns = choice.arms.iter().map(|arm| &arm.pat);
                let scrutinee = self.scrutinee(&mut choice.expr, &quote!(#(#patterns)*))?;
                let arms =
                    choice.arms.iter_mut().map(|arm| self.arm(arm)).collect::<Result<_>>()?;
                Tree::Match(scrutinee.into(), arms)
            }
            Expr::Loop(looped) => self.within(looped.label.as_ref(), true, |this, id| {
                Ok(Tree::Loop(id, None, this.block(&mut looped.body, None)?.into()))
            })?,
            Expr::While(looped) => self.within(looped.label.as_ref(), true, |this, id| {
                let test = this.condition(&mut looped.cond)?;
                Ok(Tree::Loop(id, Some(test.into()), this.block(&mut looped.body, None)?.into()))
            })?,
            Expr::ForLoop(looped) => {
                let is_range = matches!(bare(&mut looped.expr), Expr::Range(_));
                let (over, mut needs) = (self.expr(&mut looped.expr)?, Vec::new());
                if !is_range {
                    let probe = self.watch(&mut looped.expr);
                    let both = quote_spanned!(probe.span()=> ::usm::__private::iteration(#probe));
                    needs =
                        vec![self.need(quote!(#both.0), false), self.need(quote!(#both.1), true)];
                }
                self.within(looped.label.as_ref(), true, |this, id| {
                    let pattern = this.declare(&looped.pat, false)?;
                    Ok(Tree::For(
                        id,
                        pattern,
                        over.into(),
                        this.block(&mut looped.body, None)?.into(),
                        needs,
                    ))
                })?
            }
            Expr::Break(jump) => Tree::Break(
                self.target(jump.label.as_ref(), span)?,
                self.optional_expr(jump.expr.as_deref_mut())?,
            ),
            Expr::Continue(jump) => Tree::Continue(self.target(jump.label.as_ref(), span)?),
            Expr::Return(jump) => Tree::Return(self.optional_expr(jump.expr.as_deref_mut())?),
            Expr::Try(attempt) => {
                let ((inner, probe), result) = (self.watched(&mut attempt.expr)?, &self.result);
                let span = attempt.question_token.span;
                let need = quote_spanned!(span=> ::usm::__private::conversion(#probe, #result));
                return Ok(at(span, Tree::Try(inner.into(), self.need(need, true))));
            }
            _ => {
                return Err(Error::new_spanned(
                    expr,
                    "kernels do not support this kind of expression",
                ));
            }
        };
        Ok(at(span, tree))
    }

    /// Writes a loop or a labelled block, which is given its id.
    fn within(
        &mut self,
        label: Option<&Label>,
        is_loop: bool,
        write: impl FnOnce(&mut Self, Id) -> Result<Tree>,
    ) -> Result<Tree> {
        let (id, outer) = (Id(self.number()), self.variables.loops.len());
        self.scoped(|this| {
            if let Some(label) = label {
                this.introduce(&this.label(&label.name), id, false);
            }
            this.variables.loops.extend(is_loop.then_some(id));
            let tree = write(this, id);
            this.variables.loops.truncate(outer);
            tree
        })
    }

    /// What these patterns are matched with.
    fn scrutinee(&mut self, expr: &mut Expr, patterns: &impl ToTokens) -> Result<Tree> {
        let may_change = mentions(&patterns.to_token_stream(), &["ref"]).is_some();
        if may_change {
            self.may_change(expr, false);
        }
        self.place(expr, may_change)
    }

    /// A condition. The variables of its patterns stay in scope.
    fn condition(&mut self, test: &mut Expr) -> Result<Tree> {
        match test {
            Expr::Let(binding) => {
                let scrutinee = self.scrutinee(&mut binding.expr, &binding.pat)?;
                Ok(Tree::Matches(self.declare(&binding.pat, true)?, scrutinee.into()))
            }
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => Ok(Tree::And(
                self.condition(&mut both.left)?.into(),
                self.condition(&mut both.right)?.into(),
            )),
            _ => self.expr(test),
        }
    }

    fn arm(&mut self, arm: &mut syn::Arm) -> Result<Arm> {
        self.scoped(|this| {
            let (pattern, guard) = match &mut arm.pat {
                Pat::Guard(guarded) => {
                    (this.declare(&guarded.pat, true)?, Some(this.condition(&mut guarded.guard)?))
                }
                pattern => (this.declare(pattern, true)?, None),
            };
            arm.comma.get_or_insert_default();
            Ok(Arm { pattern, guard, body: this.expr(&mut arm.body)? })
        })
    }

    pub(super) fn block(&mut self, block: &mut Block, label: Option<&Label>) -> Result<Tree> {
        match label {
            Some(_) => self.within(label, false, |this, id| this.statements(block, Some(id))),
            None => self.scoped(|this| this.statements(block, None)),
        }
    }

    fn statements(&mut self, block: &mut Block, id: Option<Id>) -> Result<Tree> {
        let (mut trees, mut tail, count) = (Vec::new(), None, block.stmts.len());
        let (outer, had_items) = (self.open(count > SHORT), self.has_items);
        self.has_items |= block.stmts.iter().any(|statement| matches!(statement, Stmt::Item(_)));
        let (mut dead, mut end) = (TokenStream::new(), TokenStream::new());
        for (index, mut statement) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
            if let Stmt::Macro(call) = statement {
                let semicolon = call.semi_token.or((index + 1 < count).then(Default::default));
                statement = Stmt::Expr(
                    Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.mac }),
                    semicolon,
                );
            }
            let mut after = TokenStream::new();
            match &mut statement {
                Stmt::Local(Local { let_token, pat, init: Some(init), .. }) => {
                    trees.push(at(let_token.span, self.local(pat, init)?))
                }
                Stmt::Local(local) => trees.push(self.deferred(&local.pat, &mut after)?),
                Stmt::Item(item) => mark(item),
                Stmt::Expr(expr, None) if index + 1 == count => {
                    tail = Some(self.expr(expr)?.into())
                }
                Stmt::Expr(expr, _) => trees.push(self.unjoined(expr)?),
                Stmt::Macro(_) => unreachable!("it has become an expression"),
            }
            dead.extend(self.preamble(&outer));
            (if tail.is_some() { &mut end } else { &mut dead }).extend(quote!(#statement #after));
        }
        self.has_items = had_items;
        let export = self.close(outer);
        block.stmts = vec![Stmt::Expr(Expr::Verbatim(quote!(#dead #export #end)), None)];
        Ok(Tree::Block(id, trees, tail))
    }

    /// A `let` with a value.
    fn local(&mut self, pattern: &Pat, init: &mut LocalInit) -> Result<Tree> {
        let value = self.scrutinee(&mut init.expr, pattern)?;
        let otherwise = init.diverge.as_mut().map(|(_, block)| self.unjoined(block)).transpose()?;
        let (pattern, ty) = match pattern {
            Pat::Type(typed) if PRIMITIVES.contains(&&*typed.ty.to_token_stream().to_string()) => {
                (&*typed.pat, None)
            }
            Pat::Type(syn::PatType { pat, ty, .. }) => {
                let (probe, typed, value) =
                    (self.probe(ty.span()), self.fresh(ty.span()), &init.expr);
                *init.expr = Expr::Verbatim(
                    quote!(::usm::__private::see(#probe, { let #typed: #ty = #value; #typed })),
                );
                (&**pat, Some(self.describe(probe)))
            }
            pattern => (pattern, None),
        };
        let pattern = self.declare(pattern, otherwise.is_some())?;
        Ok(Tree::Let(pattern, ty, value.into(), otherwise.map(Box::new)))
    }

    /// A `let` without one. The statements that watch its variables go `after` it.
    fn deferred(&mut self, pattern: &Pat, after: &mut TokenStream) -> Result<Tree> {
        let pattern = if let Pat::Type(typed) = pattern { &typed.pat } else { pattern };
        let mut variables = Vec::new();
        for (name, id, _) in self.declare_names(pattern, false)?.1 {
            let probe = self.probe(name.span());
            after.extend(quote!(::usm::__private::see_place(#probe, &#name);));
            variables.push((id, name.unraw().to_string(), self.describe(probe)));
        }
        Ok(Tree::Declare(variables))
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
