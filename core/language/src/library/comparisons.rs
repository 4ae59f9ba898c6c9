//! `core::cmp`. The compiler compares what has no implementation of the user's part by part.

use std::cmp::Ordering;

use usm_macros::library;

#[library(core::cmp)]
trait PartialEq<Rhs: ?Sized> {
    fn eq(&self, other: &Rhs) -> bool;
    fn ne(&self, other: &Rhs) -> bool;
}

#[library(core::cmp)]
trait PartialOrd<Rhs: ?Sized> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;
    fn lt(&self, other: &Rhs) -> bool;
    fn le(&self, other: &Rhs) -> bool;
    fn gt(&self, other: &Rhs) -> bool;
    fn ge(&self, other: &Rhs) -> bool;
}

#[library(core::cmp)]
trait Ord {
    fn cmp(&self, other: &Self) -> Ordering;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn clamp(self, min: Self, max: Self) -> Self;
}

#[library]
impl Ordering {
    fn is_eq(self) -> bool {
        self as i32 == 0
    }

    fn is_ne(self) -> bool {
        self as i32 != 0
    }

    fn is_lt(self) -> bool {
        (self as i32) < 0
    }

    fn is_gt(self) -> bool {
        self as i32 > 0
    }

    fn is_le(self) -> bool {
        self as i32 <= 0
    }

    fn is_ge(self) -> bool {
        self as i32 >= 0
    }

    fn reverse(self) -> Ordering {
        0.cmp(&(self as i32))
    }

    fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}

#[library(core::cmp)]
fn min<T: Ord>(first: T, second: T) -> T {
    first.min(second)
}

#[library(core::cmp)]
fn max<T: Ord>(first: T, second: T) -> T {
    first.max(second)
}

#[library(core::cmp)]
fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(first: T, second: T, compare: F) -> T {
    if compare(&first, &second).is_le() { first } else { second }
}

#[library(core::cmp)]
fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(first: T, second: T, compare: F) -> T {
    if compare(&first, &second).is_gt() { first } else { second }
}

#[library(core::cmp)]
fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(first: T, second: T, mut key: F) -> T {
    if key(&second) < key(&first) { second } else { first }
}

#[library(core::cmp)]
fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(first: T, second: T, mut key: F) -> T {
    if key(&second) < key(&first) { first } else { second }
}
