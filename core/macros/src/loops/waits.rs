//! Each `.await` becomes a cut. What it gives is a variable, which takes its place in the expression.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprCall, ExprMethodCall, PathArguments, Stmt, Type, parse_quote};

use super::borrows::assigns;
use super::facts::{Sort, bare, name_of, root_of, words};
use super::variables::Variable;
use super::{Activity, Cut, Cutter, Refused, dead, own, support};
use crate::function::without_arguments;
use crate::names::{carrier, is_capitalised};

/// The operations that work-groups and sub-groups both have, other than `barrier`.
const OF_BOTH: [&str; 6] =
    ["reduce", "any", "all", "broadcast", "inclusive_scan", "exclusive_scan"];
/// The operations of sub-groups that give a bit for each member.
const MASKS: [&str; 2] = ["ballot", "match_any"];
/// The other operations that only sub-groups have.
const SHUFFLES: [&str; 4] = ["shuffle", "shuffle_xor", "shuffle_up", "shuffle_down"];

pub(super) fn waits(code: &impl ToTokens) -> bool {
    crate::tokens::mentions(&code.to_token_stream(), &["await"]).is_some()
}

/// What an expression evaluates first, in order, if it always evaluates them all.
fn operands(expr: &mut Expr) -> Cut<Vec<&mut Expr>> {
    Ok(match expr {
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. })
        | Expr::Let(syn::ExprLet { expr, .. }) => vec![expr],
        Expr::Binary(own) => vec![&mut own.left, &mut own.right],
        Expr::Index(own) => vec![&mut own.expr, &mut own.index],
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
            elems.iter_mut().collect()
        }
        Expr::Struct(own) => own
            .fields
            .iter_mut()
            .map(|field| &mut field.expr)
            .chain(own.rest.as_deref_mut())
            .collect(),
        Expr::Range(own) => {
            own.start.iter_mut().chain(&mut own.end).map(|end| &mut **end).collect()
        }
        Expr::Call(call) => [&mut *call.func].into_iter().chain(&mut call.args).collect(),
        Expr::MethodCall(call) => [&mut *call.receiver].into_iter().chain(&mut call.args).collect(),
        Expr::Try(_) => return Err(Refused("has a `?`")),
        _ => return Err(Refused("has an `.await` inside `unsafe`, a macro or a borrow")),
    })
}

impl Cutter {
    /// Adds all that an expression does up to its last `.await`, and leaves the rest in its place. `ty` is
    /// the type that the user gave it.
    pub(super) fn take_out_waits(&mut self, expr: &mut Expr, ty: Option<Box<Type>>) -> Cut {
        if !waits(expr) {
            return Ok(());
        }
        *expr = match expr {
            Expr::Await(wait) => {
                let mut call = bare(&wait.base).clone();
                self.take_out_of_operands(&mut call)?;
                match call {
                    Expr::MethodCall(call) => self.operation(call)?,
                    Expr::Call(call) => self.call(call)?,
                    _ => return Err(Refused("awaits something that is not a call")),
                }
            }
            Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Loop(_) => {
                self.value_of(expr, ty)?
            }
            Expr::Binary(syn::ExprBinary {
                left,
                op: op @ (BinOp::And(_) | BinOp::Or(_)),
                right,
                ..
            }) if waits(right) => {
                let (span, is_and) = (op.span(), matches!(op, BinOp::And(_)));
                let mut arms = [quote!(#right), quote!(!#is_and)];
                arms.rotate_left(usize::from(!is_and));
                let [yes, no] = arms;
                self.value_of(
                    &syn::parse_quote_spanned!(span=> if (#left) { #yes } else { #no }),
                    None,
                )?
            }
            // The right side comes first. If the operator is the user's, the place does, so it must not matter.
            Expr::Assign(own) if !waits(&own.left) => {
                return self.take_out_waits(&mut own.right, None);
            }
            Expr::Binary(own) if assigns(&own.op) => {
                let (root, indices) = root_of(&own.left);
                if name_of(root).is_none()
                    || !indices.iter().all(|index| self.can_come_after(index, &own.right))
                {
                    return Err(Refused::OPERAND);
                }
                return self.take_out_waits(&mut own.right, None);
            }
            other => return self.take_out_of_operands(other),
        };
        Ok(())
    }

    fn take_out_of_operands(&mut self, expr: &mut Expr) -> Cut {
        let takes_values = matches!(expr, Expr::Binary(_) | Expr::Tuple(_) | Expr::Array(_));
        let mut operands = operands(expr)?;
        while let Some((first, later)) = operands.split_first_mut() {
            self.take_out_waits(first, None)?;
            let later = Vec::from_iter(later.iter().map(|own| &**own));
            let Some(last) = later.iter().rposition(waits) else { break };
            let later = &later[..=last];
            if !self.can_come_after(first, &parse_quote!((#(#later,)*))) {
                if !takes_values
                    || !matches!(
                        bare(first),
                        Expr::Call(_) | Expr::MethodCall(_) | Expr::Binary(_) | Expr::Cast(_)
                    )
                {
                    return Err(Refused::OPERAND);
                }
                **first = self.temporary("operand", first, first.span())?;
            }
            operands.remove(0);
        }
        Ok(())
    }

    /// Whether an expression gives the same after another, and after whatever other members do meanwhile.
    fn can_come_after(&self, expr: &Expr, other: &Expr) -> bool {
        let changes = self.changes(&Stmt::Expr(other.clone(), None));
        let is_changed = |name| self.variables.id(name).is_some_and(|id| changes.contains(&id));
        (name_of(expr).is_some() || self.describe(expr).0.is_pure)
            && !waits(expr)
            && !super::jumps::has_jumps(expr)
            && self.changes(&Stmt::Expr(expr.clone(), None)).is_empty()
            && !words(&expr.to_token_stream()).iter().any(|word| is_changed(&word.name))
    }

    /// A barrier, or another operation of a work-group or a sub-group.
    fn operation(&mut self, mut call: ExprMethodCall) -> Cut<Expr> {
        let (name, span, team) = (call.method.to_string(), call.method.span(), own("team"));
        let is_whole = match self.describe(&call.receiver).1 {
            Sort::Item => true,
            Sort::SubGroup => false,
            _ => return Err(Refused::METHOD),
        };
        let result = if name == "barrier" && call.args.is_empty() {
            self.cut();
            let (active, name) =
                (self.active(), if is_whole { "barrier" } else { "sub_group_barrier" });
            let name = syn::Ident::new(name, span);
            self.code.extend(
                (self.activity != Activity::All)
                    .then(|| quote_spanned!(span=> #active.#name(&#team);)),
            );
            parse_quote!(())
        } else if OF_BOTH.contains(&&*name)
            || !is_whole && (MASKS.contains(&&*name) || SHUFFLES.contains(&&*name))
        {
            let has_one_source = call.args.get(1).is_none_or(|from| self.facts(from).is_uniform);
            let is_uniform = is_whole && has_one_source && !name.ends_with("scan");
            let (exchange, member) = (self.store(quote!(Exchange)), own("member"));
            call.method = format_ident!("__{name}", span = span);
            let request = self.prepared(&Expr::MethodCall(call), false)?;
            self.append(quote!(#exchange.give(&#member, #request);));
            self.cut();
            let active = self.active();
            self.code.extend(quote!(#exchange.conclude(&#team, #active);));
            let read = if MASKS.contains(&&*name) { quote!(mask) } else { quote!(value) };
            let result = Variable {
                sort: Sort::Plain,
                is_uniform,
                may_borrow: false,
                ..self.hidden("result", span)
            };
            let name = result.name.clone();
            self.add_given(result, quote!(#name), quote!(#exchange.#read(&#team, &#member)));
            parse_quote!(#name)
        } else {
            return Err(Refused::METHOD);
        };
        if is_whole {
            // If any member was missing, that has been a fault.
            self.activity = Activity::All;
        }
        Ok(result)
    }

    /// A call of a free function.
    fn call(&mut self, mut call: ExprCall) -> Cut<Expr> {
        let Expr::Path(syn::ExprPath { qself: None, path, .. }) = bare(&call.func).clone() else {
            return Err(Refused::FUNCTION);
        };
        let last = &path.segments[path.segments.len() - 1];
        let is_free = path.segments.iter().all(|own| !is_capitalised(&own.ident))
            && carrier(&last.ident) == last.ident;
        if !is_free
            || self.functions.contains(&last.ident)
            || self.variables.find(&last.ident).is_some()
        {
            return Err(Refused::FUNCTION);
        }
        let (support, member, span) = (support(), own("member"), last.ident.span());
        let (mut known, mut probes) = (Vec::new(), TokenStream::new());
        for argument in &mut call.args {
            let (facts, sort) = self.describe(argument);
            let (is_uniform, is_private) =
                (facts.is_uniform, if let Sort::Cells(own) = sort { own } else { quote!(false) });
            known.push(
                quote!(#support::Argument { is_uniform: #is_uniform, is_private: #is_private }),
            );
            if let Some(closure) = self.detached(argument) {
                *argument = closure;
            } else if self.may_borrow(argument) {
                if matches!(bare(argument), Expr::Reference(_) | Expr::Closure(_)) {
                    return Err(Refused(
                        "passes an `async` function a reference to a variable, or a closure that borrows one",
                    ));
                }
                let (outer, inner) = (self.probe(), self.fresh("probe"));
                let link = dead(quote!(let _ = [#outer, #inner]));
                probes.extend(quote!(let #inner = ::usm::__private::infer(); #link));
                self.require_owned(quote!(#outer));
                *argument = parse_quote!(::usm::__private::see(#inner, #argument));
            }
        }
        let Expr::Call(ExprCall { args, .. }) = self.prepared(&Expr::Call(call), false)? else {
            unreachable!("it was one")
        };
        let (packs, pack, callee) = (self.store(quote!(Each)), own("pack"), self.fresh("Callee"));
        let (fallback, plain, turbofish) = (
            self.unmarked(&callee, &last.arguments, args.len()),
            without_arguments(&path),
            &last.arguments,
        );
        let (link, name) = (
            dead(quote!(::usm::__private::see(#packs.probe(), #pack))),
            syn::Ident::new("__usm_loops", span),
        );
        self.append(quote!({ #fallback #probes {
            use #plain as #callee;
            match #callee #turbofish::#name(#args) { #pack => { #link #packs.save_unchecked(&#member, &raw const #pack); } }
        } };));
        self.cut();

        let result = Variable { stretch: None, ..self.hidden("result", span) };
        let (name, id) = (result.name.clone(), self.add(result));
        let (results, team, active) = (&self.variables[id].link, own("team"), self.active());
        self.code
            .extend(quote!(#support::call(&#team, #active, &#packs, &[#(#known),*], &#results);));
        self.variables.introduce(id);
        Ok(parse_quote!(#name))
    }

    /// What shows through if a function lacks `#[function]`, so that only the twin reports that.
    fn unmarked(
        &self,
        name: &syn::Ident,
        turbofish: &PathArguments,
        arguments: usize,
    ) -> TokenStream {
        let (parameters, types) = match turbofish {
            PathArguments::AngleBracketed(list) => {
                crate::generics::accepting(list, &self.constants)
            }
            _ => Default::default(),
        };
        let generics: syn::Generics = parse_quote!(<#parameters>);
        let (chosen, support, function) = (
            crate::generics::arguments(&generics),
            support(),
            syn::Ident::new("__usm_loops", Span::call_site()),
        );
        let inputs = std::iter::repeat_n(quote!(_: impl ::core::marker::Sized), arguments);
        quote! {
            struct #name<#parameters>(::core::marker::PhantomData<(#(#types,)*)>);
            impl<#parameters> #name<#chosen> {
                fn #function<__UsmR>(#(#inputs),*) -> #support::Unmarked<__UsmR> { loop {} }
            }
        }
    }
}
