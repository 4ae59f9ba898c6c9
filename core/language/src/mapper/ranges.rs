//! The lists that mappers add to, and the walk that flattens a structure.

use std::any::TypeId;
use std::fmt;

use super::Mapper;
use crate::types::{Data, as_bytes};

/// What a range holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// The type, with any levels of array taken off.
    innermost: TypeId,
    /// The size of each element of a slice. A value on its own has none.
    size: Option<usize>,
    /// The alignment.
    pub alignment: usize,
}

impl Element {
    /// Describes the elements of a `[T]`.
    pub fn of<T: Data>() -> Self {
        flatten::<[T]>(&[]).first().map_or(Self::new::<T>(None), |range| range.element)
    }

    fn new<T: Data>(size: Option<usize>) -> Self {
        Self { innermost: TypeId::of::<T>(), size, alignment: align_of::<T>() }
    }
}

/// One range of plain data.
#[derive(Debug)]
pub struct Listed<B> {
    /// Its bytes, which may be none.
    pub bytes: B,
    /// What they hold.
    pub element: Element,
}

enum Step<B, M> {
    Range(Listed<B>),
    /// A part that has yet to be listed.
    Part(M),
}

fn as_bytes_mut<T: Data>(data: &mut [T]) -> &mut [u8] {
    const { T::__VALID };
    // SAFETY: `Data` has no padding, and any bytes are a valid value of it.
    unsafe { std::slice::from_raw_parts_mut(data.as_mut_ptr().cast(), size_of_val(data)) }
}

macro_rules! lists {
    ($($doc:literal $name:ident, $flatten:ident, $list:ident, $bytes:ident $(, $mut:tt)?;)*) => {$(
        #[doc = $doc]
        pub struct $name<'a>(Vec<Step<&'a $($mut)? [u8], &'a $($mut)? dyn Mapper>>);

        impl<'a> $name<'a> {
            /// Adds all the plain data in one part of the structure.
            pub fn add(&mut self, part: &'a $($mut)? (impl Mapper + ?Sized)) {
                part.$list(self);
            }

            /// As `add`, from the walk's own loop, so that recursive types use no stack.
            pub(super) fn defer(&mut self, part: &'a $($mut)? dyn Mapper) {
                self.0.push(Step::Part(part));
            }

            #[doc(hidden)]
            pub fn __data<T: Data>(&mut self, data: &'a $($mut)? [T], size: Option<usize>) {
                let element = Element::new::<T>(size);
                self.0.push(Step::Range(Listed { bytes: $bytes(data), element }));
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }

        /// Every range of a structure, in the order of a depth-first walk.
        pub fn $flatten<M: Mapper + ?Sized>(root: &$($mut)? M) -> Vec<Listed<&$($mut)? [u8]>> {
            let (mut ahead, mut found) = ($name(Vec::new()), Vec::new());
            ahead.add(root);
            ahead.0.reverse();
            while let Some(step) = ahead.0.pop() {
                match step {
                    Step::Range(range) => found.push(range),
                    Step::Part(part) => {
                        let first = ahead.0.len();
                        part.$list(&mut ahead);
                        ahead.0[first..].reverse();
                    }
                }
            }
            found
        }
    )*};
}

lists! {
    "The list to which [`Mapper::list_ranges`] adds the parts of a structure, to be read."
        Ranges, flatten, list_ranges, as_bytes;
    "The list to which [`Mapper::list_ranges_mut`] adds the parts of a structure, to be written."
        RangesMut, flatten_mut, list_ranges_mut, as_bytes_mut, mut;
}
