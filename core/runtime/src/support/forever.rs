//! What a lost device may still be using, and so must never be dropped.

use std::sync::{Mutex, PoisonError};

/// As `forget`, but the value stays reachable, so that a leak checker reports only what is lost by mistake.
pub(crate) fn keep_for_ever(value: impl Send + 'static) {
    static KEPT: Mutex<Vec<Box<dyn Send>>> = Mutex::new(Vec::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(value));
}
