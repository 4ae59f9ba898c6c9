//! Events and their pools.

use std::collections::BTreeSet;
use std::time::Duration;

use level_zero_sys::*;

use crate::abi::{Many, One, at_most};
use crate::claim::Claim;
use crate::report::{Outcome, call, require};
use crate::settings::SETTINGS;
use crate::state::{self, Id, Object, PROGRESS, State};

pub(crate) struct Pool {
    pub(crate) context: Id,
    is_host_visible: bool,
    count: u32,
    /// The indices of its live events.
    taken: BTreeSet<u32>,
}

impl Object for Pool {
    const KIND: &str = "event pool";
}

pub(crate) struct Event {
    pub(crate) pool: Id,
    index: u32,
    /// The command that was appended to signal it, since it was last reset.
    pub(crate) signaller: Option<Id>,
    pub(crate) is_signalled: bool,
    /// The commands that it holds back.
    pub(crate) waiting: Vec<Id>,
    /// How many host threads wait for it.
    pub(crate) sleepers: usize,
}

impl Object for Event {
    const KIND: &str = "event";
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeEventPoolCreate(
    context: Id,
    description: One<ze_event_pool_desc_t>,
    device_count: u32,
    devices: Many<Id>,
    pool: One<Id>,
) -> ze_result_t {
    call("zeEventPoolCreate", || {
        let ze_event_pool_desc_t { flags, count, .. } = description.checked();
        at_most("flags", flags, 0xf);
        require!(count > 0, "the number of events is zero");
        // SAFETY: the count is that of the array.
        unsafe { devices.read(device_count as usize) }.iter().for_each(|id| id.require_device());
        let mut state = state::usable()?;
        state.contexts.require(context);
        let is_host_visible = flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE != 0;
        pool.write(state.pools.add(Pool {
            context,
            is_host_visible,
            count,
            taken: BTreeSet::new(),
        }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeEventPoolDestroy(pool: Id) -> ze_result_t {
    call("zeEventPoolDestroy", || {
        let mut state = state::lock();
        if !state.pools.remove(pool).taken.is_empty() {
            state.events.require_none(|event| event.pool == pool);
        }
        state.status()
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeEventCreate(
    pool: Id,
    description: One<ze_event_desc_t>,
    event: One<Id>,
) -> ze_result_t {
    call("zeEventCreate", || {
        let _claim = Claim::new(pool, Pool::KIND);
        let ze_event_desc_t { index, signal, wait, .. } = description.checked();
        at_most("signal", signal, 0x7);
        at_most("wait", wait, 0x7);
        let mut state = state::usable()?;
        let Pool { count, taken, .. } = &mut state.pools[pool];
        require!(index < *count, "index {index} is outside a pool of {count}");
        require!(taken.insert(index), "index {index} of the pool is another event's");
        let made = Event {
            pool,
            index,
            signaller: None,
            is_signalled: false,
            waiting: Vec::new(),
            sleepers: 0,
        };
        event.write(state.events.add(made));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeEventDestroy(event: Id) -> ze_result_t {
    call("zeEventDestroy", || {
        let mut state = state::lock();
        require_idle(&state, event);
        let Event { pool, index, .. } = state.events.remove(event);
        state.pools[pool].taken.remove(&index);
        state.status()
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeEventHostReset(event: Id) -> ze_result_t {
    call("zeEventHostReset", || {
        let mut state = state::usable()?;
        require_host_visible(&state, event);
        require_idle(&state, event);
        let event = &mut state.events[event];
        (event.signaller, event.is_signalled) = (None, false);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeEventQueryStatus(event: Id) -> ze_result_t {
    call("zeEventQueryStatus", || wait(event, 0))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeEventHostSynchronize(event: Id, nanoseconds: u64) -> ze_result_t {
    call("zeEventHostSynchronize", || wait(event, nanoseconds))
}

fn wait(event: Id, nanoseconds: u64) -> Outcome {
    let is_blind = nanoseconds == 0 && SETTINGS.is_loss_a_hang;
    let mut state = if is_blind { state::lock() } else { state::usable()? };
    require_host_visible(&state, event);
    if nanoseconds > 0 {
        let is_early =
            |state: &mut State| state.status().is_ok() && !state.events[event].is_signalled;
        state.events[event].sleepers += 1;
        // The longest timeout, which stands for none, is 584 years.
        state = PROGRESS
            .wait_timeout_while(state, Duration::from_nanos(nanoseconds), is_early)
            .unwrap()
            .0;
        state.events[event].sleepers -= 1;
        state.status()?;
    }
    let Event { signaller: Some(command), is_signalled: true, .. } = state.events[event] else {
        return Err(ZE_RESULT_NOT_READY);
    };
    state.observe(command);
    Ok(())
}

fn require_host_visible(state: &State, event: Id) {
    let pool = &state.pools[state.events[event].pool];
    require!(pool.is_host_visible, "event {event} is not from a host-visible pool");
}

fn require_idle(state: &State, event: Id) {
    state.pending.require_unused(event, Event::KIND);
    require!(state.events[event].sleepers == 0, "another thread is waiting for event {event}");
}
