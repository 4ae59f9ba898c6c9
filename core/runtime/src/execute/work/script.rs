//! The operations of a group, as a stream runs them.

use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::launch::FaultRecord;

use super::Records;
use crate::driver::{Driver, Location, Native, Sink};
use crate::execute::{Device, Program, Work};
use crate::support::log::log;
use crate::support::sync::Mutex;
use crate::support::{Error, Result};

pub(crate) struct Step {
    pub(crate) work: Work,
    /// Each operand, as one of the command's and an offset from that.
    pub(crate) places: SmallVec<[(usize, usize); 4]>,
}

pub(crate) struct Script {
    pub(crate) name: &'static str,
    steps: Mutex<Vec<Step>>,
    /// The number of its operands. Locations beyond those are raw allocations.
    uses: usize,
    pub(crate) is_repeated: bool,
    pub(crate) fault_records: usize,
    pub(crate) follows_pointers: bool,
    pub(crate) prints: bool,
    pub(crate) is_watched: bool,
    /// One for each stream that has replayed it.
    kept: Mutex<Vec<Kept>>,
}

/// What the driver made of the steps, if anything, and the addresses that are built into it.
struct Kept {
    native: Option<Arc<Native>>,
    operands: Vec<Location>,
    records: Records,
}

impl Script {
    pub(crate) fn new(
        name: &'static str,
        mut steps: Vec<Step>,
        uses: usize,
        is_repeated: bool,
    ) -> Self {
        for (number, step) in (0..).zip(&mut steps) {
            if let Work::Launch(launch) = &mut step.work {
                launch.arguments.step = number;
            }
        }
        Self {
            name,
            uses,
            is_repeated,
            fault_records: steps.iter().map(|step| step.work.fault_records()).max().unwrap_or(0),
            follows_pointers: steps.iter().any(|step| step.work.follows_pointers()),
            prints: steps.iter().any(|step| step.work.prints()),
            is_watched: steps.iter().any(|step| step.work.is_watched()),
            steps: Mutex::new(steps),
            kept: Mutex::default(),
        }
    }

    pub(crate) fn for_each_operation(
        &self,
        operands: &[Location],
        records: Records,
        perform: &mut Sink<'_>,
    ) -> Result<()> {
        self.steps.lock().iter_mut().try_for_each(|Step { work, places }| {
            let mut own: SmallVec<[Location; 6]> =
                places.iter().map(|&(operand, offset)| operands[operand].plus(offset)).collect();
            if work.follows_pointers() {
                own.extend_from_slice(&operands[self.uses..]);
            }
            work.for_each_operation(&own, records, perform)
        })
    }

    /// The driver's own recording of the steps. It is made again if a mirror has moved.
    ///
    /// # Safety
    ///
    /// The locations are those of a command that is about to be handed over.
    pub(crate) unsafe fn native(
        &self,
        driver: &dyn Driver,
        operands: &[Location],
        records: Records,
    ) -> Option<Arc<Native>> {
        let mut kept = self.kept.lock();
        kept.retain(|kept| kept.operands == operands);
        let record = || {
            let list = &mut |sink: &mut Sink<'_>| self.for_each_operation(operands, records, sink);
            // SAFETY: the caller's promise, and it is replayed only for the same locations.
            let native = unsafe { driver.record(list) }.unwrap_or_else(|error| {
                log!(warn, "a recording is replayed one operation at a time: {error}");
                None
            });
            Kept { native: native.map(Arc::from), operands: operands.to_vec(), records }
        };
        if kept.iter().all(|kept| kept.records != records) {
            kept.push(record());
        }
        kept.iter().find(|kept| kept.records == records)?.native.clone()
    }

    pub(crate) fn fused(&self) -> Vec<Vec<String>> {
        self.steps.lock().iter().flat_map(|step| step.work.fused()).collect()
    }

    pub(crate) fn library_calls(&self) -> Vec<&'static str> {
        self.steps.lock().iter().flat_map(|step| step.work.library_calls()).collect()
    }

    pub(crate) fn program(&self, step: u32) -> Option<Arc<Program>> {
        self.steps.lock().get(step as usize)?.work.program(0)
    }

    pub(crate) fn fault(
        &self,
        device: &Device,
        link: usize,
        record: &FaultRecord,
        panic: Option<String>,
    ) -> Option<Error> {
        self.steps.lock().get(record.step as usize)?.work.fault(device, link, record, panic)
    }
}
