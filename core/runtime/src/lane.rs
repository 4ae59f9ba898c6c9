//! Handing commands to a driver's in-order queues.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use usm_kernel::launch::FaultRecord;

use crate::command::Work;
use crate::driver::{LANE_DEPTH, Location, Space, Ticket};
use crate::graph::{Job, NodeRef, Phase, Worklist};
use crate::memory::Block;
use crate::sync::Mutex;
use crate::{Device, Result, exit};

#[derive(Default)]
pub(crate) struct Lane {
    /// The number of the last command. Held throughout a hand-over, which may block in the driver.
    pub(crate) issued: Mutex<u64>,
    pub(crate) commands: Mutex<Commands>,
    /// The highest number that the driver has reported complete.
    pub(crate) completed: Arc<AtomicU64>,
    /// The highest number that has retired.
    pub(crate) retired: AtomicU64,
    /// A host-visible record for each command in flight, all zero unless a kernel has faulted.
    faults: OnceLock<Arc<Block>>,
}

#[derive(Default)]
pub(crate) struct Commands {
    pub(crate) in_flight: VecDeque<InFlight>,
    /// Commands that were ready when the lane was full.
    pub(crate) backlog: VecDeque<NodeRef>,
}

pub(crate) struct InFlight {
    pub(crate) node: NodeRef,
    pub(crate) number: u64,
    /// Its last predecessor on each other lane.
    pub(crate) after: SmallVec<[Ticket; 2]>,
}

impl Lane {
    /// The fault record of a command, if the lane has ever been given a kernel.
    pub(crate) fn fault_record(&self, number: u64) -> Option<Location> {
        let slot = (number % LANE_DEPTH) as usize;
        Some(self.faults.get()?.start().plus(slot * size_of::<FaultRecord>()))
    }
}

impl Device {
    /// Readies a lane for kernels. It may wait for memory, so it is called before submission.
    pub(crate) fn prepare_for_kernels(self: &Arc<Self>, lane: usize) -> Result<()> {
        let faults = &self.lanes[lane].faults;
        if faults.get().is_none() {
            let bytes = LANE_DEPTH as usize * size_of::<FaultRecord>();
            let block = self.allocate(Space::Host, bytes, None)?.block;
            // SAFETY: the block is host memory of at least this size, and not yet shared.
            unsafe { crate::cpu::bytes_mut(block.start(), bytes) }.fill(0);
            faults.get_or_init(|| block);
        }
        Ok(())
    }

    /// Gives a bound command to the driver, or to the lane's backlog. Its predecessors are retired
    /// or with this driver. After an error, the driver has seen nothing of it.
    pub(crate) fn dispatch(
        self: &Arc<Self>,
        node: &NodeRef,
        job: &mut Job,
        woken: &mut Worklist,
    ) -> Result<()> {
        let lane = &self.lanes[job.lane];
        let mut issued = lane.issued.lock();
        self.check().and_then(|()| exit::check())?;
        if *issued - lane.retired.load(Ordering::Acquire) >= LANE_DEPTH {
            let mut commands = lane.commands.lock();
            // Whoever retires the lane's oldest command looks at the backlog afterwards.
            if commands.in_flight.len() as u64 >= LANE_DEPTH {
                commands.backlog.push_back(node.clone());
                return Ok(());
            }
        }

        *issued += 1;
        let ticket = Ticket { lane: job.lane, number: *issued };
        let after = other_lanes(job);
        // Whatever part of a refused command the driver took is still tracked to its end.
        job.failure = self.hand_over(ticket, &after, job).err();
        if let Err(reason) = self.driver.signal(ticket) {
            self.lose(&reason);
        }
        job.blocks.iter().for_each(|block| block.note_use(&lane.completed, ticket.number));

        node.set_ticket(ticket);
        let entry = InFlight { node: node.clone(), number: ticket.number, after };
        lane.commands.lock().in_flight.push_back(entry);
        node.enter(Phase::Dispatched, woken);
        drop(issued);
        self.watch_lanes();
        Ok(())
    }

    fn hand_over(&self, ticket: Ticket, after: &[Ticket], job: &mut Job) -> Result<()> {
        for &before in after {
            // Later commands count on this one to follow its predecessors, even if it fails.
            self.driver.order(ticket.lane, before).inspect_err(|reason| self.lose(reason))?;
        }
        if let (Work::Launch(launch), Some(record)) =
            (&mut job.work, self.lanes[ticket.lane].fault_record(ticket.number))
        {
            launch.arguments.fault = record.address;
        }
        job.work.for_each_operation(&job.locations, |operation| {
            // SAFETY: `job.blocks` keeps every location allocated until the command retires, and
            // the graph has put each conflicting use on this lane or among `after`.
            unsafe { self.driver.enqueue(ticket, operation) }
        })
    }
}

/// The last unfinished predecessor on each lane but the command's own.
fn other_lanes(job: &Job) -> SmallVec<[Ticket; 2]> {
    let mut last = SmallVec::<[Ticket; 2]>::new();
    let unfinished = job.edges.starting_at(0).filter(|before| before.phase() != Phase::Retired);
    for ticket in unfinished.filter_map(|before| before.ticket()).filter(|t| t.lane != job.lane) {
        match last.iter_mut().find(|known| known.lane == ticket.lane) {
            Some(known) => known.number = known.number.max(ticket.number),
            None => last.push(ticket),
        }
    }
    last
}
