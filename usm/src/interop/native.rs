//! Commands that are the user's own calls to a driver or a library.

use std::ffi::c_void;

use usm_runtime::Because;

use super::NativeArray;
use crate::command::with_causes;
use crate::{Command, ErrorKind, Event, Result};

impl Command<'_> {
    /// Has `body` put work on the driver's own queue, and tracks that work as this command.
    ///
    /// It is given a `CUstream` whose context is current, a `cl_command_queue` or an immediate
    /// `ze_command_list_handle_t`, and the first `N` arrays of [`reads`](Self::reads) and
    /// [`writes`](Self::writes), in the order of those calls. It is called once, on any thread, or
    /// not at all if the command is skipped. What it has captured lives until the command retires.
    /// An error or a panic fails the command. [The module's page](crate::interop) has an example.
    ///
    /// # Safety
    ///
    /// The body neither calls `usm` nor drops its handles, and waits for nothing that needs `usm`
    /// to go on. All its work is on that queue, or is waited for by that queue. The work touches
    /// arrays only as they are declared. Neither the queue nor the arrays' places are used later.
    pub unsafe fn native<const N: usize>(
        self,
        mut body: impl FnMut(
            *mut c_void,
            [NativeArray; N],
        ) -> Result<(), Box<dyn std::error::Error + Send + Sync>>
        + Send
        + 'static,
    ) -> Result<Event> {
        if self.indirect.len() < N {
            return Err(ErrorKind::InvalidArgument.because(format!(
                "a native command takes {N} arrays, and declares {} with `reads` and `writes`",
                self.indirect.len()
            )));
        }
        let body = move |queue, arrays: &[NativeArray]| {
            body(queue, std::array::from_fn(|nth| arrays[nth])).map_err(with_causes)
        };
        // SAFETY: the caller's promise, and this holds a `&mut` borrow of each array that is written.
        unsafe { self.inner().native(&self.indirect, body) }.map(Event)
    }
}
