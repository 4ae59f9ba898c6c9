//! The `local!`s of code that is cut.

use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Item, ItemFn, Stmt, parse_quote};

use super::facts::words;
use super::own;
use crate::tokens::mentions;
use crate::{generics, names};

/// Visits each `local!` of a body, but not of the items in it.
struct Locals<F>(F);

impl<F: FnMut(&mut Expr, &syn::Macro)> VisitMut for Locals<F> {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Macro(call)
                if call.mac.path.segments.last().is_some_and(|last| last.ident == "local") =>
            {
                let call = call.mac.clone();
                self.0(expr, &call);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

/// Gives each `local!` of a free function a site that the function and its loops both name, since one
/// kernel may run both. That is left undone if it would not tell all its instances apart.
pub(crate) fn share_sites(function: &mut ItemFn) {
    let (carrier, chosen) =
        (names::carrier(&function.sig.ident), generics::arguments(&function.sig.generics));
    let can_name = mentions(&function.sig.inputs.to_token_stream(), &["impl"]).is_none();
    let mut count = 0usize;
    let share = |expr: &mut Expr, call: &syn::Macro| {
        let tokens = &call.tokens;
        if let (Ok(syn::TypeArray { elem, len, .. }), true) =
            (syn::parse2(quote!([#tokens])), can_name)
        {
            *expr = parse_quote!(::usm::local!(@at (#carrier<#chosen>, [(); #count]), #elem; #len));
            count += 1;
        }
    };
    Locals(share).visit_block_mut(&mut function.block);
}

/// Whether [`share_sites`] has given every `local!` a site, and no function in the body has one of
/// its own.
pub(super) fn are_shared(function: &ItemFn) -> bool {
    let mut shared = 0;
    let count = |_: &mut Expr, call: &syn::Macro| {
        shared += usize::from(call.tokens.to_string().starts_with('@'))
    };
    Locals(count).visit_block_mut(&mut function.block.clone());
    words(&function.block.to_token_stream())
        .iter()
        .filter(|word| word.is_macro && word.name == "local")
        .count()
        == shared
}

/// Makes each `local!` a variable. A kernel's are parameters already, and the others are returned.
pub(super) fn take_out(body: &mut Block) -> Vec<(Ident, Expr)> {
    let mut declared = Vec::new();
    let take = |expr: &mut Expr, call: &syn::Macro| match &Vec::from_iter(call.tokens.clone())[..] {
        [_, word, parameter, ..] if word.to_string() == "declared" => {
            *expr = parse_quote!(#parameter)
        }
        _ => {
            let name = own(&format!("local_memory_{}", declared.len()));
            declared.push((name.clone(), std::mem::replace(expr, parse_quote!(#name))));
        }
    };
    Locals(take).visit_block_mut(body);
    declared
}

/// Whether a block inside the body has items, which its `local!`s may name.
pub(super) fn has_inner_items(body: &Block) -> bool {
    struct Items(bool);
    impl syn::visit::Visit<'_> for Items {
        fn visit_item(&mut self, _: &Item) {
            self.0 = true;
        }
    }
    let mut items = Items(false);
    body.stmts
        .iter()
        .for_each(|statement: &Stmt| syn::visit::Visit::visit_stmt(&mut items, statement));
    items.0
}
