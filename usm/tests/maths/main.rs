//! The accuracy of the functions of floats: on the device that `USM_DEVICE` names, and on the host as
//! devices with and without estimates compute them.
//!
//! `USM_SAMPLES` sets how many random arguments each function gets. With `--nocapture`, each test prints
//! its worst errors.

mod device;
mod errors;
mod functions;
mod library;
mod reference;
mod samples;
mod sweep;
mod wide;
