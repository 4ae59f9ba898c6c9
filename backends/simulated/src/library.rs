//! A library for matrix products that cannot be loaded.

use std::sync::Arc;

use usm_runtime::driver::Native;
use usm_runtime::driver::library::{Library, Product};
use usm_runtime::{Because, ErrorKind, Result};

pub(crate) struct Absent;

impl Library for Absent {
    fn name(&self) -> &'static str {
        "gemm (simulated)"
    }

    fn takes(&self, _: &Product) -> bool {
        true
    }

    fn open(&self) -> Result<Arc<Native>> {
        Err(ErrorKind::Unsupported.because("a simulated device's library cannot be loaded"))
    }
}
