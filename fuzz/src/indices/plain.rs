//! What the oracles of index kernels use, with the names of `usm`'s and none of their code.

#![allow(
    dead_code,
    unused_macros,
    unused_imports,
    reason = "a small set of seeds does not use it all"
)]

use std::any::Any;
pub(super) use std::cell::Cell;
use std::cell::OnceCell;
use std::future::poll_fn;
use std::ops::Index;
use std::task::Poll;

use super::store::Element;

/// A work-group's local memory, which its first member makes.
#[derive(Default)]
pub(crate) struct Tile(OnceCell<Box<dyn Any>>);

impl Tile {
    pub(super) fn cells<T: Element>(&self, len: usize) -> &[Cell<T>] {
        let tile = self.0.get_or_init(|| Box::new(vec![Cell::new(T::from_bits(0)); len]));
        tile.downcast_ref::<Vec<_>>().expect("a kernel has one tile")
    }
}

macro_rules! local {
    ($item:ident, [$ty:ty; $columns:literal]; $rows:literal) => {
        $item.tile.cells::<$ty>($rows * $columns).as_chunks::<$columns>().0
    };
    ($item:ident, $ty:ty; $len:literal) => {
        $item.tile.cells::<$ty>($len)
    };
}

pub(super) use local;

/// A work-item. Of each pair, it shows the last `D`.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a, const D: usize> {
    pub(super) id: [usize; 2],
    pub(super) size: [usize; 2],
    pub(super) group: [usize; 2],
    pub(super) tile: &'a Tile,
}

pub(super) type NdItem<'a, const D: usize> = Item<'a, D>;

impl<const D: usize> Item<'_, D> {
    fn each(value: impl Fn(usize) -> usize) -> [usize; D] {
        std::array::from_fn(|axis| value(axis + 2 - D))
    }

    pub(super) fn id(self) -> [usize; D] {
        Self::each(|axis| self.id[axis])
    }

    pub(super) fn size(self) -> [usize; D] {
        Self::each(|axis| self.size[axis])
    }

    pub(super) fn global_id(self) -> [usize; D] {
        self.id()
    }

    pub(super) fn global_size(self) -> [usize; D] {
        self.size()
    }

    pub(super) fn local_id(self) -> [usize; D] {
        Self::each(|axis| self.id[axis] % self.group[axis])
    }

    pub(super) fn local_size(self) -> [usize; D] {
        Self::each(|axis| self.group[axis])
    }

    pub(super) fn group_id(self) -> [usize; D] {
        Self::each(|axis| self.id[axis] / self.group[axis])
    }

    pub(super) fn group_count(self) -> [usize; D] {
        Self::each(|axis| self.size[axis].div_ceil(self.group[axis]))
    }

    /// A group's members are polled in turn, so one turn of each is a barrier.
    pub(super) async fn barrier(self) {
        let mut waited = false;
        let poll = |_: &mut std::task::Context<'_>| match std::mem::replace(&mut waited, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        };
        poll_fn(poll).await;
    }
}

pub(crate) struct Grid<'a, T, const D: usize> {
    pub(super) data: &'a [T],
    pub(super) shape: [usize; D],
}

impl<T> Grid<'_, T, 2> {
    pub(super) fn shape(&self) -> [usize; 2] {
        self.shape
    }
}

impl<T> Index<[usize; 2]> for Grid<'_, T, 2> {
    type Output = T;

    #[track_caller]
    fn index(&self, at: [usize; 2]) -> &T {
        for (index, extent) in at.into_iter().zip(self.shape) {
            assert!(
                index < extent,
                "grid index out of bounds: the extent is {extent} but the index is {index}"
            );
        }
        &self.data[at[0] * self.shape[1] + at[1]]
    }
}

pub(crate) struct Sum<'a, T>(pub(super) &'a [Cell<T>]);

impl Sum<'_, u32> {
    pub(super) fn add(&mut self, value: u32) {
        self.0[0].fetch_add(value);
    }
}

/// Atomics for a program with one thread.
pub(super) trait Atomics {
    fn fetch_add(&self, value: u32);

    fn fetch_sub(&self, value: u32) {
        self.fetch_add(value.wrapping_neg());
    }
}

impl Atomics for Cell<u32> {
    fn fetch_add(&self, value: u32) {
        self.set(self.get().wrapping_add(value));
    }
}
