//! Intel's driver for the CPU runs neighbouring work-items as one vector, and may interleave their copies
//! of a private array. A choice between pointers into such an array then loses the work-item's place:
//!
//! ```text
//! best = *next < *best ? best : next;    // as in `iter().max()`; all then read the first one's copy
//! ```
//!
//! It does not interleave an array whose address escapes. So where a pointer into one is chosen or stored,
//! the kernel starts by storing the array's address, and reading that back as a volatile.

use usm_ir::{Block, Op, Space, Statement, walk};

use crate::Context;
use crate::analysis::pointers::root;

pub(crate) fn keep_arrays_apart(context: &Context<'_>, body: Block) -> Block {
    if !context.features.interleaves_arrays {
        return body;
    }
    let (b, mut arrays) = (context.b, Vec::new());
    walk(&body, &mut |statement| {
        let kept = match *statement {
            Statement::Store(_, value) => vec![value],
            Statement::Let(value) if matches!(b.op(value), Op::Select | Op::Aggregate) => {
                b.operands(value).into_vec()
            }
            _ => return,
        };
        for address in kept.into_iter().map(|value| root(b, value)) {
            if matches!(b.op(address), Op::Address(_)) && !arrays.contains(&address) {
                let (region, ty) = b.target(address);
                arrays.extend(
                    (b.space(region) == Space::Private && ty.parts() > 0).then_some(address),
                );
            }
        }
    });
    let escape = || {
        for address in arrays {
            let holder = b.variable_with("escaped", address);
            b.define(b.ty(address), Op::Load { volatile: true }, &[holder]);
        }
    };
    [b.capture(escape).0, body].concat()
}
