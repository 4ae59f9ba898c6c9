//! A value for every byte of an allocation, stored as runs.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

/// Runs of equal values. An array that is always used whole has one, and needs no heap.
pub(crate) struct RangeMap<V> {
    /// Each run's end and value. A run starts where the one before it ends.
    runs: SmallVec<[(usize, V); 1]>,
}

impl<V: Clone + Default + PartialEq> RangeMap<V> {
    pub(crate) fn new(len: usize) -> Self {
        Self { runs: smallvec![(len, V::default())] }
    }

    /// The values of the runs that overlap `range`.
    pub(crate) fn values(&self, range: &Range<usize>) -> impl Iterator<Item = &V> {
        self.runs[self.overlapping(range)].iter().map(|(_, value)| value)
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = (Range<usize>, &V)> {
        self.runs.iter().enumerate().map(|(run, (end, value))| (self.start_of(run)..*end, value))
    }

    /// Changes exactly the bytes in `range`, one run at a time.
    pub(crate) fn update(
        &mut self,
        range: &Range<usize>,
        mut change: impl FnMut(Range<usize>, &mut V),
    ) {
        if let [(len, only)] = &mut self.runs[..]
            && *range == (0..*len)
            && *len > 0
        {
            change(range.clone(), only);
        } else if !range.is_empty() {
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
        if let ([(len, only)], false) = (&mut self.runs[..], range.is_empty()) {
            return change(0..*len, only);
        }
        let runs = self.overlapping(range);
        for i in runs.clone() {
            let bytes = self.start_of(i)..self.runs[i].0;
            change(bytes, &mut self.runs[i].1);
        }
        self.merge(runs.start.saturating_sub(1)..self.runs.len().min(runs.end + 1));
    }

    fn start_of(&self, run: usize) -> usize {
        run.checked_sub(1).map_or(0, |before| self.runs[before].0)
    }

    fn run_at(&self, byte: usize) -> usize {
        self.runs.partition_point(|(end, _)| *end <= byte)
    }

    fn overlapping(&self, range: &Range<usize>) -> Range<usize> {
        if range.is_empty() {
            0..0
        } else if self.runs.len() == 1 {
            0..1
        } else {
            self.run_at(range.start)..self.run_at(range.end - 1) + 1
        }
    }

    fn split(&mut self, byte: usize) {
        let run = self.run_at(byte);
        if run < self.runs.len() && self.start_of(run) < byte {
            self.runs.insert(run, (byte, self.runs[run].1.clone()));
        }
    }

    fn merge(&mut self, runs: Range<usize>) {
        let mut last = runs.start;
        for next in runs.start + 1..runs.end {
            if self.runs[last].1 != self.runs[next].1 {
                last += 1;
            }
            self.runs.swap(last, next);
        }
        if last + 1 < runs.end {
            self.runs.drain(last + 1..runs.end);
        }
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
                prop_assert_eq!(map.runs.len(), model.chunk_by(u8::eq).count());
            }
        }
    }
}
