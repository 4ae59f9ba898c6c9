//! Cases for arrays, commands and the graph.

mod arrays;
mod deadlocks;
mod failure;
mod fusion;
mod groups;
mod lifetimes;
mod limits;
mod mapping;
mod order;
mod ownership;
mod queues;
mod ranges;
mod raw;
mod recordings;
mod replays;
mod sharing;
mod tasks;
mod transfers;

pub(crate) fn cases(list: &mut Vec<crate::Case>) {
    arrays::cases(list);
    transfers::cases(list);
    ranges::cases(list);
    order::cases(list);
    lifetimes::cases(list);
    ownership::cases(list);
    raw::cases(list);
    failure::cases(list);
    queues::cases(list);
    tasks::cases(list);
    groups::cases(list);
    recordings::cases(list);
    fusion::cases(list);
    deadlocks::cases(list);
    replays::cases(list);
    limits::cases(list);
    sharing::cases(list);
    mapping::cases(list);
}
