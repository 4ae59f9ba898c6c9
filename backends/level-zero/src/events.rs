//! Events, which come from pools and are used again and again.
//!
//! An event may be reset only when no command will signal it or wait for it, and no thread waits
//! for it. Each of those holds the [`Event`], which becomes free when the last lets go.

use std::ptr;
use std::sync::Arc;

use level_zero_sys::*;
use usm_runtime::Result;
use usm_runtime::sync::Mutex;

use crate::api::{Handle, call, check, status, structure};
use crate::context::Context;
use crate::layers;

/// The events in one of the driver's pools.
const POOL_SIZE: usize = 256;

/// The most nanoseconds in one call that waits, where [calls hold a lock](layers::lock_calls).
/// Other threads get the lock between such calls.
const LONGEST_LOCKED_WAIT: u64 = 200_000;

pub(crate) struct Events {
    pub(crate) context: Arc<Context>,
    /// A pool takes one call at a time.
    made: Mutex<Made>,
    free: Mutex<Vec<Handle<_ze_event_handle_t>>>,
}

#[derive(Default)]
struct Made {
    pools: Vec<Handle<_ze_event_pool_handle_t>>,
    events: usize,
}

pub(crate) struct Event {
    handle: Handle<_ze_event_handle_t>,
    source: Arc<Events>,
}

impl Events {
    pub(crate) fn new(context: &Arc<Context>) -> Arc<Self> {
        Arc::new(Self { context: context.clone(), made: Mutex::default(), free: Mutex::default() })
    }

    /// An event that is not signalled.
    pub(crate) fn take(self: &Arc<Self>) -> Result<Arc<Event>> {
        let used = self.free.lock().pop();
        let event = Event { handle: used.map_or_else(|| self.make(), Ok)?, source: self.clone() };
        if used.is_some() {
            // SAFETY: it was free, so nothing else refers to it.
            unsafe { call!(zeEventHostReset(event.handle())) }?;
        }
        Ok(Arc::new(event))
    }

    fn make(&self) -> Result<Handle<_ze_event_handle_t>> {
        let Made { pools, events } = &mut *self.made.lock();
        if *events == pools.len() * POOL_SIZE {
            let description = structure!(
                ze_event_pool_desc_t,
                ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                flags: ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                count: POOL_SIZE as u32,
            );
            let (context, mut device) = (self.context.handle(), self.context.device());
            // SAFETY: the list has one device, which is the context's.
            pools.push(Handle::from(|pool| unsafe {
                call!(zeEventPoolCreate(context, &description, 1, &mut device, pool))
            })?);
        }
        // Any command may be the last before the host, or another engine, reads what it wrote.
        let description = structure!(
            ze_event_desc_t,
            ZE_STRUCTURE_TYPE_EVENT_DESC,
            index: (*events % POOL_SIZE) as u32,
            signal: ZE_EVENT_SCOPE_FLAG_HOST,
            wait: ZE_EVENT_SCOPE_FLAG_HOST,
        );
        let pool = pools[*events / POOL_SIZE];
        // SAFETY: the pool is locked, and that place in it is vacant.
        Handle::from(|event| unsafe { call!(zeEventCreate(pool.0, &description, event)) })
            .inspect(|_| *events += 1)
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        // SAFETY: each event holds its source, so all are free.
        unsafe {
            self.free.get_mut().iter().for_each(|event| drop(call!(zeEventDestroy(event.0))));
            let pools = &self.made.get_mut().pools;
            pools.iter().for_each(|pool| drop(call!(zeEventPoolDestroy(pool.0))));
        }
    }
}

impl Event {
    pub(crate) fn handle(&self) -> ze_event_handle_t {
        self.handle.0
    }

    /// Whether it is signalled within `timeout` nanoseconds. This may give up earlier.
    ///
    /// `zeEventQueryStatus` would do for a timeout of zero, but Intel's driver shows the `printf`
    /// output of a user's own kernel during this call.
    pub(crate) fn wait(&self, timeout: u64) -> Result<bool> {
        let timeout =
            if layers::need_a_lock() { timeout.min(LONGEST_LOCKED_WAIT) } else { timeout };
        // SAFETY: the event is alive, and its pool is visible to the host.
        match unsafe { status!(zeEventHostSynchronize(self.handle(), timeout)) } {
            ZE_RESULT_NOT_READY => Ok(false),
            status => check(status, "zeEventHostSynchronize").map(|()| true),
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.source.free.lock().push(self.handle);
    }
}

/// A list of events as C takes it: an empty one is null.
pub(crate) fn as_list(events: &mut [ze_event_handle_t]) -> (u32, *mut ze_event_handle_t) {
    (events.len() as u32, if events.is_empty() { ptr::null_mut() } else { events.as_mut_ptr() })
}
