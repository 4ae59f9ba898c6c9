//! Branches and loops that have a cut inside.
//!
//! If all members go the same way, one of them decides, and the construct is Rust's own. Otherwise each
//! decides for itself, and the arms run one after the other, each for its own members.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprForLoop, ExprIf, ExprMatch, Label, Pat, Stmt, parse_quote};

use super::facts::{Facts, Sort, bare};
use super::jumps::{Kind, has_jumps, name_of};
use super::statements::Destination;
use super::variables::{Variable, bindings};
use super::waits::waits;
use super::{Activity, Cut, Cutter, Refused, own};
use crate::names::is_capitalised;

/// One way through a branch.
pub(super) struct Arm<'a> {
    /// What it binds, each with whether its value may borrow.
    pub(super) patterns: Vec<(&'a Pat, bool)>,
    pub(super) span: Span,
    pub(super) write: Box<dyn FnOnce(&mut Cutter) -> Cut + 'a>,
}

impl<'a> Arm<'a> {
    pub(super) fn new(span: Span, write: impl FnOnce(&mut Cutter) -> Cut + 'a) -> Self {
        Self { patterns: Vec::new(), span, write: Box::new(write) }
    }
}

/// The `let`s of a condition.
fn lets(condition: &Expr) -> Vec<&syn::ExprLet> {
    match condition {
        Expr::Let(own) => vec![own],
        Expr::Binary(own) => [lets(&own.left), lets(&own.right)].concat(),
        _ => Vec::new(),
    }
}

/// What stands for the code that enters an arm, until that is known.
fn entry(arm: usize) -> syn::Ident {
    own(&format!("enter_{arm}"))
}

impl Cutter {
    /// Adds an expression that has a cut inside.
    pub(super) fn construct(&mut self, expr: &Expr, destination: Option<&Destination>) -> Cut {
        match (bare(expr), destination) {
            (Expr::Block(own), _) => {
                let exit = (Kind::Block(name_of(&own.label)), own.block.brace_token.span.join());
                self.leavable(exit, destination, |this| this.block(&own.block, destination))
                    .map(drop)
            }
            (Expr::If(own), _) => self.if_else(own, destination),
            (Expr::Match(own), _) => self.match_on(own, destination),
            (Expr::Loop(own), _) => {
                let head = (&own.label, own.loop_token.span);
                self.repeat(head, destination, |this| this.block(&own.body, None)).map(drop)
            }
            (Expr::While(own), None) => self.while_loop(own).map(drop),
            (Expr::ForLoop(own), None) => self.for_loop(own).map(drop),
            (Expr::While(_) | Expr::ForLoop(_), Some(_)) => Err(Refused::VALUE),
            (jump @ (Expr::Break(_) | Expr::Continue(_) | Expr::Return(_)), _) => self.jump(jump),
            (other, _) => {
                let mut rest = other.clone();
                self.take_out_waits(&mut rest, None)?;
                match (other, destination) {
                    (Expr::Await(_), None) => Ok(()),
                    _ => self.plain(&rest, destination),
                }
            }
        }
    }

    fn if_else(&mut self, own: &ExprIf, destination: Option<&Destination>) -> Cut {
        let otherwise = own.else_branch.as_ref().map(|(_, otherwise)| &**otherwise);
        if otherwise.is_none() && destination.is_some() {
            return Err(Refused::VALUE);
        }
        let arms = [
            Arm::new(own.then_branch.brace_token.span.open(), |this| {
                this.block(&own.then_branch, destination)
            }),
            Arm::new(own.then_branch.brace_token.span.close(), |this| match otherwise {
                Some(Expr::Block(own)) => this.block(&own.block, destination),
                Some(other) => this.expression(other, destination),
                None => Ok(()),
            }),
        ];
        self.test(own.if_token.span, &own.cond, arms)
    }

    /// Takes the first arm if the condition holds, and else the second.
    pub(super) fn test(
        &mut self,
        span: Span,
        condition: &Expr,
        [first, second]: [Arm<'_>; 2],
    ) -> Cut {
        let mut condition = condition.clone();
        if waits(&condition) && !matches!(condition, Expr::Let(_)) && !lets(&condition).is_empty() {
            return Err(Refused("has an `.await` in a chain of `let` conditions"));
        }
        self.take_out_waits(&mut condition, None)?;
        // Those of a chain may borrow from each other's variables.
        let (all, if_token) = (lets(&condition), syn::Token![if](span));
        let patterns = all
            .iter()
            .map(|own| (&*own.pat, all.len() > 1 || self.may_borrow(&own.expr)))
            .collect();
        let [yes, no] = [0, 1].map(entry);
        let head = parse_quote!(#if_token #condition { #yes } else { #no });
        self.branch(&head, self.facts(&condition), vec![Arm { patterns, ..first }, second])
    }

    fn match_on(&mut self, own: &ExprMatch, destination: Option<&Destination>) -> Cut {
        let mut head = own.clone();
        self.take_out_waits(&mut head.expr, None)?;
        for (number, arm) in head.arms.iter_mut().enumerate() {
            let entry = entry(number);
            *arm.body = parse_quote!({ #entry });
        }
        let may_borrow = self.may_borrow(&head.expr);
        let has_let =
            |arm: &syn::Arm| matches!(&arm.pat, Pat::Guard(own) if !lets(&own.guard).is_empty());
        if own.arms.iter().any(has_let) {
            return Err(Refused("has a `let` in the guard of a `match` with an `.await`"));
        }
        let arms = own.arms.iter().map(|arm| Arm {
            patterns: vec![(&arm.pat, may_borrow)],
            ..Arm::new(arm.fat_arrow_token.span(), move |this| {
                this.expression(&arm.body, destination)
            })
        });
        let head = Expr::Match(head);
        self.branch(&head, self.facts(&head), arms.collect())
    }

    /// Runs `head`, in which the [`entry`] of each arm stands once, and then the arms.
    fn branch(&mut self, head: &Expr, facts: Facts, arms: Vec<Arm<'_>>) -> Cut {
        if waits(head) || has_jumps(head) {
            return Err(Refused(
                "has a jump in a condition, or an `.await` in the guard of a `match`",
            ));
        }
        let (chosen, mask, member) = (self.fresh("arm"), own("mask"), own("member"));
        let sort = if facts.is_pure { Sort::Plain } else { Sort::Unknown };
        let statement = self.number();
        let value =
            Variable { sort, is_uniform: facts.is_uniform, ..self.variable(&chosen, statement) };
        let bound = Vec::from_iter(arms.iter().map(|arm| {
            let names = arm.patterns.iter().flat_map(|&(pattern, may_borrow)| {
                let names =
                    bindings(pattern).into_iter().filter(|name| !is_capitalised(&name.ident));
                names.map(move |name| (name, may_borrow))
            });
            Vec::from_iter(names.map(|(name, may_borrow)| {
                self.bound(name, &Variable { may_borrow, ..value.clone() })
            }))
        }));
        let is_uniform = facts.is_uniform;
        if is_uniform || self.stretch.has_jumps {
            self.cut();
        }
        let head =
            self.prepared(head, is_uniform && bound.iter().flatten().all(|own| own.is_uniform))?;
        let (mut head, mut labels, mut variables) = (quote!(#head), Vec::new(), Vec::new());
        for (number, bound) in bound.into_iter().enumerate() {
            let stretch = Some(self.stretch.number);
            let ids =
                Vec::from_iter(bound.into_iter().map(|own| self.add(Variable { stretch, ..own })));
            let saves = TokenStream::from_iter(ids.iter().map(|&id| self.kept_at_once(id)));
            // The first arm's members just go on, and its label is that of the branch's end.
            let label = if is_uniform { 0 } else { self.parking_label()? };
            let choice = match (is_uniform, number) {
                (true, _) => quote!(#chosen = #number;),
                (false, 0) => quote!(),
                (false, _) => quote!(#mask.park(&#member, #label);),
            };
            head =
                crate::tokens::replace(head, &entry(number).to_string(), &quote!(#saves #choice));
            labels.push(label);
            variables.push(ids);
        }
        if is_uniform {
            self.code.extend(quote!(let mut #chosen = 0usize;));
        }
        self.append(quote!(#head;));
        self.cut();
        self.arms((is_uniform.then_some(chosen), labels), arms.into_iter().zip(variables))
    }

    /// Writes the arms. One of them has been `chosen`, or else each member is parked at the label of its own.
    fn arms<'a>(
        &mut self,
        (chosen, labels): (Option<syn::Ident>, Vec<u8>),
        arms: impl Iterator<Item = (Arm<'a>, Vec<usize>)>,
    ) -> Cut {
        let (activity, mask, end) =
            (self.activity, own("mask"), labels.first().copied().unwrap_or(0));
        let (mut code, mut is_passed) = (std::mem::take(&mut self.code), false);
        self.divergence += usize::from(chosen.is_none());
        for (number, (arm, variables)) in arms.enumerate() {
            let mark = self.variables.mark();
            variables.into_iter().for_each(|id| self.variables.introduce(id));
            self.activity = if chosen.is_some() { activity } else { Activity::Masked };
            is_passed |= self.arm(arm.span, arm.write)?;
            self.variables.leave(mark);
            let (inside, label) = (std::mem::take(&mut self.code), labels[number]);
            code.extend(match (&chosen, number) {
                (Some(chosen), _) => quote!(if #chosen == #number { #inside }),
                (None, 0) => quote!(if !#mask.is_empty() { #inside #mask.park_all(#end); }),
                (None, _) => quote!(#mask.resume(#label); if !#mask.is_empty() { #inside #mask.park_all(#end); }),
            });
        }
        self.divergence -= usize::from(chosen.is_none());
        code.extend(chosen.is_none().then(|| quote!(#mask.resume(#end);)));
        (self.code, self.activity) = (code, activity);
        if is_passed {
            self.go_on_masked();
        }
        Ok(())
    }

    /// Writes a loop, and returns whether its members leave it in different rounds.
    fn repeat(
        &mut self,
        (label, span): (&Option<Label>, Span),
        destination: Option<&Destination>,
        round: impl FnOnce(&mut Self) -> Cut,
    ) -> Cut<bool> {
        self.leavable((Kind::Loop(name_of(label)), span), destination, |this| {
            this.leavable((Kind::Round(name_of(label)), span), None, round).map(drop)
        })
    }

    /// The arms of a loop's test.
    fn go_round<'a>(body: &'a Block) -> [Arm<'a>; 2] {
        let braces = body.brace_token.span;
        [
            Arm::new(braces.open(), |this| this.block(body, None)),
            Arm::new(braces.close(), |this| this.jump(&parse_quote!(break))),
        ]
    }

    pub(super) fn while_loop(&mut self, own: &syn::ExprWhile) -> Cut<bool> {
        let span = own.while_token.span;
        self.repeat((&own.label, span), None, |this| {
            this.test(span, &own.cond, Self::go_round(&own.body))
        })
    }

    pub(super) fn for_loop(&mut self, own: &ExprForLoop) -> Cut<bool> {
        let (mut source, span, mark) =
            ((*own.expr).clone(), own.for_token.span, self.variables.mark());
        self.take_out_waits(&mut source, None)?;
        if has_jumps(&source) || bindings(&own.pat).iter().any(|name| is_capitalised(&name.ident)) {
            return Err(Refused(
                "has a `for` with a jump in its head, or a capital in its pattern",
            ));
        }
        let facts = self.facts(&source);
        let (source, may_borrow) = match self.detached_chain(&source) {
            Some(chain) => (chain, false),
            None => (source.clone(), self.may_borrow(&source)),
        };
        let iterator = Variable { is_mutable: true, may_borrow, ..self.hidden("iterator", span) };
        // Only the head changes it, and members that leave early never look at it again.
        let has_own_element = bindings(&own.pat).iter().any(|name| name.mutability.is_some());
        let is_uniform =
            facts.is_uniform && !has_own_element && !self.lessons.varying.contains(&iterator.key);
        let (source, name) = (self.prepared(&source, is_uniform)?, iterator.name.clone());
        let (sort, stretch) =
            (if is_uniform { Sort::Plain } else { Sort::Unknown }, Some(self.stretch.number));
        let id = self.add(Variable { sort, is_uniform, stretch, ..iterator });
        let keep = self.kept_at_once(id);
        self.append(
            quote!(match ::core::iter::IntoIterator::into_iter(#source) { #name => { #keep } };),
        );
        self.variables.introduce(id);

        let (pattern, [yes, no]) = (&own.pat, [0, 1].map(entry));
        let head: Stmt = parse_quote!(match ::core::iter::Iterator::next(&mut #name) {
            ::core::option::Option::Some(#pattern) => { #yes }
            ::core::option::Option::None => { #no }
        });
        let Stmt::Expr(head, _) = head else { unreachable!("it is one") };
        let parts = self.repeat((&own.label, span), None, |this| {
            this.variables.all[id].divergence = this.divergence;
            let [round, end] = Self::go_round(&own.body);
            let arms = vec![Arm { patterns: vec![(&**pattern, may_borrow)], ..round }, end];
            this.branch(&head, Facts { is_pure: facts.is_pure, is_uniform, ..Facts::NONE }, arms)
        });
        self.variables.leave(mark);
        parts
    }
}
