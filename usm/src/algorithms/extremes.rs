//! The least and the greatest element, with its index.

use usm_runtime::Because;

use super::shape::Pass;
use super::sum::total;
use super::{Scalar, submit, temporary};
use crate::{Closure, ErrorKind, Input, Number, QueueOrGroup, Result, closure, function, kernel};

/// A rank and an index. The least of them wins.
pub(super) type Candidate = [u64; 2];

/// The index and the value of the least element: the first, if several are equal.
///
/// A NaN wins only if there is nothing else, and -0 is less than 0. An empty array is
/// `InvalidArgument`.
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
pub fn minimum<T: Number>(
    on: &impl QueueOrGroup,
    input: &(impl Input<T> + ?Sized),
) -> Result<(Scalar<usize>, Scalar<T>)> {
    extreme(on, input, "minimum", 0)
}

/// As [`minimum`], for the greatest element. Of equals, this too finds the first.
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

/// A rank has no more bytes than its element.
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
