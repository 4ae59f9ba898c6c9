//! The methods of slices, which arrays have too.

use std::ops::RangeBounds;
use std::slice::{
    ChunkBy, Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks, RChunksExact,
    RChunksMut, RSplit, SliceIndex, Split, SplitMut, SplitN, Windows,
};

use usm_macros::library;

use super::primitives::{counted, counted_with, element, piece, pretend, read, state};

/// A length for the pieces of a slice. After a fault it is still one that does no harm.
#[library]
fn width(size: usize) -> usize {
    assert!(size != 0, "the size of a chunk or a window must not be zero");
    size.max(1)
}

#[library]
impl<T> [T] {
    fn len(&self) -> usize;
    fn iter(&self) -> Iter<'_, T>;
    fn iter_mut(&mut self) -> IterMut<'_, T>;
    fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output>;
    fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output>;

    unsafe fn get_unchecked<I: SliceIndex<[T]>>(&self, index: I) -> &I::Output {
        &self[index]
    }

    unsafe fn get_unchecked_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> &mut I::Output {
        &mut self[index]
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }

    fn last(&self) -> Option<&T> {
        self.get(self.len() - 1)
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len() - 1)
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        if let [first, rest @ ..] = self { Some((first, rest)) } else { None }
    }

    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        pretend(self.split_first())
    }

    fn split_last(&self) -> Option<(&T, &[T])> {
        if let [rest @ .., last] = self { Some((last, rest)) } else { None }
    }

    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        pretend(self.split_last())
    }

    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        (&self[..middle], &self[middle..])
    }

    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        (&mut self[..middle], &mut self[middle..])
    }

    fn split_at_checked(&self, middle: usize) -> Option<(&[T], &[T])> {
        self.get(..middle).zip(self.get(middle..))
    }

    fn split_at_mut_checked(&mut self, middle: usize) -> Option<(&mut [T], &mut [T])> {
        pretend(self.split_at_checked(middle))
    }

    fn swap(&mut self, first: usize, second: usize) {
        std::mem::swap(&mut self[first], &mut self[second]);
    }

    fn reverse(&mut self) {
        for k in 0..self.len() / 2 {
            std::mem::swap(element(self, k), element(self, self.len() - 1 - k));
        }
    }

    fn rotate_left(&mut self, middle: usize) {
        self[..middle].reverse();
        self[middle..].reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len(), "a slice cannot be rotated by more than its length");
        self.rotate_left(self.len() - count);
    }

    fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        // As in `core`, the last element is the value itself.
        for k in 0..self.len() {
            *element(self, k) = if k + 1 < self.len() { value.clone() } else { read(&value) };
        }
    }

    fn fill_with<F: FnMut() -> T>(&mut self, mut make: F) {
        for place in self {
            *place = make();
        }
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy;

    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        assert!(self.len() == source.len(), "the source and the destination differ in length");
        for (place, value) in self.iter_mut().zip(source) {
            *place = T::clone(value);
        }
    }

    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "the two slices differ in length");
        for (first, second) in self.iter_mut().zip(other) {
            std::mem::swap(first, second);
        }
    }

    fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, start: usize)
    where
        T: Copy,
    {
        let range = pretend::<std::ops::Range<usize>, _>(source);
        let (source, ahead) = (&self[range], start > start_of(&range));
        let target = &mut self[start..][..source.len()];
        let len = source.len().min(target.len());
        for step in 0..len {
            let k = if ahead { len - 1 - step } else { step };
            *element(target, k) = *element(source, k);
        }
    }

    fn contains(&self, value: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|own| own == value)
    }

    fn starts_with(&self, start: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.get(..start.len()).is_some_and(|own| own == start)
    }

    fn ends_with(&self, end: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.get(self.len() - end.len()..).is_some_and(|own| own == end)
    }

    fn strip_prefix<P: ?Sized + AsRef<[T]>>(&self, start: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let start: &[T] = pretend(start);
        self.starts_with(start).then(|| &self[start.len()..])
    }

    fn strip_suffix<P: ?Sized + AsRef<[T]>>(&self, end: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let end: &[T] = pretend(end);
        self.ends_with(end).then(|| &self[..self.len() - end.len()])
    }

    fn windows(&self, size: usize) -> Windows<'_, T> {
        let (len, size) = (self.len(), width(size));
        counted(len >= size, len - size, move |k| piece(self, k, size))
    }

    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        let (len, size) = (self.len(), width(size));
        counted(len != 0, (len - 1) / size, move |k| {
            piece(self, k * size, size.min(len - k * size))
        })
    }

    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        pretend(self.chunks(size))
    }

    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        let (len, size) = (self.len(), width(size));
        let rest = piece(self, len - len % size, len % size);
        counted_with(len >= size, len / size - 1, move |k| piece(self, k * size, size), rest)
    }

    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        pretend(self.chunks_exact(size))
    }

    fn rchunks(&self, size: usize) -> RChunks<'_, T> {
        let (len, size) = (self.len(), width(size));
        counted(len != 0, (len - 1) / size, move |k| {
            let end = len - k * size;
            piece(self, end.saturating_sub(size), size.min(end))
        })
    }

    fn rchunks_mut(&mut self, size: usize) -> RChunksMut<'_, T> {
        pretend(self.rchunks(size))
    }

    fn rchunks_exact(&self, size: usize) -> RChunksExact<'_, T> {
        let (len, size) = (self.len(), width(size));
        let rest = piece(self, 0, len % size);
        counted_with(
            len >= size,
            len / size - 1,
            move |k| piece(self, len - (k + 1) * size, size),
            rest,
        )
    }

    fn split<F: FnMut(&T) -> bool>(&self, separates: F) -> Split<'_, T, F> {
        super::primitives::adaptor(
            (Some(self), separates),
            |(rest, separates), body, back| {
                while let Some(all) = rest.take() {
                    let mut each = all.iter();
                    let found =
                        if back { each.rposition(separates) } else { each.position(separates) };
                    let own = found.map_or(all, |at| {
                        let (before, after) = (&all[..at], &all[at + 1..]);
                        *rest = Some(if back { before } else { after });
                        if back { after } else { before }
                    });
                    super::primitives::give(body, own);
                }
            },
            |_| 0,
        )
    }

    fn split_mut<F: FnMut(&T) -> bool>(&mut self, separates: F) -> SplitMut<'_, T, F> {
        pretend(self.split(separates))
    }

    fn rsplit<F: FnMut(&T) -> bool>(&self, separates: F) -> RSplit<'_, T, F> {
        pretend(self.split(separates).rev())
    }

    fn splitn<F: FnMut(&T) -> bool>(&self, count: usize, mut separates: F) -> SplitN<'_, T, F> {
        let mut cuts = count.saturating_sub(1);
        let is_cut = move |element: &T| {
            let is_cut = cuts > 0 && separates(element);
            cuts -= usize::from(is_cut);
            is_cut
        };
        pretend(self.split(is_cut).take(count))
    }

    fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, together: F) -> ChunkBy<'_, T, F> {
        super::primitives::adaptor(
            (self, together),
            |(rest, together), body, back| {
                while !rest.is_empty() {
                    let pairs = super::primitives::directed(rest.windows(2), back);
                    let len = 1 + pairs.take_while(|pair| together(&pair[0], &pair[1])).count();
                    let (before, after) = rest.split_at(if back { rest.len() - len } else { len });
                    *rest = if back { before } else { after };
                    super::primitives::give(body, if back { after } else { before });
                }
            },
            |_| 0,
        )
    }
}

/// Where a range of any kind starts.
#[library]
fn start_of<R>(range: &R) -> usize;

macro_rules! remainders {
    ($($chunks:ident::$method:ident($($this:tt)*) -> $result:ty, $it:expr;)*) => {$(
        #[library]
        impl<'a, T: 'a> $chunks<'a, T> {
            fn $method($($this)*) -> $result {
                read(state::<$result, _>($it))
            }
        }
    )*};
}

remainders! {
    ChunksExact::remainder(&self) -> &'a [T], self;
    RChunksExact::remainder(&self) -> &'a [T], self;
    ChunksExactMut::into_remainder(self) -> &'a mut [T], &self;
}
