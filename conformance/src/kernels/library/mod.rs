//! What stands in for `core` on a device gives what `core` does on the host.

mod digests;
mod iterators;
mod numbers;
mod options;
mod slices;

pub(crate) use digests::{digest, drained, same_as_core};

pub(crate) fn cases(list: &mut Vec<crate::Case>) {
    iterators::cases(list);
    numbers::cases(list);
    options::cases(list);
    slices::cases(list);
}
