//! Fuses products into the sums that they go into, in a kernel with `fp_contract`.
//!
//! This is not left to the driver, whose choice would depend on what else it has optimised. Here it
//! comes before anything that depends on the launch, so every translation of a kernel rounds alike.

use rustc_hash::FxHashSet;
use usm_ir::{Binary, Block, Builder, Math, Op, Statement, Value, walk};

use crate::Context;
use crate::rewrite::rewrite;

fn is_sum(b: &Builder, statement: &Statement) -> bool {
    matches!(*statement, Statement::Let(value)
        if matches!(b.op(value), Op::Binary(Binary::Add | Binary::Sub)) && b.scalar(value).is_float())
}

pub(crate) fn contract(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    if context.frame.contracted.is_empty() {
        return body;
    }
    // In a chain, only the links with `fp_contract` are contracted, and each is still an item. A
    // lone kernel is contracted throughout, and `simplify` may have dissolved its items by now.
    let mut allowed = FxHashSet::<Value>::default();
    walk(&body, &mut |item| match item {
        Statement::Item(exit, _, own) if context.frame.contracted.contains(&exit.label) => {
            walk(own, &mut |statement| allowed.extend(statement.defines()));
        }
        other => allowed.extend(other.defines().filter(|_| !context.keeps_links_apart.get())),
    });
    // A product that is also used as it is stays whole, or `(a * b).fract()` could be negative.
    let mut kept = FxHashSet::<Value>::default();
    walk(&body, &mut |statement| {
        kept.extend(statement.carried().iter().map(|own| own.next));
        kept.extend(b.reads(statement).into_iter().filter(|_| !is_sum(b, statement)));
    });
    let factors = |term: Value| {
        (b.op(term) == Op::Binary(Binary::Mul) && !kept.contains(&term)).then(|| b.operands(term))
    };
    rewrite(b, body, &mut |statement| {
        if let (Statement::Let(sum), true) = (&statement, is_sum(b, &statement))
            && allowed.contains(sum)
        {
            let (terms, subtracts) = (b.operands(*sum), b.op(*sum) == Op::Binary(Binary::Sub));
            let signed = |value| if subtracts { b.negate(value) } else { value };
            let fused = match (factors(terms[0]), factors(terms[1])) {
                (Some(x), _) => Some([x[0], x[1], signed(terms[1])]),
                (None, Some(y)) => Some([signed(y[0]), y[1], terms[0]]),
                (None, None) => None,
            };
            fused.inspect(|operands| b.change(*sum, Op::Math(Math::Fma), operands));
        }
        b.emit(statement);
    })
}
