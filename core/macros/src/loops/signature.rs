//! What is around a body that is cut: where its parameters come from, its stores, and its verdict.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, FnArg, Ident, Item, ItemFn, Pat, ReturnType, Safety, Signature, Stmt, Type,
    parse_quote,
};

use super::facts::{Sort, words};
use super::jumps::Kind;
use super::statements::Destination;
use super::variables::{Variable, bindings};
use super::{Activity, Cut, Cutter, Lessons, Refused, Strategy, dead, locals, own, support};
use crate::function::siblings::named_result;
use crate::names::{PRIMITIVES, is_capitalised};
use crate::parameter::{Parameter, nested};
use crate::tokens::mentions;
use crate::{generics, twin};

/// Each attempt but the last learns something, and few need more than four.
const ATTEMPTS: usize = 24;

/// A longer body is not run in lockstep, as rustc takes long enough over it.
const MOST_WORDS: usize = 800;

/// Lockstep gains only where rustc vectorises. The feature is for tests.
const IS_OPTIMISED: bool = !cfg!(debug_assertions) || cfg!(feature = "lockstep");

/// One parameter: `let pattern = value;` gives it.
struct Input {
    pattern: Pat,
    value: TokenStream,
    sort: Sort,
    is_uniform: bool,
}

/// A function, as it is cut.
struct Source {
    inputs: Vec<Input>,
    /// The items at the top of its body, which are in scope in every stretch.
    items: Vec<Stmt>,
    body: Block,
    /// The local memory that it declares, if it is no kernel.
    locals: Vec<(Ident, Expr)>,
    constants: Vec<Ident>,
    is_kernel: bool,
    has_result: bool,
}

/// Whether a `macro_rules!` has written two variables or labels that only rustc can tell apart.
fn has_namesakes(sig: &Signature, body: &Block) -> bool {
    struct Names(HashMap<String, Option<String>>);
    impl VisitMut for Names {
        fn visit_pat_ident_mut(&mut self, name: &mut syn::PatIdent) {
            if !is_capitalised(&name.ident) {
                self.0.insert(name.ident.unraw().to_string(), twin::hygiene(&name.ident));
            }
            visit_mut::visit_pat_ident_mut(self, name);
        }

        fn visit_label_mut(&mut self, label: &mut syn::Label) {
            self.0.insert(label.name.ident.unraw().to_string(), twin::hygiene(&label.name.ident));
        }
    }
    let mut names = Names(HashMap::new());
    names.visit_signature_mut(&mut sig.clone());
    names.visit_block_mut(&mut body.clone());
    words(&quote!(#sig #body)).iter().any(|word| {
        let known = names.0.get(&word.name.unraw().to_string());
        known.is_some_and(|own| own.is_none() || *own != twin::hygiene(&word.name))
    })
}

impl Source {
    fn new(ItemFn { sig, block, .. }: &ItemFn, inputs: Vec<Input>, is_kernel: bool) -> Cut<Self> {
        let mut body = (**block).clone();
        if matches!(sig.safety, Safety::Unsafe(_)) {
            return Err(Refused("is `unsafe`"));
        }
        if mentions(&quote!(#body), &["impl", "macro_rules"]).is_some() {
            return Err(Refused("contains `impl` or `macro_rules!`"));
        }
        if twin::is_in_an_editor() || has_namesakes(sig, &body) {
            return Err(Refused(
                "has variables of one name that only a macro's hygiene tells apart",
            ));
        }
        if twin::strip_attributes(&mut body).is_err() {
            return Err(Refused("has an attribute that the macro cannot follow"));
        }
        let items = body.stmts.extract_if(.., |own| matches!(own, Stmt::Item(_))).collect();
        let locals = locals::take_out(&mut body);
        if !locals.is_empty() && locals::has_inner_items(&body) {
            return Err(Refused("declares local memory, and an item in an inner block"));
        }
        let has_result =
            matches!(&sig.output, ReturnType::Type(_, ty) if quote!(#ty).to_string() != "()");
        let constants = sig.generics.const_params().map(|own| own.ident.clone()).collect();
        Ok(Self { inputs, items, body, locals, constants, is_kernel, has_result })
    }

    /// The code for one team, with what it has declared. The body is cut until nothing more is learnt.
    fn cut(&self, strategy: Strategy) -> Cut<Cutter> {
        let mut lessons = Lessons::default();
        for _ in 0..ATTEMPTS {
            let cutter = self.attempt(strategy, lessons.clone())?;
            if cutter.lessons == lessons {
                return Ok(cutter);
            }
            let has_changed = cutter.lessons.varying != lessons.varying;
            lessons = cutter.lessons;
            if has_changed {
                // The cuts may be elsewhere now.
                lessons.needed.clear();
            }
        }
        Err(Refused("is too intricate"))
    }

    /// A kernel's code for lockstep, unless the host would have no use for it.
    fn lockstep(&self, waits: bool, parameters: &[(Ident, Parameter)]) -> Cut<Cutter> {
        if parameters.iter().any(|(_, own)| reduces_floats(own)) {
            return Err(Refused("reduces floats, which it has to take in one order"));
        }
        if !IS_OPTIMISED {
            return Err(Refused("was built with debug assertions"));
        }
        if words(&self.body.to_token_stream()).len() > MOST_WORDS {
            return Err(Refused("is too long"));
        }
        let cutter = self.cut(Strategy::Lockstep)?;
        (waits || cutter.loops_in_lockstep > 0).then_some(cutter).ok_or(Refused(
            "has no long `for` or `while` of its own that all work-items can take together; the \
             loops inside functions and methods, such as `sum` and `fold`, do not count",
        ))
    }

    fn attempt(&self, strategy: Strategy, lessons: Lessons) -> Cut<Cutter> {
        let functions = self.items.iter().filter_map(|item| match item {
            Stmt::Item(Item::Fn(function)) => Some(function.sig.ident.clone()),
            _ => None,
        });
        let activity = if self.is_kernel { Activity::All } else { Activity::Callers };
        let (functions, constants) = (functions.collect(), self.constants.clone());
        let mut cutter =
            Cutter { strategy, lessons, functions, constants, activity, ..Cutter::default() };
        let destination = self.has_result.then_some(&Destination::Result);
        cutter.leavable((Kind::Function, Span::call_site()), destination, |cutter| {
            for (name, call) in &self.locals {
                cutter.code.extend(quote!(let #name = #call;));
                let input = Input {
                    pattern: parse_quote!(#name),
                    value: quote!(#name),
                    sort: Sort::Cells(quote!(true)),
                    is_uniform: true,
                };
                cutter.parameter(&input)?;
            }
            self.inputs.iter().try_for_each(|input| cutter.parameter(input))?;
            cutter.block(&self.body, destination)
        })?;
        Ok(cutter)
    }

    /// Writes the block that runs the cut body. `head` is the loop over a kernel's teams, and is
    /// empty for a function, which has one team. `each` is the code that comes first for each team.
    fn finish(
        &self,
        cutter: Cutter,
        prelude: TokenStream,
        [head, each]: [&TokenStream; 2],
    ) -> TokenStream {
        fn balanced(verdicts: &[TokenStream]) -> TokenStream {
            match verdicts {
                [] => quote!(()),
                [only] => only.clone(),
                _ => {
                    let [left, right] =
                        <[_; 2]>::from(verdicts.split_at(verdicts.len() / 2)).map(balanced);
                    quote!((#left, #right))
                }
            }
        }
        let (support, mask, room, team, verdict) =
            (support(), own("mask"), own("room"), own("team"), own("verdict"));
        let active = Cutter {
            activity: if self.is_kernel { Activity::All } else { Activity::Callers },
            ..Cutter::default()
        }
        .active();
        let (new_mask, begin) = (cutter.labels > 0)
            .then(|| {
                (
                    quote!(let #mask = #support::Mask::new(#room);),
                    quote!(#mask.begin(&#team, #active);),
                )
            })
            .unzip();
        let (Cutter { stores, code, verdicts, .. }, items) = (cutter, &self.items);
        let verdicts = balanced(&verdicts);
        let answer = dead(quote!(::usm::__private::see(#verdict, #verdicts)));
        quote!(unsafe {
            use #support::MayBorrow as _;
            #(#items)*
            #prelude #new_mask #stores
            #head { #each #begin #code }
            let #verdict = ::usm::__private::infer();
            #answer
            #verdict
        })
    }
}

impl Cutter {
    fn parameter(&mut self, Input { pattern, value, sort, is_uniform }: &Input) -> Cut {
        let (names, statement) = (bindings(pattern), self.number());
        let is_whole =
            matches!(pattern, Pat::Ident(own) if own.by_ref.is_none() && own.subpat.is_none());
        let sort =
            if is_whole || matches!(sort, Sort::Plain) { sort.clone() } else { Sort::Unknown };
        let whole = Variable {
            sort,
            is_uniform: *is_uniform,
            may_borrow: false,
            ..self.variable(&own("value"), statement)
        };
        let variables = Vec::from_iter(names.iter().map(|name| self.bound(name, &whole)));
        if names.iter().any(|name| is_capitalised(&name.ident) || name.by_ref.is_some()) {
            return Err(Refused("has a parameter with `ref`, or whose name starts with a capital"));
        }
        if variables.iter().all(|own| !own.is_mutable) {
            variables
                .into_iter()
                .for_each(|own| self.add_given(own, quote!(#pattern), value.clone()));
            return Ok(());
        }
        self.admit(variables.iter().all(|own| own.is_uniform), Default::default());
        self.append(quote!(let #pattern = #value;));
        for variable in variables {
            // What it is given later has to live as long as what it has.
            let id = self.add(Variable { may_borrow: false, ..variable });
            self.variables.introduce(id);
            self.keep(id);
        }
        Ok(())
    }
}

fn typed(sig: &Signature) -> impl Iterator<Item = &syn::PatType> {
    sig.inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None })
}

fn last_word(ty: &Type) -> String {
    match ty {
        Type::Group(inner) => last_word(&inner.elem),
        Type::Path(own) => {
            own.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
        }
        _ => String::new(),
    }
}

/// Whether its type plainly shows that. The host tests the real type, so this only saves time in rustc.
fn reduces_floats(parameter: &Parameter) -> bool {
    matches!(parameter, Parameter::View(ty) if ["Sum", "Min", "Max"].contains(&&*last_word(ty))
        && mentions(&ty.to_token_stream(), &["bf16", "f16", "f32", "f64"]).is_some())
}

/// The attributes of a copy of the user's body. They allow all lints, which the original has had.
fn unlinted(function: &ItemFn) -> TokenStream {
    let (hidden, permissions) = (crate::names::hidden(), twin::permissions(&function.attrs));
    quote! {
        #hidden
        #permissions
        #[allow(overflowing_literals, irrefutable_let_patterns, unconditional_panic, arithmetic_overflow)]
        #[allow(clippy::nursery, clippy::restriction)]
        #[inline(always)]
    }
}

/// The methods of `Kernel` for the strategies that a kernel can be cut for.
pub(crate) fn of_kernel(function: &ItemFn, parameters: &[(Ident, Parameter)]) -> TokenStream {
    let (private, member, sig) = (quote!(::usm::__private), own("member"), &function.sig);
    let states =
        Vec::from_iter((0..parameters.len()).map(|number| own(&format!("state_{number}"))));
    let (team, mut references) = (own("team"), TokenStream::new());
    let inputs = typed(sig).zip(parameters).zip(&states).map(|((input, (_, parameter)), state)| {
        let (sort, is_uniform) = match parameter {
            Parameter::Value(_) => (Sort::Plain, true),
            Parameter::Slice(_) => (Sort::Slice, true),
            Parameter::View(ty) if last_word(ty) == "Grid" => (Sort::Grid, true),
            Parameter::Cells(_) => (Sort::Cells(quote!(#state.is_private())), true),
            Parameter::LocalArray(_) => (Sort::Cells(quote!(true)), true),
            Parameter::Position(_) => (Sort::Item, false),
            Parameter::Element { mutable: false, .. } => (Sort::Plain, false),
            _ => (Sort::Unknown, false),
        };
        let kind = parameter.kind();
        let mut value = quote!(<#kind as #private::Param>::at(#state, &#team.position(&#member)));
        // A large value is better read where it is.
        if is_uniform && !matches!(parameter, Parameter::Value(_)) {
            let name = own(&format!("all_of_{state}"));
            references.extend(quote!(let #name = #value;));
            value = quote!(#name);
        }
        Input { pattern: (*input.pat).clone(), value, sort, is_uniform }
    });
    let waits = sig.asyncness.is_some();
    let no_lockstep =
        |Refused(reason)| quote!(const WHY_NO_LOCKSTEP: &'static ::core::primitive::str = #reason;);
    let refuse = |refused: Refused| {
        let (verdict, mut items) = (refused.verdict(), no_lockstep(refused));
        items.extend(waits.then(|| quote! {
            unsafe fn loops(_: &<Self::Params as #private::Param>::State, _: #private::loops::Teams<'_, Self>) -> impl #private::loops::Verdict #verdict
        }));
        items
    };
    let source = match Source::new(function, inputs.collect(), true) {
        Ok(source) if sig.generics.lifetimes().count() == 0 => source,
        Ok(_) => return refuse(Refused("has a lifetime parameter")),
        Err(refused) => return refuse(refused),
    };
    let loops = match waits.then(|| source.cut(Strategy::Loops)).transpose() {
        Ok(loops) => loops,
        Err(refused) => return refuse(refused),
    };
    let lockstep = source.lockstep(waits, parameters);
    let reason = lockstep.as_ref().err().copied().map(no_lockstep);

    let (states, teams, room, attributes) =
        (nested(states.iter()), own("teams"), own("room"), unlinted(function));
    let methods = [(quote!(loops), loops), (quote!(lockstep), lockstep.ok())].map(|(name, cutter)| {
        let each = quote!(let #member = #private::loops::Member::FIRST; #references);
        let head = quote!(while let ::core::option::Option::Some(#team) = #teams.take());
        let body = source.finish(cutter?, quote!(let #room = #teams.room();), [&head, &each]);
        Some(quote! {
            #attributes
            unsafe fn #name(#states: &<Self::Params as #private::Param>::State, mut #teams: #private::loops::Teams<'_, Self>) -> impl #private::loops::Verdict {
                #body
            }
        })
    });
    quote!(#reason #(#methods)*)
}

/// What the type of a function's parameter shows. `known` is code for what the caller says of it.
fn sort_of(ty: &Type, sig: &Signature, known: &TokenStream) -> Sort {
    let is_data = |name: &str| {
        let bounds = ["Data", "Number", "Int", "Float", "AtomicNumber"];
        let mut predicates = sig.generics.type_params().filter(|own| own.ident == name);
        PRIMITIVES.contains(&name)
            || predicates.any(|own| mentions(&own.bounds.to_token_stream(), &bounds).is_some())
    };
    match ty {
        Type::Group(inner) => sort_of(&inner.elem, sig, known),
        Type::Array(own) if matches!(sort_of(&own.elem, sig, known), Sort::Plain) => Sort::Plain,
        Type::Reference(to) if to.mutability.is_none() => match &*to.elem {
            Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. }) => {
                match sort_of(elem, sig, known) {
                    Sort::Plain => Sort::Slice,
                    _ if last_word(elem) == "Cell"
                        && mentions(&quote!(#elem), &["cell"]).is_none() =>
                    {
                        Sort::Cells(quote!(#known.is_private))
                    }
                    _ => Sort::Unknown,
                }
            }
            _ => Sort::Unknown,
        },
        _ => match &*last_word(ty) {
            "NdItem" => Sort::Item,
            "SubGroup" => Sort::SubGroup,
            name if is_data(name) => Sort::Plain,
            _ => Sort::Unknown,
        },
    }
}

/// The function of a carrier that packs up the arguments of a free function that waits. `sig` is that one's,
/// without the carrier's generic parameters.
pub(crate) fn of_function(function: &ItemFn, sig: &Signature) -> TokenStream {
    let (support, member, entered, first) =
        (support(), own("member"), own("entered"), own("first"));
    let (team, room, results) = (own("team"), own("room"), own("results"));
    let (mut inputs, mut names, mut packed, mut passed) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (number, syn::PatType { pat, ty, .. }) in typed(sig).enumerate() {
        let name = own(&format!("argument_{number}"));
        let sort = sort_of(ty, &function.sig, &quote!(#entered.known[#number]));
        // A member's own position need not be passed.
        let position = match sort {
            Sort::Item => Some(quote!({ let item: #ty = #team.item(&#member); item })),
            Sort::SubGroup => Some(quote!(#team.sub_group(&#member))),
            _ => None,
        };
        let field = syn::Index::from(packed.len());
        packed.extend(position.is_none().then(|| name.clone()));
        passed.push(position.clone().unwrap_or_else(|| quote!(#name)));
        let value =
            position.unwrap_or_else(|| quote!(#entered.of(&#member, #number, &#first).#field));
        inputs.push(Input { pattern: (**pat).clone(), value, sort, is_uniform: false });
        names.push(name);
    }
    let result = named_result(&generics::without_own_lifetimes(sig));
    let source = Source::new(function, inputs, false).and_then(|source| match () {
        () if result.is_none() => Err(Refused("returns a type that cannot be named")),
        () if !locals::are_shared(function) => {
            Err(Refused("declares local memory in a way that the macro cannot follow"))
        }
        () => Ok(source),
    });
    let prelude =
        quote!(let (#team, #first) = (*#entered.team, #entered.first()); let #room = #team.room(););
    let loops = source.and_then(|source| {
        Ok(source.finish(source.cut(Strategy::Loops)?, prelude, [&quote!(); 2]))
    });
    let (loops, result) =
        (loops.unwrap_or_else(Refused::verdict), result.unwrap_or(parse_quote!(_)));

    let (types, generics, bounds) =
        (typed(sig).map(|own| &own.ty), &sig.generics, &sig.generics.where_clause);
    let (attributes, vis, name) =
        (unlinted(function), crate::tokens::disown(&function.vis), &sig.ident);
    let (chosen, packed) = (generics::arguments(&function.sig.generics), quote!((#(#packed,)*)));
    let output = match &sig.output {
        ReturnType::Default => quote!(<Output = ()>),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => quote!(),
        ReturnType::Type(_, ty) => quote!(<Output = #ty>),
    };
    quote! {
        #attributes
        #vis fn __usm_loops #generics(#(#names: #types),*) -> impl #support::Callee #output #bounds {
            unsafe {
                #support::callee(
                    #packed,
                    ::usm::__private::infer::<#result>(),
                    |#packed, #team, #member| #name::<#chosen>(#(#passed),*),
                    #[inline(always)]
                    |#entered, #results| #loops,
                )
            }
        }
    }
}
