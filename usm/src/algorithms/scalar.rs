//! One value on a device.

use std::fmt;

use crate::array::{Elements, Flat, Operand, Sealed};
use crate::{Data, DeviceArray, Input, Result};

/// A single value that an algorithm computes, which stays on the device until you read it.
///
/// [`get`](Self::get) waits for the value and returns it. A `Scalar` is also an [`Input`] of one
/// element, so you can pass it to a kernel's `&[T]` parameter or to another algorithm, and the host
/// then waits for nothing.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn normalise(total: &[f32], x: &mut f32) {
///     *x /= total[0];
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[1.0, 3.0])?;
/// let total = usm::algorithms::sum(&q, &a)?;
/// q.launch(2, normalise(&total, &mut a))?;
/// assert_eq!((a.to_vec()?, total.get()?), (vec![0.25, 0.75], 4.0));
/// # Ok::<(), usm::Error>(())
/// ```
#[must_use = "an algorithm does nothing but compute this; read it with `get`"]
pub struct Scalar<T>(pub(super) DeviceArray<T>);

impl<T: Data> Scalar<T> {
    /// Waits for the value, and copies it to the host.
    ///
    /// # Errors
    ///
    /// If the algorithm has failed, or a command that wrote its input has, this returns the cause,
    /// such as a `KernelFault`. It returns `InvalidArgument` inside the closure of the group that
    /// is to compute the value, since nothing has run yet.
    pub fn get(&self) -> Result<T> {
        Ok(self.0.to_vec()?[0])
    }

    /// Returns the array of one element that holds the value. It does not wait.
    pub fn into_array(self) -> DeviceArray<T> {
        self.0
    }
}

impl<T: Data> Sealed for Scalar<T> {}
impl<T> Flat for Scalar<T> {}

#[diagnostic::do_not_recommend]
impl<T: Data> Elements<T> for Scalar<T> {
    fn operand(&self) -> Operand<'_> {
        self.0.operand()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Input<T> for Scalar<T> {}

impl<T: Data> fmt::Debug for Scalar<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scalar").field(&self.0).finish()
    }
}
