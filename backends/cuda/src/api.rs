//! Loading the driver, and calling it.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::LazyLock;

use libloading::Library;
use usm_runtime::{Because, ErrorKind, Result};

use crate::sys::{CU_STREAM_CAPTURE_MODE_RELAXED, Functions, OUT_OF_MEMORY, SUCCESS};

/// The driver's own name. `libcuda.so` is for linking, and is often the toolkit's stub.
const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// The driver's functions, or why there are none.
pub(crate) static DRIVER: LazyLock<Result<Functions, String>> = LazyLock::new(|| {
    // SAFETY: NVIDIA's library is safe to load. It has exit handlers, so it is never unloaded.
    unsafe {
        let library =
            Library::new(LIBRARY).map_err(|_| "the NVIDIA driver's library cannot be loaded")?;
        Functions::of(Box::leak(Box::new(library)))
            .map_err(|name| format!("the NVIDIA driver's library lacks {name}; update the driver"))
    }
});

/// Where to look for each of some files of the toolkit: on the library path, and on Windows also
/// in `CUDA_PATH`.
pub(crate) fn toolkit_paths(files: impl Iterator<Item = String>) -> Vec<PathBuf> {
    let toolkit = std::env::var_os("CUDA_PATH").filter(|_| cfg!(windows));
    let toolkit = toolkit.and_then(|root| std::path::absolute(root).ok());
    let folders = toolkit.iter().flat_map(|root| [root.join("bin"), root.join("bin").join("x64")]);
    let folders = Vec::from_iter([PathBuf::new()].into_iter().chain(folders));
    files.flat_map(|file| folders.iter().map(move |folder| folder.join(&file))).collect()
}

/// Loads one of the [`toolkit_paths`]. It may have exit handlers, so it is never unloaded.
pub(crate) fn load_from_toolkit(path: &Path) -> Option<&'static Library> {
    // SAFETY: NVIDIA's libraries are safe to load.
    let library = unsafe {
        cfg_select! {
            windows => {{
                use libloading::os::windows::{self, LOAD_WITH_ALTERED_SEARCH_PATH};
                // Without this, Windows does not look beside a library for those that it needs.
                let flags = if path.is_absolute() { LOAD_WITH_ALTERED_SEARCH_PATH } else { 0 };
                windows::Library::load_with_flags(path.as_os_str(), flags).map(Library::from)
            }}
            _ => Library::new(path.as_os_str()),
        }
    };
    Some(Box::leak(Box::new(library.ok()?)))
}

/// Calls the driver, and gives its status.
macro_rules! status {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match &*$crate::api::DRIVER {
            Ok(driver) => (driver.$function)($($argument),*),
            Err(_) => $crate::sys::NOT_FOUND,
        }
    };
}

/// Calls the driver, and turns its status into a `Result` that names the call.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::api::check($crate::api::status!($function($($argument),*)), stringify!($function))
    };
}

pub(crate) use {call, status};

#[inline]
pub(crate) fn check(status: u32, call: &str) -> Result<()> {
    let kind = match status {
        SUCCESS => return Ok(()),
        OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        _ => ErrorKind::Driver,
    };
    let name = name_of(status).unwrap_or_else(|| format!("the status {status}"));
    Err(kind.because(format!("{call} returned {name}")))
}

#[cold]
fn name_of(status: u32) -> Option<String> {
    let mut name = ptr::null();
    // SAFETY: the result is valid to write, and becomes a static string or stays null.
    unsafe {
        status!(cuGetErrorName(status, &mut name));
        (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into())
    }
}

/// Puts this thread in the driver's relaxed capture mode, until it is dropped.
///
/// Another library in the process may be capturing a stream into a graph. In the default mode, that
/// makes every thread's queries, waits, allocations and frees fail, and they spoil the capture.
pub(crate) struct Relaxed(u32);

impl Relaxed {
    pub(crate) fn new() -> Self {
        let mut guard = Self(CU_STREAM_CAPTURE_MODE_RELAXED);
        guard.exchange();
        guard
    }

    fn exchange(&mut self) {
        // SAFETY: the mode is valid to write.
        unsafe { status!(cuThreadExchangeStreamCaptureMode(&mut self.0)) };
    }
}

impl Drop for Relaxed {
    fn drop(&mut self) {
        self.exchange();
    }
}
