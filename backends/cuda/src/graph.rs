//! Recorded operations, as a CUDA graph.

use std::ptr;

use usm_runtime::Result;
use usm_runtime::driver::Sink;
use usm_runtime::sync::Mutex;

use crate::context::{Entered, Shared};
use crate::stream::new_stream;
use crate::sys::{CU_STREAM_CAPTURE_MODE_RELAXED, CUgraphExec, CUstream};
use crate::{call, operation};

/// The driver's graph objects are not thread-safe, hence the lock.
pub(crate) struct Graph {
    executable: Mutex<CUgraphExec>,
    _context: Shared,
}

// SAFETY: a graph may be used from any thread, by one at a time.
unsafe impl Send for Graph {}
// SAFETY: as for `Send`.
unsafe impl Sync for Graph {}

impl Graph {
    /// Captures on a stream of its own, in the mode that forbids nothing to other threads.
    ///
    /// # Safety
    ///
    /// As for `Driver::record`.
    pub(crate) unsafe fn capture(
        context: &Entered<'_>,
        list: &mut dyn FnMut(&mut Sink<'_>) -> Result<()>,
    ) -> Result<Self> {
        let (stream, mode) = (new_stream(&context.current)?, CU_STREAM_CAPTURE_MODE_RELAXED);
        let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller's promise; the context is current, and the results are valid to write.
        // An executable graph needs neither the stream nor the graph that it was made from.
        unsafe {
            let made = call!(cuStreamBeginCapture_v2(stream, mode)).and_then(|()| {
                let listed = list(&mut |each| operation::enqueue(stream, each));
                listed.and(call!(cuStreamEndCapture(stream, &mut graph)))?;
                call!(cuGraphInstantiateWithFlags(&mut executable, graph, 0))
            });
            if !graph.is_null() {
                let _ = call!(cuGraphDestroy(graph));
            }
            let _ = call!(cuStreamDestroy_v2(stream));
            made.map(|()| Self {
                executable: Mutex::new(executable),
                _context: context.context.clone(),
            })
        }
    }

    /// # Safety
    ///
    /// As for `Driver::enqueue`, with the stream's context current.
    pub(crate) unsafe fn launch(&self, stream: CUstream) -> Result<()> {
        let executable = self.executable.lock();
        // SAFETY: the caller's promise.
        unsafe { call!(cuGraphLaunch(*executable, stream)) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the graph is ours. If the driver has shut down, the call only fails.
        let _ = unsafe { call!(cuGraphExecDestroy(*self.executable.get_mut())) };
    }
}
