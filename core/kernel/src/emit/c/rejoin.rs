//! A way round a fault of PoCL 3.1. Where work-items branch apart after a conditional barrier, and
//! meet again only where that condition ends, some of them take the wrong branch. One more barrier
//! makes them meet inside it.

use crate::ir::{Statement, walk};

fn waits(statement: &Statement) -> bool {
    let mut found = false;
    walk(std::slice::from_ref(statement), &mut |inner| {
        found |= matches!(inner, Statement::Barrier { .. });
    });
    found
}

/// Whether a `Break` leads out of these statements.
fn escapes(block: &[Statement]) -> bool {
    let (mut inside, mut found) = (Vec::new(), false);
    walk(block, &mut |statement| match statement {
        Statement::Block(label, _) | Statement::Loop(label, _) => inside.push(*label),
        Statement::Break(label) => found |= !inside.contains(label),
        _ => {}
    });
    found
}

/// The index in a branch or a block before which a barrier is to be added, if one is.
///
/// The whole work-group reaches the last statement that waits, or the kernel would have been
/// refused. So it reaches the end too, unless there is a way out on the way.
pub(super) fn position(block: &[Statement]) -> Option<usize> {
    let end = block.len() - usize::from(matches!(block.last(), Some(Statement::Break(_))));
    let tail = &block[block[..end].iter().rposition(waits)?..end];
    (!matches!(tail, [Statement::Barrier { .. }]) && !escapes(tail)).then_some(end)
}
