//! Every object that the driver has made, under one lock.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard};

use level_zero_sys::ZE_RESULT_ERROR_DEVICE_LOST;

use crate::api::context::Context;
use crate::api::event::{Event, Pool};
use crate::api::kernel::Kernel;
use crate::api::list::List;
use crate::api::module::{Log, Module};
use crate::heap::Heap;
use crate::report::{Outcome, require, violation};
use crate::schedule::Pending;

/// A handle, or the number of a command or an allocation. Later ones are greater and none is used
/// twice, so a stale handle is always noticed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub(crate) struct Id(usize);

impl Id {
    pub(crate) const NULL: Self = Self(0);
    pub(crate) const DRIVER: Self = Self(0x10);
    pub(crate) const DEVICE: Self = Self(0x20);
    pub(crate) const LAST: Self = Self(usize::MAX);

    pub(crate) fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0x100);
        Self(NEXT.fetch_add(0x10, Ordering::Relaxed))
    }

    pub(crate) fn optional(self) -> Option<Self> {
        (self != Self::NULL).then_some(self)
    }

    pub(crate) fn require_driver(self) {
        require!(self == Self::DRIVER, "{self} is not the driver");
    }

    pub(crate) fn require_device(self) {
        require!(self == Self::DEVICE, "{self} is not the device");
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#x}", self.0)
    }
}

pub(crate) trait Object {
    const KIND: &str;
}

/// The live objects of one kind. To index with any other handle is a violation.
pub(crate) struct Table<T>(pub(crate) BTreeMap<Id, T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Object> Table<T> {
    pub(crate) fn add(&mut self, object: T) -> Id {
        let id = Id::new();
        self.0.insert(id, object);
        id
    }

    pub(crate) fn remove(&mut self, id: Id) -> T {
        self.0.remove(&id).unwrap_or_else(|| Self::absent(id))
    }

    pub(crate) fn require(&self, id: Id) {
        let _ = &self[id];
    }

    /// Requires that nothing here still belongs to what is being destroyed.
    pub(crate) fn require_none(&self, belongs: impl Fn(&T) -> bool) {
        if let Some((id, _)) = self.0.iter().find(|(_, object)| belongs(object)) {
            violation!("its {} {id} has not been destroyed", T::KIND);
        }
    }

    fn absent(id: Id) -> ! {
        violation!("{id} is not a live {}", T::KIND)
    }
}

impl<T: Object> Index<Id> for Table<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        self.0.get(&id).unwrap_or_else(|| Self::absent(id))
    }
}

impl<T: Object> IndexMut<Id> for Table<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        self.0.get_mut(&id).unwrap_or_else(|| Self::absent(id))
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Health {
    #[default]
    Well,
    /// Nothing more starts, but some command still runs. The host may free memory once it hears
    /// of the loss, so it is not told yet.
    Failing,
    Lost,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) contexts: Table<Context>,
    pub(crate) lists: Table<List>,
    pub(crate) pools: Table<Pool>,
    pub(crate) events: Table<Event>,
    pub(crate) modules: Table<Module>,
    pub(crate) logs: Table<Log>,
    pub(crate) kernels: Table<Kernel>,
    pub(crate) heap: Heap,
    pub(crate) pending: Pending,
    pub(crate) health: Health,
    /// How many commands are being run.
    pub(crate) running: usize,
}

/// Notified when something that a host thread waits for has happened.
pub(crate) static PROGRESS: Condvar = Condvar::new();

pub(crate) fn lock() -> MutexGuard<'static, State> {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
    STATE.lock().unwrap()
}

/// The state, unless the device is lost.
pub(crate) fn usable() -> Outcome<MutexGuard<'static, State>> {
    let state = lock();
    state.status().map(|()| state)
}

impl State {
    pub(crate) fn status(&self) -> Outcome {
        if self.health == Health::Lost { Err(ZE_RESULT_ERROR_DEVICE_LOST) } else { Ok(()) }
    }
}
