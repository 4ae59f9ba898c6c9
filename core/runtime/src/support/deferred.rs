//! Drops that may block, or run the user's code.

use std::mem::ManuallyDrop;
use std::ops::Deref;

use super::{Workers, catching, exiting, system};
use crate::support::sync::global;

/// A value that is dropped on a thread of its own, since that may block, or run the user's code.
/// Once the process is exiting, it is leaked.
pub struct Deferred<T: Send + 'static>(Option<T>);

impl<T: Send + 'static> Deferred<T> {
    /// Wraps a value.
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }

    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("only the drop takes it")
    }
}

impl<T: Send + 'static> Deref for Deferred<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only the drop takes it")
    }
}

impl<T: Send + 'static> Drop for Deferred<T> {
    fn drop(&mut self) {
        let value = ManuallyDrop::new(self.0.take());
        later(Box::new(|| drop(ManuallyDrop::into_inner(value))));
    }
}

fn later(release: Box<dyn FnOnce() + Send>) {
    global!(WORKERS: Workers = Workers::growing("usm-release", system::cores()));
    WORKERS.run(|| drop(exiting::guarded(|| Ok(catching(release)))));
}

/// Calls a closure when it is dropped.
pub struct OnDrop(Option<Box<dyn FnOnce() + Send>>);

// SAFETY: a shared reference gives no access to the closure.
unsafe impl Sync for OnDrop {}

impl OnDrop {
    /// Wraps a closure.
    pub fn new(call: impl FnOnce() + Send + 'static) -> Self {
        Self(Some(Box::new(call)))
    }
}

impl Drop for OnDrop {
    fn drop(&mut self) {
        if let Some(call) = self.0.take() {
            call();
        }
    }
}
