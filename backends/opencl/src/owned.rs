//! Handles whose release may fail. `opencl3` panics then, which a lost device would bring about.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::program::Program;

pub(crate) trait Handle {
    /// # Safety
    ///
    /// It is not used, or dropped, afterwards.
    unsafe fn release(&self);
}

macro_rules! handles {
    ($($ty:ty: $release:path),*) => {$(
        impl Handle for $ty {
            unsafe fn release(&self) {
                // SAFETY: the caller's promise. If it fails, nothing is left to do but leak.
                let _ = unsafe { $release(self.get()) };
            }
        }
    )*};
}

handles!(
    CommandQueue: cl3::command_queue::release_command_queue,
    Context: cl3::context::release_context,
    Event: cl3::event::release_event,
    Kernel: cl3::kernel::release_kernel,
    Program: cl3::program::release_program
);

/// A handle that is released without a panic.
pub(crate) struct Owned<T: Handle>(ManuallyDrop<T>);

impl<T: Handle> Owned<T> {
    pub(crate) fn new(handle: T) -> Self {
        Self(ManuallyDrop::new(handle))
    }
}

impl<T: Handle> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Handle> DerefMut for Owned<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Handle> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `ManuallyDrop` keeps the handle from releasing itself too.
        unsafe { self.0.release() }
    }
}
