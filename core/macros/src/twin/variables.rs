//! Which variable or label a name means, and what closures do with those from outside.

use std::collections::HashMap;

use proc_macro2::Span;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, Expr, Ident, Lifetime, Result, UnOp};
use usm_syntax::{Capture, Change, Id, Name};

use super::{Writer, field_name};

struct Declaration {
    name: Ident,
    id: Id,
    is_mutable: bool,
    hygiene: Option<String>,
}

/// A closure that is being written.
pub(super) struct Captures {
    /// The variables from this one on are its own.
    first: u32,
    moves: bool,
    found: Vec<Capture>,
}

#[derive(Default)]
pub(super) struct Variables {
    /// The variables and labels in scope, by name, outermost first.
    declared: HashMap<String, Vec<Declaration>>,
    /// Their names, in order.
    order: Vec<String>,
    closures: Vec<Captures>,
    /// The enclosing loops.
    pub(super) loops: Vec<Id>,
    /// The lower-case names that were used as values, and that are no variables.
    pub(super) free: Vec<Ident>,
    /// The other words that were used or called, and that are none.
    pub(super) called: Vec<Ident>,
}

/// What a name has in common with all that the same `macro_rules!` wrote, where rustc shows that.
/// Names that differ in it, or show none, are left to rustc.
pub(crate) fn hygiene(name: &Ident) -> Option<String> {
    let shown = format!("{:?}", name.span());
    Some(shown.strip_prefix('#')?.split_once(' ')?.0.into())
}

/// Whether two names in one pattern are one variable.
pub(super) fn is_same(first: &Ident, second: &Ident) -> bool {
    first.unraw() == second.unraw() && hygiene(first) == hygiene(second)
}

impl Writer {
    /// Brings a variable into scope.
    pub(super) fn introduce(&mut self, name: &Ident, id: Id, is_mutable: bool) {
        let text = name.unraw().to_string();
        let declaration =
            Declaration { name: name.clone(), id, is_mutable, hygiene: hygiene(name) };
        self.variables.declared.entry(text.clone()).or_default().push(declaration);
        self.variables.order.push(text);
    }

    /// Gives `write` a scope of its own.
    pub(super) fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mark = self.variables.order.len();
        let written = write(self)?;
        let Variables { declared, order, .. } = &mut self.variables;
        for name in order.drain(mark..) {
            declared.get_mut(&name).and_then(Vec::pop);
        }
        Ok(written)
    }

    /// The name that `expr` is, if it is one word. `self` gets the one that it has in the twin.
    pub(super) fn word(&self, expr: &Expr) -> Option<Ident> {
        match expr {
            Expr::Group(inner) => self.word(&inner.expr),
            Expr::Paren(inner) => self.word(&inner.expr),
            Expr::Path(path) if path.qself.is_none() => path
                .path
                .get_ident()
                .map(|name| if name == "self" { self.receiver(name.span()) } else { name.clone() }),
            _ => None,
        }
    }

    /// The variables that a name may mean.
    fn candidates(&self, name: &Ident) -> &[Declaration] {
        let all = self.variables.declared.get(&name.unraw().to_string()).map_or(&[][..], |all| all);
        match all {
            [.., last] if last.hygiene.is_some() && last.hygiene == hygiene(name) => {
                &all[all.len() - 1..]
            }
            _ => all,
        }
    }

    pub(super) fn is_variable(&self, name: &Ident) -> bool {
        !self.candidates(name).is_empty()
    }

    /// The variable with this name, if there is one.
    pub(super) fn resolve(&mut self, name: &Ident) -> Option<Name> {
        self.capture(name, None);
        match self.candidates(name) {
            [] => None,
            [only] if only.hygiene.is_some() && only.hygiene == hygiene(name) => {
                Some(Name::Known(only.id))
            }
            several => {
                let (names, ids): (Vec<_>, Vec<_>) =
                    several.iter().map(|each| (each.name.clone(), each.id.0)).unzip();
                let probe = self.probe(name.span());
                self.confirm(quote! {
                    #(let #names = ::usm::__private::Numbered::<#ids>;)*
                    ::usm::__private::see(#probe, #name);
                });
                Some(Name::Asked(self.ask(quote!(#probe))))
            }
        }
    }

    /// A variable for a label. It has the label's hygiene, so rustc resolves both alike.
    pub(super) fn label(&self, label: &Lifetime) -> Ident {
        format_ident!("{}label_{}", self.prefix, label.ident.unraw(), span = label.ident.span())
    }

    /// What a `break` or a `continue` at `span` leaves.
    pub(super) fn target(&mut self, label: Option<&Lifetime>, span: Span) -> Result<Name> {
        let target = match label {
            Some(label) => self.resolve(&self.label(label)),
            None => self.variables.loops.last().copied().map(Name::Known),
        };
        target.ok_or_else(|| Error::new(span, "there is no such loop here"))
    }

    /// Tells each closure between here and the variable that it is used, and how it may be changed.
    fn capture(&mut self, name: &Ident, change: Option<&Change>) {
        if self.variables.closures.is_empty() {
            return;
        }
        let candidates = self.candidates(name).iter().map(|each| (each.id, each.is_mutable));
        for (id, is_mutable) in Vec::from_iter(candidates) {
            let mut change = change;
            for closure in self.variables.closures.iter_mut().rev().filter(|own| id.0 < own.first) {
                let known = closure.found.iter().position(|known| known.id == id);
                let index = known.unwrap_or_else(|| {
                    closure.found.push(Capture { id, is_mutable, changes: Vec::new() });
                    closure.found.len() - 1
                });
                // A `move` closure changes only its own copy.
                change = change.filter(|_| !closure.moves);
                let changes = &mut closure.found[index].changes;
                changes.extend(change.filter(|change| !changes.contains(change)).cloned());
            }
        }
    }

    /// Notes that the place `expr` may be changed, or if it `is_indirect` what that refers to.
    pub(super) fn may_change(&mut self, mut expr: &Expr, is_indirect: bool) {
        let mut change = Change { fields: Vec::new(), is_indirect };
        let indirect = || Change { fields: Vec::new(), is_indirect: true };
        loop {
            expr = match expr {
                Expr::Group(inner) => &inner.expr,
                Expr::Paren(inner) => &inner.expr,
                Expr::Field(field) => {
                    change.fields.insert(0, field_name(&field.member));
                    &field.base
                }
                Expr::Index(syn::ExprIndex { expr: inner, .. })
                | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: inner, .. }) => {
                    change = indirect();
                    inner
                }
                root => {
                    return self
                        .word(root)
                        .iter()
                        .for_each(|name| self.capture(name, Some(&change)));
                }
            }
        }
    }

    /// Writes the inside of a closure, and returns what it captures too.
    pub(super) fn capturing<T>(
        &mut self,
        moves: bool,
        write: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Vec<Capture>)> {
        self.variables.closures.push(Captures { first: self.count + 1, moves, found: Vec::new() });
        let written = self.scoped(write)?;
        Ok((written, self.variables.closures.pop().map_or(Vec::new(), |own| own.found)))
    }
}
