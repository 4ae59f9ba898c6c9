//! The three arrays, the kernels on them, and what those should leave.

use std::iter::repeat_n;

use anyhow::Result;
use usm::prelude::*;
use usm_examples::check::{self, Tolerance};

/// What every element of `a`, `b` and `c` starts as.
const START: [f64; 3] = [0.1, 0.2, 0.0];
const SCALAR: f64 = 0.4;

#[kernel]
fn init<T: Float>(start: [T; 3], a: &mut T, b: &mut T, c: &mut T) {
    [*a, *b, *c] = start;
}

#[kernel]
fn copy<T: Float>(a: &T, c: &mut T) {
    *c = *a;
}

#[kernel]
fn mul<T: Float>(scalar: T, b: &mut T, c: &T) {
    *b = scalar * *c;
}

#[kernel]
fn add<T: Float>(a: &T, b: &T, c: &mut T) {
    *c = *a + *b;
}

#[kernel]
fn triad<T: Float>(scalar: T, a: &mut T, b: &T, c: &T) {
    *a = *b + scalar * *c;
}

#[kernel]
fn nstream<T: Float>(scalar: T, a: &mut T, b: &T, c: &T) {
    *a += *b + scalar * *c;
}

#[kernel]
fn dot<T: Float>(a: &T, b: &T, mut sum: Sum<'_, T>) {
    sum.add(*a * *b);
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Function {
    Copy,
    Mul,
    Add,
    Triad,
    Dot,
    Nstream,
}

impl Function {
    /// The arrays that it reads, and those that it writes.
    pub(crate) fn arrays_moved(self) -> usize {
        match self {
            Self::Copy | Self::Mul | Self::Dot => 2,
            Self::Add | Self::Triad => 3,
            Self::Nstream => 4,
        }
    }
}

/// What a round consists of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Selection {
    All,
    Triad,
    Nstream,
}

impl Selection {
    pub(crate) fn functions(self) -> &'static [Function] {
        use Function::*;
        match self {
            Self::All => &[Copy, Mul, Add, Triad, Dot],
            Self::Triad => &[Triad],
            Self::Nstream => &[Nstream],
        }
    }

    /// Every element of `a`, `b` and `c` after so many rounds, in closed form.
    fn outcome(self, rounds: f64) -> [f64; 3] {
        let [a, b, c] = START;
        match self {
            Self::All => {
                let growth = SCALAR * (2.0 + SCALAR);
                let last = a * growth.powf(rounds - 1.0);
                [growth * last, SCALAR * last, (1.0 + SCALAR) * last]
            }
            Self::Triad => [b + SCALAR * c, b, c],
            Self::Nstream => [a + rounds * (b + SCALAR * c), b, c],
        }
    }
}

pub(crate) struct Stream<T: Float> {
    q: Queue,
    arrays: [SharedArray<T>; 3],
    sum: SharedArray<T>,
}

impl<T: Float> Stream<T> {
    pub(crate) fn new(q: &Queue, len: usize) -> usm::Result<Self> {
        let array = |len| SharedArray::zeroed(q, len);
        Ok(Self { q: q.clone(), arrays: [array(len)?, array(len)?, array(len)?], sum: array(1)? })
    }

    pub(crate) fn init(&mut self) -> usm::Result<Event> {
        let [a, b, c] = &mut self.arrays;
        self.q.launch(a.len(), init(START.map(T::cast), a, b, c))
    }

    /// Submits a kernel. The dot product is also brought to the host.
    pub(crate) fn run(&mut self, function: Function) -> usm::Result<()> {
        let [a, b, c] = &mut self.arrays;
        let (len, scalar) = (a.len(), T::cast(SCALAR));
        let call = match function {
            Function::Copy => copy(a, c),
            Function::Mul => mul(scalar, b, c),
            Function::Add => add(a, b, c),
            Function::Triad => triad(scalar, a, b, c),
            Function::Dot => dot(a, b, &mut self.sum),
            Function::Nstream => nstream(scalar, a, b, c),
        };
        self.q.launch(len, call)?;
        if let Function::Dot = function {
            self.sum.read()?;
        }
        Ok(())
    }

    pub(crate) fn read(&self, copies: &mut [Vec<T>; 3]) -> usm::Result<()> {
        self.arrays.iter().zip(copies).try_for_each(|(array, copy)| self.q.download(array, copy))
    }

    /// Checks the copies of the arrays, and the last dot product.
    pub(crate) fn check(&self, copies: &[Vec<T>; 3], ran: Selection, rounds: usize) -> Result<()> {
        let (outcome, epsilon) = (ran.outcome(rounds as f64), f64::cast(T::EPSILON));
        // Each round adds its rounding, and a long run shrinks the numbers until they underflow.
        let relative = 4.0 * epsilon * rounds as f64;
        let absolute = f64::cast(T::MAX).recip() / epsilon;
        for ((name, copy), value) in ["a", "b", "c"].into_iter().zip(copies).zip(outcome) {
            check::close(
                name,
                copy,
                repeat_n(value, copy.len()),
                Tolerance { relative, absolute },
            )?;
        }
        if ran == Selection::All {
            let len = copies[0].len() as f64;
            // The terms are all alike, so the roundings of a long sum do not cancel.
            let summing = epsilon.sqrt().max(epsilon * len / 1000.0);
            let tolerance =
                Tolerance { relative: 2.0 * relative + summing, absolute: len * absolute };
            check::close("the sum", &self.sum.read()?, [len * outcome[0] * outcome[1]], tolerance)?;
        }
        Ok(())
    }
}
