//! Ending a run early, with what it has measured.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::{fmt, io};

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

/// Whether a signal has come.
static NOTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

impl Interrupt {
    /// From now on a first signal is only noted, and a second ends the process.
    pub(super) fn catch() -> io::Result<Self> {
        add_handler().map(|()| Self(NOTED.clone()))
    }

    pub(super) fn check(&self) -> Result<(), Interrupted> {
        if self.0.load(Ordering::Relaxed) { Err(Interrupted) } else { Ok(()) }
    }
}

#[cfg(unix)]
fn add_handler() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::flag;

    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, Interrupted::STATUS.into(), NOTED.clone())?;
        flag::register(signal, NOTED.clone())?;
    }
    Ok(())
}

/// The console's own handler gets Ctrl-Break too, which the C library's `SIGINT` does not.
#[cfg(windows)]
fn add_handler() -> io::Result<()> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn SetConsoleCtrlHandler(handler: extern "system" fn(u32) -> i32, adds: i32) -> i32;
    }

    /// It runs on a thread of its own.
    extern "system" fn handle(_event: u32) -> i32 {
        if NOTED.swap(true, Ordering::Relaxed) {
            std::process::exit(Interrupted::STATUS.into());
        }
        1
    }

    if SetConsoleCtrlHandler(handle, 1) == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
