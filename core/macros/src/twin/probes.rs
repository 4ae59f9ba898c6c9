//! Declares probes, and takes them to the end of the dead copy, where the questions are asked.
//!
//! rustc looks at every probe that has no type yet after each call that it checks. If all were declared
//! at the start, a build would be quadratic in the function's length. So each is declared just before
//! its statement, and its block hands it out as the field of a tuple:
//!
//! ```text
//! let block;
//! { let (a,); let x = see(a, 0.5); let (b,); let y = see(b, 2); see(block, (a, b)); x * y }
//! let (a, b) = value(block);
//! ```

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Result};
use usm_syntax::Question;

use super::{Writer, ends};

/// What becomes of code that no device can run.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Mode {
    /// It does not compile.
    #[default]
    Strict,
    /// It is refused if a kernel calls it. A method may be for the host alone.
    Lenient,
    /// As `Strict`, in the library that stands in for `core`.
    Library,
}

#[derive(Default)]
pub(super) struct Probes {
    /// Those of the statement that is being written.
    undeclared: Vec<Ident>,
    /// Those that the innermost block has declared.
    declared: Vec<Ident>,
    /// What rustc has to accept just before the statement that is being written.
    confirmations: TokenStream,
    /// The statements that take the blocks' tuples apart, innermost first.
    unpacking: Vec<TokenStream>,
    /// Dead code that comes after those.
    postponed: TokenStream,
}

/// The state of the block around one that is being written.
pub(super) struct Outer(Option<[Vec<Ident>; 2]>, TokenStream);

impl Writer {
    pub(super) fn probe(&mut self, span: Span) -> Ident {
        let probe = self.fresh(span);
        self.probes.undeclared.push(probe.clone());
        probe
    }

    /// Has a new probe watch the value of `expr`, whose span stays what it was.
    pub(super) fn watch(&mut self, expr: &mut Expr) -> Ident {
        let (first, last) = ends(expr);
        let probe = self.probe(first);
        let arguments = quote_spanned!(last=> (#probe, #expr));
        *expr = Expr::Verbatim(quote_spanned!(first=> ::usm::__private::see #arguments));
        probe
    }

    /// Has a new probe watch `expr` as a place.
    pub(super) fn watch_place(&mut self, expr: &mut Expr) -> Ident {
        let (first, last) = ends(expr);
        let probe = self.probe(first);
        let arguments = quote_spanned!(last=> (#probe, &(#expr)));
        *expr = Expr::Verbatim(quote_spanned!(first=> (*::usm::__private::see_place #arguments)));
        probe
    }

    /// Has rustc check `code`, with the items that are in scope here.
    pub(super) fn confirm(&mut self, code: TokenStream) {
        self.probes.confirmations.extend(quote!({ #code };));
    }

    /// What comes before the statement that has just been written.
    pub(super) fn preamble(&mut self, outer: &Outer) -> TokenStream {
        let confirmations = std::mem::take(&mut self.probes.confirmations);
        if outer.0.is_none() || self.probes.undeclared.is_empty() {
            return confirmations;
        }
        let probes = std::mem::take(&mut self.probes.undeclared);
        let preamble = quote!(let (#(mut #probes,)*); #confirmations);
        self.probes.declared.extend(probes);
        preamble
    }

    /// Starts a block. A short one leaves it to the statement around it to declare its probes.
    pub(super) fn open(&mut self, declares: bool) -> Outer {
        let Probes { undeclared, declared, confirmations, .. } = &mut self.probes;
        Outer(
            declares.then(|| [undeclared, declared].map(std::mem::take)),
            std::mem::take(confirmations),
        )
    }

    /// Ends it, and returns the statement that hands its probes out.
    pub(super) fn close(&mut self, Outer(probes, confirmations): Outer) -> TokenStream {
        self.probes.confirmations = confirmations;
        let Some([undeclared, declared]) = probes else { return TokenStream::new() };
        self.probes.undeclared = undeclared;
        let own = std::mem::replace(&mut self.probes.declared, declared);
        if own.is_empty() {
            return TokenStream::new();
        }
        let block = self.probe(Span::call_site());
        self.probes.unpacking.push(quote!(let (#(#own,)*) = ::usm::__private::value(#block);));
        quote!(::usm::__private::see(#block, (#(#own,)*));)
    }

    /// Writes the dead copy of a function's body, as statements after which all its probes are in
    /// scope. `write` gives that body and the probe of its result.
    pub(super) fn root<T>(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(TokenStream, TokenStream, T)>,
    ) -> Result<(TokenStream, T)> {
        let around = std::mem::take(&mut self.probes);
        let outer = self.open(true);
        let (body, result, written) = write(self)?;
        let (preamble, export) = (self.preamble(&outer), self.close(outer));
        let Probes { undeclared, mut unpacking, postponed, .. } =
            std::mem::replace(&mut self.probes, around);
        unpacking.reverse();
        let dead = quote! {
            #(let #undeclared;)*
            ::usm::__private::body(#result, || { loop {} #preamble #export #body });
            #(#unpacking)*
            #postponed
        };
        Ok((dead, written))
    }

    /// Puts dead code where the probes of this function are all in scope.
    pub(super) fn postpone(&mut self, code: TokenStream) {
        self.probes.postponed.extend(code);
    }

    pub(super) fn ask(&mut self, answer: TokenStream) -> Question {
        self.questions.push(answer);
        Question(self.questions.len() as u32 - 1)
    }

    /// The marker of this function's mode, for an error at `span`.
    pub(super) fn strictness(&self, span: Span) -> TokenStream {
        match self.mode {
            Mode::Lenient => quote_spanned!(span=> ::usm::__private::Lenient),
            _ => quote_spanned!(span=> ::usm::__private::Strict),
        }
    }

    /// Asks for the watched type, whatever it is.
    pub(super) fn describe(&mut self, probe: impl ToTokens) -> Question {
        self.ask(quote!(::usm::__private::describe(#probe, ::usm::__private::Lenient).described()))
    }

    /// The answer about a watched type that kernels have to be able to use.
    pub(super) fn usable(&self, probe: &Ident) -> TokenStream {
        let mode = self.strictness(probe.span());
        quote_spanned!(probe.span()=> ::usm::__private::describe(#probe, #mode).described())
    }

    /// Asks what meets the watched need. If it `is_called`, the user's implementation has to be marked.
    pub(super) fn need(&mut self, need: TokenStream, is_called: bool) -> Question {
        let span = need.span();
        let mode =
            if is_called { self.strictness(span) } else { quote!(::usm::__private::Lenient) };
        let mode = if self.is_late { quote!(::usm::__private::Late(#mode)) } else { mode };
        self.ask(quote_spanned!(span=> ::usm::__private::need(#need, #mode).found()))
    }

    /// All the answers, as a tree of tuples.
    pub(super) fn answers(&mut self) -> TokenStream {
        let mut level = std::mem::take(&mut self.questions);
        while level.len() > 1 {
            level = level.chunks(16).map(|fork| quote!((#(#fork,)*))).collect();
        }
        level.remove(0)
    }
}
