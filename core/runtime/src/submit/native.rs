//! Native commands: the user's own calls on a queue of the driver.

use std::ffi::c_void;

use super::{Command, Indirect};
use crate::execute::{Event, NativeArray, NativeWork, Work, check_device};
use crate::support::deferred::Deferred;
use crate::support::{Because, ErrorKind, Result};

impl Command<'_> {
    /// Calls `body` once, with a queue of the driver, when all that the command follows is there
    /// or has ended.
    ///
    /// # Safety
    ///
    /// The body does not call the runtime. Its work is all on that queue, and touches the arrays
    /// only as they say. Those that it may write are [exclusive](crate::View).
    pub unsafe fn native(
        &self,
        arrays: &[Indirect<'_>],
        body: impl FnMut(*mut c_void, &[NativeArray]) -> Result<(), String> + Send + 'static,
    ) -> Result<Event> {
        let device = &self.queue.device;
        device.interop()?;
        arrays.iter().try_for_each(|array| check_device(array.view, device)).map_err(
            |problem| {
                ErrorKind::InvalidArgument
                    .because(format!("an array of a native command on {} {problem}", device.name()))
            },
        )?;
        let operands = Indirect::operands(arrays, device);
        self.admit_operands(&operands)?;
        let lengths = arrays.iter().map(|array| array.view.bytes()).collect();
        let work = Work::Native(NativeWork { body: Deferred::new(Box::new(body)), lengths });
        Ok(self.submit((Some(device), self.queue.stream), work, &operands))
    }
}
