//! A value for every byte of an allocation, stored as runs.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

/// Runs of equal values. An array that is always used whole has one, and needs no heap.
pub(crate) struct RangeMap<V> {
    /// The value of each run but the last, by its end. A run starts where the one before it ends.
    earlier: BTreeMap<usize, V>,
    last: V,
    len: usize,
}

impl<V: Clone + Default + PartialEq> RangeMap<V> {
    pub(crate) fn new(len: usize) -> Self {
        Self { earlier: BTreeMap::new(), last: V::default(), len }
    }

    /// The values of the runs that overlap `range`.
    pub(crate) fn values(&self, range: &Range<usize>) -> impl Iterator<Item = &V> {
        let (mut reached, end) = (range.start, range.end);
        self.runs_from(range.start).map_while(move |(run_end, value)| {
            (std::mem::replace(&mut reached, run_end) < end).then_some(value)
        })
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = (Range<usize>, &V)> {
        let mut start = 0;
        self.runs_from(0).map(move |(end, value)| (std::mem::replace(&mut start, end)..end, value))
    }

    /// The end and the value of each run, from the one that holds `byte`.
    fn runs_from(&self, byte: usize) -> impl Iterator<Item = (usize, &V)> {
        let mut earlier = (!self.earlier.is_empty()).then(|| self.earlier.range(byte + 1..));
        let mut last = Some((self.len, &self.last));
        std::iter::from_fn(move || match earlier.as_mut().and_then(Iterator::next) {
            Some((end, value)) => Some((*end, value)),
            None => last.take(),
        })
    }

    /// Changes exactly the bytes in `range`, one run at a time.
    pub(crate) fn update(
        &mut self,
        range: &Range<usize>,
        change: impl FnMut(Range<usize>, &mut V),
    ) {
        if !range.is_empty() {
            self.split(range.start);
            self.split(range.end);
            self.update_runs(range, change);
        }
    }

    /// Changes the whole of every run that overlaps `range`.
    pub(crate) fn update_runs(
        &mut self,
        range: &Range<usize>,
        mut change: impl FnMut(Range<usize>, &mut V),
    ) {
        if range.is_empty() {
            return;
        } else if self.earlier.is_empty() {
            return change(0..self.len, &mut self.last);
        }
        let first = self.earlier.range(..=range.start).next_back().map_or(0, |(end, _)| *end);
        let earlier = self.earlier.range_mut(first + 1..).map(|(end, value)| (*end, value));
        let mut reached = first;
        for (end, value) in earlier.chain([(self.len, &mut self.last)]) {
            change(std::mem::replace(&mut reached, end)..end, value);
            if reached >= range.end {
                break;
            }
        }
        self.merge(first, reached);
    }

    #[inline]
    fn split(&mut self, byte: usize) {
        if 0 < byte && byte < self.len && !self.earlier.contains_key(&byte) {
            let value = self.earlier.range(byte..).next().map_or(&self.last, |(_, value)| value);
            self.earlier.insert(byte, value.clone());
        }
    }

    /// Removes each boundary from `first` to `last` that has equal values on its two sides.
    fn merge(&mut self, first: usize, last: usize) {
        let runs = || self.runs_from(first.saturating_sub(1));
        let pairs = runs().zip(runs().skip(1)).take_while(|((end, _), _)| *end <= last);
        let needless: SmallVec<[usize; 4]> = pairs
            .filter(|((_, left), (_, right))| left == right)
            .map(|((end, _), _)| end)
            .collect();
        needless.iter().for_each(|end| drop(self.earlier.remove(end)));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::RangeMap;

    proptest! {
        #[test]
        fn it_agrees_with_a_value_for_each_byte_and_keeps_no_needless_run(
            steps in prop::collection::vec((0..=24usize, 0..=24usize, 0..3u8, any::<bool>()), 0..30)
        ) {
            let (mut map, mut model) = (RangeMap::<u8>::new(24), [0u8; 24]);
            for (a, b, value, add) in steps {
                let range = a.min(b)..a.max(b);
                let change = |old: &mut u8| *old = if add { (*old + value) % 3 } else { value };
                map.update(&range, |_, old| change(old));
                model[range].iter_mut().for_each(change);

                let bytes: Vec<u8> = (0..24).flat_map(|i| map.values(&(i..i + 1)).next().copied()).collect();
                prop_assert_eq!(bytes, model);
                prop_assert_eq!(map.runs().count(), model.chunk_by(u8::eq).count());
            }
        }
    }
}
