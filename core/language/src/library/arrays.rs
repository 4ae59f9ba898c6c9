//! The methods that only arrays have, and those of slices that give arrays.

use usm_macros::library;

use super::primitives::{array_of, element, grouped, piece, pretend, read};

#[library]
impl<T, const N: usize> [T; N] {
    fn map<F: FnMut(T) -> U, U>(self, mut change: F) -> [U; N] {
        array_of(N, |k| change(read(element(&self, k))))
    }

    fn each_ref(&self) -> [&T; N] {
        array_of(N, |k| element(self, k))
    }

    fn each_mut(&mut self) -> [&mut T; N] {
        array_of(N, |k| element(self, k))
    }

    fn as_slice(&self) -> &[T] {
        self
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
}

#[library(core::array)]
fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(element: F) -> [T; N] {
    array_of(N, element)
}

#[library(core::array)]
fn repeat<T: Clone, const N: usize>(value: T) -> [T; N] {
    array_of(N, |_| value.clone())
}

#[library(core::slice)]
fn from_ref<T>(value: &T) -> &[T];

#[library(core::slice)]
fn from_mut<T>(value: &mut T) -> &mut [T];

/// The array that starts there, if the slice has room for it.
#[library]
fn chunk<'a, T: 'a, const N: usize>(slice: &[T], start: usize) -> Option<&'a mut [T; N]> {
    if slice.len() >= N { Some(element(grouped(piece(slice, start, N), N, 1), 0)) } else { None }
}

#[library]
impl<T> [T] {
    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        pretend(chunk::<T, N>(self, 0))
    }

    fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        chunk(self, 0)
    }

    fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        pretend(chunk::<T, N>(self, self.len() - N))
    }

    fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        chunk(self, self.len() - N)
    }

    fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        Some((self.first_chunk()?, piece(self, N, self.len() - N)))
    }

    fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        let last = self.last_chunk()?;
        Some((piece(self, 0, self.len() - N), last))
    }

    fn as_array<const N: usize>(&self) -> Option<&[T; N]> {
        if self.len() == N { self.first_chunk() } else { None }
    }

    fn as_mut_array<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        if self.len() == N { self.first_chunk_mut() } else { None }
    }

    fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        let whole = self.len() / N;
        (grouped(self, N, whole), piece(self, whole * N, self.len() % N))
    }

    fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        pretend(self.as_chunks::<N>())
    }

    fn array_windows<const N: usize>(&self) -> std::slice::ArrayWindows<'_, T, N> {
        let len = self.len();
        super::primitives::counted(len >= N, len - N, move |k| {
            element(grouped::<T, N>(piece(self, k, N), N, 1), 0)
        })
    }
}

#[library]
impl<T, const N: usize> [[T; N]] {
    fn as_flattened(&self) -> &[T];
    fn as_flattened_mut(&mut self) -> &mut [T];
}
