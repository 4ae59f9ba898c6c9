//! A device's queues, and which stream each is given.

use std::sync::{Arc, Weak};

pub(crate) struct StreamAssignment<Q> {
    /// Those that may still exist.
    all: Vec<Weak<Q>>,
    /// The one that was last given each stream.
    latest: Box<[Weak<Q>]>,
    /// How many have had to share a stream.
    shared: usize,
}

impl<Q> StreamAssignment<Q> {
    pub(crate) fn new(streams: usize) -> Self {
        Self { all: Vec::new(), latest: (0..streams).map(|_| Weak::new()).collect(), shared: 0 }
    }

    /// Adds the queue that `make` makes for a stream: the first that is free, or else each in turn.
    ///
    /// NVIDIA's driver is slower once a process has used several streams, so queues that follow one
    /// another keep to one.
    pub(crate) fn add(&mut self, make: impl FnOnce(usize) -> Q) -> Arc<Q> {
        let free = self.latest.iter().position(|queue| queue.strong_count() == 0);
        let stream = free.unwrap_or(self.shared % self.latest.len());
        self.shared += usize::from(free.is_none());
        let queue = Arc::new(make(stream));
        if self.all.len() == self.all.capacity() {
            self.all.retain(|queue| queue.strong_count() > 0);
            self.all.reserve(self.all.len());
        }
        self.all.push(Arc::downgrade(&queue));
        self.latest[stream] = Arc::downgrade(&queue);
        queue
    }

    pub(crate) fn living(&self) -> Vec<Arc<Q>> {
        self.all.iter().filter_map(Weak::upgrade).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::StreamAssignment;

    #[test]
    fn a_free_stream_is_taken_before_any_is_shared() {
        let mut assignment = StreamAssignment::new(3);
        assert_eq!([(); 3].map(|()| *assignment.add(|stream| stream)), [0, 0, 0]);
        let kept = [(); 5].map(|()| assignment.add(|stream| stream));
        assert_eq!(kept.each_ref().map(|stream| **stream), [0, 1, 2, 0, 1]);
        assert_eq!(assignment.living().len(), 5);
    }
}
