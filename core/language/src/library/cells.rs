//! The methods of cells, atomics and pointers.

use std::sync::atomic::Ordering;

use usm_macros::library;

use super::primitives::{pretend, read};
use crate::twin::generated::{Owner, infer, value};
use crate::types::{AtomicNumber, AtomicRef, Cell, Data, Int, Ptr, Scope};

macro_rules! cells {
    ([$($generics:tt)*] $held:ty) => {
        #[library]
        impl<$($generics)*> Cell<$held> {
            fn get(&self) -> $held;
            fn set(&self, value: $held);

            fn replace(&self, value: $held) -> $held {
                let old = self.get();
                self.set(value);
                old
            }

            fn update(&self, change: impl FnOnce($held) -> $held) {
                self.set(change(self.get()));
            }
        }
    };
}

cells!([T: Data] T);
cells!([] bool);

#[library]
impl<T: Data> Cell<T> {
    fn __bytes(&self) -> &[Cell<u8>];
}

#[library]
impl<T: Data + Default> Cell<T> {
    fn take(&self) -> T {
        self.replace(T::default())
    }
}

#[library]
impl<T: Data, const N: usize> Cell<[T; N]> {
    fn as_array_of_cells(&self) -> &[Cell<T>; N];
}

#[library]
impl Cell<u8> {
    fn view<T: Data>(bytes: &[Cell<u8>]) -> &[Cell<T>];
}

impl Cell<u8> {
    /// Tells the twin of a call of `Cell::view` which cell that is.
    #[doc(hidden)]
    #[expect(non_snake_case, reason = "the macros ask for this name")]
    pub fn __usm_path_Cell_view(_: impl Sized, _: impl Sized) -> Owner<Self> {
        value(infer())
    }
}

macro_rules! atomics {
    ($bound:path: $($name:ident($($argument:ident),*) -> $result:ty;)*) => {
        #[library]
        impl<T: AtomicNumber + $bound> Cell<T> {
            $(fn $name(&self, $($argument: T),*) -> $result;)*
        }

        #[library]
        impl<'a, T: AtomicNumber + $bound> AtomicRef<'a, T> {
            $(fn $name(self, $($argument: T),*) -> $result;)*
        }
    };
}

atomics! { Data:
    fetch_add(value) -> T; fetch_sub(value) -> T; fetch_min(value) -> T; fetch_max(value) -> T;
    swap(value) -> T; compare_exchange(current, new) -> Result<T, T>;
}

atomics!(Int: fetch_and(value) -> T; fetch_or(value) -> T; fetch_xor(value) -> T; fetch_nand(value) -> T;);

#[library]
impl<T: AtomicNumber> Cell<T> {
    fn atomic(&self, order: Ordering, scope: Scope) -> AtomicRef<'_, T>;
}

#[library]
impl<'a, T: AtomicNumber> AtomicRef<'a, T> {
    fn load(self) -> T;
    fn store(self, value: T);
}

#[library]
impl<T> Ptr<T> {
    fn addr(self) -> usize;
    fn is_null(self) -> bool;
    fn add(self, count: usize) -> Ptr<T>;
}

#[library]
impl<T: Data> Ptr<T> {
    unsafe fn as_cell<'a>(self) -> &'a Cell<T>;
    unsafe fn read(self) -> T;
    unsafe fn write(self, value: T);
}

/// The field of a cell of `core`, which only one work-item has.
struct Private<T> {
    value: T,
}

#[library]
fn inside<'a, T: 'a>(cell: &std::cell::Cell<T>) -> &'a mut T {
    let cell: &mut Private<T> = pretend(cell);
    &mut cell.value
}

#[library]
impl<T> std::cell::Cell<T> {
    fn new(value: T) -> std::cell::Cell<T>;

    fn get(&self) -> T
    where
        T: Copy,
    {
        *inside(self)
    }

    fn set(&self, value: T) {
        *inside(self) = value;
    }

    fn replace(&self, value: T) -> T {
        std::mem::replace(inside(self), value)
    }

    fn take(&self) -> T
    where
        T: Default,
    {
        std::mem::take(inside(self))
    }

    fn update(&self, change: impl FnOnce(T) -> T)
    where
        T: Copy,
    {
        self.set(change(self.get()));
    }

    fn swap(&self, other: &std::cell::Cell<T>) {
        std::mem::swap(inside(self), inside(other));
    }

    fn get_mut(&mut self) -> &mut T {
        inside(self)
    }

    fn into_inner(self) -> T {
        read(inside(&self))
    }
}
