//! Sums, multiples and norms of vectors.

use super::{Real, mismatch};
use crate::algorithms::{Scalar, run, transform_reduce};
use crate::queue_or_group::submit;
use crate::{
    Closure, DeviceArray, Input, Item, Output, QueueOrGroup, Result, Sum, closure, function, kernel,
};

/// The squares that a work-item sums by itself. `Sum` is more exact, and slower.
const BATCH: usize = 8;

/// Adds a multiple of one vector to another: `y = alpha * x + y`. If `alpha` is zero, `y` does not
/// change.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let x = DeviceArray::from_slice(&q, &[1.0f32, 2.0])?;
/// let mut y = DeviceArray::from_slice(&q, &[10.0, 20.0])?;
/// usm::blas::axpy(&q, -2.0, &x, &mut y)?;
/// assert_eq!(y.to_vec()?, [8.0, 16.0]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `x` and `y` differ in length.
/// [The errors that every function here has](crate::blas#errors) apply too.
pub fn axpy<Q: QueueOrGroup, T: Real>(
    on: &Q,
    alpha: T,
    x: &(impl Input<T> + ?Sized),
    y: &mut (impl Output<T> + ?Sized),
) -> Result<Q::Submitted> {
    if x.len() != y.len() {
        let problem =
            format!("`x` is [{}] and `y` is [{}]; they have to be as long", x.len(), y.len());
        return Err(mismatch("axpy", problem));
    }
    run(on, "axpy", |group| group.launch(x.len(), add_multiple(alpha, x, y)))
}

#[kernel(fp_contract)]
fn add_multiple<T: Real>(alpha: T, x: &T, y: &mut T) {
    *y = if alpha == T::ZERO { *y } else { alpha * *x + *y };
}

/// Scales a vector: `x = alpha * x`. A NaN stays a NaN, even if `alpha` is zero.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut x = DeviceArray::from_slice(&q, &[1.0f32, 2.0, 3.0])?;
/// usm::blas::scal(&q, 0.5, &mut x.slice_mut(1..))?;
/// assert_eq!(x.to_vec()?, [1.0, 1.0, 1.5]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every function here has](crate::blas#errors).
pub fn scal<Q: QueueOrGroup, T: Real>(
    on: &Q,
    alpha: T,
    x: &mut (impl Output<T> + ?Sized),
) -> Result<Q::Submitted> {
    run(on, "scal", |group| group.launch(x.len(), scale(alpha, x)))
}

#[kernel]
fn scale<T: Real>(alpha: T, x: &mut T) {
    *x *= alpha;
}

/// Computes the Euclidean norm of a vector, which is the square root of the sum of its squares.
///
/// Very small and very large elements are scaled before they are squared, so the computation
/// overflows or underflows only if the norm itself does. The norm of an empty vector is zero.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let x = DeviceArray::from_slice(&q, &[3e30f32, -4e30])?;
/// assert!((usm::blas::nrm2(&q, &x)?.get()? / 5e30 - 1.0).abs() < 1e-6);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every function here has](crate::blas#errors).
pub fn nrm2<Q: QueueOrGroup, T: Real>(on: &Q, x: &(impl Input<T> + ?Sized)) -> Result<Scalar<T>> {
    let (_, norm) = submit(on, "nrm2", |group| {
        let mut sums = DeviceArray::zeroed(&group.queue, 1)?;
        group.launch(x.len().div_ceil(BATCH), sum_squares(x, &mut sums))?;
        let (add, root) = to_norm::<T>();
        transform_reduce(group, &sums, T::ZERO, add, root)
    })?;
    Ok(norm)
}

/// A closure's type has the generic parameters of the function around it. Here those are only `T`.
fn to_norm<T: Real>() -> (impl Closure<(T, T), Output = T>, impl Closure<([T; 3],), Output = T>) {
    (closure!(|a: T, b: T| a + b), closure!(|sums: [T; 3]| root(sums)))
}

/// Blue's method: small, middling and large elements have a sum each. The first and the last are
/// scaled to middling ones, by a power of two, which is exact. A NaN counts as middling.
#[kernel]
fn sum_squares<T: Real>(item: Item, x: &[T], mut sums: Sum<'_, [T; 3]>) {
    let (up, down) = (T::__LARGE * T::__LARGE, T::ONE / T::__LARGE / T::__LARGE);
    let [mut small, mut middling, mut large] = [T::ZERO; 3];
    for nth in 0..BATCH {
        let size = x.get(item.id()[0] + nth * item.size()[0]).map_or(T::ZERO, |own| own.abs());
        if size > T::__LARGE {
            large += (size * down) * (size * down);
        } else if size < T::ONE / T::__LARGE {
            small += (size * up) * (size * up);
        } else {
            middling += size * size;
        }
    }
    sums.add([small, middling, large]);
}

/// The norm from those sums. Beside a large element, no small one counts.
#[function]
fn root<T: Real>(sums: [T; 3]) -> T {
    let [small, middling, large] = sums;
    let (up, down) = (T::__LARGE * T::__LARGE, T::ONE / T::__LARGE / T::__LARGE);
    if large != T::ZERO {
        (large + middling * down * down).sqrt() * up
    } else if middling != T::ZERO {
        (middling + small * down * down).sqrt()
    } else {
        small.sqrt() * down
    }
}
