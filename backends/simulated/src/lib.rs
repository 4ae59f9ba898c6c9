//! A strict simulated device, for tests. It is not hardware, and is never in `Device::all()`.
//!
//! This crate is internal and has no stable API; depend on `usm`.
//!
//! Real drivers hide mistakes: a block that is freed early still holds its data, and commands that
//! nothing orders usually run in order. This one checks every call, and records a [`Violation`] in
//! place of performing a bad access. It has no threads. Work runs inside the driver's calls, in an
//! order that a seed chooses among those that are legal.
//!
//! ```
//! use usm::prelude::*;
//! use usm_simulated::{Mode, Simulated};
//!
//! let simulated = Simulated::builder(Mode::Discrete).seed(7).late_reports(true).build();
//! let q = Queue::new(&usm::__private::device_on(simulated.clone()))?;
//! assert_eq!(DeviceArray::from_slice(&q, &[1, 2, 3])?.to_vec()?, [1, 2, 3]);
//! assert_eq!(simulated.counts().bytes_to_device, 12);
//! assert_eq!(simulated.violations(), []);
//! # Ok::<(), usm::Error>(())
//! ```
//!
//! # What it cannot see
//!
//! - An access by the host that the runtime does not announce to the auditor.
//! - Where a kernel's stored pointers lead: only the declared arrays are checked.
//! - Whether a copy in another driver's memory is stale. Each copy is judged by the device that
//!   allocated it.

mod assembler;
mod builder;
mod command;
mod conflicts;
mod copies;
mod counts;
mod device;
mod driver;
mod failure;
mod heap;
mod kernel;
mod library;
mod mode;
mod protocol;
mod reach;
mod schedule;
mod state;
mod task;
mod translations;
mod violation;

pub use assembler::lack_of_ptxas;
pub use builder::Builder;
pub use counts::{Call, Counts, Logged};
pub use device::Simulated;
pub use failure::Failure;
pub use kernel::is_in_kernel;
pub use mode::Mode;
pub use violation::{Violation, ViolationKind};
