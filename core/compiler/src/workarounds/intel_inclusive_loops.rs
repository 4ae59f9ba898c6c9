//! Where Intel's driver for the CPU does not run work-items as one vector, it vectorises their loops. It then
//! miscounts one that runs from zero up to and with its end. Some rounds run twice, or the loop never ends:
//!
//! ```text
//! for (uint i = 0; i <= last; i++) total += i ^ 5;
//! ```
//!
//! Its optimiser also makes that of other loops, such as one below `last + 1`. It is right about a count whose
//! start it does not know, so that start is hidden. A loop with no clear count has its comparisons hidden.

use rustc_hash::FxHashSet;
use usm_ir::{Binary, Block, Builder, Op, Statement, Value};

use crate::Context;
use crate::analysis::statements::exits;
use crate::passes::hidden;
use crate::rewrite::{rewrite, rewrite_loops};

pub(crate) fn hide_counts(context: &Context<'_>, body: Block) -> Block {
    if !context.features.miscounts_loops {
        return body;
    }
    let (b, mut comparisons) = (context.b, FxHashSet::default());
    let body = rewrite_loops(b, body, &mut |mut repeated| {
        let counter = repeated.counter(&b.values.borrow());
        if let Statement::Loop(_, carried, code) = &mut repeated {
            match counter {
                // The driver knows how often this one runs.
                Some(counter) if exits(code) == 1 && b.known(counter.end).is_some() => {}
                Some(counter) => {
                    // A sum keeps neighbouring work-items' starts side by side.
                    let first = b.add(counter.first, hidden(b, b.like(counter.first, 0)));
                    let counts = carried.iter_mut().filter(|own| own.value == counter.value);
                    counts.for_each(|count| count.first = first);
                }
                None => note_comparisons(b, code, &mut comparisons),
            }
        }
        b.emit(repeated);
    });
    rewrite(b, body, &mut |statement| {
        if let Statement::Let(comparison) = statement
            && comparisons.contains(&comparison)
        {
            let operands = Vec::from_iter(b.operands(comparison).iter().map(|&x| hidden(b, x)));
            b.change(comparison, b.op(comparison), &operands);
        }
        b.emit(statement);
    })
}

/// Finds the comparisons that order two integers, neither of which is a constant, outside any inner
/// loop.
fn note_comparisons(b: &Builder, code: &[Statement], found: &mut FxHashSet<Value>) {
    use Binary::{Ge, Gt, Le, Lt};
    let is_unknown = |x: &Value| b.scalar(*x).is_integer() && b.known(*x).is_none();
    for statement in code {
        match *statement {
            Statement::Let(value) if matches!(b.op(value), Op::Binary(Lt | Le | Gt | Ge)) => {
                found.extend(b.operands(value).iter().all(is_unknown).then_some(value));
            }
            Statement::Loop(..) => {}
            _ => statement.blocks().for_each(|inner| note_comparisons(b, inner, found)),
        }
    }
}
