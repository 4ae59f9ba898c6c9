//! Immediate command lists, and what every append shares.

use std::thread::{self, JoinHandle};

use level_zero_sys::*;

use crate::abi::{Many, One, at_most};
use crate::claim::Claim;
use crate::report::{Outcome, call, note, require, violation};
use crate::schedule::Request;
use crate::settings::{Engine, SETTINGS};
use crate::state::{self, Id, Object, PROGRESS, State};
use crate::worker;

pub(crate) struct List {
    pub(crate) context: Id,
    pub(crate) engine: &'static Engine,
    pub(crate) is_in_order: bool,
    pub(crate) is_synchronous: bool,
    /// The latest command that all later ones follow.
    pub(crate) gate: Option<Id>,
    /// The latest command that follows all earlier ones, or null.
    pub(crate) barrier: Id,
    /// The commands that wait for nothing but the worker.
    pub(crate) ready: Vec<Id>,
    worker: JoinHandle<()>,
}

impl Object for List {
    const KIND: &str = "list";
}

impl List {
    pub(crate) fn offer(&mut self, command: Id) {
        self.ready.push(command);
        self.worker.thread().unpark();
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListCreateImmediate(
    context: Id,
    device: Id,
    description: One<ze_command_queue_desc_t>,
    list: One<Id>,
) -> ze_result_t {
    call("zeCommandListCreateImmediate", || {
        device.require_device();
        let ze_command_queue_desc_t { ordinal, index, flags, mode, priority, .. } =
            description.checked();
        at_most("flags", flags, 0x7);
        at_most("mode", mode, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
        at_most("priority", priority, ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH);
        let Some(engine) = SETTINGS.profile.engines.get(ordinal as usize).filter(|_| index == 0)
        else {
            violation!("there is no queue {index} in group {ordinal}");
        };
        // Older drivers take the flag, and ignore it.
        let is_in_order =
            flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0 && SETTINGS.api >= ZE_API_VERSION_1_7;
        note(if is_in_order { "list:in-order" } else { "list:out-of-order" });

        let (mut state, id) = (state::usable()?, Id::new());
        state.contexts.require(context);
        let worker =
            thread::Builder::new().name("ze test list".into()).spawn(move || worker::serve(id));
        let made = List {
            context,
            engine,
            is_in_order,
            is_synchronous: mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
            gate: None,
            barrier: Id::NULL,
            ready: Vec::new(),
            worker: worker.map_err(|_| ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY)?,
        };
        state.lists.0.insert(id, made);
        list.write(id);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListDestroy(list: Id) -> ze_result_t {
    call("zeCommandListDestroy", || {
        let _claim = Claim::new(list, List::KIND);
        let mut state = state::lock();
        state.pending.require_unused(list, List::KIND);
        let (worker, status) = (state.lists.remove(list).worker, state.status());
        drop(state);
        worker.thread().unpark();
        // Otherwise its release of an OpenCL queue could race with the exit of the process.
        worker.join().expect("the worker does not panic");
        status
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeCommandListReset(list: Id) -> ze_result_t {
    call("zeCommandListReset", || {
        let _claim = Claim::new(list, List::KIND);
        let state = state::usable()?;
        state.lists.require(list);
        state.pending.require_unused(list, List::KIND);
        Ok(())
    })
}

/// The events of a command.
#[derive(Default)]
pub(crate) struct Events {
    pub(crate) signal: Option<Id>,
    pub(crate) waits: Vec<Id>,
}

impl Events {
    /// # Safety
    ///
    /// `count` is the number that the caller gave for `waits`.
    pub(crate) unsafe fn new(signal: Id, count: u32, waits: Many<Id>) -> Self {
        // SAFETY: this function's promise.
        Self { signal: signal.optional(), waits: unsafe { waits.read(count as usize) }.to_vec() }
    }
}

/// Appends the command that `describe` has checked.
pub(crate) fn append(
    id: Id,
    Events { signal, waits }: Events,
    describe: impl FnOnce(&State, &List) -> Request,
) -> Outcome {
    let _claim = Claim::new(id, List::KIND);
    let mut state = state::usable()?;
    let list = &state.lists[id];
    for &event in waits.iter().chain(&signal) {
        let context = state.pools[state.events[event].pool].context;
        require!(context == list.context, "event {event} belongs to another context");
    }
    if let Some(event) = signal {
        let is_fresh = state.events[event].signaller.is_none();
        require!(is_fresh, "event {event} is signalled again without a reset");
        require!(!waits.contains(&event), "the command waits for its own event");
    }
    note(if list.engine.computes { "engine:compute" } else { "engine:copy" });
    let (request, is_synchronous) = (describe(&state, list), list.is_synchronous);
    let command = state.submit(id, request, signal, waits);
    if is_synchronous {
        state = PROGRESS.wait_while(state, |state| !state.pending.is_done(command)).unwrap();
        state.observe(command);
    }
    state.status()
}
