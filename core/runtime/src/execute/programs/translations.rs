//! The translations of one variant of a kernel: which suits a launch, and when to make another.
//!
//! | Kind | Made | Suits |
//! |---|---|---|
//! | fitted | at once, for a launch that no other suits | the launches that meet its conditions |
//! | general | instead of one fitted translation too many | all |
//! | specialised | in the background, once some integers have stayed the same for a while | launches with those |

use std::sync::Arc;

use usm_compiler::{Launch, Reading};

use crate::execute::Program;

const MOST_FITTED: usize = 4;
const MOST_SPECIALISED: usize = 8;

/// For how many launches an integer has to stay the same, and by how much that grows each time it
/// has changed after all.
const STEADY: u64 = 16;
const DISTRUST: u64 = 4;

/// How many work-items have to have run, if compiling again is to be worth a core's time.
const WORK: usize = 1 << 20;

/// A reading that some translation depends on, or could.
struct Watched {
    reading: Reading,
    bits: u64,
    /// The launch from which on it counts as steady, if it does not change.
    steady_at: u64,
    patience: u64,
    is_condition: bool,
}

#[derive(Default)]
pub(super) struct Translations {
    /// The specialised ones come first, and the latest of those.
    programs: Vec<Arc<Program>>,
    /// The one that suits the readings in `watched`.
    current: Option<Arc<Program>>,
    watched: Vec<Watched>,
    launches: u64,
    work: usize,
    /// The launch before which there is nothing to specialise.
    next_look: u64,
    fitted: usize,
    specialised: usize,
    is_specialising: bool,
}

impl Translations {
    /// The translation for a launch. While its readings stay the same, no condition is tested again.
    pub(super) fn choose(&mut self, launch: impl Fn(Reading) -> u64) -> Option<&Arc<Program>> {
        let mut is_stale = self.current.is_none();
        for watched in &mut self.watched {
            let bits = launch(watched.reading);
            if std::mem::replace(&mut watched.bits, bits) != bits {
                let is_constant =
                    |program: &Arc<Program>| program.constants.contains(&watched.reading);
                if self.current.as_ref().is_some_and(is_constant) {
                    watched.patience = watched.patience.saturating_mul(DISTRUST);
                }
                watched.steady_at = self.launches.saturating_add(watched.patience);
                is_stale |= watched.is_condition;
            }
        }
        if is_stale {
            self.current =
                self.programs.iter().find(|each| each.conditions.hold_for(&launch)).cloned();
        }
        self.current.as_ref()
    }

    /// Any one, for a launch that runs no work-item.
    pub(super) fn any(&self) -> Option<&Arc<Program>> {
        self.programs.last()
    }

    /// Whether the next translation that a launch has to wait for may have conditions.
    pub(super) fn may_fit(&self) -> bool {
        self.fitted < MOST_FITTED
    }

    pub(super) fn add(&mut self, program: Arc<Program>, launch: Launch<'_>) {
        let conditions = program.conditions.readings().map(|reading| (reading, true));
        for (reading, is_condition) in
            conditions.chain(program.worth_knowing.iter().map(|&x| (x, false)))
        {
            match self.watched.iter_mut().find(|watched| watched.reading == reading) {
                Some(watched) => watched.is_condition |= is_condition,
                None => {
                    let (bits, steady_at) = (launch(reading), self.launches + STEADY);
                    self.watched.push(Watched {
                        reading,
                        bits,
                        steady_at,
                        patience: STEADY,
                        is_condition,
                    });
                }
            }
        }
        let is_specialised = !program.constants.is_empty();
        self.fitted += usize::from(!is_specialised);
        self.programs.insert(if is_specialised { 0 } else { self.programs.len() }, program);
        self.current = None;
    }

    /// Counts the launch that a translation was just chosen for. If it is time to specialise, it
    /// returns the readings to make constants, and expects [`end_specialising`](Self::end_specialising).
    pub(super) fn count(&mut self, items: usize) -> Option<Vec<Reading>> {
        (self.launches, self.work) = (self.launches + 1, self.work.saturating_add(items));
        let is_due = self.launches >= self.next_look && self.work >= WORK;
        if !is_due || self.is_specialising || self.specialised == MOST_SPECIALISED {
            return None;
        }
        self.next_look = self.launches + STEADY / 2;
        let current = self.current.as_ref()?;
        let steady = self.watched.iter().filter(|watched| self.launches >= watched.steady_at);
        let steady = steady.map(|watched| watched.reading);
        let new = Vec::from_iter(steady.filter(|reading| current.worth_knowing.contains(reading)));
        (!new.is_empty()).then(|| {
            (self.is_specialising, self.specialised) = (true, self.specialised + 1);
            [&new[..], &current.constants].concat()
        })
    }

    /// After a failure there are no more attempts.
    pub(super) fn end_specialising(&mut self, program: Option<Program>, launch: Launch<'_>) {
        self.is_specialising = false;
        match program {
            Some(program) => self.add(program.into(), launch),
            None => self.specialised = MOST_SPECIALISED,
        }
    }
}
