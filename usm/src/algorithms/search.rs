//! A binary search for each of many values.

use super::{expect_equal, expect_room, run};
use crate::{Closure, Data, Input, Int, Output, QueueOrGroup, Result, kernel};

/// Finds, for each of `values`, the first place where it could be inserted into `sorted` without
/// breaking the order.
///
/// So `places[i]` becomes the number of elements of `sorted` that are less than `values[i]`.
/// `sorted` has to be in the order of `less`, which says whether its first argument goes before its
/// second.
///
/// ```
/// use usm::algorithms::{lower_bound, upper_bound};
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let sorted = DeviceArray::from_slice(&q, &[1, 3, 3, 7])?;
/// let values = DeviceArray::from_slice(&q, &[3, 0, 8])?;
/// let (mut places, less) = (DeviceArray::<u32>::zeroed(&q, 3)?, closure!(|a: i32, b: i32| a < b));
/// lower_bound(&q, &sorted, &values, &mut places, less)?;
/// assert_eq!(places.to_vec()?, [1, 0, 4]);
/// upper_bound(&q, &sorted, &values, &mut places, less)?;
/// assert_eq!(places.to_vec()?, [3, 0, 4]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `values` and `places` differ in length, or if the type of `places`
/// cannot hold the length of `sorted`.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn lower_bound<T: Data, I: Int, Q: QueueOrGroup>(
    on: &Q,
    sorted: &(impl Input<T> + ?Sized),
    values: &(impl Input<T> + ?Sized),
    places: &mut (impl Output<I> + ?Sized),
    less: impl Closure<(T, T), Output = bool>,
) -> Result<Q::Submitted> {
    bounds::<T, I, Q, false>(on, "lower_bound", sorted, values, places, less)
}

/// Finds, for each of `values`, the last place where it could be inserted into `sorted` without
/// breaking the order.
///
/// That place is after all the elements that equal the value. [`lower_bound`] has an example.
///
/// # Errors
///
/// Returns `InvalidArgument` if `values` and `places` differ in length, or if the type of `places`
/// cannot hold the length of `sorted`.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn upper_bound<T: Data, I: Int, Q: QueueOrGroup>(
    on: &Q,
    sorted: &(impl Input<T> + ?Sized),
    values: &(impl Input<T> + ?Sized),
    places: &mut (impl Output<I> + ?Sized),
    less: impl Closure<(T, T), Output = bool>,
) -> Result<Q::Submitted> {
    bounds::<T, I, Q, true>(on, "upper_bound", sorted, values, places, less)
}

fn bounds<T: Data, I: Int, Q: QueueOrGroup, const UPPER: bool>(
    on: &Q,
    name: &'static str,
    sorted: &(impl Input<T> + ?Sized),
    values: &(impl Input<T> + ?Sized),
    places: &mut (impl Output<I> + ?Sized),
    less: impl Closure<(T, T), Output = bool>,
) -> Result<Q::Submitted> {
    expect_equal(name, ("values", values.len()), ("places", places.len()))?;
    expect_room::<I>(name, "places", sorted.len())?;
    run(on, name, |group| {
        group.launch(values.len(), search::<T, I, _, UPPER>(sorted, values, less, places))
    })
}

#[kernel]
fn search<T: Data, I: Int, L: Closure<(T, T), Output = bool>, const UPPER: bool>(
    sorted: &[T],
    values: &T,
    less: L,
    places: &mut I,
) {
    *places = I::cast(sorted.partition_point(|element| match UPPER {
        true => !less.call((*values, *element)),
        false => less.call((*element, *values)),
    }));
}
