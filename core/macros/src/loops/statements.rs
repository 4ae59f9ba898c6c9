//! The statements of a block that is cut, and the values that such a block gives.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Block, Expr, Local, Pat, Stmt, Type, parse_quote};

use super::chains::has_closure;
use super::facts::{Facts, Sort, bare, is_cheap};
use super::variables::{Variable, bindings};
use super::waits::waits;
use super::{Cut, Cutter, Refused, own};
use crate::names::is_capitalised;

/// Where the value of a block, a branch or a loop goes.
#[derive(Clone)]
pub(super) enum Destination {
    /// Into a variable, which may have been given a type.
    Variable(usize, Option<Box<Type>>),
    /// To the caller.
    Result,
}

/// Whether a statement surely does not end.
fn leaves(statement: &Stmt) -> bool {
    let panics =
        |call: &syn::Macro| ["panic", "unreachable"].iter().any(|name| call.path.is_ident(name));
    match statement {
        Stmt::Expr(Expr::Break(_) | Expr::Continue(_) | Expr::Return(_), _) => true,
        Stmt::Macro(own) => panics(&own.mac),
        _ => false,
    }
}

/// The parts of `let (a, b) = (x, y);`, or the whole of any other.
fn parts<'a>(pattern: &'a Pat, value: &'a Expr) -> Vec<(&'a Pat, &'a Expr)> {
    match (pattern, value) {
        (Pat::Tuple(patterns), Expr::Tuple(values))
            if patterns.elems.len() == values.elems.len()
                && !patterns.elems.iter().any(|own| matches!(own, Pat::Rest(_))) =>
        {
            patterns.elems.iter().zip(&values.elems).collect()
        }
        _ => vec![(pattern, value)],
    }
}

fn is_a_name(pattern: &Pat) -> bool {
    match pattern {
        Pat::Type(typed) => is_a_name(&typed.pat),
        Pat::Ident(name) => name.by_ref.is_none() && name.subpat.is_none(),
        _ => false,
    }
}

impl Cutter {
    /// Adds a block's statements, and ends their last stretch.
    pub(super) fn block(&mut self, block: &Block, destination: Option<&Destination>) -> Cut {
        let mark = self.variables.mark();
        for (number, statement) in block.stmts.iter().enumerate() {
            let destination =
                destination.filter(|_| number + 1 == block.stmts.len() && !leaves(statement));
            match (statement, destination) {
                (Stmt::Expr(expr, None), _) | (Stmt::Expr(expr, Some(_)), None) => {
                    self.expression(expr, destination)?
                }
                (Stmt::Macro(call), _) if call.semi_token.is_none() || destination.is_none() => {
                    self.plain(
                        &Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.mac.clone() }),
                        destination,
                    )?;
                }
                (Stmt::Local(local), None) => self.declaration(local)?,
                _ => {
                    return Err(Refused(
                        "declares an item in an inner block, or ends a block with a statement that never returns",
                    ));
                }
            }
        }
        if block.stmts.is_empty() && destination.is_some() {
            return Err(Refused::VALUE);
        }
        self.cut();
        self.variables.leave(mark);
        Ok(())
    }

    /// Adds an expression as a statement, with cuts inside it where it needs them.
    pub(super) fn expression(&mut self, expr: &Expr, destination: Option<&Destination>) -> Cut {
        let expr = bare(expr);
        if waits(expr) || self.jumps_together(expr) {
            self.construct(expr, destination)
        } else if destination.is_none() && self.in_lockstep(expr) {
            Ok(())
        } else {
            self.plain(expr, destination)
        }
    }

    /// Adds an expression as a statement of the stretch.
    pub(super) fn plain(&mut self, expr: &Expr, destination: Option<&Destination>) -> Cut {
        let is_uniform = destination.is_none() && self.facts(expr).is_uniform;
        let guard = self.guard_of(expr).filter(|_| destination.is_none() && self.stretch.is_idle());
        let value = self.prepared(expr, is_uniform)?;
        let statement = self.deliver(destination, &value)?;
        self.append_guarded(statement, guard);
        Ok(())
    }

    /// Admits an expression to the stretch, and returns it as it is to stand there.
    pub(super) fn prepared(&mut self, expr: &Expr, is_uniform: bool) -> Cut<Expr> {
        let Stmt::Expr(expr, _) =
            self.prepared_statement(Stmt::Expr(expr.clone(), None), is_uniform)?
        else {
            unreachable!("it was given one")
        };
        Ok(expr)
    }

    fn prepared_statement(&mut self, mut statement: Stmt, is_uniform: bool) -> Cut<Stmt> {
        let (changes, original) = (self.changes(&statement), statement.to_token_stream());
        let has_jumps = self.redirect_jumps(&mut statement)?;
        self.admit(is_uniform && !has_jumps, changes);
        self.stretch.has_jumps |= has_jumps;
        self.require(&original);
        self.rewrite_accesses(&mut statement);
        Ok(statement)
    }

    /// The statement that takes a value to its destination.
    pub(super) fn deliver(
        &self,
        destination: Option<&Destination>,
        value: &Expr,
    ) -> Cut<TokenStream> {
        let (member, results) = (own("member"), own("results"));
        Ok(match destination {
            None => quote!((#value);),
            Some(Destination::Result) => quote!(#results.put(&#member, #value);),
            // The branches' references may have different types, until they are coerced.
            Some(_)
                if matches!(bare(value), Expr::Reference(_))
                    || matches!(self.describe(value).1, Sort::Slice | Sort::Cells(_)) =>
            {
                return Err(Refused(
                    "has a block or a branch with an `.await` that gives a reference",
                ));
            }
            Some(Destination::Variable(id, ty)) => {
                let (name, keep, ty) =
                    (&self.variables[*id].name, self.kept_at_once(*id), ty.iter());
                quote!({ let #name #(: #ty)* = #value; #keep };)
            }
        })
    }

    /// Cuts a block, a branch or a loop, and returns the variable that has its value.
    pub(super) fn value_of(&mut self, expr: &Expr, ty: Option<Box<Type>>) -> Cut<Expr> {
        let variable = Variable { stretch: None, ..self.hidden("value", expr.span()) };
        let (name, id) = (variable.name.clone(), self.add(variable));
        self.construct(expr, Some(&Destination::Variable(id, ty)))?;
        self.variables.introduce(id);
        Ok(parse_quote!(#name))
    }

    pub(super) fn declaration(&mut self, local: &Local) -> Cut {
        let mut local = local.clone();
        if bindings(&local.pat).iter().any(|name| is_capitalised(&name.ident)) {
            return Err(Refused("has a `let` with a name that starts with a capital"));
        }
        let Some(init) = &mut local.init else { return self.deferred(&local) };
        if init.diverge.as_ref().is_some_and(|(_, otherwise)| waits(otherwise)) {
            return Err(Refused("has an `.await` in the `else` of a `let`"));
        }
        let ty = if let Pat::Type(typed) = &local.pat { Some(typed.ty.clone()) } else { None };
        self.take_out_waits(&mut init.expr, ty)?;
        let statement = self.number();
        let is_needed = |name: &&syn::PatIdent| {
            self.lessons.needed.contains(&self.variable(&name.ident, 0).key)
        };
        let is_needed = bindings(&local.pat).iter().any(is_needed);
        let is_chain = is_a_name(&local.pat) && self.is_chain(&init.expr);
        let detached = match is_needed {
            // What is cheap is repeated as the user wrote it.
            true if is_chain && !is_cheap(&init.expr) => self.detached_chain(&init.expr),
            true => self.detached(&init.expr),
            false => None,
        };
        let is_refutable = init.diverge.is_some();
        let value = (*init.expr).clone();

        let (mut variables, mut is_uniform) = (Vec::new(), !is_refutable);
        for (part, (pattern, value)) in parts(&local.pat, &value).into_iter().enumerate() {
            let (Facts { is_pure, is_uniform: is_same, is_stable }, sort) = self.describe(value);
            let sort = match sort {
                sort if is_a_name(pattern) => sort,
                Sort::Plain | Sort::Slice if is_pure => Sort::Plain,
                _ => Sort::Unknown,
            };
            let may_borrow = detached.is_none() && self.may_borrow(value);
            let whole = Variable {
                sort,
                is_uniform: is_same,
                is_coordinate: self.binds_coordinates(pattern, value),
                is_chain,
                may_borrow,
                ..self.variable(&own("value"), statement)
            };
            let mut own =
                Vec::from_iter(bindings(pattern).into_iter().map(|name| self.bound(name, &whole)));
            if is_chain && detached.is_some() && has_closure(value) {
                // No other expression has its type, so nothing that borrows can be assigned to it.
                own.iter_mut().for_each(|own| own.may_borrow = false);
            }
            if is_pure
                && is_stable
                && !is_refutable
                && is_cheap(value)
                && own.iter().all(|own| !own.is_mutable)
            {
                let definition = self.variables.definition(
                    part,
                    pattern.to_token_stream(),
                    value.to_token_stream(),
                );
                own.iter_mut().for_each(|own| own.definition = definition.clone());
            }
            is_uniform &= is_same && own.iter().all(|own| own.is_uniform);
            variables.extend(own);
        }
        if let (Some(closure), Some(init)) = (detached, &mut local.init) {
            *init.expr = closure;
        }
        let code = self.prepared_statement(Stmt::Local(local), is_uniform)?;
        self.append(code.into_token_stream());
        for variable in variables {
            let id = self.add(Variable { stretch: Some(self.stretch.number), ..variable });
            self.variables.introduce(id);
            self.keep(id);
        }
        Ok(())
    }

    /// A `let` without a value, whose variables have to stay in their stretch.
    fn deferred(&mut self, local: &Local) -> Cut {
        let statement = self.number();
        self.admit(false, Default::default());
        self.append(local.to_token_stream());
        for name in bindings(&local.pat) {
            let variable = Variable { is_mutable: true, ..self.variable(&name.ident, statement) };
            if self.lessons.needed.contains(&variable.key) {
                return Err(Refused(
                    "declares a variable without a value, and uses it across an `.await`",
                ));
            }
            let id = self.add(variable);
            self.variables.introduce(id);
        }
        Ok(())
    }

    /// Declares a variable that the user did not write, for the construct at `span`.
    pub(super) fn temporary(
        &mut self,
        role: &str,
        value: &Expr,
        span: proc_macro2::Span,
    ) -> Cut<Expr> {
        let mut name = self.fresh(role);
        name.set_span(name.span().located_at(span));
        let Stmt::Local(local) = parse_quote!(let #name = #value;) else {
            unreachable!("it is one")
        };
        self.declaration(&local).map(|()| parse_quote!(#name))
    }
}
