//! The room that parked commands are going to need for their mirrors.
//!
//! A submitter that runs ahead must not fill the device with later arrays, and so fail an earlier
//! command that would have fitted. Mirrors make way for each other, so only the largest counts.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Holder;
use crate::support::sync::Mutex;

/// The holders, by their bytes and by what tells one from others of that size.
pub(crate) struct MirrorReservations<H>(Mutex<BTreeMap<(usize, usize), H>>);

/// One command's reservation, which ends when this is dropped.
pub(crate) struct Reservation<H>(Arc<MirrorReservations<H>>, (usize, usize));

impl<H> Drop for Reservation<H> {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

impl<H: Holder> MirrorReservations<H> {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::default()))
    }

    /// No other holder has this `id` while the reservation lasts.
    pub(crate) fn add(self: &Arc<Self>, bytes: usize, id: usize, holder: H) -> Reservation<H> {
        self.0.lock().insert((bytes, id), holder);
        Reservation(self.clone(), (bytes, id))
    }

    /// A holder that `will_end`, and whose mirrors may not fit in `room` bytes.
    pub(crate) fn exceeding(&self, room: usize, will_end: impl Fn(&H) -> bool) -> Option<H> {
        let all = self.0.lock();
        let mut larger = all.range((room.saturating_add(1), 0)..).map(|(_, holder)| holder);
        larger.find(|holder| will_end(holder)).cloned()
    }
}
