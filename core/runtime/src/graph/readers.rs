//! The unfinished readers of an array, filed under the ranges that they read.
//!
//! A read is entered once, however many other ranges it overlaps. Only a write has to search.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{NodeRef, NodeSet};

/// The logarithm of a range's length, its start and its end. Among ranges of about one length,
/// those that overlap another range are neighbours in this order.
type Key = (u32, usize, usize);

fn key(range: &Range<usize>) -> Key {
    (range.len().ilog2(), range.start, range.end)
}

pub(super) struct Readers<C> {
    len: usize,
    /// Those of the whole array, which need no heap.
    whole: NodeSet<C>,
    parts: BTreeMap<Key, NodeSet<C>>,
}

impl<C> Readers<C> {
    pub(super) fn new(len: usize) -> Self {
        Self { len, whole: NodeSet::default(), parts: BTreeMap::new() }
    }

    pub(super) fn insert(&mut self, range: &Range<usize>, time: u64, node: &NodeRef<C>) {
        match range.len() == self.len {
            true => self.whole.insert(time, node),
            false => self.parts.entry(key(range)).or_default().insert(time, node),
        }
    }

    /// Calls `visit` for each command that has read a byte of `range` at `time` or later.
    pub(super) fn since(
        &self,
        range: &Range<usize>,
        time: u64,
        mut visit: impl FnMut(&NodeRef<C>),
    ) {
        self.whole.since(time).for_each(&mut visit);
        if !self.parts.is_empty() {
            self.overlapping(range).for_each(|(_, nodes)| nodes.since(time).for_each(&mut visit));
        }
    }

    fn overlapping(&self, range: &Range<usize>) -> impl Iterator<Item = (&Key, &NodeSet<C>)> {
        let scale_from = |least| self.parts.range((least, 0, 0)..).next().map(|(key, _)| key.0);
        let scales = std::iter::successors(scale_from(0), move |scale| scale_from(scale + 1));
        let near = scales.flat_map(|scale| {
            let longest = usize::MAX >> (usize::BITS - 1 - scale);
            self.parts.range((scale, range.start.saturating_sub(longest), 0)..(scale, range.end, 0))
        });
        near.filter(|((.., end), _)| *end > range.start)
    }

    /// Forgets the reads that lie wholly inside `range`.
    pub(super) fn forget_inside(&mut self, range: &Range<usize>) {
        if range.len() == self.len {
            self.whole.clear();
        }
        if !self.parts.is_empty() {
            let is_inside = |(_, start, end): &Key| range.start <= *start && *end <= range.end;
            let inside =
                Vec::from_iter(self.overlapping(range).map(|(key, _)| *key).filter(is_inside));
            inside.iter().for_each(|key| drop(self.parts.remove(key)));
        }
    }

    /// Notes that a command which read `range` has finished.
    pub(super) fn note_finished(&mut self, range: &Range<usize>) {
        if range.len() == self.len {
            self.whole.note_finished();
        } else if let Some(nodes) = self.parts.get_mut(&key(range)) {
            nodes.note_finished();
            if nodes.is_empty() {
                self.parts.remove(&key(range));
            }
        }
    }
}
