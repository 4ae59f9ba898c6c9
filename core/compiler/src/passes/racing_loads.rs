//! Makes a load of shared memory volatile if its value reaches a branch, a check or an address.
//!
//! A C compiler may load racing memory twice, and so use another index than the one it checked.

use rustc_hash::FxHashMap;
use usm_ir::{Binary, Block, Op, Region, Statement, Value, walk};

use crate::Context;
use crate::analysis::steering::sources;

pub(crate) fn pin_racing_loads(context: &Context<'_>, body: Block) -> Block {
    let (b, mut roots) = (context.b, Vec::new());
    let mut stored = FxHashMap::<Region, Vec<Value>>::default();
    let mut visit = |statement: &Statement| match *statement {
        Statement::If(test, ..) | Statement::Check { ok: test, .. } => roots.push(test),
        Statement::Store(pointer, value) => {
            stored.entry(b.target(pointer).0).or_default().push(value)
        }
        Statement::Let(value) => match b.op(value) {
            Op::Offset(_) | Op::Collective(..) => roots.extend(&b.operands(value)[1..]),
            Op::Bitcast | Op::Select if b.ty(value).is_pointer() => roots.push(value),
            Op::Binary(Binary::Div | Binary::Rem) if !b.scalar(value).is_float() => {
                roots.push(b.operands(value)[1]);
            }
            _ => {}
        },
        _ => {}
    };
    walk(&body, &mut visit);
    sources(b, &body, roots, |value, pending| {
        if let (Op::Load { .. }, &[pointer]) = (b.op(value), &b.operands(value)[..]) {
            let region = b.target(pointer).0;
            match b.is_shared(region) {
                true => b.change(value, Op::Load { volatile: true }, &[pointer]),
                false => pending.extend(stored.remove(&region).unwrap_or_default()),
            }
        }
    });
    body
}
