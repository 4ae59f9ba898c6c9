//! Copies through an array of indices.

use super::{expect_equal, run};
use crate::{Cell, Data, Input, Int, Number, Output, QueueOrGroup, Result, kernel};

/// Sets `output[i]` to `input[indices[i]]`, for each `i`.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let input = DeviceArray::from_slice(&q, &[10, 20, 30])?;
/// let indices = DeviceArray::from_slice(&q, &[2u32, 2, 0, 1])?;
/// let mut output = DeviceArray::zeroed(&q, 4)?;
/// usm::algorithms::gather(&q, &input, &indices, &mut output)?;
/// assert_eq!(output.to_vec()?, [30, 30, 10, 20]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `indices` and `output` differ in length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
///
/// Whatever reads the result gets `KernelFault` if an index is out of bounds.
pub fn gather<T: Data, I: Int, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    indices: &(impl Input<I> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
) -> Result<Q::Submitted> {
    expect_equal("gather", ("indices", indices.len()), ("output", output.len()))?;
    run(on, "gather", |group| group.launch(indices.len(), gather_elements(input, indices, output)))
}

/// Sets `output[indices[i]]` to `input[i]`, for each `i`. The other elements of `output` keep their
/// values.
///
/// If an index appears more than once, it is not specified which element is written there. A struct
/// or an array may then get each of its numbers from a different one of those elements.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let input = DeviceArray::from_slice(&q, &[10, 20])?;
/// let indices = DeviceArray::from_slice(&q, &[3u32, 0])?;
/// let mut output = DeviceArray::zeroed(&q, 4)?;
/// usm::algorithms::scatter(&q, &input, &indices, &mut output)?;
/// assert_eq!(output.to_vec()?, [20, 0, 0, 10]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `input` and `indices` differ in length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
///
/// Whatever reads the result gets `KernelFault` if an index is out of bounds.
pub fn scatter<T: Data, I: Int, Q: QueueOrGroup>(
    on: &Q,
    input: &(impl Input<T> + ?Sized),
    indices: &(impl Input<I> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
) -> Result<Q::Submitted> {
    expect_equal("scatter", ("input", input.len()), ("indices", indices.len()))?;
    run(on, "scatter", |group| {
        group.launch(indices.len(), scatter_elements(input, indices, output))
    })
}

#[kernel]
fn gather_elements<T: Data, I: Int>(input: &[T], indices: &I, output: &mut T) {
    *output = input[usize::cast(*indices)];
}

#[kernel]
fn scatter_elements<T: Data, I: Int>(input: &T, indices: &I, output: &[Cell<T>]) {
    output[usize::cast(*indices)].set(*input);
}
