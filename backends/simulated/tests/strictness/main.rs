//! Drives the device as a faulty runtime would, and checks that it notices.

mod accesses;
mod behaviour;
mod launches;
mod memory;
mod promises;
mod rig;
