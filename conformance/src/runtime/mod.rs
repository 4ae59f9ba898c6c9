//! Cases for arrays, commands and the graph.

mod arrays;
mod failure;
mod groups;
mod lifetimes;
mod order;
mod queues;
mod ranges;
mod recordings;
mod tasks;
mod transfers;

pub(crate) fn cases(list: &mut Vec<crate::Case>) {
    arrays::cases(list);
    transfers::cases(list);
    ranges::cases(list);
    order::cases(list);
    lifetimes::cases(list);
    failure::cases(list);
    queues::cases(list);
    tasks::cases(list);
    groups::cases(list);
    recordings::cases(list);
}
