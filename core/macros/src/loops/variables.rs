//! The variables that are in scope at a cut, and how each gets to a later stretch.

use std::collections::HashMap;
use std::ops::Index;

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Ident, Pat, PatIdent};

use super::facts::{Sort, words};
use super::{Cutter, dead, key, own};

/// The most words that are repeated for one variable, with those of all that it needs.
const MOST_REPEATED: usize = 48;

#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: Ident,
    pub(super) key: String,
    pub(super) is_mutable: bool,
    pub(super) sort: Sort,
    pub(super) is_uniform: bool,
    /// Whether it is one coordinate of the local id.
    pub(super) is_coordinate: bool,
    /// Whether it is a [chain](super::chains).
    pub(super) is_chain: bool,
    /// See [`Cutter::may_borrow`].
    pub(super) may_borrow: bool,
    /// The statement that declares it, which it may share. They are numbered in order.
    pub(super) statement: usize,
    /// The stretch that has that statement, if any does.
    pub(super) stretch: Option<usize>,
    /// The value of [`Cutter::divergence`] where it is declared.
    pub(super) divergence: usize,
    pub(super) definition: Option<Definition>,
    /// Its store if it is kept, or the probe of its type if it is repeated.
    pub(super) link: Option<Ident>,
}

/// What is repeated: `let pattern = value;`.
#[derive(Clone)]
pub(super) struct Definition {
    /// Tells it from the others of its statement.
    pub(super) part: usize,
    pub(super) pattern: TokenStream,
    pub(super) value: TokenStream,
    pub(super) needs: Vec<usize>,
    pub(super) words: usize,
}

#[derive(Clone, Default)]
pub(super) struct Variables {
    pub(super) all: Vec<Variable>,
    /// Those in scope, by name, the innermost last.
    named: HashMap<String, Vec<usize>>,
    order: Vec<usize>,
}

impl Index<usize> for Variables {
    type Output = Variable;

    fn index(&self, id: usize) -> &Variable {
        &self.all[id]
    }
}

impl Variables {
    pub(super) fn id(&self, name: &Ident) -> Option<usize> {
        self.named.get(&name.unraw().to_string())?.last().copied()
    }

    pub(super) fn find(&self, name: &Ident) -> Option<&Variable> {
        self.id(name).map(|id| &self.all[id])
    }

    pub(super) fn sort_of(&self, name: &Ident) -> Sort {
        self.find(name).map(|own| own.sort.clone()).unwrap_or_default()
    }

    /// Brings a variable into scope.
    pub(super) fn introduce(&mut self, id: usize) {
        self.named.entry(self.all[id].name.unraw().to_string()).or_default().push(id);
        self.order.push(id);
    }

    pub(super) fn mark(&self) -> usize {
        self.order.len()
    }

    /// Ends the scope of those since the mark.
    pub(super) fn leave(&mut self, mark: usize) {
        for id in self.order.drain(mark..) {
            self.named.get_mut(&self.all[id].name.unraw().to_string()).and_then(Vec::pop);
        }
    }

    /// The definition of a variable by this code, unless that is too much to repeat.
    pub(super) fn definition(
        &self,
        part: usize,
        pattern: TokenStream,
        value: TokenStream,
    ) -> Option<Definition> {
        let all = words(&value);
        let mut needs = Vec::from_iter(all.iter().filter_map(|word| self.id(&word.name)));
        let own = needs.len() + 1;
        needs.sort_unstable();
        needs.dedup();
        let theirs = needs.iter().filter_map(|&id| self[id].definition.as_ref());
        let words = own + theirs.map(|own| own.words).sum::<usize>();
        (words <= MOST_REPEATED).then_some(Definition { part, pattern, value, needs, words })
    }
}

/// The names in a pattern, once each. Those with a capital may be constants.
pub(super) fn bindings(pattern: &Pat) -> Vec<&PatIdent> {
    struct Bindings<'a>(Vec<&'a PatIdent>);
    impl<'a> Visit<'a> for Bindings<'a> {
        fn visit_pat_ident(&mut self, name: &'a PatIdent) {
            if self.0.iter().all(|own| own.ident != name.ident) {
                self.0.push(name);
            }
            visit::visit_pat_ident(self, name);
        }

        fn visit_expr(&mut self, _: &'a syn::Expr) {}
    }
    let mut found = Bindings(Vec::new());
    found.visit_pat(pattern);
    found.0
}

impl Cutter {
    /// A variable of the stretch at hand, of which nothing is known.
    pub(super) fn variable(&self, name: &Ident, statement: usize) -> Variable {
        Variable {
            name: name.clone(),
            // The number in a name that is made up may differ from one attempt to the next.
            key: key(
                name.to_string().trim_end_matches(|letter: char| letter.is_ascii_digit()),
                name.span(),
            ),
            is_mutable: false,
            sort: Sort::Unknown,
            is_uniform: false,
            is_coordinate: false,
            is_chain: false,
            may_borrow: true,
            statement,
            stretch: Some(self.stretch.number),
            divergence: self.divergence,
            definition: None,
            link: None,
        }
    }

    /// A variable that the user did not write, for the construct at `span`.
    pub(super) fn hidden(&mut self, role: &str, span: proc_macro2::Span) -> Variable {
        let (name, statement) = (self.fresh(role), self.number());
        Variable { key: key(role, span), ..self.variable(&name, statement) }
    }

    /// The variable that a pattern binds to a part of `value`, from which it inherits what is
    /// known.
    pub(super) fn bound(&self, name: &PatIdent, value: &Variable) -> Variable {
        let Variable { key, name: ident, .. } = self.variable(&name.ident, 0);
        let mut variable = Variable { key, name: ident, ..value.clone() };
        variable.may_borrow |= name.by_ref.is_some();
        if name.by_ref.is_none() && name.mutability.is_some() {
            variable.is_uniform &= !self.lessons.varying.contains(&variable.key)
                && !matches!(variable.sort, Sort::Cells(_));
            let sort = if variable.is_uniform { Sort::Plain } else { Sort::Unknown };
            variable = Variable { is_mutable: true, may_borrow: true, sort, ..variable };
        }
        variable
    }

    /// Takes in a variable, and gives it its store or probe if a later stretch needs it.
    pub(super) fn add(&mut self, mut variable: Variable) -> usize {
        if variable.stretch.is_none() && variable.definition.is_some() {
            // Its definition says its type.
        } else if variable.stretch.is_none() || self.lessons.needed.contains(&variable.key) {
            let link = match (&variable.definition, variable.is_uniform) {
                (Some(_), _) => self.probe(),
                (None, true) => self.store(quote!(Once)),
                (None, false) => self.store(quote!(Each)),
            };
            if variable.stretch.is_none() {
                // If nothing says its type, as after another error, that is no error too.
                self.stores.extend(dead(quote!(::usm::__private::see(#link.probe(), loop {}))));
            }
            if variable.may_borrow && variable.definition.is_none() {
                self.require_owned(quote!(#link.probe()));
            }
            variable.link = Some(link);
        }
        self.variables.all.push(variable);
        self.variables.all.len() - 1
    }

    /// Takes in a variable that no stretch declares, and that each gets by `pattern = value`.
    pub(super) fn add_given(
        &mut self,
        variable: Variable,
        pattern: TokenStream,
        value: TokenStream,
    ) {
        let definition = Some(Definition { part: 0, pattern, value, needs: Vec::new(), words: 0 });
        let id = self.add(Variable { stretch: None, definition, ..variable });
        self.variables.introduce(id);
    }

    /// The statement that gives a variable the type of its store or probe, whatever the lifetimes are.
    /// Otherwise a literal that is repeated might get another type in each stretch.
    pub(super) fn typed(&self, id: usize) -> TokenStream {
        match &self.variables[id] {
            Variable { link: Some(probe), definition: Some(_), name, .. } => {
                dead(quote!(::usm::__private::see(#probe, #name)))
            }
            Variable { link: Some(store), may_borrow: true, name, .. } => {
                dead(quote!(::usm::__private::see(#store.probe(), #name)))
            }
            _ => TokenStream::new(),
        }
    }

    /// The statement that saves a variable, from `address`, if it is kept.
    pub(super) fn saved(&self, id: usize, address: &TokenStream) -> TokenStream {
        let member = own("member");
        match &self.variables[id] {
            Variable { link: Some(store), definition: None, may_borrow, .. } => match may_borrow {
                true => quote!(#store.save_unchecked(&#member, #address);),
                false => quote!(#store.save(&#member, #address);),
            },
            _ => TokenStream::new(),
        }
    }

    /// What follows the declaration of a variable that the stretch does not go on to change.
    pub(super) fn kept_at_once(&self, id: usize) -> TokenStream {
        let name = &self.variables[id].name;
        [self.typed(id), self.saved(id, &quote!(&raw const #name))].into_iter().collect()
    }
}
