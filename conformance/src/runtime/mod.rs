//! Cases for arrays, commands and the graph.

mod arrays;
mod failure;
mod lifetimes;
mod order;
mod ranges;
mod transfers;

pub(crate) fn cases(list: &mut Vec<crate::Case>) {
    arrays::cases(list);
    transfers::cases(list);
    ranges::cases(list);
    order::cases(list);
    lifetimes::cases(list);
    failure::cases(list);
}
