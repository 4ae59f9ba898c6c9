//! Comparing a result with what it should be. The error names the first element that differs.

use std::fmt::Debug;

use anyhow::{Result, bail};
use usm::{Float, Number};

/// How far a number may be from the expected one: by the sum of the two parts.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// As a share of the expected number.
    pub relative: f64,
    /// Whatever the number.
    pub absolute: f64,
}

impl Tolerance {
    /// Only a share of the expected number.
    pub fn relative(relative: f64) -> Self {
        Self { relative, absolute: 0.0 }
    }

    /// Only a fixed distance.
    pub fn absolute(absolute: f64) -> Self {
        Self { relative: 0.0, absolute }
    }
}

/// Fails unless `found` has exactly the expected elements.
pub fn equal<T: PartialEq + Debug>(
    what: &str,
    found: &[T],
    expected: impl IntoIterator<Item = T>,
) -> Result<()> {
    compare(what, found, expected, T::eq)
}

/// Fails unless `found` has the expected elements, to within the tolerance. A NaN always fails.
pub fn close<T: Float>(
    what: &str,
    found: &[T],
    expected: impl IntoIterator<Item = f64>,
    Tolerance { relative, absolute }: Tolerance,
) -> Result<()> {
    compare(what, found, expected, |&found, &expected| {
        let distance = (f64::cast(found) - expected).abs();
        distance.is_finite() && distance <= absolute + relative * expected.abs()
    })
}

fn compare<T: Debug, E: Debug>(
    what: &str,
    found: &[T],
    expected: impl IntoIterator<Item = E>,
    agree: impl Fn(&T, &E) -> bool,
) -> Result<()> {
    let (len, mut expected) = (found.len(), expected.into_iter());
    for (index, found) in found.iter().enumerate() {
        match expected.next() {
            Some(expected) if agree(found, &expected) => {}
            Some(expected) => {
                bail!("wrong result: element {index} of {what} is {found:?}, not {expected:?}")
            }
            None => bail!("wrong result: the length of {what} is {len}, not {index}"),
        }
    }
    match expected.count() {
        0 => Ok(()),
        missing => bail!("wrong result: the length of {what} is {len}, not {}", len + missing),
    }
}
