//! Commands that have been submitted, and are not yet in the graph.
//!
//! The layer above keeps a few back, to fuse them. Nothing may be able to tell, so whatever could
//! has them entered first:
//!
//! | Before | It finds them through |
//! |---|---|
//! | a conflicting use of an array | the array's [`Marks`] |
//! | a look at an event, or a command that follows it | the event's identity |
//! | a report of memory, or a shortage of it | the device's [`Postponements`] |
//!
//! If nothing asks, the device's timer does. A [`Postponed`] takes its own lock first, so it is called
//! with no other held.

use std::sync::{Arc, Weak};
use std::time::Duration;

use smallvec::SmallVec;

use crate::support::Workers;
use crate::support::sync::atomic::AtomicUsize;
use crate::support::sync::{Mutex, thread};

/// How often the timer looks.
const TICK: Duration = Duration::from_micros(100);

/// What keeps commands back.
pub(crate) trait Postponed: Send + Sync {
    /// Enters them all in the graph. They are there when this returns, whichever thread did it.
    fn enter_all(&self);

    fn is_empty(&self) -> bool;

    /// Enters them if they have waited long enough. Says whether to go on looking.
    fn tick(&self) -> bool;

    /// Learns that an array of so many bytes was dropped before a postponed command has written it.
    /// It is called under that array's lock.
    fn note_temporary(&self, bytes: usize);
}

/// The postponed uses of one array.
#[derive(Default)]
pub(crate) struct Marks(SmallVec<[Mark; 1]>);

struct Mark {
    by: Arc<dyn Postponed>,
    /// How many only read, and how many write.
    uses: [u32; 2],
}

impl Mark {
    fn is_by(&self, postponed: &dyn Postponed) -> bool {
        std::ptr::addr_eq(&*self.by, postponed)
    }
}

impl Marks {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn add(&mut self, by: &Arc<impl Postponed + 'static>, writes: bool) {
        let index = self.0.iter().position(|mark| mark.is_by(&**by)).unwrap_or_else(|| {
            self.0.push(Mark { by: by.clone(), uses: [0; 2] });
            self.0.len() - 1
        });
        self.0[index].uses[usize::from(writes)] += 1;
    }

    pub(super) fn remove(&mut self, by: &dyn Postponed, writes: bool) {
        self.0.retain(|mark| {
            mark.uses[usize::from(writes)] -= u32::from(mark.is_by(by));
            mark.uses != [0; 2]
        });
    }

    /// What has to be entered before such a use by any but `own`.
    pub(super) fn conflicting(
        &self,
        writes: bool,
        own: Option<&dyn Postponed>,
    ) -> Option<&Arc<dyn Postponed>> {
        let mut others = self.0.iter().filter(|mark| own.is_none_or(|own| !mark.is_by(own)));
        others.find(|mark| writes || mark.uses[1] > 0).map(|mark| &mark.by)
    }
}

/// The windows that are keeping back commands of one device, and the timer that empties them.
pub(crate) struct Postponements {
    /// Each that has lately had any, and whether the timer is running.
    watched: Mutex<(Vec<Weak<dyn Postponed>>, bool)>,
    timer: Workers,
    /// The most bytes that the mirrors of those commands may need.
    pub(super) mirror_bytes: AtomicUsize,
}

impl Postponements {
    pub(super) fn new() -> Arc<Self> {
        let (watched, mirror_bytes) = Default::default();
        Arc::new(Self { watched, timer: Workers::new("usm-fuse", 1), mirror_bytes })
    }

    /// Has the timer look at one, until its `tick` says to stop.
    pub(crate) fn watch(self: &Arc<Self>, postponed: Weak<dyn Postponed>) {
        let (all, is_running) = &mut *self.watched.lock();
        all.push(postponed);
        if !std::mem::replace(is_running, true) {
            let own = self.clone();
            self.timer.run(move || own.look_until_idle());
        }
    }

    fn look_until_idle(&self) {
        loop {
            thread::sleep(TICK);
            for each in self.all() {
                if !each.upgrade().is_some_and(|own| own.tick()) {
                    // It may be there twice by now, having asked again.
                    let (all, _) = &mut *self.watched.lock();
                    let index = all.iter().position(|own| own.ptr_eq(&each));
                    index.map(|index| all.swap_remove(index));
                }
            }
            let (all, is_running) = &mut *self.watched.lock();
            *is_running = !all.is_empty();
            if !*is_running {
                return;
            }
        }
    }

    fn all(&self) -> SmallVec<[Weak<dyn Postponed>; 4]> {
        self.watched.lock().0.iter().cloned().collect()
    }

    /// Enters every postponed command in the graph.
    pub(crate) fn enter_all(&self) {
        self.all().iter().filter_map(Weak::upgrade).for_each(|own| own.enter_all());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all().iter().filter_map(Weak::upgrade).all(|own| own.is_empty())
    }
}
