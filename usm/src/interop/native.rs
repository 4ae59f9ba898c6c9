//! Commands that are the user's own calls to a driver or a library.

use std::ffi::c_void;

use usm_runtime::Because;

use super::NativeArray;
use crate::command::with_causes;
use crate::{Command, ErrorKind, Event, Result};

impl Command<'_> {
    /// Submits a command that consists of your own calls to the driver, or to a library such as
    /// cuFFT.
    ///
    /// `usm` calls `body` when it hands the command to the driver. Whatever `body` enqueues is then
    /// the command's work, and is ordered by the arrays that were declared with
    /// [`reads`](Self::reads) and [`writes`](Self::writes). `body` is given two things:
    ///
    /// - The driver's own queue. That is a `CUstream` whose context is current, a
    ///   `cl_command_queue`, or an immediate `ze_command_list_handle_t`.
    /// - A [`NativeArray`] for each of the first `N` declared arrays, in the order of their
    ///   declaration.
    ///
    /// `body` is called once, on any thread, or not at all if the command is skipped because
    /// something that it depends on has failed. What it has captured lives until the command has
    /// finished. Other commands of the queue wait while it runs, so it should only enqueue work.
    ///
    /// ```no_run
    /// use usm::prelude::*;
    /// # unsafe fn vendor_fft(_: *mut std::ffi::c_void, _: *const f32, _: *mut f32) -> std::io::Result<()> { Ok(()) }
    ///
    /// let q = Queue::new(&Device::select("cuda")?)?;
    /// let signal = DeviceArray::<f32>::zeroed(&q, 8)?;
    /// let mut spectrum = DeviceArray::<f32>::zeroed(&q, 8)?;
    /// // SAFETY: the library works only on that stream, and within the two arrays.
    /// unsafe {
    ///     q.command().reads(&signal).writes(&mut spectrum).native(|stream, [from, to]| {
    ///         Ok(vendor_fft(stream, from.pointer().cast(), to.pointer().cast())?)
    ///     })?;
    /// }
    /// # Ok::<(), usm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if fewer than `N` arrays are declared, if one belongs to another device,
    ///   or if the call is inside the closure of the queue's `group` or `record`.
    /// - `Unsupported` on the host device, which has no driver.
    /// - `OutOfMemory` if an array cannot be given its memory.
    ///
    /// If `body` returns an error or panics, the command fails with `Driver`.
    ///
    /// # Safety
    ///
    /// - `body` must not call `usm`, drop any of its handles, or wait for anything that needs `usm`
    ///   to make progress.
    /// - All of its work must be on the queue that it is given, or be waited for by that queue.
    /// - That work must touch arrays only as they are declared.
    /// - Neither the queue nor the arrays' pointers and buffers may be used for any later work.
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
