//! What memory each side may touch.

use usm_runtime::audit::Touch;
use usm_runtime::driver::{Location, Space, Ticket};
use usm_runtime::{Info, Sharing};

use crate::ViolationKind::{ForbiddenAccess, UndeclaredArgument, UseAfterFree};
use crate::conflicts::Access;
use crate::kernel::Launch;
use crate::state::State;
use crate::task::Task;
use crate::violation::{Verdict, promise};

impl State {
    /// Checks memory that the device copies. Returns the address of its block, if that is ours.
    pub(crate) fn copyable(&self, at: Location, bytes: usize) -> Verdict<Option<usize>> {
        match self.heap.locate(at, bytes)? {
            None if self.heap.is_another_contexts(at.address) => {
                ForbiddenAccess.found(format!("{:#x} is another context's memory", at.address))
            }
            None if at.space == Space::Device => {
                UseAfterFree.found(format!("{:#x} is in no allocation of this device", at.address))
            }
            block => Ok(block.map(|block| block.allocation.address)),
        }
    }

    /// Checks memory that a kernel or a fill works on.
    fn workable(&self, info: &Info, address: usize, bytes: usize) -> Verdict {
        let space = self.heap.space_of(address).unwrap_or(Space::Host);
        let is_ours = self.heap.locate(Location { space, address }, bytes)?.is_some();
        let allowed = match info.sharing {
            Sharing::Separate => space == Space::Device,
            Sharing::Discrete | Sharing::Allocations => is_ours,
            Sharing::System => true,
        };
        if allowed {
            return Ok(());
        }
        let what = if is_ours { "host memory" } else { "memory that it did not allocate" };
        ForbiddenAccess.found(format!("the device cannot work on {what}, at {address:#x}"))
    }

    /// Checks the memory of a task, and notes it as used by the stream's open command.
    pub(crate) fn admit(&mut self, info: &Info, stream: usize, task: &Task) -> Verdict {
        task.check_form(info)?;
        let (read, written) = match *task {
            Task::Copy { from, to, bytes } => {
                self.copyable(from, bytes)?;
                self.copyable(to, bytes)?;
                let read = Access::seen(from.address, bytes, false);
                (Some(read), Access::seen(to.address, bytes, true))
            }
            Task::Fill { to, bytes, .. } => {
                self.copyable(to, bytes)?;
                self.workable(info, to.address, bytes)?;
                (None, Access::seen(to.address, bytes, true))
            }
            Task::Launch(ref launch) => {
                self.admit_launch(info, stream, launch)?;
                (None, Access::seen(launch.arguments.fault, launch.fault_bytes(), true))
            }
        };
        self.streams[stream].open.accesses.extend(read.into_iter().chain([written]));
        Ok(())
    }

    fn admit_launch(&mut self, info: &Info, stream: usize, launch: &Launch) -> Verdict {
        let name = launch.program.name;
        promise!(stream < info.compute_streams, "`{name}` is launched on a copy stream");
        self.workable(info, launch.arguments.fault, launch.fault_bytes())?;
        if !launch.indirect.is_empty() && !info.has_addresses {
            return ForbiddenAccess
                .found(format!("`{name}` follows addresses, and there are none"));
        }
        // These include raw allocations, whose uses nothing announces.
        launch.indirect.iter().try_for_each(|at| self.workable(info, at.address, 1))?;
        for (address, bytes) in launch.arrays() {
            self.workable(info, address, bytes)?;
            if !self.streams[stream].open.declares(address..address + bytes) {
                return UndeclaredArgument.found(format!(
                    "`{name}` is given {bytes} bytes at {address:#x}, which were not declared"
                ));
            }
        }
        let lists_raw = launch
            .indirect
            .iter()
            .any(|at| !self.streams[stream].open.declares(at.address..at.address + 1));
        if lists_raw || info.indirect_access_uses_all && !launch.indirect.is_empty() {
            self.streams[stream].open.reaches_all_before = self.heap.serial;
        }
        Ok(())
    }

    /// Checks an access that is announced for an open command, and notes it.
    pub(crate) fn touch_in_command(&mut self, ticket: Ticket, touch: Touch) -> Verdict {
        let open = self.open(ticket)?;
        promise!(!open.has_operations, "a touch is announced after an operation");
        open.accesses.push(Access::announced(touch));
        let block = self.copyable(touch.at, touch.bytes)?;
        self.touch_copy(touch, block)
    }

    /// Checks an access by the host or another device.
    pub(crate) fn touch_elsewhere(&mut self, info: &Info, touch: Touch) -> Verdict {
        let block = self.heap.locate(touch.at, touch.bytes)?.map(|block| block.allocation.address);
        let access = Access::announced(touch);
        if block.is_some() && touch.at.space == Space::Device && info.sharing <= Sharing::Discrete {
            return ForbiddenAccess.found(format!("{access} is in the device's own memory"));
        }
        self.check_finished(&access).and(self.touch_copy(touch, block))
    }

    fn touch_copy(&mut self, touch: Touch, block: Option<usize>) -> Verdict {
        promise!(touch.bytes > 0, "a touch is empty");
        if self.excuses_junk { Ok(()) } else { self.copies.touch(touch, block) }
    }
}
