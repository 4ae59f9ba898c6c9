//! Where the new ranges of a construct go on the device.
//!
//! Each clause has one block for each type of element, in which its ranges follow each other as they
//! were listed. So they move in one copy, and a kernel can take them all as one array.

use usm_language::mapper::Element;

use super::clauses::Item;
use super::table::{Entry, Place, Span};

/// A block that has to be allocated.
pub(super) struct Plan {
    clause: usize,
    element: Element,
    pub(super) bytes: usize,
    pub(super) alignment: usize,
}

/// Merges the items that overlap, and gives each result a place. The blocks are numbered from
/// `first_block` on, and the entries are sorted by address.
pub(super) fn lay_out<B>(items: &[Item<B>], first_block: u64) -> (Vec<Plan>, Vec<Entry>) {
    let mut by_address: Vec<usize> = (0..items.len()).collect();
    by_address.sort_by_key(|&index| items[index].span.start);

    // Each with its earliest item and its alignment. Ranges that only touch stay apart, since they
    // may be different allocations.
    let mut merged: Vec<(usize, usize, Span)> = Vec::new();
    for index in by_address {
        let Item { span, element, .. } = &items[index];
        match merged.last_mut() {
            Some((earliest, alignment, whole)) if span.start < whole.end => {
                *earliest = index.min(*earliest);
                *alignment = element.alignment.max(*alignment);
                whole.end = span.end.max(whole.end);
            }
            _ => merged.push((index, element.alignment, span.clone())),
        }
    }
    merged.sort_unstable_by_key(|(earliest, ..)| *earliest);

    let (mut plans, mut entries) = (Vec::<Plan>::new(), Vec::with_capacity(merged.len()));
    for (earliest, alignment, span) in merged {
        let Item { clause, element, .. } = items[earliest];
        let known = plans.iter().position(|plan| (plan.clause, plan.element) == (clause, element));
        let number = known.unwrap_or_else(|| {
            plans.push(Plan { clause, element, bytes: 0, alignment });
            plans.len() - 1
        });
        let plan = &mut plans[number];
        // The offset leaves the same remainder as the address, so every part stays aligned.
        let offset = plan.bytes + span.start.wrapping_sub(plan.bytes) % alignment;
        (plan.bytes, plan.alignment) = (offset + span.len(), alignment.max(plan.alignment));
        entries.push(Entry { span, place: Place { block: first_block + number as u64, offset } });
    }
    entries.sort_unstable_by_key(|entry| entry.span.start);
    (plans, entries)
}
