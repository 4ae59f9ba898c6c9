//! Handing commands to a driver's in-order queues.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use usm_ir::print;
use usm_language::host::races::Extent;

use super::faults::{Faults, RECORD};
use super::observer::observer;
use super::printing::Printing;
use super::retire::watch_streams;
use super::work::Records;
use super::{Device, Job, NodeRef, Work, Worklist};
use crate::driver::{Location, Native, Operation, STREAM_DEPTH, Ticket};
use crate::graph::{Access, Phase};
use crate::support::sync::Mutex;
use crate::support::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering};
use crate::support::{Error, ErrorKind, Result, clock, exiting};

#[derive(Default)]
pub(crate) struct Stream {
    /// The number of the last command. Held throughout a hand-over, which may block in the driver.
    pub(crate) issued: Mutex<u64>,
    pub(crate) commands: Mutex<Commands>,
    /// The highest number that the driver has reported complete.
    pub(crate) completed: Arc<AtomicU64>,
    /// The highest number that has been in `in_flight`.
    entered: AtomicU64,
    /// Written under the lock of `commands`.
    pub(crate) has_backlog: AtomicBool,
    /// The highest number that has retired.
    pub(crate) retired: AtomicU64,
    pub(crate) faults: Faults,
    pub(crate) printing: Printing,
    /// When the last timed command ended.
    pub(crate) busy_until: AtomicI64,
    /// What the driver's library has opened for it, once that has been tried.
    pub(crate) library: OnceLock<Option<Arc<Native>>>,
}

#[derive(Default)]
pub(crate) struct Commands {
    pub(crate) in_flight: VecDeque<InFlight>,
    /// Commands that were ready when the stream was full, or when a free or a print had to come first.
    pub(crate) backlog: VecDeque<NodeRef>,
}

pub(crate) struct InFlight {
    pub(crate) node: NodeRef,
    pub(crate) number: u64,
    /// Its last predecessor on each other stream.
    pub(crate) after: SmallVec<[Ticket; 2]>,
}

impl Stream {
    /// Whether it has a command in flight. It takes no lock, since most streams are idle.
    pub(crate) fn is_busy(&self) -> bool {
        self.entered.load(Ordering::Acquire) > self.retired.load(Ordering::Acquire)
    }

    /// Keeps what kernels record in for good, since a lost device may still write there.
    pub(crate) fn leak(&self) {
        for blocks in [&self.faults.blocks, &self.printing.blocks] {
            blocks.lock().iter().for_each(|block| block.leak());
        }
    }

    /// Gives that memory up. The stream is idle, and takes no more commands.
    pub(crate) fn release(&self) {
        [&self.faults.blocks, &self.printing.blocks]
            .iter()
            .for_each(|blocks| blocks.lock().clear());
    }

    fn hold_back(&self, commands: &mut Commands, node: &NodeRef) {
        commands.backlog.push_back(node.clone());
        self.has_backlog.store(true, Ordering::Release);
    }
}

/// Gives a bound command to the driver, or to the stream's backlog. Its predecessors are retired
/// or with this driver. After an error, the driver has seen nothing of it.
pub(crate) fn dispatch(
    device: &Arc<Device>,
    node: &NodeRef,
    job: &mut Job,
    woken: &mut Worklist,
) -> Result<()> {
    let stream = &device.streams[job.stream];
    let mut issued = stream.issued.lock();
    // A loss that the user has already seen is news again for each command that it stops.
    device.check().map_err(Error::renewed).and_then(|()| exiting::check())?;
    if *issued - stream.retired.load(Ordering::Acquire) >= STREAM_DEPTH {
        let mut commands = stream.commands.lock();
        // Whoever retires the stream's oldest command looks at the backlog afterwards.
        if commands.in_flight.len() as u64 >= STREAM_DEPTH {
            stream.hold_back(&mut commands, node);
            return Ok(());
        }
    }

    // Nothing says which raw allocations a kernel uses, so a driver that asks is told of them all.
    let follows_pointers = job.work.follows_pointers();
    let lists_raw =
        follows_pointers && device.driver.needs_indirect_list() && !device.raw.is_empty();
    job.uses_all_memory = lists_raw || follows_pointers && device.info().indirect_access_uses_all;
    let prints = job.work.prints();
    if prints && stream.printing.is_taken.load(Ordering::Acquire)
        || job.uses_all_memory && !device.allocator.indirect_access.try_begin()
    {
        stream.hold_back(&mut stream.commands.lock(), node);
        watch_streams(device);
        return Ok(());
    }

    if prints {
        stream.printing.is_taken.store(true, Ordering::Release);
    }
    if lists_raw {
        job.locations.extend(device.raw.reachable().iter().map(|own| own.start));
    }

    *issued += 1;
    let ticket = Ticket { stream: job.stream, number: *issued };
    let after = other_streams(job);
    // Whatever part of a refused command the driver took is still tracked to its end.
    job.progress.failure = hand_over(device, node, job, ticket, &after).err();
    if let Some(reason) =
        job.progress.failure.as_ref().filter(|e| e.kind() == ErrorKind::DeviceLost)
    {
        device.lose(reason);
    }
    if let Err(reason) = device.driver.signal(ticket) {
        device.lose(&reason);
    }
    job.blocks.iter().for_each(|block| block.note_use(&stream.completed, ticket.number));

    node.set_ticket(ticket, job.progress.failure.is_none());
    let entry = InFlight { node: node.clone(), number: ticket.number, after };
    stream.commands.lock().in_flight.push_back(entry);
    stream.entered.store(ticket.number, Ordering::Release);
    job.enter(node, Phase::Dispatched, woken);
    drop(issued);
    watch_streams(device);
    Ok(())
}

fn hand_over(
    device: &Device,
    node: &NodeRef,
    job: &mut Job,
    ticket: Ticket,
    after: &[Ticket],
) -> Result<()> {
    for &before in after {
        // Later commands count on this one to follow its predecessors, even if it fails.
        device.driver.order(ticket.stream, before).inspect_err(|reason| device.lose(reason))?;
    }
    if node.identity.profiled || observer().is_some() {
        let now = clock::now();
        device.driver.time(ticket)?;
        job.timed_from = Some(now);
    }
    job.announce(node, Some(ticket));
    if job.work.follows_pointers() && device.driver.checks_pointers() {
        device.driver.declare(ticket.stream, extents(device, job))?;
    }
    let (locations, label) = (&job.locations, node.identity.label.as_deref());
    // SAFETY: as for the operations below. A hint's operand is a range of a shared allocation.
    unsafe {
        match &mut job.work {
            &mut Work::Hint { bytes, hint } => {
                return device.driver.hint(ticket, locations[0], bytes, hint);
            }
            Work::Foreign(launch) => return launch.hand_over(ticket, locations),
            Work::Native(work) => return work.hand_over(device, ticket, locations, label),
            _ => {}
        }
    }

    // SAFETY: `job.blocks` keeps every location allocated until the command retires, and the
    // graph has put each conflicting use on this stream or among `after`. The stream's fault records
    // are this command's while it runs.
    let enqueue =
        &mut |operation: Operation<'_>| unsafe { device.driver.enqueue(ticket, operation) };
    let (Stream { faults, printing, .. }, work) = (&device.streams[ticket.stream], &mut job.work);
    let (slot, printed) = (faults.slot(ticket.number), printing.places().filter(|_| work.prints()));
    let records = |fault: Option<Location>| Records {
        fault: fault.map_or(0, |at| at.address),
        print: printed.map_or(0, |[buffer, _]| buffer.address),
    };
    let relay = faults.relay().filter(|&relay| {
        // SAFETY: these are the command's locations.
        let is_native =
            unsafe { work.use_native(&*device.driver, locations, records(Some(relay))) };
        is_native || faults.is_out_of_reach()
    });
    let relayed = relay.zip(slot).filter(|_| work.fault_records() > 0);
    // The fault records and the print buffer in device memory, each with its copy on the host, the
    // bytes to clear before the work, and the bytes to copy to the host after it.
    let carried = [
        relayed.map(|(from, to)| (from, to, [work.fault_records() * RECORD; 2])),
        printed.map(|[from, to]| (from, to, [print::HEADER_BYTES, print::BYTES])),
    ];
    for &(to, _, [bytes, _]) in carried.iter().flatten() {
        enqueue(Operation::Fill { to, pattern: &[0], bytes })?;
    }
    work.for_each_operation(locations, records(relay.or(slot)), enqueue)?;
    let mut carried = carried.into_iter().flatten();
    carried.try_for_each(|(from, to, [_, bytes])| enqueue(Operation::Copy { from, to, bytes }))
}

/// All that the pointers of a bound command may lead to.
fn extents(device: &Device, job: &Job) -> Vec<Extent> {
    let extent = |start: Location, len: usize, is_writable| Extent {
        bytes: start.address..start.address + len,
        is_writable,
    };
    let uses = job.uses.iter().filter(|used| !used.is_elided).zip(&job.locations);
    let arrays =
        uses.map(|(used, &start)| extent(start, used.range.len(), used.access != Access::Read));
    arrays
        .chain(device.raw.reachable().iter().map(|own| extent(own.start, own.request.bytes, true)))
        .collect()
}

/// The last unfinished predecessor on each stream but the command's own.
fn other_streams(job: &Job) -> SmallVec<[Ticket; 2]> {
    let mut last = SmallVec::<[Ticket; 2]>::new();
    let unfinished =
        job.progress.edges.starting_at(0).filter(|before| before.phase() != Phase::Retired);
    for ticket in unfinished.filter_map(|before| before.ticket()).filter(|t| t.stream != job.stream)
    {
        match last.iter_mut().find(|known| known.stream == ticket.stream) {
            Some(known) => known.number = known.number.max(ticket.number),
            None => last.push(ticket),
        }
    }
    last
}
