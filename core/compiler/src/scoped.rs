//! A map whose entries last until the end of the block that made them.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(crate) struct Scoped<K, V> {
    entries: FxHashMap<K, V>,
    /// What each insertion replaced.
    before: Vec<(K, Option<V>)>,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), before: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V> Scoped<K, V> {
    pub(crate) fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key)
    }

    pub(crate) fn insert(&mut self, key: K, value: V) {
        let old = self.entries.insert(key.clone(), value);
        self.before.push((key, old));
    }

    /// The state to [`restore`](Self::restore) at the end of a block.
    pub(crate) fn mark(&self) -> usize {
        self.before.len()
    }

    pub(crate) fn restore(&mut self, mark: usize) {
        for (key, old) in self.before.drain(mark..).rev() {
            match old {
                Some(old) => self.entries.insert(key, old),
                None => self.entries.remove(&key),
            };
        }
    }
}
