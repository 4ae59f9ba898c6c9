//! Cuts loops that have no `.await`, so that the members take each round together.
//!
//! rustc vectorises only an innermost loop. In a matrix product, that would be the user's sum, whose order
//! is fixed. With the members inside it, they are what is vectorised. Whether that pays depends on what
//! they read, so the host times both ways.

use quote::{ToTokens, quote};
use syn::{Expr, ExprForLoop, Lit, RangeLimits, Stmt, parse_quote};

use super::control::Arm;
use super::facts::{Sort, bare, words};
use super::jumps::has_jumps;
use super::{Cut, Cutter, Refused, Strategy, support};

/// rustc unrolls a loop of so many rounds that are known, and the members are then innermost anyway.
const UNROLLED: usize = 32;

fn has_loop(code: &impl ToTokens) -> bool {
    crate::tokens::mentions(&code.to_token_stream(), &["for", "while"]).is_some()
}

/// Whether an iterator has no number but small literals.
fn is_surely_short(source: &Expr) -> bool {
    match bare(source) {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(own), .. }) => {
            own.base10_parse().is_ok_and(|own: usize| own <= UNROLLED)
        }
        Expr::Unary(own) => is_surely_short(&own.expr),
        Expr::Range(own) => own.start.iter().chain(&own.end).all(|end| is_surely_short(end)),
        Expr::MethodCall(call) => is_surely_short(&call.receiver),
        Expr::Array(own) => own.elems.len() <= UNROLLED,
        _ => false,
    }
}

impl Cutter {
    /// Adds a statement with its loops cut, if it has any that suit that. Otherwise nothing changes.
    pub(super) fn in_lockstep(&mut self, expr: &Expr) -> bool {
        if self.strategy != Strategy::Lockstep || !has_loop(expr) || self.facts(expr).is_uniform {
            return false;
        }
        self.attempt(|this| match expr {
            Expr::ForLoop(own) => this.for_in_lockstep(own),
            Expr::While(own) if this.facts(&own.cond).is_uniform => {
                this.together(|this| this.while_loop(own))
            }
            Expr::If(_) | Expr::Block(_) => this.construct(expr, None),
            _ => Err(Refused::NO_GAIN),
        })
    }

    /// Keeps what `write` does only if it cuts a loop.
    fn attempt(&mut self, write: impl FnOnce(&mut Self) -> Cut) -> bool {
        let before = self.clone();
        let has_gained = write(self).is_ok() && self.loops_in_lockstep > before.loops_in_lockstep;
        if !has_gained {
            *self = before;
        }
        has_gained
    }

    /// Writes a loop, unless its members leave it at different times. Few would then be left to vectorise.
    fn together(&mut self, write: impl FnOnce(&mut Self) -> Cut<bool>) -> Cut {
        self.loops_in_lockstep += 1;
        if write(self)? { Err(Refused::NO_GAIN) } else { Ok(()) }
    }

    fn for_in_lockstep(&mut self, own: &ExprForLoop) -> Cut {
        let source = &own.expr;
        if !self.facts(source).is_uniform {
            return self.strided(own);
        }
        let is_constant = words(&source.to_token_stream())
            .iter()
            .all(|word| self.variables.id(&word.name).is_none());
        let arrays = Vec::from_iter(
            words(&own.body.to_token_stream())
                .iter()
                .map(|word| self.variables.sort_of(&word.name)),
        );
        // Atomics are not vectorised anyway, and in lockstep they at least go to neighbouring cells.
        let may_be_atomic = arrays.iter().any(
            |sort| matches!(sort, Sort::Cells(is_private) if is_private.to_string() != "true"),
        );
        if !is_surely_short(source) && (!is_constant || may_be_atomic) {
            return if self.may_borrow(source) {
                Err(Refused::NO_GAIN)
            } else {
                self.together(|this| this.for_loop(own))
            };
        }
        // A short loop is cut only for the sake of one inside it.
        let for_inner =
            |this: &mut Self| if this.for_loop(own)? { Err(Refused::NO_GAIN) } else { Ok(()) };
        if has_loop(&own.body) && self.attempt(for_inner) {
            return Ok(());
        }
        let has_array =
            arrays.iter().any(|sort| matches!(sort, Sort::Slice | Sort::Grid | Sort::Cells(_)));
        if is_surely_short(source) || !has_array || !matches!(bare(source), Expr::Range(_)) {
            return Err(Refused::NO_GAIN);
        }
        // Only rustc knows the constants.
        let (span, braces) = (own.for_token.span, own.body.brace_token.span);
        let is_short = parse_quote!(::core::iter::Iterator::size_hint(&(#source)).0 <= #UNROLLED);
        let arms = [
            Arm::new(braces.join(), |this| this.plain(&Expr::ForLoop(own.clone()), None)),
            Arm::new(span, |this| this.together(|this| this.for_loop(own))),
        ];
        self.test(span, &is_short, arms)
    }

    /// Cuts `(start..end).step_by(step)` or `item.strided(len)`, in which all members have one step.
    fn strided(&mut self, own: &ExprForLoop) -> Cut {
        let Expr::MethodCall(syn::ExprMethodCall { receiver, method, args, .. }) = bare(&own.expr)
        else {
            return Err(Refused::NO_GAIN);
        };
        let (range, step): (Expr, Expr) = match (bare(receiver), args.first()) {
            (
                Expr::Range(syn::ExprRange {
                    start: Some(_),
                    limits: RangeLimits::HalfOpen(_),
                    end: Some(_),
                    ..
                }),
                Some(step),
            ) if method == "step_by" && self.facts(step).is_uniform => {
                (bare(receiver).clone(), step.clone())
            }
            (item, Some(len))
                if method == "strided" && matches!(self.describe(item).1, Sort::Item) =>
            {
                (parse_quote!(#item.__share(#len)), parse_quote!(#item.__stride()))
            }
            _ => return Err(Refused::NO_GAIN),
        };
        if has_jumps(&own.expr) {
            return Err(Refused::NO_GAIN);
        }
        let (rounds, offset, support) = (self.fresh("rounds"), self.fresh("offset"), support());
        let (span, mark) = (own.for_token.span, self.variables.mark());
        let range = self.temporary("range", &range, span)?;
        self.code.extend(quote!(let mut #rounds = #support::Rounds::NONE;));
        let note = self.prepared(&parse_quote!(#rounds.note(&#range)), false)?;
        self.append(quote!(#note;));
        self.cut();
        let ExprForLoop { pat, body, .. } = own;
        let round: Stmt = syn::parse_quote_spanned!(span=> if let ::core::option::Option::Some(#pat) = #rounds.at(&#range, #offset) #body);
        let mut outer = own.clone();
        (*outer.pat, *outer.expr) =
            (parse_quote!(#offset), parse_quote!(#rounds.offsets().step_by(#step)));
        outer.body = syn::parse_quote_spanned!(span=> { #round });
        self.together(|this| this.for_loop(&outer))?;
        self.variables.leave(mark);
        Ok(())
    }
}
