//! Choosing what a device imitates.

use std::sync::Arc;

use usm_ir as ir;
use usm_language::chain::Code;
use usm_runtime::{Info, Result};

use crate::{Mode, Simulated};

pub(crate) type CompileHook = dyn Fn(&Code, &ir::Kernel) -> Result<()> + Send + Sync;

/// What a driver does that [`Info`] does not say.
#[derive(Clone, Copy, Default)]
pub(crate) struct Habits {
    pub(crate) reuses_addresses: bool,
    pub(crate) free_waits_for_idle: bool,
    pub(crate) needs_flush: bool,
    pub(crate) late_reports: bool,
    pub(crate) native_recordings: bool,
    pub(crate) group_limit: Option<usize>,
    pub(crate) pinned_limit: Option<usize>,
}

/// Makes a [`Simulated`] device. Every habit starts switched off.
#[must_use]
pub struct Builder {
    pub(crate) info: Info,
    pub(crate) habits: Habits,
    pub(crate) seed: u64,
    pub(crate) logs: bool,
    pub(crate) on_compile: Option<Box<CompileHook>>,
}

impl Builder {
    pub(crate) fn new(mode: Mode) -> Self {
        Self {
            info: mode.info(),
            habits: Habits::default(),
            seed: 0,
            logs: false,
            on_compile: None,
        }
    }

    /// Decides how far each stream gets in each call, and in which order.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Tells the device from others in messages. Its name still says that it is simulated.
    pub fn name(mut self, name: &str) -> Self {
        self.info.name = format!("simulated device {name}");
        self
    }

    /// The bytes of device memory, beyond which an allocation is `OutOfMemory`. The default is 1 GiB.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.info.memory = bytes;
        self
    }

    /// The bytes of host memory, beyond which an allocation is `OutOfMemory`. By default there is no end.
    pub fn pinned_limit(mut self, bytes: usize) -> Self {
        self.habits.pinned_limit = Some(bytes);
        self
    }

    /// How many streams run kernels, and how many more carry transfers.
    pub fn streams(mut self, compute: usize, copy: usize) -> Self {
        (self.info.compute_streams, self.info.copy_streams) = (compute, copy);
        self
    }

    /// The widest pattern of a fill, a power of two. The default is 4.
    pub fn max_fill_pattern(mut self, bytes: usize) -> Self {
        self.info.max_fill_pattern = bytes;
        self
    }

    /// The most work-groups in each dimension of one launch.
    pub fn max_groups(mut self, groups: [usize; 3]) -> Self {
        self.info.max_groups = groups;
        self
    }

    /// The most work-items in a work-group of any kernel, which shows only once that is compiled.
    pub fn group_limit(mut self, items: usize) -> Self {
        self.habits.group_limit = Some(items);
        self
    }

    /// Changes any other property that the device reports. It holds the runtime to all of them.
    pub fn info(mut self, change: impl FnOnce(&mut Info)) -> Self {
        change(&mut self.info);
        self
    }

    /// Whether an allocation gets the address of the last freed one of its size.
    pub fn reuses_addresses(mut self, on: bool) -> Self {
        self.habits.reuses_addresses = on;
        self
    }

    /// Whether a free waits for all the work that the device has. Otherwise it never waits.
    pub fn free_waits_for_idle(mut self, on: bool) -> Self {
        self.habits.free_waits_for_idle = on;
        self
    }

    /// Whether work starts only in `progress` or `wait`. Otherwise it may start once signalled.
    pub fn needs_flush(mut self, on: bool) -> Self {
        self.habits.needs_flush = on;
        self
    }

    /// Whether a command that has run may go unreported for a few calls of `progress`.
    pub fn late_reports(mut self, on: bool) -> Self {
        self.habits.late_reports = on;
        self
    }

    /// Whether a kernel that follows stored addresses uses every allocation that exists.
    pub fn indirect_access_uses_all(mut self, on: bool) -> Self {
        self.info.indirect_access_uses_all = on;
        self
    }

    /// Whether the driver keeps recordings and replays them itself.
    pub fn native_recordings(mut self, on: bool) -> Self {
        self.habits.native_recordings = on;
        self
    }

    /// Lets `seed` switch each habit on or off, narrow the fill patterns, and order the work.
    pub fn any_habits(self, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        self.seed(seed)
            .reuses_addresses(random.bool())
            .free_waits_for_idle(random.bool())
            .needs_flush(random.bool())
            .late_reports(random.bool())
            .indirect_access_uses_all(random.bool())
            .native_recordings(random.bool())
            .max_fill_pattern(1 << random.u32(0..=4))
    }

    /// Keeps a [log](Simulated::log) of operations.
    pub fn logged(mut self) -> Self {
        self.logs = true;
        self
    }

    /// Shows `hook` each kernel that is compiled. Its error fails the compilation.
    pub fn on_compile(
        mut self,
        hook: impl Fn(&Code, &ir::Kernel) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.on_compile = Some(Box::new(hook));
        self
    }

    /// The device. The test keeps one handle, and gives the runtime another as its driver.
    pub fn build(self) -> Arc<Simulated> {
        Arc::new(Simulated::new(self))
    }
}
