//! The contents of an array, whatever the type of its elements.

#![allow(dead_code, reason = "a small set of seeds does not use it all")]

use std::any::Any;
use std::cell::Cell;

use usm::Vec4;

/// Makes an array with an element for each number.
pub(super) type Make = fn(&[u64]) -> Box<dyn Store>;

pub(super) fn make<T: Element>(numbers: &[u64]) -> Box<dyn Store> {
    Box::new(numbers.iter().map(|&bits| T::from_bits(bits)).collect::<Vec<_>>())
}

pub(super) trait Element: Copy + 'static {
    fn from_bits(bits: u64) -> Self;

    fn append_to(self, bytes: &mut Vec<u8>);
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Element for $ty {
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }

            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_ne_bytes());
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i32 i64);

impl<T: Element> Element for Vec4<T> {
    fn from_bits(bits: u64) -> Self {
        let [x, y, z, w] = [0, 8, 16, 24].map(|shift| T::from_bits(bits >> shift));
        Self { x, y, z, w }
    }

    fn append_to(self, bytes: &mut Vec<u8>) {
        [self.x, self.y, self.z, self.w].into_iter().for_each(|part| part.append_to(bytes));
    }
}

/// A `Vec<T>`, or a `Vec<Cell<T>>`.
pub(super) trait Store: Any {
    /// The alignment of an element.
    fn alignment(&self) -> usize;

    /// A copy of the first `len` elements, perhaps as cells.
    fn prefix(&self, len: usize, as_cells: bool) -> Box<dyn Store>;

    fn bytes(&self) -> Vec<u8>;
}

impl<T: Element> Store for Vec<T> {
    fn alignment(&self) -> usize {
        align_of::<T>()
    }

    fn prefix(&self, len: usize, as_cells: bool) -> Box<dyn Store> {
        match as_cells {
            true => Box::new(self[..len].iter().copied().map(Cell::new).collect::<Vec<_>>()),
            false => Box::new(self[..len].to_vec()),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.iter().for_each(|element| element.append_to(&mut bytes));
        bytes
    }
}

impl<T: Element> Store for Vec<Cell<T>> {
    fn alignment(&self) -> usize {
        align_of::<T>()
    }

    fn prefix(&self, len: usize, as_cells: bool) -> Box<dyn Store> {
        self.iter().map(Cell::get).collect::<Vec<_>>().prefix(len, as_cells)
    }

    fn bytes(&self) -> Vec<u8> {
        self.iter().map(Cell::get).collect::<Vec<_>>().bytes()
    }
}
