//! Takes an iterator forward, from either end.

use usm_macros::library;

use super::primitives::{directed, discard, is_counted, length};

/// The next element from one end.
#[library]
pub(super) fn pull<I: Iterator>(iterator: &mut I, back: bool) -> Option<I::Item> {
    for x in directed(iterator, back) {
        return Some(x);
    }
    None
}

/// Drops so many elements from one end. False if the iterator has said that it is over.
#[library]
pub(super) fn advance<I: Iterator>(iterator: &mut I, count: usize, back: bool) -> bool {
    if is_counted(iterator) {
        discard(iterator, count, back);
        return true;
    }
    for _ in 0..count {
        if pull(iterator, back).is_none() {
            return false;
        }
    }
    true
}

/// Drops from the back all that is beyond `len`.
#[library]
pub(super) fn trim<I: Iterator>(iterator: &mut I, len: usize) {
    advance(iterator, length(iterator).saturating_sub(len), true);
}
