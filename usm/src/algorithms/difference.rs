//! Differences between neighbours.

use super::{expect_equal, run};
use crate::{Closure, Data, Input, Item, Output, QueueOrGroup, Result, kernel};

/// Sets `output[i]` to `op(input[i], input[i - 1])`. The first element has no neighbour before it,
/// and is copied as it is.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let times = DeviceArray::from_slice(&q, &[3, 5, 9, 10])?;
/// let mut gaps = DeviceArray::zeroed(&q, 4)?;
/// usm::algorithms::adjacent_difference(&q, &times, &mut gaps, closure!(|a, b| a - b))?;
/// assert_eq!(gaps.to_vec()?, [3, 2, 4, 1]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `input` and `output` differ in length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn adjacent_difference<T: Data, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    expect_equal("adjacent_difference", ("input", input.len()), ("output", output.len()))?;
    run(on, "adjacent_difference", |group| {
        group.launch(input.len(), differences(input, op, output))
    })
}

#[kernel]
fn differences<T: Data, F: Closure<(T, T), Output = T>>(
    item: Item,
    input: &[T],
    op: F,
    output: &mut T,
) {
    let [i] = item.id();
    *output = if i == 0 { input[i] } else { op.call((input[i], input[i - 1])) };
}
