//! The types and functions that every random kernel can use. The oracle has a copy of this
//! file without the lines that mark functions.

#![allow(dead_code, reason = "a small set of seeds does not use them all")]

use std::ops::{Add, AddAssign, Mul, Neg, SubAssign};

use usm::prelude::*;

/// A tuple struct with operators.
#[derive(Clone, Copy, Data)]
#[repr(C)]
pub(crate) struct Fixed(pub(crate) i32);

#[function]
impl Add for Fixed {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

#[function]
impl Mul<i32> for Fixed {
    type Output = Self;

    fn mul(self, other: i32) -> Self {
        Self(((self.0 as i64 * other as i64) >> 4) as i32)
    }
}

#[function]
impl Neg for Fixed {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

#[function]
impl AddAssign for Fixed {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[function]
impl SubAssign for Fixed {
    fn sub_assign(&mut self, other: Self) {
        *self += -other;
    }
}

/// It ignores the lowest bit, so comparing the fields instead gives another answer.
#[function]
impl PartialEq for Fixed {
    fn eq(&self, other: &Self) -> bool {
        self.0 >> 1 == other.0 >> 1
    }
}

/// A struct with methods.
#[derive(Clone, Copy, Data)]
#[repr(C)]
pub(crate) struct Record {
    pub(crate) weight: f32,
    pub(crate) tags: [u16; 2],
    pub(crate) offset: Fixed,
}

#[function]
impl Record {
    pub(crate) fn shifted(&self, by: u16) -> Fixed {
        self.offset + Fixed(i32::from(self.tags[0] ^ by))
    }

    pub(crate) fn heavier(self, other: Self) -> Self {
        if other.weight > self.weight { other } else { self }
    }

    pub(crate) fn retag(&mut self, tag: u16) {
        self.tags = [self.tags[1], tag];
    }
}

#[function]
impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.tags == other.tags || self.offset == other.offset
    }
}

/// Adds a value to the hash. For each value, no two old hashes give the same new one.
#[function]
pub(crate) fn note<T: Int>(hash: &mut u64, value: T) {
    let product = (*hash ^ u64::cast(value)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    *hash = product ^ (product >> 29);
}

#[function]
pub(crate) fn note_f16(hash: &mut u64, value: f16) {
    note(hash, if value.is_nan() { u16::MAX } else { value.to_bits() });
}

#[function]
pub(crate) fn note_f32(hash: &mut u64, value: f32) {
    note(hash, if value.is_nan() { u32::MAX } else { value.to_bits() });
}

#[function]
pub(crate) fn note_f64(hash: &mut u64, value: f64) {
    note(hash, if value.is_nan() { u64::MAX } else { value.to_bits() });
}

/// The value, unless it is a NaN, whose sign and payload are unspecified.
#[function]
pub(crate) fn number<T: Float>(value: T) -> T {
    if value.is_nan() { T::EPSILON } else { value }
}

#[function]
pub(crate) fn horner<T: Number, const N: usize>(coefficients: [T; N], x: T) -> T {
    let mut sum = T::ZERO;
    for coefficient in coefficients {
        sum = sum * x + coefficient;
    }
    sum
}

#[function]
pub(crate) fn scramble<T: Int>(value: T, by: u32) -> T {
    value.rotate_left(by) ^ (!value >> (T::BITS / 2))
}

#[function]
pub(crate) fn reversed<T: Data, const N: usize>(mut array: [T; N]) -> [T; N] {
    for index in 0..N / 2 {
        array.swap(index, N - 1 - index);
    }
    array
}

#[function]
pub(crate) fn replace<T: Data>(place: &mut T, new: T) -> T {
    let old = *place;
    *place = new;
    old
}

#[function]
pub(crate) fn either<'a, T: Data>(first: bool, a: &'a T, b: &'a T) -> &'a T {
    if first { a } else { b }
}

#[function]
pub(crate) fn either_mut<'a, T: Data>(first: bool, a: &'a mut T, b: &'a mut T) -> &'a mut T {
    if first { a } else { b }
}

/// Has the names of built-in methods. It is always in scope, and on a number the built-in ones win.
pub(crate) trait Rivals: Sized {
    fn count_ones(&self) -> u32 {
        unreachable!()
    }

    fn swap_bytes(self) -> Self {
        unreachable!()
    }

    fn wrapping_neg(&mut self) -> Self {
        unreachable!()
    }
}

macro_rules! rivals {
    ($($ty:ty)*) => { $(impl Rivals for $ty {})* };
}

rivals!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
