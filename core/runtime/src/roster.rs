//! A device's queues, and which lane each is given.

use std::sync::{Arc, Weak};

pub(crate) struct Roster<Q> {
    /// Those that may still exist.
    all: Vec<Weak<Q>>,
    /// The one that was last given each lane.
    latest: Box<[Weak<Q>]>,
    /// How many have had to share a lane.
    shared: usize,
}

impl<Q> Roster<Q> {
    pub(crate) fn new(lanes: usize) -> Self {
        Self { all: Vec::new(), latest: (0..lanes).map(|_| Weak::new()).collect(), shared: 0 }
    }

    /// Adds the queue that `make` makes for a lane: the first that is free, or else each in turn.
    ///
    /// NVIDIA's driver is slower once a process has used several streams, so queues that follow one
    /// another keep to one.
    pub(crate) fn add(&mut self, make: impl FnOnce(usize) -> Q) -> Arc<Q> {
        let free = self.latest.iter().position(|queue| queue.strong_count() == 0);
        let lane = free.unwrap_or(self.shared % self.latest.len());
        self.shared += usize::from(free.is_none());
        let queue = Arc::new(make(lane));
        if self.all.len() == self.all.capacity() {
            self.all.retain(|queue| queue.strong_count() > 0);
            self.all.reserve(self.all.len());
        }
        self.all.push(Arc::downgrade(&queue));
        self.latest[lane] = Arc::downgrade(&queue);
        queue
    }

    pub(crate) fn living(&self) -> Vec<Arc<Q>> {
        self.all.iter().filter_map(Weak::upgrade).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Roster;

    #[test]
    fn a_free_lane_is_taken_before_any_is_shared() {
        let mut roster = Roster::new(3);
        assert_eq!([(); 3].map(|()| *roster.add(|lane| lane)), [0, 0, 0]);
        let kept = [(); 5].map(|()| roster.add(|lane| lane));
        assert_eq!(kept.each_ref().map(|lane| **lane), [0, 1, 2, 0, 1]);
        assert_eq!(roster.living().len(), 5);
    }
}
