//! Makes a *chain* of iterators, such as `(0..n).map(|level| len >> level)`, borrow no variable, so
//! that it can be kept across a cut.
//!
//! Each closure is given copies of what it captures. Where syntax leaves open whether such a copy,
//! or another operand, holds a reference, the verdict asks its type. The chain is then saved in the
//! way that rustc checks, so a mistake here could not leave a reference dangling.

use std::collections::BTreeSet;

use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{Expr, ExprClosure, Ident, Stmt, parse_quote};

use super::borrows::COUNTED;
use super::facts::{Sort, bare, name_of, root_of, words};
use super::variables::bindings;
use super::{Cutter, dead, own, support};

/// The methods that make one iterator of another, which they take by value.
const ADAPTORS: &str = "chain cloned copied cycle enumerate filter filter_map flat_map flatten fuse \
    inspect into_iter map map_while peekable rev scan skip skip_while step_by take take_while zip";

/// Those whose closure gives nothing that could hold a reference.
const TESTS: &str = "filter inspect skip_while take_while";

/// The methods that start a chain.
const SOURCES: &str = "chunks chunks_exact into_iter iter strided windows";

/// The functions of `core::iter` that do.
const FUNCTIONS: &str = "from_fn once once_with repeat repeat_n repeat_with successors zip";

/// The methods whose result does not borrow from their receiver, and the starts of more such names.
const OF_NUMBERS: &str = "abs abs_diff clamp count_ones div_ceil div_euclid ilog2 isqrt \
    leading_zeros len max min next_multiple_of next_power_of_two pow powi rem_euclid shape sqrt \
    trailing_zeros";
const PREFIXES: [&str; 4] = ["checked_", "is_", "saturating_", "wrapping_"];

fn is_among(name: &Ident, list: &str) -> bool {
    list.split_whitespace().any(|own| name == own)
}

/// Whether a closure is among the operands of a chain.
pub(super) fn has_closure(chain: &Expr) -> bool {
    match bare(chain) {
        Expr::Closure(_) => true,
        Expr::MethodCall(call) => has_closure(&call.receiver) || call.args.iter().any(has_closure),
        Expr::Call(call) => call.args.iter().any(has_closure),
        _ => false,
    }
}

/// Finds whether the body of a closure may take a reference to a variable that it captures. If it
/// returned that, it could not be given a copy.
struct Lends<'a> {
    cutter: &'a Cutter,
    captured: &'a BTreeSet<usize>,
    found: bool,
}

impl Lends<'_> {
    fn is_captured(&self, name: &Ident) -> bool {
        self.cutter.variables.id(name).is_some_and(|id| self.captured.contains(&id))
    }

    fn is_in_a_capture(&self, place: &Expr) -> bool {
        name_of(root_of(place).0).is_some_and(|name| self.is_captured(name))
    }

    fn names_a_capture(&self, code: &impl ToTokens) -> bool {
        words(&code.to_token_stream()).iter().any(|word| self.is_captured(&word.name))
    }
}

impl<'ast> Visit<'ast> for Lends<'_> {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        self.found |= match expr {
            Expr::Reference(to) => self.is_in_a_capture(&to.expr) && self.cutter.may_borrow(expr),
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                self.is_in_a_capture(&call.receiver)
                    && !self.cutter.is_elsewhere(&call.receiver)
                    && !matches!(
                        self.cutter.describe(&call.receiver).1,
                        Sort::Item | Sort::SubGroup
                    )
                    && !is_among(&call.method, OF_NUMBERS)
                    && !PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            }
            Expr::Closure(inner) => inner.capture.is_none() && self.names_a_capture(inner),
            _ => false,
        };
        visit::visit_expr(self, expr);
    }

    fn visit_pat_ident(&mut self, name: &'ast syn::PatIdent) {
        self.found |= name.by_ref.is_some() && !self.captured.is_empty();
        visit::visit_pat_ident(self, name);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.found |= self.names_a_capture(&call.tokens);
    }
}

impl Cutter {
    /// Whether syntax shows that an expression is one of `core`'s iterators.
    pub(super) fn is_chain(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Range(_) => true,
            Expr::Path(_) => name_of(expr)
                .and_then(|name| self.variables.find(name))
                .is_some_and(|own| own.is_chain),
            Expr::MethodCall(call) => {
                is_among(&call.method, SOURCES)
                    || is_among(&call.method, ADAPTORS) && self.is_chain(&call.receiver)
            }
            // `array::from_fn` is no iterator.
            Expr::Call(call) => match bare(&call.func) {
                Expr::Path(own) => match Vec::from_iter(&own.path.segments)[..] {
                    [name] => is_among(&name.ident, FUNCTIONS) && name.ident != "from_fn",
                    [.., module, name] => {
                        module.ident == "iter" && is_among(&name.ident, FUNCTIONS)
                    }
                    [] => false,
                },
                _ => false,
            },
            _ => false,
        }
    }

    /// A chain that borrows no variable and does what `expr` does, if that is a chain which might.
    pub(super) fn detached_chain(&mut self, expr: &Expr) -> Option<Expr> {
        if !self.is_chain(expr) || !self.may_borrow(expr) {
            return None;
        }
        let before = (self.stores.clone(), self.verdicts.len());
        let mut chain = expr.clone();
        if self.detach(&mut chain, false).is_none() {
            self.stores = before.0;
            self.verdicts.truncate(before.1);
            return None;
        }
        Some(chain)
    }

    /// Rewrites a chain, or an operand of one. `is_a_test` says that it is the argument of one of
    /// [`TESTS`].
    fn detach(&mut self, expr: &mut Expr, is_a_test: bool) -> Option<()> {
        if !self.may_borrow(expr) {
            return Some(());
        }
        let is_chain = self.is_chain(expr);
        match expr {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.detach(expr, is_a_test)?
            }
            Expr::MethodCall(call)
                if is_chain
                    && self.is_chain(&call.receiver)
                    && is_among(&call.method, ADAPTORS) =>
            {
                self.detach(&mut call.receiver, false)?;
                if COUNTED.iter().all(|name| call.method != name) {
                    let is_a_test = is_among(&call.method, TESTS);
                    call.args.iter_mut().try_for_each(|own| self.detach(own, is_a_test))?;
                }
            }
            Expr::Call(call) if is_chain => {
                call.args.iter_mut().try_for_each(|own| self.detach(own, false))?
            }
            Expr::Closure(closure) => *expr = self.with_copies(closure, is_a_test)?,
            // A closure at the end of one of these would lose the types of its parameters.
            Expr::Block(_)
            | Expr::If(_)
            | Expr::Match(_)
            | Expr::Reference(_)
            | Expr::Unsafe(_) => return None,
            _ => {
                if let Some(id) = name_of(expr).and_then(|name| self.variables.id(name)) {
                    self.ask_to_detach(id);
                }
                *expr = self.owned(expr);
            }
        }
        Some(())
    }

    /// A variable that is a closure or a chain is made to borrow nothing only if it is needed.
    fn ask_to_detach(&mut self, id: usize) {
        let variable = &self.variables[id];
        if variable.may_borrow && (variable.is_chain || !variable.is_mutable) {
            self.lessons.needed.insert(variable.key.clone());
        }
    }

    /// The same value, free of its lifetimes. The verdict fails unless its type has none.
    fn owned(&mut self, expr: &Expr) -> Expr {
        let (probe, value, support) = (self.probe(), own("operand"), support());
        self.require_owned(quote!(#probe));
        let link = dead(quote!(::usm::__private::see(#probe, #value)));
        parse_quote!((match #expr { #value => { #link #support::owned(#probe, #value) } }))
    }

    /// A closure that does the same with copies of what it captures. Nothing else can change a
    /// variable while a closure borrows it, so the copies stay right.
    fn with_copies(&mut self, closure: &ExprClosure, is_a_test: bool) -> Option<Expr> {
        let parameters = Vec::from_iter(closure.inputs.iter().flat_map(bindings));
        let captured = BTreeSet::from_iter(
            words(&closure.body.to_token_stream())
                .iter()
                .filter(|word| parameters.iter().all(|own| own.ident != word.name))
                .filter_map(|word| self.variables.id(&word.name)),
        );
        if closure.capture.is_none() {
            let changes = self.changes(&Stmt::Expr((*closure.body).clone(), None));
            let mut lends = Lends { cutter: self, captured: &captured, found: false };
            lends.visit_expr(&closure.body);
            if !changes.is_disjoint(&captured) || lends.found && !is_a_test {
                return None;
            }
        }
        let (support, mut copies) = (support(), Vec::new());
        for id in captured {
            let variable = self.variables[id].clone();
            let (name, mutability) = (&variable.name, variable.is_mutable.then(|| quote!(mut)));
            let mut copy = parse_quote!(#support::duplicate(&#name));
            if variable.may_borrow {
                self.ask_to_detach(id);
                copy = self.owned(&copy);
            }
            copies.push(quote!(let #mutability #name = #copy;));
        }
        let closure = ExprClosure { capture: Some(Default::default()), ..closure.clone() };
        Some(parse_quote!({ #(#copies)* #closure }))
    }
}
