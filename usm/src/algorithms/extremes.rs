//! The least and the greatest element, with its index.

use usm_runtime::Because;

use super::shape::Pass;
use super::sum::total;
use super::{Scalar, submit, temporary};
use crate::{Closure, ErrorKind, Input, Number, QueueOrGroup, Result, closure, function, kernel};

/// An element's *rank*, which is an integer that sorts as the element does, and then its index. The
/// least candidate wins.
pub(super) type Candidate = [u64; 2];

/// Finds the least element, and returns its index and its value.
///
/// If several elements are equal, the first is chosen. A NaN is chosen only if every element is a
/// NaN, and -0 counts as less than 0.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let a = DeviceArray::from_slice(&q, &[f32::NAN, 2.0, -7.5, 0.0, -7.5])?;
/// let (index, value) = usm::algorithms::minimum(&q, &a)?;
/// assert_eq!((index.get()?, value.get()?), (2, -7.5));
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `input` is empty.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn minimum<T: Number>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
) -> Result<(Scalar<usize>, Scalar<T>)> {
    extreme(on, input, "minimum", 0)
}

/// Finds the greatest element, and returns its index and its value.
///
/// As in [`minimum`], which has an example, the first of several equal elements is chosen, a NaN is
/// chosen only if every element is a NaN, and -0 counts as less than 0.
///
/// # Errors
///
/// Returns `InvalidArgument` if `input` is empty.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn maximum<T: Number>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
) -> Result<(Scalar<usize>, Scalar<T>)> {
    extreme(on, input, "maximum", u64::MAX)
}

/// Finds the element whose rank is least once the bits of `flip` are flipped.
fn extreme<T: Number>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
    name: &'static str,
    flip: u64,
) -> Result<(Scalar<usize>, Scalar<T>)> {
    if input.is_empty() {
        return Err(ErrorKind::InvalidArgument
            .because(format!("cannot run `{name}`: `input` is empty, so it has no {name}")));
    }
    let (_, found) = submit(on, name, |group| {
        let winner = total(group, (input, input), candidate(flip), lesser::<T>(), Pass::Alone)?;
        let (mut index, mut value) = (temporary(group, 1)?, temporary(group, 1)?);
        group.launch(1, look_up(input, &winner, &mut index, &mut value))?;
        Ok((Scalar(index), Scalar(value)))
    })?;
    Ok(found)
}

/// Makes each element's candidate. A NaN gets the greatest rank, and a rank has no more bytes than
/// its element.
#[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
pub(super) fn candidate<T: Number>(flip: u64) -> impl Closure<(usize, T, T), Output = Candidate> {
    closure!(|index: usize, x: T, _: T| {
        let rank = if x == x { x.__rank() ^ flip } else { u64::MAX };
        [rank & (u64::MAX >> (64 - 8 * size_of::<T>())), index as u64]
    })
}

#[function]
pub(super) fn precedes(a: Candidate, b: Candidate) -> bool {
    a[0] < b[0] || a[0] == b[0] && a[1] < b[1]
}

/// It is generic so that only a program that uses it compiles it.
#[expect(clippy::extra_unused_type_parameters)]
fn lesser<T: Number>() -> impl Closure<(Candidate, Candidate), Output = Candidate> {
    closure!(|a: Candidate, b: Candidate| { if precedes(b, a) { b } else { a } })
}

#[kernel]
fn look_up<T: Number>(input: &[T], winner: &Candidate, index: &mut usize, value: &mut T) {
    *index = winner[1] as usize;
    *value = input[*index];
}
