//! A long array that takes memory only where it has been written.

#![forbid(unsafe_code)]

/// The elements of a page.
const PAGE: usize = 64;

type Page<T> = Option<Box<[T; PAGE]>>;

/// An element has the default until it is written.
#[derive(Default)]
pub(super) struct Paged<T>(Vec<Page<T>>);

impl<T: Copy + Default> Paged<T> {
    /// An element, if its page has been written.
    #[inline(always)]
    pub(super) fn find(&mut self, index: usize) -> Option<&mut T> {
        Some(&mut self.0.get_mut(index / PAGE)?.as_mut()?[index % PAGE])
    }

    #[cold]
    pub(super) fn make(&mut self, index: usize) -> &mut T {
        if self.0.len() <= index / PAGE {
            self.0.resize(index / PAGE + 1, None);
        }
        &mut self.0[index / PAGE].get_or_insert_with(|| Box::new([T::default(); PAGE]))
            [index % PAGE]
    }

    /// Each index whose page has been written both here and in `other`, with the two elements.
    pub(super) fn overlap<'a, U: Copy>(
        &'a self,
        other: &'a Paged<U>,
    ) -> impl Iterator<Item = (usize, T, U)> + 'a {
        let pages = self.0.iter().zip(&other.0).enumerate();
        let shared =
            pages.filter_map(|(page, (own, other))| Some((page, own.as_ref()?, other.as_ref()?)));
        shared.flat_map(|(page, own, other)| {
            (0..PAGE).map(move |at| (page * PAGE + at, own[at], other[at]))
        })
    }

    /// Takes over the elements of `other` that count.
    pub(super) fn absorb(&mut self, other: Self, counts: impl Fn(&T) -> bool) {
        self.0.resize(self.0.len().max(other.0.len()), None);
        for (own, other) in self.0.iter_mut().zip(other.0) {
            match (own, other) {
                (Some(own), Some(other)) => {
                    let pairs = own.iter_mut().zip(other.iter());
                    pairs.filter(|(_, other)| counts(other)).for_each(|(own, other)| *own = *other);
                }
                (own @ None, other) => *own = other,
                (Some(_), None) => {}
            }
        }
    }

    /// Repeats each element that counts so many times.
    pub(super) fn stretch(&mut self, times: usize, counts: impl Fn(&T) -> bool) {
        for (page, elements) in std::mem::take(&mut self.0).into_iter().enumerate() {
            let elements = elements.iter().flat_map(|own| own.iter());
            for (index, element) in (page * PAGE..).zip(elements).filter(|(_, own)| counts(own)) {
                (index * times..(index + 1) * times).for_each(|at| *self.make(at) = *element);
            }
        }
    }
}
