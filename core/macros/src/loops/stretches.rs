//! Gathers statements into a loop over the members.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Lifetime};

use super::facts::words;
use super::{Activity, Cutter, own};

#[derive(Clone, Default)]
pub(super) struct Stretch {
    pub(super) number: usize,
    body: TokenStream,
    /// What saves its own mutable variables, after its last statement.
    saves: TokenStream,
    /// The variables from before that it uses, and whether it only indexes each.
    needs: BTreeMap<usize, bool>,
    changes: BTreeSet<usize>,
    /// Whether its members may do different things. If not, one stands for them all.
    is_varying: bool,
    /// Whether it changes a uniform variable, and so has to run only once.
    runs_once: bool,
    /// Whether a member may jump out of it.
    pub(super) has_jumps: bool,
    /// If all that its members do has a [guard](super::guards): the code before that, and the guard.
    guard: Option<(TokenStream, Expr)>,
}

impl Stretch {
    /// Whether all that it has so far is the same for each member, and changes nothing.
    pub(super) fn is_idle(&self) -> bool {
        !self.is_varying && self.changes.is_empty() && self.saves.is_empty()
    }
}

/// The label of a member's turn.
pub(super) fn turn() -> Lifetime {
    Lifetime::new("'__usm_turn", Span::mixed_site())
}

impl Cutter {
    /// Readies the stretch for a statement that changes these variables.
    pub(super) fn admit(&mut self, is_uniform: bool, changes: BTreeSet<usize>) {
        let shared = Vec::from_iter(
            changes.iter().map(|&id| &self.variables[id]).filter(|own| own.is_uniform),
        );
        let runs_once = is_uniform
            && !shared.is_empty()
            && shared.iter().all(|own| own.divergence == self.divergence);
        if !runs_once {
            let keys = Vec::from_iter(shared.iter().map(|own| own.key.clone()));
            self.lessons.varying.extend(keys);
        }
        if runs_once && self.stretch.is_varying || !is_uniform && self.stretch.runs_once {
            self.cut();
        }
        self.stretch.runs_once |= runs_once;
        self.stretch.is_varying |= !is_uniform;
        self.stretch.changes.extend(changes);
    }

    /// Notes the variables that some code of the stretch uses.
    pub(super) fn require(&mut self, code: &impl ToTokens) {
        let all = words(&code.to_token_stream());
        // Such a closure would take the reference to an array, and not a copy.
        let has_move = all.iter().any(|word| word.name == "move");
        for word in all {
            if let Some(id) = self.variables.id(&word.name) {
                self.need(id, word.is_indexed && !has_move);
            }
        }
    }

    fn need(&mut self, id: usize, is_indexed: bool) {
        let variable = &self.variables[id];
        if variable.stretch == Some(self.stretch.number) {
            return;
        }
        let known = self.stretch.needs.get(&id).copied();
        self.stretch.needs.insert(id, is_indexed && known.unwrap_or(true));
        if known.is_none() {
            self.lessons.needed.insert(variable.key.clone());
            let needs = variable.definition.iter().flat_map(|own| own.needs.clone());
            Vec::from_iter(needs).into_iter().for_each(|id| self.need(id, false));
        }
    }

    /// Adds code that has been [admitted](Self::admit).
    pub(super) fn append(&mut self, code: TokenStream) {
        self.append_guarded(code, None);
    }

    /// The same, for a statement with this guard, in a stretch that was idle.
    pub(super) fn append_guarded(&mut self, code: TokenStream, guard: Option<&Expr>) {
        self.stretch.guard = guard.map(|guard| (self.stretch.body.clone(), guard.clone()));
        self.stretch.body.extend(code);
    }

    /// Adds what follows the declaration of a variable.
    pub(super) fn keep(&mut self, id: usize) {
        if !self.variables[id].is_mutable || self.variables[id].link.is_none() {
            return self.append(self.kept_at_once(id));
        }
        let (address, save) = self.watched(id);
        self.append([self.typed(id), address].into_iter().collect());
        self.stretch.saves.extend(save);
    }

    /// The statement that takes a variable's address, and the one that later saves it from there. By
    /// then it may be hidden by another, borrowed or moved from.
    fn watched(&mut self, id: usize) -> (TokenStream, TokenStream) {
        let (address, name) = (self.fresh("address"), &self.variables[id].name);
        (quote!(let #address = &raw const #name;), self.saved(id, &quote!(#address)))
    }

    /// What declares the variables that a stretch needs, in their order, and what saves those that it changes.
    fn surroundings(&mut self, stretch: &Stretch) -> (TokenStream, TokenStream) {
        let (mut before, mut after, member) =
            (TokenStream::new(), TokenStream::new(), own("member"));
        let mut ids = Vec::from_iter(stretch.needs.keys().copied());
        ids.sort_by_key(|&id| self.variables[id].statement);
        let variables = self.variables.all.clone();
        for ids in ids.chunk_by(|&a, &b| variables[a].statement == variables[b].statement) {
            // The parts of one statement do not see each other's variables.
            let (repeated, kept): (Vec<usize>, Vec<usize>) =
                ids.iter().partition(|&&id| variables[id].definition.is_some());
            let mut parts =
                Vec::from_iter(repeated.iter().flat_map(|&id| &variables[id].definition));
            parts.dedup_by_key(|own| own.part);
            let (patterns, values): (Vec<_>, Vec<_>) =
                parts.iter().map(|own| (&own.pattern, &own.value)).unzip();
            before.extend(match (&patterns[..], &values[..]) {
                ([], _) => quote!(),
                ([pattern], [value]) => quote!(let #pattern = #value;),
                _ => quote!(let (#(#patterns),*) = (#(#values),*);),
            });
            before.extend(repeated.iter().map(|&id| self.typed(id)));
            for id in kept {
                let (name, store) = (&variables[id].name, &variables[id].link);
                let mutability = variables[id].is_mutable.then(|| quote!(mut));
                if stretch.needs[&id] {
                    before.extend(quote!(let #name = #store.place(&#member);));
                    continue;
                }
                before.extend(quote!(let #mutability #name = #store.load(&#member);));
                if stretch.changes.contains(&id) {
                    let (address, save) = self.watched(id);
                    before.extend(address);
                    after.extend(save);
                }
            }
        }
        (before, after)
    }

    /// Ends the stretch.
    pub(super) fn cut(&mut self) {
        let next = Stretch { number: self.number(), ..Stretch::default() };
        let stretch = std::mem::replace(&mut self.stretch, next);
        if stretch.body.is_empty() {
            return;
        }
        let ((before, after), Stretch { body, saves, .. }) =
            (self.surroundings(&stretch), &stretch);
        let (member, team, row, active) = (own("member"), own("team"), own("row"), self.active());
        let label = stretch.has_jumps.then(turn).map(|label| quote!(#label:));
        let code = quote!(#before #label { #body #saves }; #after);
        let skip = (self.activity != Activity::All)
            .then(|| quote!(if !#active.has(&#member) { continue; }));
        let shorten = stretch.guard.as_ref().map(|(head, guard)| {
            quote! {
                let mut #row = #row;
                for #member in #row.again() {
                    #skip #before #head
                    if !(#guard) { #row.end_before(&#member); break; }
                }
            }
        });
        self.code.extend(match stretch.is_varying {
            true => {
                quote!(for #row in #team.rows() { #shorten for #member in #row { #skip #code } })
            }
            false => quote!({ let #member = ::usm::__private::loops::Member::FIRST; #code };),
        });
        if stretch.has_jumps {
            self.go_on_masked();
        }
    }
}
