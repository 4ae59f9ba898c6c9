//! An asynchronous immediate list, and the events that say how far it has got.
//!
//! Every operation signals an event. Where lists cannot be in order, the next waits for that.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use level_zero_sys::*;
use smallvec::SmallVec;
use usm_runtime::sync::Mutex;
use usm_runtime::{ErrorKind, Result};

use crate::api::{Handle, call, structure};
use crate::context::Context;
use crate::events::{Event, Events, as_list};

/// While polls find no progress, the driver is asked this often whether the device is lost.
const HEALTH_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Some operations leave *residue* in a list until it is reset. Intel's driver keeps memory for
/// each fill with a pattern of several bytes, which counts as one. It also keeps a kernel's
/// indirect-access flags, which count as this whole amount. An idle list is reset at this amount.
pub(crate) const MOST_RESIDUE: u32 = 256;

type Waits = SmallVec<[Arc<Event>; 2]>;

pub(crate) struct Stream {
    events: Arc<Events>,
    /// A list takes one call at a time.
    open: Mutex<Open>,
    flight: Mutex<Flight>,
}

struct Open {
    list: Handle<_ze_command_list_handle_t>,
    /// What the next operation has to wait for.
    after: Waits,
    /// Whether operations without an event may have been appended since the last with one.
    is_enclosing: bool,
    /// The command of the last operation.
    last: u64,
    residue: u32,
}

struct Flight {
    /// The operations that are not known to be complete, oldest first.
    operations: VecDeque<Appended>,
    signalled: u64,
    last_health_check: Instant,
}

struct Appended {
    /// The number of its command.
    number: u64,
    event: Arc<Event>,
    /// None of these may be reset until the operation is past them.
    _waits: Waits,
    /// The specification does not say when the driver reads a fill's pattern.
    _pattern: Box<[u8]>,
}

/// Where an operation goes, the event that it signals, and those that it waits for.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(crate) list: ze_command_list_handle_t,
    pub(crate) signal: ze_event_handle_t,
    pub(crate) count: u32,
    pub(crate) waits: *mut ze_event_handle_t,
}

impl Stream {
    pub(crate) fn new(events: &Arc<Events>, group: u32) -> Result<Self> {
        let context = &events.context;
        let description = structure!(
            ze_command_queue_desc_t,
            ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            ordinal: group,
            flags: if context.properties.is_in_order() { ZE_COMMAND_QUEUE_FLAG_IN_ORDER } else { 0 },
            mode: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
        );
        // SAFETY: the device is the context's, and has that group.
        let list = Handle::from(|list| unsafe {
            call!(zeCommandListCreateImmediate(
                context.handle(),
                context.device(),
                &description,
                list
            ))
        })?;
        let flight =
            Flight { operations: VecDeque::new(), signalled: 0, last_health_check: Instant::now() };
        let stream = Self {
            events: events.clone(),
            open: Mutex::new(Open {
                list,
                after: Waits::new(),
                is_enclosing: false,
                last: 0,
                residue: 0,
            }),
            flight: Mutex::new(flight),
        };
        // The loader's check of lifetimes takes a new list to be closed until it has been reset.
        // SAFETY: the list is empty, and not yet shared.
        unsafe { call!(zeCommandListReset(list.0)) }.map(|()| stream)
    }

    fn context(&self) -> &Context {
        &self.events.context
    }

    /// The last event up to the end of a command, unless that is known to be complete.
    fn event_of(&self, number: u64) -> Option<Arc<Event>> {
        let operations = &self.flight.lock().operations;
        let end = operations.partition_point(|operation| operation.number <= number);
        Some(operations.get(end.checked_sub(1)?)?.event.clone())
    }

    pub(crate) fn follow(&self, other: &Self, number: u64) {
        let event = other.event_of(number);
        self.open.lock().after.extend(event);
    }

    /// Has `append` add one operation of the command `number`. `pattern` is kept alive until the
    /// operation is complete, and `residue` counts towards [`MOST_RESIDUE`].
    pub(crate) fn append_keeping(
        &self,
        number: u64,
        pattern: Box<[u8]>,
        residue: u32,
        append: impl FnOnce(Slot, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (mut open, event) = (self.open.lock(), self.events.take()?);
        // Within a command, the list may have operations without events, whose end cannot be seen.
        // So it is reset only before a command's first operation.
        if open.residue >= MOST_RESIDUE && open.last < number && self.event_of(number).is_none() {
            // SAFETY: the list is locked, and all that was appended is complete.
            unsafe { call!(zeCommandListReset(open.list.0)) }?;
            open.residue = 0;
        }
        (open.last, open.residue) = (number, open.residue.saturating_add(residue));
        let mut waits = open.after.clone();
        if !self.context().properties.is_in_order() {
            waits.extend(self.event_of(u64::MAX));
        }
        let mut handles: SmallVec<[_; 4]> = waits.iter().map(|event| event.handle()).collect();
        let (count, start) = as_list(&mut handles);
        append(Slot { list: open.list.0, signal: event.handle(), count, waits: start }, &pattern)?;
        open.after.clear();
        let appended = Appended { number, event, _waits: waits, _pattern: pattern };
        self.flight.lock().operations.push_back(appended);
        Ok(())
    }

    pub(crate) fn append(
        &self,
        number: u64,
        append: impl FnOnce(Slot) -> Result<()>,
    ) -> Result<()> {
        self.append_keeping(number, Box::default(), 0, |slot, _| append(slot))
    }

    /// Appends an operation that only waits, and that holds back all later ones.
    fn append_barrier(&self, number: u64) -> Result<()> {
        // SAFETY: the slot's handles are alive, and its list is locked.
        self.append(number, |Slot { list, signal, count, waits }| unsafe {
            call!(zeCommandListAppendBarrier(list, signal, count, waits))
        })
    }

    /// Has `append` add operations that take no events, and keeps those in the stream's order. They
    /// are the last of their command, but for a timestamp.
    pub(crate) fn enclose(
        &self,
        number: u64,
        append: impl FnOnce(ze_command_list_handle_t) -> Result<()>,
    ) -> Result<()> {
        self.append_barrier(number)?;
        let open = &mut *self.open.lock();
        open.is_enclosing = true;
        append(open.list.0)
    }

    /// Ends what [`enclose`](Self::enclose) began, if anything.
    pub(crate) fn end_enclosure(&self, number: u64) -> Result<()> {
        if !self.open.lock().is_enclosing {
            return Ok(());
        }
        // SAFETY: as in `append_barrier`. With no events to wait for, it waits for everything.
        self.append(number, |Slot { list, signal, .. }| unsafe {
            call!(zeCommandListAppendBarrier(list, signal, 0, std::ptr::null_mut()))
        })?;
        self.open.lock().is_enclosing = false;
        Ok(())
    }

    /// Ends a command. If it had no operation, a barrier takes over its waits for other streams.
    pub(crate) fn signal(&self, number: u64) -> Result<()> {
        if !self.open.lock().after.is_empty() {
            self.append_barrier(number)?;
        }
        self.flight.lock().signalled = number;
        Ok(())
    }

    pub(crate) fn progress(&self) -> Result<u64> {
        let Flight { operations, signalled, last_health_check } = &mut *self.flight.lock();
        let before = operations.len();
        while operations.front().map_or(Ok(false), |oldest| oldest.event.wait(0))? {
            operations.pop_front();
        }
        let Some(oldest) = operations.front() else { return Ok(*signalled) };
        let is_stuck = operations.len() == before;
        if is_stuck && last_health_check.elapsed() > HEALTH_CHECK_INTERVAL {
            // The events of a device that has hung may only stay unsignalled.
            *last_health_check = Instant::now();
            self.context().check()?;
        }
        Ok((oldest.number - 1).min(*signalled))
    }

    /// It returns only once the command has ended or the device is lost, since a copy may be using
    /// a slice that the caller is about to give back.
    pub(crate) fn wait(&self, number: u64) -> Result<()> {
        let Some(event) = self.event_of(number) else { return Ok(()) };
        loop {
            match event.wait(u64::MAX) {
                Ok(true) => return Ok(()),
                Err(error) if error.kind() == ErrorKind::DeviceLost => return Err(error),
                _ => self.context().check()?,
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let unfinished = std::mem::take(&mut self.flight.get_mut().operations);
        if unfinished.is_empty() && !self.open.get_mut().is_enclosing {
            // SAFETY: everything that was appended is complete.
            let _ = unsafe { call!(zeCommandListDestroy(self.open.get_mut().list.0)) };
        } else {
            // A lost device may still refer to the list, the events and so the context.
            std::mem::forget(unfinished);
        }
    }
}
