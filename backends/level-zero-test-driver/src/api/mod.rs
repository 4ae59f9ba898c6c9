//! The calls. Each is exported under its own name too, so a test can use the driver with no loader.
//!
//! After the device is lost, a call that destroys or frees still does so, and reports the loss.

pub(crate) mod append;
pub(crate) mod context;
pub(crate) mod device;
pub(crate) mod driver;
pub(crate) mod event;
pub(crate) mod kernel;
pub(crate) mod launch;
pub(crate) mod list;
pub(crate) mod memory;
pub(crate) mod module;
