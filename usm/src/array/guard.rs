//! The host's access to an array.
//!
//! All the work is done when a guard is taken, so forgetting one loses nothing.

use std::fmt;
use std::ops::{Deref, DerefMut};

/// An array's elements on the host, as a `&[T]`. Kernels may go on reading the array meanwhile.
pub struct ReadGuard<'a, T>(pub(super) &'a [T]);

/// An array's elements on the host, as a `&mut [T]`. No command can use them meanwhile.
pub struct WriteGuard<'a, T>(pub(super) &'a mut [T]);

macro_rules! guards {
    ($($guard:ident),*) => {$(
        impl<T> Deref for $guard<'_, T> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                self.0
            }
        }

        /// Makes the borrow last until the guard is dropped, as a lock's does.
        impl<T> Drop for $guard<'_, T> {
            fn drop(&mut self) {}
        }

        impl<T: fmt::Debug> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

guards!(ReadGuard, WriteGuard);

impl<T> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.0
    }
}
