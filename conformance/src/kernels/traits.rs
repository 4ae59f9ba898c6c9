//! The user's own traits, and their implementations of those of `core`.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, Deref, Index, IndexMut, Mul, Sub};

use usm::prelude::*;

use super::library::{drained, same_as_core};

cases! {
    own_traits, operators_and_conversions, own_comparisons, own_iterators,
}

#[function]
trait Monoid: Sized {
    type Summary;
    const EMPTY: Self;

    fn join(self, other: Self) -> Self;
    fn summary(&self) -> Self::Summary;

    fn tripled(self) -> Self
    where
        Self: Copy,
    {
        self.join(self).join(self)
    }
}

#[kernel_type]
#[derive(Clone, Copy)]
struct Span(u32, u32);

#[function]
impl Monoid for Span {
    type Summary = bool;
    const EMPTY: Self = Self(u32::MAX, 0);

    fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn summary(&self) -> bool {
        self.1 - self.0 > 9
    }
}

#[function]
impl Monoid for f32 {
    type Summary = i32;
    const EMPTY: Self = 0.0;

    fn join(self, other: Self) -> Self {
        self + other
    }

    fn summary(&self) -> i32 {
        *self as i32
    }

    fn tripled(self) -> Self {
        self * 3.5
    }
}

#[function]
fn summarised<M: Monoid + Copy>(all: &[M]) -> M::Summary {
    all.iter().fold(M::EMPTY, |total, each| total.join(each.tripled())).summary()
}

#[function]
trait Squared: Number {
    fn squared(self) -> Self {
        self * self
    }
}

#[function]
impl<T: Number> Squared for T {}

#[function]
trait Mean {
    fn mean(&self) -> u32;
}

#[function]
impl Mean for [u32] {
    fn mean(&self) -> u32 {
        self.iter().sum::<u32>() / self.len() as u32
    }
}

#[kernel_type]
#[derive(Clone, Copy)]
struct Ring([u32; 4]);

#[function]
impl Index<u32> for Ring {
    type Output = u32;

    fn index(&self, at: u32) -> &u32 {
        &self.0[at as usize % 4]
    }
}

#[function]
impl IndexMut<u32> for Ring {
    fn index_mut(&mut self, at: u32) -> &mut u32 {
        &mut self.0[at as usize % 4]
    }
}

#[function]
impl Default for Ring {
    fn default() -> Self {
        Self([1, 2, 3, 4])
    }
}

#[function]
impl From<u32> for Ring {
    fn from(x: u32) -> Self {
        Self([x; 4])
    }
}

#[function]
impl TryFrom<i32> for Ring {
    type Error = i32;

    fn try_from(x: i32) -> Result<Self, i32> {
        u32::try_from(x).map(Self::from).map_err(|_| x)
    }
}

#[function]
impl Add for Ring {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|k| self.0[k] + other.0[k]))
    }
}

#[function]
impl Sub<&Ring> for &Ring {
    type Output = i64;

    fn sub(self, other: &Ring) -> i64 {
        i64::from(self[1]) - i64::from(other[1])
    }
}

#[function]
impl Mul<Ring> for u32 {
    type Output = Ring;

    fn mul(self, ring: Ring) -> Ring {
        Ring(ring.0.map(|each| each * self))
    }
}

#[function]
impl Sum for Ring {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(0.into(), Add::add)
    }
}

#[kernel_type]
struct Boxed<T> {
    inner: T,
}

#[function]
impl<T> Boxed<T> {
    fn new(inner: T) -> Self {
        Self { inner }
    }
}

#[function]
impl<T> Deref for Boxed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

#[function]
fn doubled<T: Add<Output = T> + Clone>(value: T) -> T {
    value.clone() + value
}

#[function]
fn made<T: Default + From<u32>>(x: u32) -> T {
    if x < 9 { T::default() } else { x.into() }
}

/// It is ordered by its last digit.
#[kernel_type]
#[derive(Clone, Copy, Eq)]
struct Digit(u32);

#[function]
impl PartialEq for Digit {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 10 == other.0 % 10
    }
}

#[function]
impl PartialOrd for Digit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[function]
impl Ord for Digit {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 % 10).cmp(&(other.0 % 10))
    }
}

#[kernel_type]
#[derive(PartialEq, PartialOrd)]
struct Labelled(Digit, u32);

#[kernel_type]
struct Bits(u32);

#[function]
impl Iterator for Bits {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let lowest = (self.0 != 0).then(|| self.0.trailing_zeros())?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

#[function]
impl IntoIterator for Span {
    type Item = u32;
    type IntoIter = std::ops::Range<u32>;

    fn into_iter(self) -> Self::IntoIter {
        self.0..self.1
    }
}

same_as_core! {
    fn own_traits(x) {
        [
            summarised(&[Span(x, x + 1), Span(20, 22)]),
            summarised(&[x as f32, 0.5]),
            Span::EMPTY.join(Span(x, x)).tripled().0,
            <f32 as Monoid>::tripled(x as f32),
            Monoid::summary(&Span(0, x)),
            (x.squared(), 1.5f32.squared()),
            [x, 4, 9][x as usize % 2..].mean(),
        ]
    }

    fn operators_and_conversions(x) {
        let ring = Ring::default();
        [
            ring[x],
            { let mut own = ring; own[x] += 5; own[x + 1] = 0; own.0 },
            (ring + x.into()).0,
            &ring - &Ring::from(x),
            (x * ring).0,
            doubled(ring).0,
            made::<Ring>(x).0,
            made::<u64>(x),
            Ring::try_from(x as i32 - 9).map(|ring| ring.0),
            (0..x % 4).map(Ring::from).sum::<Ring>().0,
            { let boxed = Boxed::new(Span(x, 1)); (boxed.0, Span::join(*boxed, Span(2, 3)).1) },
        ]
    }

    fn own_comparisons(x) {
        let (a, b) = (Digit(x), Digit(15));
        [
            (a == b, a != b),
            (a < b, a >= b),
            a.max(b).0,
            std::cmp::min(a, b).0,
            Some(a) == Some(b),
            [a, b] < [b, a],
            Labelled(a, x) <= Labelled(b, 30),
            [a, b, Digit(x / 2)].iter().max().map(|digit| digit.0),
            [a, Digit(3)].contains(&b),
            { let mut all = [a, b, Digit(x / 2)]; all.sort(); all.map(|digit| digit.0) },
        ]
    }

    fn own_iterators(x) {
        [
            drained(Bits(x)),
            Bits(x).map(|bit| bit * 2).sum::<u32>(),
            drained(Bits(x).zip(Bits(!x)).skip(1)),
            { let mut bits = Bits(x); (bits.next(), bits.nth(1), bits.count()) },
            { let mut sum = 0; for at in Span(x, 9) { sum += at; } sum },
            drained((0..3).flat_map(|k| Bits(x >> k))),
        ]
    }
}
