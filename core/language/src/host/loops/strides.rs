//! The rounds of a loop such as `(id..len).step_by(size)`, which the members take together.
//!
//! In each round all are at one *offset* from their own starts, so neighbours use neighbouring elements.

use std::ops::Range;

use crate::types::{Int, Number};

/// How far the members' ranges reach from their starts.
#[derive(Clone, Copy)]
pub struct Rounds {
    shortest: usize,
    longest: usize,
}

#[inline(always)]
fn len<T: Int>(range: &Range<T>) -> usize {
    let len = usize::cast(range.end).wrapping_sub(usize::cast(range.start));
    if range.start < range.end { len } else { 0 }
}

impl Rounds {
    /// Those of no member.
    pub const NONE: Self = Self { shortest: usize::MAX, longest: 0 };

    /// Takes in a member's range.
    #[inline(always)]
    pub fn note<T: Int>(&mut self, range: &Range<T>) {
        *self =
            Self { shortest: self.shortest.min(len(range)), longest: self.longest.max(len(range)) };
    }

    /// The offsets that some member reaches.
    #[inline(always)]
    pub fn offsets(self) -> Range<usize> {
        0..self.longest
    }

    /// A member's counter at an offset, unless its range has ended.
    #[inline(always)]
    pub fn at<T: Int>(self, range: &Range<T>, offset: usize) -> Option<T> {
        if offset < self.shortest || offset < len(range) {
            Some(range.start.wrapping_add(T::cast(offset)))
        } else {
            None
        }
    }
}
