//! Contexts.

use level_zero_sys::*;

use crate::abi::{One, at_most};
use crate::report::call;
use crate::settings::SETTINGS;
use crate::state::{self, Id, Object};

/// What belongs to a context names it, so it holds nothing itself.
pub(crate) struct Context;

impl Object for Context {
    const KIND: &str = "context";
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeContextCreate(
    driver: Id,
    description: One<ze_context_desc_t>,
    context: One<Id>,
) -> ze_result_t {
    call("zeContextCreate", || {
        driver.require_driver();
        at_most("flags", description.checked().flags, 0x1);
        context.write(state::usable()?.contexts.add(Context));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeContextDestroy(context: Id) -> ze_result_t {
    call("zeContextDestroy", || {
        let mut state = state::lock();
        state.contexts.remove(context);
        state.lists.require_none(|list| list.context == context);
        state.pools.require_none(|pool| pool.context == context);
        state.modules.require_none(|module| module.context == context);
        state.heap.free_all(context);
        state.status()
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn zeContextGetStatus(context: Id) -> ze_result_t {
    call("zeContextGetStatus", || {
        let state = state::lock();
        state.contexts.require(context);
        if SETTINGS.is_loss_a_hang { Ok(()) } else { state.status() }
    })
}
