//! A context on the driver, with short forms of the calls.

use std::ffi::c_void;
use std::ptr::null_mut;

use level_zero_sys::*;

/// Makes a call, and gives its result.
macro_rules! ze {
    ($rig:ident.$call:ident($($argument:expr),*)) => {{
        // SAFETY: each pointer is to a live value, unless the case is one in which the driver has
        // to abort before it follows the pointer.
        unsafe { $rig.api.$call($($argument),*) }
    }};
}

/// Makes a call that has to succeed.
macro_rules! ok {
    ($($call:tt)*) => {
        assert_eq!(ze!($($call)*), level_zero_sys::ZE_RESULT_SUCCESS)
    };
}

/// Makes a call whose last argument is what it gives.
macro_rules! get {
    ($rig:ident.$call:ident($($argument:expr),*)) => {
        get!($rig.$call($($argument),*), Default::default())
    };
    ($rig:ident.$call:ident($($argument:expr),*), $start:expr) => {{
        let mut value = $start;
        ok!($rig.$call($($argument,)* &mut value));
        value
    }};
}

/// A structure with its tag, and zeros in the fields that are not given.
macro_rules! tagged {
    ($ty:ident, $tag:ident $(, $field:ident: $value:expr)*) => {
        $ty { stype: $tag, $($field: $value,)* ..Default::default() }
    };
}

pub(crate) type Address = *mut c_void;
pub(crate) type List = ze_command_list_handle_t;
pub(crate) type Event = ze_event_handle_t;

pub(crate) const NONE: Event = null_mut();
pub(crate) const COMPUTE: u32 = 0;
pub(crate) const COPY: u32 = 1;

pub(crate) struct Rig {
    pub(crate) api: Loader,
    pub(crate) driver: ze_driver_handle_t,
    pub(crate) device: ze_device_handle_t,
    pub(crate) context: ze_context_handle_t,
}

// SAFETY: handles are only numbers to the driver, which any thread may give it.
unsafe impl Sync for Rig {}

impl Rig {
    /// With no loader between, so that no validation layer refuses a call first.
    pub(crate) fn direct() -> Self {
        // SAFETY: it exports the calls with the signatures of the specification.
        Self::new(unsafe { Loader::new(crate::child::driver()) }.unwrap())
    }

    pub(crate) fn new(api: Loader) -> Self {
        let mut rig = Self { api, driver: null_mut(), device: null_mut(), context: null_mut() };
        let mut wanted = tagged!(ze_init_driver_type_desc_t, ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, flags: u32::MAX);
        if rig.api.zeInitDrivers.is_err()
            || ze!(rig.zeInitDrivers(&mut 1, &mut rig.driver, &mut wanted)) != 0
        {
            ok!(rig.zeInit(0));
            rig.driver = get!(rig.zeDriverGet(&mut 1));
        }
        rig.device = get!(rig.zeDeviceGet(rig.driver, &mut 1));
        rig.context = rig.new_context();
        rig
    }

    pub(crate) fn new_context(&self) -> ze_context_handle_t {
        let description = tagged!(ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
        get!(self.zeContextCreate(self.driver, &description))
    }

    pub(crate) fn list(&self, ordinal: u32) -> List {
        self.list_with(ordinal, 0, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS)
    }

    pub(crate) fn list_with(&self, ordinal: u32, flags: u32, mode: u32) -> List {
        let description = tagged!(ze_command_queue_desc_t, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            ordinal: ordinal, flags: flags, mode: mode);
        let list = get!(self.zeCommandListCreateImmediate(self.context, self.device, &description));
        // The loader's check of lifetimes takes a list for closed until it has been reset.
        ok!(self.zeCommandListReset(list));
        list
    }

    pub(crate) fn pool(&self, flags: u32, count: u32) -> ze_event_pool_handle_t {
        let description = tagged!(ze_event_pool_desc_t, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            flags: flags, count: count);
        get!(self.zeEventPoolCreate(self.context, &description, 0, null_mut()))
    }

    pub(crate) fn event_in(&self, pool: ze_event_pool_handle_t, index: u32) -> Event {
        let description = tagged!(ze_event_desc_t, ZE_STRUCTURE_TYPE_EVENT_DESC,
            index: index, signal: ZE_EVENT_SCOPE_FLAG_HOST, wait: ZE_EVENT_SCOPE_FLAG_HOST);
        get!(self.zeEventCreate(pool, &description))
    }

    pub(crate) fn event(&self) -> Event {
        self.event_in(self.pool(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1), 0)
    }

    pub(crate) fn wait(&self, event: Event) {
        ok!(self.zeEventHostSynchronize(event, 60_000_000_000));
    }

    pub(crate) fn signal(&self, list: List, event: Event) {
        ok!(self.zeCommandListAppendSignalEvent(list, event));
    }

    /// Waits for all that a list has been given.
    pub(crate) fn drain(&self, list: List) {
        let event = self.event();
        ok!(self.zeCommandListAppendBarrier(list, event, 0, null_mut()));
        self.wait(event);
    }

    pub(crate) fn host(&self, size: usize) -> Address {
        let description = tagged!(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
        get!(self.zeMemAllocHost(self.context, &description, size, 0))
    }

    pub(crate) fn memory(&self, size: usize) -> Address {
        self.try_memory(size, false).unwrap()
    }

    pub(crate) fn try_memory(&self, size: usize, is_relaxed: bool) -> Result<Address, ze_result_t> {
        let relaxed = tagged!(ze_relaxed_allocation_limits_exp_desc_t,
            ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
            flags: ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE);
        let next = if is_relaxed { (&raw const relaxed).cast() } else { std::ptr::null() };
        let description = tagged!(ze_device_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, pNext: next);
        let mut start = null_mut();
        match ze!(self.zeMemAllocDevice(
            self.context,
            &description,
            size,
            0,
            self.device,
            &mut start
        )) {
            ZE_RESULT_SUCCESS => Ok(start),
            error => Err(error),
        }
    }

    pub(crate) fn free(&self, start: Address) {
        ok!(self.zeMemFree(self.context, start));
    }

    pub(crate) fn fill(
        &self,
        list: List,
        to: Address,
        pattern: &[u8],
        size: usize,
        signal: Event,
        waits: &[Event],
    ) {
        let (start, width) = (pattern.as_ptr().cast(), pattern.len());
        let (count, waits) = (waits.len() as u32, waits.as_ptr().cast_mut());
        ok!(self.zeCommandListAppendMemoryFill(list, to, start, width, size, signal, count, waits));
    }

    pub(crate) fn copy(
        &self,
        list: List,
        to: Address,
        from: Address,
        size: usize,
        signal: Event,
        waits: &[Event],
    ) {
        let (count, waits) = (waits.len() as u32, waits.as_ptr().cast_mut());
        ok!(self.zeCommandListAppendMemoryCopy(list, to, from, size, signal, count, waits));
    }
}

/// The first value in host memory that no command is writing.
pub(crate) fn read<T: Copy>(start: Address) -> T {
    // SAFETY: every case gives a live allocation that has room for an integer or an array of them.
    unsafe { start.cast::<T>().read() }
}
