//! Calling the loader.

use std::ffi::c_char;
use std::ptr;
use std::sync::LazyLock;

use level_zero_sys::{self as sys, Loader, ze_result_t};
use usm_runtime::{Because, Error, ErrorKind, Result};

const LIBRARY: &str = if cfg!(windows) { "ze_loader.dll" } else { "libze_loader.so.1" };

/// It is never unloaded, since drivers leave threads and exit handlers behind.
pub(crate) fn loader() -> Result<&'static Loader> {
    // SAFETY: the loader is safe to load, and its symbols are only looked up.
    static LOADER: LazyLock<Option<Loader>> =
        LazyLock::new(|| unsafe { Loader::new(LIBRARY) }.ok());
    let absent = || ErrorKind::NoDevice.because("the Level Zero loader's library cannot be loaded");
    LOADER.as_ref().ok_or_else(absent)
}

/// Calls the loader, and returns its status. A call that it lacks is an unsupported feature.
macro_rules! status {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match $crate::api::loader().map(|loader| &loader.$function) {
            Ok(Ok(function)) => {
                let _alone = $crate::layers::lock_calls(stringify!($function));
                function($($argument),*)
            }
            _ => level_zero_sys::ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        }
    };
}

/// Calls the loader, and turns its status into a `Result` that names the call.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::api::check($crate::api::status!($function($($argument),*)), stringify!($function))
    };
}

pub(crate) use {call, status};

pub(crate) fn check(status: ze_result_t, call: &str) -> Result<()> {
    if status == sys::ZE_RESULT_SUCCESS { Ok(()) } else { Err(failure(status, call)) }
}

#[cold]
fn failure(status: ze_result_t, call: &str) -> Error {
    macro_rules! known {
        ($($kind:ident: $($name:ident)*;)*) => {
            match status {
                $($(sys::$name => (ErrorKind::$kind, stringify!($name)),)*)*
                _ => (ErrorKind::Driver, "an error"),
            }
        };
    }
    let (kind, name) = known! {
        DeviceLost: ZE_RESULT_ERROR_DEVICE_LOST ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET;
        OutOfMemory: ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
            ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
        Compile: ZE_RESULT_ERROR_MODULE_BUILD_FAILURE ZE_RESULT_ERROR_MODULE_LINK_FAILURE
            ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
        Driver: ZE_RESULT_ERROR_UNINITIALIZED ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
            ZE_RESULT_ERROR_UNSUPPORTED_VERSION ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE
            ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS ZE_RESULT_ERROR_INVALID_ARGUMENT
            ZE_RESULT_ERROR_INVALID_NULL_HANDLE ZE_RESULT_ERROR_INVALID_SIZE
            ZE_RESULT_ERROR_INVALID_KERNEL_NAME ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE ZE_RESULT_ERROR_UNKNOWN;
    };
    kind.because(format!("{call} returned {name} ({status:#x})"))
}

/// A handle of the driver's, which any thread may hold.
pub(crate) struct Handle<T>(pub(crate) *mut T);

// SAFETY: no handle belongs to a thread. Where the specification forbids two calls on one at once,
// it is behind a lock.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Handle<T> {
    /// What `create` writes to its argument.
    pub(crate) fn from(create: impl FnOnce(&mut *mut T) -> Result<()>) -> Result<Self> {
        let mut handle = ptr::null_mut();
        create(&mut handle).map(|()| Self(handle))
    }
}

/// The answer of a query that is asked first for its count, and then to fill so many `blank`s.
pub(crate) fn list<T: Clone>(
    blank: T,
    query: impl Fn(&mut u32, *mut T) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = 0;
    query(&mut count, ptr::null_mut())?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        query(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(count as usize);
    Ok(items)
}

/// The text in a field, which need not end in a zero.
pub(crate) fn text(field: &[c_char]) -> String {
    let bytes: Vec<_> = field.iter().map(|&c| c as u8).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).trim().into()
}

/// A structure of the specification, with its type and the given fields. The others are zero.
macro_rules! structure {
    ($name:ident, $stype:ident $(, $field:ident: $value:expr)* $(,)?) => {
        {
            #[allow(clippy::needless_update, reason = "a caller may give every field")]
            let made = level_zero_sys::$name {
                stype: level_zero_sys::$stype,
                $($field: $value,)*
                ..Default::default()
            };
            made
        }
    };
}

pub(crate) use structure;
