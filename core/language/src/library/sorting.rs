//! Sorting and searching in slices.
//!
//! Every sort is by insertion, which suits the short arrays of one work-item. It is stable, as `core`'s
//! unstable sorts are for up to 20 elements.

use std::cmp::Ordering;

use usm_macros::library;

use super::primitives::element;

#[library]
fn insertion_sort<T>(slice: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    for end in 1..slice.len() {
        for k in (0..end).rev() {
            if !is_less(element(slice, k + 1), element(slice, k)) {
                break;
            }
            std::mem::swap(element(slice, k), element(slice, k + 1));
        }
    }
}

macro_rules! sorts {
    ($($plain:ident $by:ident $by_key:ident;)*) => {$(
        #[library]
        impl<T> [T] {
            fn $plain(&mut self)
            where
                T: Ord,
            {
                insertion_sort(self, |a, b| a < b);
            }

            fn $by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
                insertion_sort(self, |a, b| compare(a, b).is_lt());
            }

            fn $by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
                insertion_sort(self, |a, b| key(a) < key(b));
            }
        }
    )*};
}

sorts! {
    sort sort_by sort_by_key;
    sort_unstable sort_unstable_by sort_unstable_by_key;
}

#[library]
impl<T> [T] {
    fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        self.select_nth_unstable_by(index, |a, b| Ord::cmp(a, b))
    }

    fn select_nth_unstable_by<F: FnMut(&T, &T) -> Ordering>(
        &mut self,
        index: usize,
        compare: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.sort_unstable_by(compare);
        (&mut self[..index], &mut self[index], &mut self[index + 1..])
    }

    fn select_nth_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(
        &mut self,
        index: usize,
        mut key: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.select_nth_unstable_by(index, |a, b| Ord::cmp(&key(a), &key(b)))
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.iter().is_sorted()
    }

    fn is_sorted_by<'a, F: FnMut(&'a T, &'a T) -> bool>(&'a self, mut in_order: F) -> bool
    where
        T: 'a,
    {
        self.iter().is_sorted_by(|a, b| in_order(a, b))
    }

    fn is_sorted_by_key<'a, F: FnMut(&'a T) -> K, K: PartialOrd>(&'a self, key: F) -> bool
    where
        T: 'a,
    {
        self.iter().is_sorted_by_key(key)
    }

    fn binary_search(&self, value: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|own| Ord::cmp(own, value))
    }

    /// Of several equal elements it finds the last, as `core` does.
    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(
        &'a self,
        mut compare: F,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        // It looks where `core` does, but never twice in one place: on a GPU each look is a scattered load.
        let (mut low, mut high, mut span) = (0, self.len(), self.len());
        let mut order = Ordering::Greater;
        while span > 1 {
            let middle = low + span / 2;
            span -= span / 2;
            if middle < high {
                match compare(element(self, middle)) {
                    Ordering::Greater => high = middle,
                    found => (low, order) = (middle, found),
                }
            }
        }
        if low == 0 && high > 0 {
            order = compare(element(self, 0));
        }
        if order.is_eq() { Ok(low) } else { Err(low + usize::from(order.is_lt())) }
    }

    fn binary_search_by_key<'a, B: Ord, F: FnMut(&'a T) -> B>(
        &'a self,
        value: &B,
        mut key: F,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        self.binary_search_by(|own| Ord::cmp(&key(own), value))
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        let found =
            self.binary_search_by(
                |own| if is_before(own) { Ordering::Less } else { Ordering::Greater },
            );
        found.unwrap_or_else(|position| position)
    }
}
