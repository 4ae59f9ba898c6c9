//! The enums, traits and iterators that every random kernel can use. The oracle has a copy of this file
//! without the lines that mark them.

#![allow(dead_code, reason = "a small set of seeds does not use them all")]

use std::ops::{Index, IndexMut};

use usm::prelude::*;

use crate::inputs::GROUP;

/// An enum with payloads of each kind.
#[kernel_type]
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Choice<T> {
    #[default]
    Neither,
    One(T),
    Both {
        first: T,
        is_swapped: bool,
        second: T,
    },
}

#[function]
impl<T> Choice<T> {
    pub(crate) fn of(way: u8, first: T, second: T) -> Self {
        match way % 4 {
            0 => Self::default(),
            1 => Self::One(first),
            way => Self::Both { first, is_swapped: way == 3, second },
        }
    }

    pub(crate) fn front(self) -> Option<T> {
        match self {
            Self::One(front)
            | Self::Both { first: front, is_swapped: false, .. }
            | Self::Both { second: front, .. } => Some(front),
            Self::Neither => None,
        }
    }
}

/// An enum with discriminants.
#[kernel_type]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grade {
    High = 40,
    Low = -3,
    Middle,
}

#[function]
impl From<u8> for Grade {
    fn from(x: u8) -> Self {
        [Self::Low, Self::Middle, Self::High][usize::from(x % 3)]
    }
}

/// A struct that no array could hold.
#[kernel_type]
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Padded<T> {
    pub(crate) flag: bool,
    pub(crate) value: T,
    pub(crate) count: u64,
}

/// A slice whose indices wrap round.
#[kernel_type]
pub(crate) struct Ring<'a, T>(pub(crate) &'a mut [T]);

#[function]
impl<T> Index<u32> for Ring<'_, T> {
    type Output = T;

    fn index(&self, at: u32) -> &T {
        &self.0[at as usize % self.0.len()]
    }
}

#[function]
impl<T> IndexMut<u32> for Ring<'_, T> {
    fn index_mut(&mut self, at: u32) -> &mut T {
        &mut self.0[at as usize % self.0.len()]
    }
}

/// The positions of the bits that are set.
#[kernel_type]
pub(crate) struct Bits(pub(crate) u8);

#[function]
impl Iterator for Bits {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let lowest = (self.0 != 0).then(|| self.0.trailing_zeros())?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

/// An extension of the integers.
#[function]
pub(crate) trait Mix: Copy {
    const SALT: Self;

    fn mix(self, other: Self) -> Self;

    fn salted(self) -> Self {
        self.mix(Self::SALT)
    }
}

#[function]
impl<T: Int> Mix for T {
    const SALT: Self = T::MAX;

    fn mix(self, other: Self) -> Self {
        self.rotate_left(3) ^ other
    }
}

#[function]
pub(crate) fn mixed<T: Mix>(all: impl IntoIterator<Item = T>) -> T {
    all.into_iter().fold(T::SALT, T::mix)
}

#[function]
pub(crate) fn twice<T>(value: T, mut change: impl FnMut(T) -> T) -> T {
    let once = change(value);
    change(once)
}

#[function]
pub(crate) fn later<T>(make: impl FnOnce() -> T) -> T {
    make()
}

pub(crate) static SQUARES: [u8; 11] = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100];
pub(crate) const ODD: &[i16] = &[-7, 3, 301];

/// The value of the member `from`, through local memory of the function's own.
#[function]
pub(crate) async fn passed(item: NdItem, value: i32, from: usize) -> i32 {
    let slots = local![i32; GROUP];
    slots[item.local_id()[0]].set(value);
    item.barrier().await;
    let found = slots[from % GROUP].get();
    item.barrier().await;
    found
}
