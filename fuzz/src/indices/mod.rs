//! Index kernels, each launched at the edges of its arrays. See `README.md`.

mod case;
mod compare;
mod device;
mod kernels;
mod launch;
mod limits;
mod oracle;
mod panics;
mod plain;
mod plan;
mod store;

pub use case::Case;
pub use compare::Tally;
pub use kernels::CASES;
