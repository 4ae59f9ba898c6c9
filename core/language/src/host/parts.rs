//! One launch on the host, in parts that any threads may run.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::blocks;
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
}

impl<'a> Parts<'a> {
    /// A launch of which nothing has run.
    pub fn new(code: &'a Code, launch: &'a Arguments) -> Self {
        Self { code, launch, panicked: AtomicU32::new(0), panics: Mutex::default() }
    }

    /// Runs one of so many equal parts on this thread. A kernel that has panicked runs no more.
    ///
    /// # Safety
    ///
    /// The arguments have been checked against the code and the range, and stay valid and free of
    /// conflicts. Each part is run once, and a reduction has as many as it has partial results.
    pub unsafe fn run(&self, part: usize, parts: usize) {
        let launch @ Arguments { geometry, group, .. } = self.launch;
        let units = if self.code.needs_groups() { geometry.groups(*group) } else { geometry.size };
        let total = units.iter().product::<usize>() as u128;
        let bound = |part: usize| (total * part as u128 / parts as u128) as usize;
        let units = bound(part)..bound(part + 1);
        // SAFETY: the caller's promise, and the units of the parts are disjoint.
        unsafe {
            match self.code {
                Code::Kernel(entry) => self.attempt(0, || (entry.run)(launch, units, part)),
                Code::Chain(chain) => blocks::run(self, chain, units, part),
            }
        }
    }

    /// Runs some of a link, unless that has failed.
    pub(super) fn attempt(&self, link: usize, run: impl FnOnce()) {
        if self.failures(|_| ()) & 1 << link == 0
            && let Err(payload) = catch_unwind(AssertUnwindSafe(run))
            && self.panicked.fetch_or(1 << link, Relaxed) & 1 << link == 0
        {
            self.panics.lock().unwrap_or_else(PoisonError::into_inner).push((link, payload));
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
