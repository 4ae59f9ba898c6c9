//! Ending a run early, with what it has measured.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// The error that ends a run which the user has interrupted.
#[derive(Debug)]
pub(crate) struct Interrupted;

impl Interrupted {
    /// What shells report for a program that Ctrl-C ended.
    pub(crate) const STATUS: u8 = 130;
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted; whatever was measured until then is kept")
    }
}

impl std::error::Error for Interrupted {}

#[derive(Default)]
pub(super) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on a first signal is only noted, and a second ends the process.
    pub(super) fn catch() -> io::Result<Self> {
        let noted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, Interrupted::STATUS.into(), noted.clone())?;
            flag::register(signal, noted.clone())?;
        }
        Ok(Self(noted))
    }

    pub(super) fn check(&self) -> Result<(), Interrupted> {
        if self.0.load(Ordering::Relaxed) { Err(Interrupted) } else { Ok(()) }
    }
}
