//! The attributes and derives of `usm`, which documents them.
//!
//! This crate is internal and has no stable API; depend on `usm`.
//!
//! # One kernel, expanded
//!
//! ```text
//! #[kernel]
//! fn shade(x: &mut f32) {
//!     *x = fade(*x, 0.5);        // `fade` has `#[function]`
//! }
//! ```
//!
//! The host runs that very function. A device runs a translation of its syntax tree. But syntax
//! does not say what type `0.5` has, or which `fade` is meant, and a macro cannot ask. So it writes
//! a *twin* of the function, in which rustc answers. Shortened, the twin is:
//!
//! ```text
//! // 1. The dead copy: the body again, with probes in it. It is checked, and never runs.
//! let (half, f, a, b, r, link);
//! *x = { see(f, fade); link = by_path(f, fade::sibling((a, b), r)); value(f) }(*x, see(half, 0.5));
//!
//! // 2. The answers, which are types too.
//! see(answers, (describe(half), link));
//!
//! // 3. The tree, as a string of bytes: Assign(Deref(x), Call(answer 1, [Deref(x), Literal(0.5, answer 0)])).
//! Function::new(b"…", answers)
//! ```
//!
//! Both sides agree, because the macro decides nothing that rustc decides:
//!
//! - **Types.** The dead copy has all the constraints of the original, so `0.5` is an `f32` there too.
//! - **Variables.** The macro follows Rust's scopes, and asks where a `macro_rules!` has a say.
//! - **Calls.** `#[function]` gave `fade` a *sibling*, whose type links to its twin. Each function has a
//!   type of its own. `f` has that of the one which rustc chose, and `by_path` refuses a link to any
//!   other. A method has no such type to compare, so its link proves that no other method comes first.
//! - **Spelling.** Where the macro takes a name for `Some` or `assert!`, it adds code that
//!   compiles only if that is so.
//!
//! The module `twin` of `usm-language` has what the twin is written with, and those proofs.
//!
//! # Modules
//!
//! | Module | Does |
//! |---|---|
//! | `kernel`, `function`, `kernel_type`, `closure`, `data`, `args`, `mapper`, `library` | expands the macro of that name |
//! | `twin` | writes the twin of a body |
//! | `loops` | cuts a body into loops over its work-items, for the host |
//! | `parameter` | tells the kinds of a kernel's parameters apart |
//! | `nominal`, `structs` | describes a struct or an enum to the compiler |
//! | `tokens`, `size` | prepares a macro's input, and refuses what is nested too deeply |
//! | `names`, `generics`, `source` | helps the others with names, generic parameters and the user's file |
//!
//! # Spans
//!
//! Generated `unsafe` keeps the macro's own span and has no `allow`, so that it passes a user's
//! `forbid(unsafe_code)`. What comes from the user keeps its spans, so that rustc reports a mistake
//! once, though it sees two copies of it.

#![forbid(unsafe_code)]

mod args;
mod closure;
mod data;
mod function;
mod generics;
mod kernel;
mod kernel_type;
mod library;
mod loops;
mod mapper;
mod names;
mod nominal;
mod parameter;
mod size;
mod source;
mod structs;
mod tokens;
mod twin;

use proc_macro::TokenStream;
use quote::ToTokens;
use size::Shortener;
use syn::parse::Parse;
use syn::visit_mut::VisitMut;
use syn::{Error, Item};
use twin::Mode;

type Expansion = syn::Result<proc_macro2::TokenStream>;

/// What a macro is given.
trait Input: Parse {
    fn shorten(&mut self, _: &mut Shortener) {}
}

impl Input for syn::DeriveInput {}

impl Input for Item {
    fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.visit_item_mut(self);
    }
}

impl Input for syn::Expr {
    fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.visit_expr_mut(self);
    }
}

fn expand<T: Input>(input: TokenStream, write: impl FnOnce(T) -> Expansion) -> TokenStream {
    let expand = || {
        let (code, mut shortener) = (input.into(), Shortener::default());
        size::check_brackets(&code)?;
        let mut parsed: T = syn::parse2(tokens::regroup(code))?;
        parsed.shorten(&mut shortener);
        shortener.error.map_or_else(|| write(parsed), Err)
    };
    expand().unwrap_or_else(Error::into_compile_error).into()
}

/// Expands an attribute. If it refuses the item, that is kept, so that its uses still resolve.
fn attribute(input: TokenStream, write: impl FnOnce(Item) -> Expansion) -> TokenStream {
    expand(input, |item: Item| {
        let original = item.to_token_stream();
        write(item)
            .or_else(|error| Ok([error.into_compile_error(), original].into_iter().collect()))
    })
}

#[proc_macro_attribute]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn kernel(options: TokenStream, input: TokenStream) -> TokenStream {
    attribute(input, |item| match item {
        Item::Fn(function) => kernel::expand(options.into(), function),
        other => Err(Error::new_spanned(other, "`#[kernel]` goes on a free function")),
    })
}

#[proc_macro_attribute]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn function(options: TokenStream, input: TokenStream) -> TokenStream {
    let options = proc_macro2::TokenStream::from(options);
    attribute(input, |item| match item {
        Item::Fn(function) if options.to_string() == "__usm_lenient" => {
            function::free(function, Mode::Lenient)
        }
        _ if !options.is_empty() => Err(Error::new_spanned(
            options,
            "`#[function]` takes no options; put them on the `#[kernel]`",
        )),
        Item::Fn(function) => function::free(function, Mode::Strict),
        Item::Impl(block) => function::of_impl(block),
        Item::Trait(item) => function::of_trait(item),
        other => Err(Error::new_spanned(
            other,
            "`#[function]` goes on a free function, an `impl` block or a trait",
        )),
    })
}

#[proc_macro_attribute]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn kernel_type(options: TokenStream, input: TokenStream) -> TokenStream {
    let options = proc_macro2::TokenStream::from(options);
    attribute(input, |item| match item {
        _ if !options.is_empty() => {
            Err(Error::new_spanned(options, "`#[kernel_type]` takes no options"))
        }
        Item::Struct(_) | Item::Enum(_) => kernel_type::expand(item),
        other => Err(Error::new_spanned(other, "`#[kernel_type]` goes on a struct or an enum")),
    })
}

/// Writes the twins that stand in for `core`. Only `usm-language` uses it, whose `library` explains it.
#[proc_macro_attribute]
pub fn library(options: TokenStream, input: TokenStream) -> TokenStream {
    expand(input, |item| library::expand(options.into(), item))
}

#[proc_macro]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn closure(input: TokenStream) -> TokenStream {
    expand(input, closure::expand)
}

#[proc_macro_derive(Data)]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn derive_data(input: TokenStream) -> TokenStream {
    expand(input, data::derive)
}

#[proc_macro_derive(Args)]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn derive_args(input: TokenStream) -> TokenStream {
    expand(input, args::derive)
}

#[proc_macro_derive(Mapper, attributes(mapper))]
#[expect(missing_docs, reason = "it is documented where `usm` exports it")]
pub fn derive_mapper(input: TokenStream) -> TokenStream {
    expand(input, mapper::derive)
}
