//! Panics of the user's code, as messages.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Result;

/// Runs the user's code on a thread of the runtime, and returns the message if it panics.
pub(crate) fn catching<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|payload| {
        let message = panic_message(&*payload);
        // Even dropping a payload can panic.
        std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
        message
    })
}

/// What a panic said.
pub fn panic_message(payload: &(dyn Any + Send)) -> String {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("it gave no message").into()
}
