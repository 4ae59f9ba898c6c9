//! Whether a work-item may wait for another in a loop, as on a lock or a flag.

use usm_ir::{Atomic, Builder, Op, Statement};

/// It may if a loop without a barrier reads atomically, and anything signals. The body is as it was lowered.
pub(crate) fn may_spin(b: &Builder, body: &[Statement]) -> bool {
    let op =
        |own: &Statement| if let Statement::Let(value) = own { Some(b.op(*value)) } else { None };
    let signals = |own: &Statement| {
        matches!(own, Statement::Fence(_))
            || matches!(op(own), Some(Op::Atomic(Atomic::Swap | Atomic::CompareSwap)))
    };
    let listens =
        |own: &Statement| matches!(op(own), Some(Op::Atomic(_) | Op::Load { volatile: true }));
    let spins = |own: &Statement| {
        matches!(own, Statement::Loop(..))
            && own.contains(&listens)
            && !own.contains(&|inner| matches!(inner, Statement::Barrier { .. }))
    };
    body.iter().any(|own| own.contains(&signals)) && body.iter().any(|own| own.contains(&spins))
}
