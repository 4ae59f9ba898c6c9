//! `break`, `continue` and `return`, out of code that is cut.
//!
//! One that all members take together is a jump in Rust. Otherwise each member that takes it is parked
//! until the others get to the same place.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Label, Lifetime, Stmt};

use super::statements::Destination;
use super::stretches::turn;
use super::{Activity, Cut, Cutter, Refused, key, own};

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Function,
    /// The end of a loop, or of its round. Either may have the user's label.
    Loop(Option<Ident>),
    Round(Option<Ident>),
    /// The end of a block, or of a branch's arm.
    Block(Option<Ident>),
}

/// A place that can be jumped to.
#[derive(Clone)]
pub(super) struct Exit {
    kind: Kind,
    key: String,
    label: Lifetime,
    /// Where members are parked, if they come apart.
    number: Option<u8>,
    /// The value of [`Cutter::divergence`] inside the construct.
    divergence: usize,
    destination: Option<Destination>,
}

pub(super) fn name_of(label: &Option<Label>) -> Option<Ident> {
    label.as_ref().map(|label| label.name.ident.clone())
}

/// Whether a jump goes to an exit of this kind.
fn goes_to(jump: &Expr, kind: &Kind) -> bool {
    let names = |own: &Option<Ident>, label: &Option<Lifetime>| {
        label.as_ref().is_none_or(|label| Some(&label.ident) == own.as_ref())
    };
    match (jump, kind) {
        (Expr::Return(_), Kind::Function) => true,
        (Expr::Continue(jump), Kind::Round(own)) => names(own, &jump.label),
        (Expr::Break(jump), Kind::Loop(own)) => names(own, &jump.label),
        (Expr::Break(jump), Kind::Block(own)) => jump.label.is_some() && names(own, &jump.label),
        _ => false,
    }
}

fn value_of(jump: &Expr) -> Option<&Expr> {
    match jump {
        Expr::Return(jump) => jump.expr.as_deref(),
        Expr::Break(jump) => jump.expr.as_deref(),
        _ => None,
    }
}

/// Visits the jumps that leave a statement.
struct Escapes<F> {
    inside: Vec<Kind>,
    visit: F,
    is_understood: bool,
}

impl<F: FnMut(&mut Expr)> VisitMut for Escapes<F> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let words = ["return", "break", "continue", "await"];
        self.is_understood &= crate::tokens::mentions(&call.tokens, &words).is_none();
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let depth = self.inside.len();
        match expr {
            Expr::Closure(_) => return,
            Expr::Try(_) => self.is_understood = false,
            Expr::Block(own) => self.inside.push(Kind::Block(name_of(&own.label))),
            Expr::ForLoop(syn::ExprForLoop { label, expr: head, body, .. }) => {
                self.visit_expr_mut(head);
                self.inside.extend([Kind::Loop(name_of(label)), Kind::Round(name_of(label))]);
                self.visit_block_mut(body);
                return self.inside.truncate(depth);
            }
            Expr::While(syn::ExprWhile { label, .. }) | Expr::Loop(syn::ExprLoop { label, .. }) => {
                self.inside.extend([Kind::Loop(name_of(label)), Kind::Round(name_of(label))]);
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
        self.inside.truncate(depth);
        if matches!(expr, Expr::Break(_) | Expr::Continue(_) | Expr::Return(_))
            && !self.inside.iter().any(|kind| goes_to(expr, kind))
        {
            (self.visit)(expr);
        }
    }
}

/// Visits the jumps that leave a statement, and says whether there are any.
fn for_each_escape(statement: &mut Stmt, mut visit: impl FnMut(&mut Expr)) -> Cut<bool> {
    let mut has_any = false;
    let visit = |jump: &mut Expr| {
        has_any = true;
        visit(jump);
    };
    let mut escapes = Escapes { inside: Vec::new(), visit, is_understood: true };
    escapes.visit_stmt_mut(statement);
    if escapes.is_understood {
        Ok(has_any)
    } else {
        Err(Refused("has a `?`, or a jump inside a macro"))
    }
}

pub(super) fn has_jumps(expr: &Expr) -> bool {
    for_each_escape(&mut Stmt::Expr(expr.clone(), None), |_| ()).unwrap_or(true)
}

impl Cutter {
    /// A label to park members at.
    pub(super) fn parking_label(&mut self) -> Cut<u8> {
        self.labels = self
            .labels
            .checked_add(1)
            .filter(|&label| label < u8::MAX)
            .ok_or(Refused("has too many branches with an `.await`"))?;
        Ok(self.labels)
    }

    /// Writes code that can be left, after ending the stretch. It returns whether only some members leave it early.
    pub(super) fn leavable(
        &mut self,
        (kind, span): (Kind, Span),
        destination: Option<&Destination>,
        write: impl FnOnce(&mut Self) -> Cut,
    ) -> Cut<bool> {
        self.cut();
        let (is_loop, is_function) = (matches!(kind, Kind::Loop(_)), kind == Kind::Function);
        let key = key(
            if is_loop {
                "loop"
            } else if is_function {
                "function"
            } else {
                "block"
            },
            span,
        );
        let number =
            self.lessons.varying.contains(&key).then(|| self.parking_label()).transpose()?;
        let (outer, activity, divergence) =
            (std::mem::take(&mut self.code), self.activity, self.divergence);
        // Those that have returned do not come back, to find that a uniform variable has moved on.
        self.divergence += usize::from(number.is_some() && !is_function);
        if is_loop && number.is_some() {
            self.activity = Activity::Masked;
        }
        let label = self.exit_label();
        let (divergence_inside, destination) = (self.divergence, destination.cloned());
        let exit = Exit {
            kind,
            key: key.clone(),
            label: label.clone(),
            number,
            divergence: divergence_inside,
            destination,
        };
        self.exits.push(exit);
        write(self)?;
        self.cut();
        self.exits.pop();

        let (inside, repeat, mask) =
            (std::mem::replace(&mut self.code, outer), is_loop.then(|| quote!(loop)), own("mask"));
        let number = number.filter(|_| !is_function).into_iter();
        self.code.extend(quote!(#label: #repeat { #inside }; #(#mask.resume(#number);)*));
        (self.activity, self.divergence) = (activity, divergence);
        if self.lessons.passed.contains(&key) {
            self.go_on_masked();
        }
        Ok(self.lessons.varying.contains(&key))
    }

    /// Writes an arm of a branch, and returns whether only some members jump out of it.
    pub(super) fn arm(&mut self, span: Span, write: impl FnOnce(&mut Self) -> Cut) -> Cut<bool> {
        let (key, label) = (key("arm", span), self.exit_label());
        let (kind, divergence) = (Kind::Block(None), self.divergence);
        self.exits.push(Exit {
            kind,
            key: key.clone(),
            label: label.clone(),
            number: None,
            divergence,
            destination: None,
        });
        write(self)?;
        self.cut();
        self.exits.pop();
        let inside = std::mem::take(&mut self.code);
        self.code = quote!(#label: { #inside };);
        Ok(self.lessons.passed.contains(&key))
    }

    fn exit_label(&mut self) -> Lifetime {
        Lifetime::new(&format!("'__usm_exit_{}", self.number()), Span::mixed_site())
    }

    /// Some members may have been parked. If that is all of them, the rest of the innermost exit is skipped.
    pub(super) fn go_on_masked(&mut self) {
        self.activity = Activity::Masked;
        let (mask, label) = (own("mask"), self.exits.last().map(|exit| &exit.label));
        self.code.extend(quote!(if #mask.is_empty() { break #label; }));
    }

    /// The number of the exit that a jump goes to.
    fn exit_of(&self, jump: &Expr) -> Cut<usize> {
        self.exits.iter().rposition(|exit| goes_to(jump, &exit.kind)).ok_or(Refused::JUMP)
    }

    /// Notes that only some members jump to an exit, and returns where they are parked.
    fn part_for(&mut self, exit: usize) -> u8 {
        self.lessons.varying.extend(self.exits[exit..].iter().map(|own| own.key.clone()));
        self.lessons.passed.extend(self.exits[exit + 1..].iter().map(|own| own.key.clone()));
        // If it has no label yet, this attempt has learnt something, and is not the last.
        self.exits[exit].number.unwrap_or(0)
    }

    /// Has each jump out of a statement park its member instead, and says whether there are any.
    pub(super) fn redirect_jumps(&mut self, statement: &mut Stmt) -> Cut<bool> {
        let (mut outcome, mask, member, turn) = (Ok(()), own("mask"), own("member"), turn());
        let mut redirect = |jump: &mut Expr| -> Cut {
            let exit = self.exit_of(jump)?;
            let destination = self.exits[exit].destination.as_ref();
            let value = match value_of(jump) {
                Some(value) => self.deliver(destination, value)?,
                None if destination.is_some() => return Err(Refused::VALUE),
                None => TokenStream::new(),
            };
            let label = self.part_for(exit);
            *jump = syn::parse2(quote!(({ #value #mask.park(&#member, #label); break #turn; })))
                .map_err(|_| Refused::JUMP)?;
            Ok(())
        };
        let has_any = for_each_escape(statement, |jump| {
            outcome = std::mem::replace(&mut outcome, Ok(())).and(redirect(jump))
        })?;
        outcome.map(|()| has_any)
    }

    /// Whether all members that come to an expression take any jump in it together, as far as its top shows.
    pub(super) fn jumps_together(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => true,
            Expr::If(own) => {
                self.facts(&own.cond.to_token_stream()).is_uniform
                    && !has_jumps(&own.cond)
                    && has_jumps(expr)
            }
            _ => false,
        }
    }

    /// Adds a jump that all active members take.
    pub(super) fn jump(&mut self, jump: &Expr) -> Cut {
        let exit = self.exit_of(jump)?;
        match (value_of(jump), self.exits[exit].destination.clone()) {
            (Some(value), destination) => self.expression(value, destination.as_ref())?,
            (None, Some(_)) => return Err(Refused::VALUE),
            (None, None) => {}
        }
        self.cut();
        if self.exits[exit].divergence == self.divergence {
            let label = &self.exits[exit].label;
            // As `if true`, it leaves what follows reachable, and so checked alike.
            self.code.extend(quote!(if true { break #label; }));
        } else {
            let (label, mask) = (self.part_for(exit), own("mask"));
            self.code.extend(quote!(#mask.park_all(#label);));
            self.go_on_masked();
        }
        Ok(())
    }
}
