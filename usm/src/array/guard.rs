//! The host's access to an array.
//!
//! All the work is done when a guard is taken, so forgetting one loses nothing. It only keeps
//! replays away, until a borrow of the array shows that it is gone.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use usm_runtime::HostAccess;

/// Lends the elements of an array to the host, as a `&[T]`. [`Array::read`](crate::Array::read)
/// returns one.
///
/// While it lives, commands can read those elements but cannot write them.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = SharedArray::zeroed(&q, 3)?;
/// q.fill(&mut a, 2u32)?;
/// assert_eq!(a.read()?.iter().sum::<u32>(), 6); // It waits for the fill.
/// # Ok::<(), usm::Error>(())
/// ```
pub struct ReadGuard<'a, T> {
    elements: NonNull<[T]>,
    _held: HostAccess<'a>,
    marker: PhantomData<&'a [T]>,
}

/// Lends the elements of an array to the host, as a `&mut [T]`.
/// [`Array::write`](crate::Array::write) returns one.
///
/// While it lives, no command can use those elements.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = SharedArray::from_slice(&q, &[3, 1, 2])?;
/// a.write()?.sort();
/// assert_eq!(a.to_vec()?, [1, 2, 3]);
/// # Ok::<(), usm::Error>(())
/// ```
pub struct WriteGuard<'a, T> {
    elements: NonNull<[T]>,
    _held: HostAccess<'a>,
    marker: PhantomData<&'a mut [T]>,
}

// A guard holds a pointer and not a reference, which would have to stay valid to the end of a call
// that drops the guard, when a replay may already be writing.
macro_rules! guards {
    ($($guard:ident),*) => {$(
        impl<'a, T> $guard<'a, T> {
            /// # Safety
            ///
            /// `held` is for `len` aligned and valid elements, and for this guard's sort of access.
            pub(super) unsafe fn new(held: HostAccess<'a>, len: usize) -> Self {
                let start = NonNull::new(held.start()).unwrap_or(NonNull::dangling());
                let elements = NonNull::slice_from_raw_parts(start, len);
                Self { elements, _held: held, marker: PhantomData }
            }
        }

        impl<T> Deref for $guard<'_, T> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                // SAFETY: the promise of `new`. The borrow of the array keeps conflicting commands
                // from being submitted, `_held` does so for replays, and the runtime never writes a
                // host byte that is current.
                unsafe { self.elements.as_ref() }
            }
        }

        // SAFETY: it is a reference to a slice in all but name.
        unsafe impl<T: Send + Sync> Send for $guard<'_, T> {}
        // SAFETY: as for `Send`.
        unsafe impl<T: Sync> Sync for $guard<'_, T> {}

        impl<T: fmt::Debug> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).fmt(f)
            }
        }
    )*};
}

guards!(ReadGuard, WriteGuard);

impl<T> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the access is exclusive.
        unsafe { self.elements.as_mut() }
    }
}
