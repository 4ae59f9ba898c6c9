//! One launch on the host, in parts that any threads may run.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::local::as_a_kernel;
use super::races::{self, Detector, Extent};
use super::{Strategy, blocks, exchange, local};
use crate::chain::Code;
use crate::launch::{Arguments, FaultRecord};

/// The first panic of a kernel, with the number of its link. A kernel that is alone has zero.
type Panic = (usize, Box<dyn Any + Send>);

/// A launch that is under way.
pub struct Parts<'a> {
    code: &'a Code,
    pub(super) launch: &'a Arguments,
    /// A bit for each link that has panicked.
    panicked: AtomicU32,
    panics: Mutex<Vec<Panic>>,
    /// The first part in which the race detector has found something, which is the one to report.
    earliest: AtomicUsize,
    /// The detectors that have found nothing, by their first parts.
    detectors: Mutex<BTreeMap<usize, Detector>>,
}

/// Whether this thread can run kernels. It cannot once it has begun to end.
pub fn can_run_here() -> bool {
    blocks::is_alive() && exchange::is_alive() && local::is_alive()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Parts<'a> {
    /// A launch of which nothing has run.
    pub fn new(code: &'a Code, launch: &'a Arguments) -> Self {
        let (panicked, panics, detectors) = Default::default();
        Self { code, launch, panicked, panics, detectors, earliest: AtomicUsize::new(usize::MAX) }
    }

    /// The work-groups or work-items of one of so many equal parts.
    #[inline]
    pub fn units(&self, part: usize, parts: usize) -> Range<usize> {
        let Arguments { geometry, group, .. } = self.launch;
        let units = if self.code.needs_groups() { geometry.groups(*group) } else { geometry.size };
        let total = units.iter().product::<usize>();
        let bound = |part: usize| (total as u128 * part as u128 / parts as u128) as usize;
        if parts == 1 { 0..total } else { bound(part)..bound(part + 1) }
    }

    /// Runs one of so many equal parts on this thread. A kernel that has panicked runs no more.
    ///
    /// # Safety
    ///
    /// The arguments have been checked against the code and the range, and stay valid and free of
    /// conflicts. Each part is run once, and a reduction has as many as it has partial results. The
    /// strategy is allowed.
    pub unsafe fn run(&self, strategy: Strategy, part: usize, parts: usize) {
        let (launch, units) = (self.launch, self.units(part, parts));
        // SAFETY: the caller's promise, and the units of the parts are disjoint.
        unsafe {
            match self.code {
                Code::Kernel(entry) => {
                    self.attempt(0, || (entry.run)(launch, strategy, units, part))
                }
                Code::Chain(chain) => blocks::run(self, chain, strategy, units, part),
            }
        }
    }

    /// Runs some parts of a kernel that is alone, while one race detector watches. Pointers may lead to
    /// what is `declared`. Of all faults, that of the earliest part is kept, whichever came first.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    pub unsafe fn watch(&self, declared: &[Extent], own: Range<usize>, parts: usize) {
        let (entry, launch, first) = (self.code.entry(), self.launch, own.start);
        let run = |part| {
            // SAFETY: the caller's promise, and the units of the parts are disjoint.
            unsafe { (entry.run)(launch, Strategy::Direct, self.units(part, parts), part) }
        };
        if first < self.earliest.load(Relaxed) {
            match as_a_kernel(|| races::watch(entry, launch, declared, own, run)) {
                Ok(detector) => _ = lock(&self.detectors).insert(first, detector),
                Err(payload) => self.report(first, payload),
            }
        }
    }

    /// Looks for a race between the parts that different detectors have watched. All have ended.
    pub fn compare_watches(&self) {
        let mut detectors = std::mem::take(&mut *lock(&self.detectors)).into_values();
        if self.panicked.load(Relaxed) == 0
            && let Some(mut first) = detectors.next()
            && let Err(race) = detectors.try_for_each(|later| first.absorb(later))
        {
            self.report(0, Box::new(race));
        }
    }

    fn report(&self, part: usize, payload: Box<dyn Any + Send>) {
        let mut panics = lock(&self.panics);
        if part < self.earliest.fetch_min(part, Relaxed) {
            *panics = vec![(0, payload)];
            self.panicked.store(1, Relaxed);
        }
    }

    /// Runs some of a link, unless that has failed.
    pub(super) fn attempt(&self, link: usize, run: impl FnOnce()) {
        if self.failures(|_| ()) & 1 << link == 0
            && let Err(payload) = as_a_kernel(run)
            && self.panicked.fetch_or(1 << link, Relaxed) & 1 << link == 0
        {
            lock(&self.panics).push((link, payload));
        }
    }

    /// A bit for each link that has panicked, or uses what such a link was to write. `spoilt` is
    /// given each array that one of them is the last to write.
    fn failures(&self, spoilt: impl FnMut(usize)) -> u32 {
        let (mut failed, arrays) = (self.panicked.load(Relaxed), 0..self.launch.arrays.len());
        match self.code {
            _ if failed == 0 => {}
            Code::Kernel(_) => arrays.for_each(spoilt),
            Code::Chain(chain) => {
                let mut is_spoilt = [false; 1 << u8::BITS];
                for (number, link) in chain.links.iter().enumerate() {
                    let mut sources = link.operands.iter().filter(|own| own.inherits_failure);
                    failed |= u32::from(sources.any(|own| is_spoilt[own.array()])) << number;
                    for target in link.operands.iter().filter(|own| own.writes) {
                        is_spoilt[target.array()] = failed & 1 << number != 0;
                    }
                }
                arrays.filter(|&array| is_spoilt[array]).for_each(spoilt);
            }
        }
        failed
    }

    /// Marks each panic in its fault record, and returns those that found that empty.
    ///
    /// It also clears what the failed kernels were to replace. A later kernel may still run on that,
    /// and could show what the block held before, in its own panic or by printing.
    ///
    /// # Safety
    ///
    /// The host can reach the fault records and the arrays, and nothing else is using them.
    pub unsafe fn end(self) -> Vec<Panic> {
        let Arguments { arrays, fault, step, .. } = self.launch;
        self.failures(|array| {
            let start = std::ptr::with_exposed_provenance_mut::<u8>(arrays[array].address);
            // SAFETY: the caller's promise, and the launch may write these bytes.
            unsafe { start.write_bytes(0, arrays[array].replaced_bytes) };
        });
        let mut panics = self.panics.into_inner().unwrap_or_else(PoisonError::into_inner);
        panics.retain(|(link, _)| {
            let records = std::ptr::with_exposed_provenance_mut::<FaultRecord>(*fault);
            // SAFETY: the caller's promise, and each link has a record.
            let record = unsafe { &mut *records.add(*link) };
            let is_first = record.site == 0;
            if is_first {
                (record.site, record.step) = (FaultRecord::PANIC, *step);
            }
            is_first
        });
        panics
    }
}
