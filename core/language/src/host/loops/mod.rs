//! What a kernel that is cut into loops over its work-items is written with. The module `loops` of
//! `usm-macros` writes that code, and shows an example.
//!
//! | Module | Has |
//! |---|---|
//! | `team` | the work-items that run together, and the loops over them |
//! | `store` | where a variable is kept between two of those loops |
//! | `verdict` | whether all that is kept can be kept there |
//! | `mask` | which members take part, once they have gone different ways |
//! | `exchange`, `call` | group operations, and calls of functions that wait |
//! | `strides` | the rounds of a loop whose members start at different places |
//! | `access` | accesses that need no atomics, or no check |

mod access;
mod call;
mod exchange;
mod mask;
mod store;
mod strides;
mod team;
mod verdict;

pub use access::{whole, within};
pub use call::{Argument, Callee, Entered, Uncut, Unmarked, call, callee, take_uncut};
pub use exchange::Exchange;
pub use mask::{Active, Mask};
pub use store::{Each, Once, Room, duplicate};
pub use strides::Rounds;
pub use team::{Member, Team, Teams};
pub use verdict::{Fails, MayBorrow, Verdict, owned, test};
pub(super) use verdict::{either, holds, reason};
