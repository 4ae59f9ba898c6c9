//! Cuts a kernel, or a function that waits, into loops over its work-items. The host runs those in
//! place of futures, and rustc can vectorise them.
//!
//! ```text
//! let [i] = item.local_id();                  for member in team {
//! let own = tile[i].get();                        let [i] = member.item().local_id();
//! item.barrier().await;                           let own = tile[i].get();
//! tile[i ^ 1].set(own);                           owns.save(member, own);
//!                                             }
//!                                             for member in team {
//!                                                 let [i] = member.item().local_id();
//!                                                 let own = owns.load(member);
//!                                                 tile[i ^ 1].set(own);
//!                                             }
//! ```
//!
//! The work-items that run together are a *team*, and each is a *member*. A value is *uniform* if it is
//! the same for all members. A member that has jumped ahead of the others is *parked* until they get there.
//!
//! Each loop runs a *stretch* of the user's statements, which keep their spans. A variable that a later
//! stretch needs is *repeated* there if that is cheap, as `i` is, and else *kept*, as `own` is.
//!
//! A macro has no types, so all that it knows is from syntax, and errs on the safe side. What it does not
//! understand it refuses, and that kernel or call runs as futures. The user's own function is always compiled too,
//! so the code is known to be valid Rust. The module `loops` of `usm-language` has what it is written with.
//!
//! | Module | Says |
//! |---|---|
//! | `signature`, `locals` | where the parameters and local memory come from, and what is around the body |
//! | `facts`, `borrows` | what syntax shows of an expression |
//! | `variables`, `stretches` | how variables get from one stretch to the next |
//! | `chains` | how an iterator with closures is made to borrow nothing |
//! | `statements`, `control`, `jumps` | where the cuts go in blocks, branches and loops |
//! | `guards` | which stretches only the first members run |
//! | `waits` | what becomes of an `.await` |
//! | `lockstep` | which loops without one are cut too |
//! | `accesses` | which accesses need no atomics, or no check |

mod accesses;
mod borrows;
mod chains;
mod control;
mod facts;
mod guards;
mod jumps;
mod locals;
mod lockstep;
mod signature;
mod statements;
mod stretches;
mod variables;
mod waits;

use std::collections::BTreeSet;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::Ident;

pub(crate) use locals::share_sites;
pub(crate) use signature::{of_function, of_kernel};

/// The code cannot be cut. The text is for `USM_DUMP`, and follows the word "it".
#[derive(Clone, Copy)]
struct Refused(&'static str);

impl Refused {
    const VALUE: Self =
        Self("has a block, a branch or a loop with an `.await` whose value is unclear");
    const OPERAND: Self = Self("has an `.await` after an operand that has to be computed first");
    const METHOD: Self =
        Self("awaits a method that is not plainly one of an `NdItem` or a `SubGroup`");
    const FUNCTION: Self = Self("awaits a function that is not free, or is declared in its body");
    const JUMP: Self = Self("has a jump whose target is unclear");
    const NO_GAIN: Self = Self("has a loop that would gain nothing by lockstep");

    /// The block that stands for the code, and gives a verdict that fails.
    fn verdict(self) -> TokenStream {
        let (Self(reason), support) = (self, support());
        quote!({
            struct __UsmRefused;
            impl #support::Verdict for __UsmRefused {
                const HOLDS: ::core::primitive::bool = false;
                const REASON: &'static ::core::primitive::str = #reason;
            }
            __UsmRefused
        })
    }
}

type Cut<T = ()> = Result<T, Refused>;

/// The strategies of `usm-language` that have code of their own.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Strategy {
    #[default]
    Loops,
    Lockstep,
}

/// What is only known once later code has been seen. The body is cut again until nothing is added.
/// Each variable and each exit is known by its [`key`].
#[derive(Clone, Default, PartialEq, Eq)]
struct Lessons {
    /// The mutable variables that differ between members, and the exits that only some members take.
    varying: BTreeSet<String>,
    /// The exits that only some members jump past.
    passed: BTreeSet<String>,
    /// The variables that a later stretch loads, or repeats.
    needed: BTreeSet<String>,
}

/// Things that a macro wrote may share a key, and then share what is learnt. That is always safe.
fn key(role: &str, span: Span) -> String {
    format!("{role} {span:?}")
}

/// Which members run the code at hand. There is always one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Activity {
    #[default]
    All,
    /// Those that called this function.
    Callers,
    /// Those that the mask has not parked.
    Masked,
}

#[derive(Clone, Default)]
struct Cutter {
    strategy: Strategy,
    lessons: Lessons,
    /// The names of the constant parameters, and of the functions in the body.
    constants: Vec<Ident>,
    functions: Vec<Ident>,
    variables: variables::Variables,
    stretch: stretches::Stretch,
    /// What can be left, from the function inwards.
    exits: Vec<jumps::Exit>,
    activity: Activity,
    /// How many of the constructs around here part the members.
    divergence: usize,
    /// The labels at which members are parked, so far.
    labels: u8,
    /// The loops that have been cut for the sake of lockstep.
    loops_in_lockstep: usize,
    count: usize,
    /// What is declared before the body, and what its verdict rests on.
    stores: TokenStream,
    verdicts: Vec<TokenStream>,
    /// The block that is being written, up to the stretch.
    code: TokenStream,
}

/// One of the generated code's own variables.
fn own(name: &str) -> Ident {
    format_ident!("__usm_{name}", span = Span::mixed_site())
}

/// The module that it is written with.
fn support() -> TokenStream {
    quote!(::usm::__private::loops)
}

/// A statement that has its types checked, but not its borrows, and never runs.
fn dead(code: TokenStream) -> TokenStream {
    quote!(if false { loop {} #code; })
}

impl Cutter {
    fn number(&mut self) -> usize {
        self.count += 1;
        self.count
    }

    fn fresh(&mut self, role: &str) -> Ident {
        own(&format!("{role}_of_{}", self.number()))
    }

    /// Declares a store of this kind before the body.
    fn store(&mut self, kind: TokenStream) -> Ident {
        let (name, room, support) = (self.fresh("store"), own("room"), support());
        self.stores.extend(quote!(let #name = #support::#kind::new(#room);));
        name
    }

    /// Declares a probe there.
    fn probe(&mut self) -> Ident {
        let name = self.fresh("probe");
        self.stores.extend(quote!(let #name = ::usm::__private::infer();));
        name
    }

    /// Has the verdict fail unless the watched type holds no reference.
    fn require_owned(&mut self, probe: TokenStream) {
        let support = support();
        self.verdicts.push(quote!(#support::test(#probe).verdict()));
    }

    fn active(&self) -> TokenStream {
        let (support, entered, mask) = (support(), own("entered"), own("mask"));
        match self.activity {
            Activity::All => quote!(#support::Active::ALL),
            Activity::Callers => quote!(#entered.active),
            Activity::Masked => quote!(#mask.active()),
        }
    }
}
