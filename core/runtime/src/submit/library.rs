//! Whether a queue's matrix products go to a library.

use std::sync::{Arc, LazyLock};

use super::Queue;
use crate::driver::library::Product;
use crate::execute::{QueueOptions, Work, exit};
use crate::support::log::log;
use crate::support::{Because, ErrorKind, Result, exiting};

/// What `USM_LIBRARIES` asks for.
static ARE_ALLOWED: LazyLock<Result<bool, String>> = LazyLock::new(|| {
    match &*std::env::var_os("USM_LIBRARIES").unwrap_or_default().to_string_lossy() {
        "" | "on" => Ok(true),
        "off" => Ok(false),
        other => Err(format!("USM_LIBRARIES is `{other}`; set it to `on` or `off`")),
    }
});

/// Whether a queue with these options uses libraries.
pub(super) fn are_used(options: QueueOptions) -> Result<bool> {
    let allowed = ARE_ALLOWED.clone();
    Ok(allowed.map_err(|problem| ErrorKind::InvalidArgument.because(problem))? && options.libraries)
}

impl Queue {
    /// The work of a product, if a library takes it. One that does not open is only logged.
    pub(super) fn library_work(&self, product: Product) -> Option<Work> {
        let device = &self.device;
        let library =
            device.driver.library().filter(|own| self.options.libraries && own.takes(&product))?;
        let opened = device.streams[self.stream].library.get_or_init(|| {
            let opened = exiting::guarded(|| library.open());
            // A library installs exit handlers of its own.
            exit::hook();
            let report =
                |error| log!(warn, "`gemm` uses its own kernel on {}: {error}", device.name());
            opened.map_err(report).ok()
        });
        Some(Work::Multiply { name: library.name(), native: Arc::clone(opened.as_ref()?), product })
    }
}
