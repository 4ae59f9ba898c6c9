//! What can be found out about a kernel without changing it.

pub(crate) mod first_store;
pub(crate) mod intervals;
pub(crate) mod pointers;
pub(crate) mod polynomial;
pub(crate) mod ranges;
pub(crate) mod rounds;
pub(crate) mod spinning;
pub(crate) mod statements;
pub(crate) mod steering;
pub(crate) mod strides;
mod sub_groups;
pub(crate) mod uniformity;
