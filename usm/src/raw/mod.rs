#![doc = include_str!("../../../docs/raw.md")]

mod allocation;
mod commands;

pub use allocation::{
    Allocation, Options, Place, allocate, allocate_with, cast, from_host, offers, query, to_host,
};
pub use commands::{
    advise, copy, download, fill, free, free_after, free_blocking, migrate, upload,
};
pub use usm_runtime::driver::RawKind as Kind;
