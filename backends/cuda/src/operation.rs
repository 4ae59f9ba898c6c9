//! Putting one operation in a stream.

use usm_runtime::driver::{Operation, Space};
use usm_runtime::{Because, ErrorKind, Result};

use crate::graph::Graph;
use crate::program::Program;
use crate::sys::CUstream;
use crate::{call, cublas};

/// The most work-items, or bytes of a fill, that take a GPU no more than a few microseconds.
const BRIEF: usize = 1 << 16;

/// Whether it is sure to end about as soon as it has started.
pub(crate) fn is_brief(operation: &Operation<'_>) -> bool {
    match operation {
        Operation::Fill { bytes, .. } => *bytes <= BRIEF,
        Operation::Launch(launch) => {
            !launch.kernel.loops
                && launch.arguments.geometry.size.iter().product::<usize>() <= BRIEF
        }
        Operation::Copy { .. } | Operation::Multiply(_) | Operation::Replay(_) => false,
    }
}

/// # Safety
///
/// As for `Driver::enqueue`, with the stream's context current.
pub(crate) unsafe fn enqueue(stream: CUstream, operation: Operation<'_>) -> Result<()> {
    // SAFETY: the caller's promise, which includes that one end of a copy is on the device, and
    // that a fill is there and aligned to its pattern of at most four bytes.
    unsafe {
        match operation {
            Operation::Copy { from, to, bytes } => match (from.space, to.space) {
                (Space::Host, _) => {
                    call!(cuMemcpyHtoDAsync_v2(to.address as u64, from.pointer(), bytes, stream))
                }
                (_, Space::Host) => {
                    call!(cuMemcpyDtoHAsync_v2(to.pointer(), from.address as u64, bytes, stream))
                }
                _ => call!(cuMemcpyDtoDAsync_v2(
                    to.address as u64,
                    from.address as u64,
                    bytes,
                    stream
                )),
            },
            Operation::Fill { to, pattern, bytes } => match (to.address as u64, pattern) {
                (to, &[byte]) => call!(cuMemsetD8Async(to, byte, bytes, stream)),
                (to, &[a, b]) => {
                    call!(cuMemsetD16Async(to, u16::from_ne_bytes([a, b]), bytes / 2, stream))
                }
                (to, &[a, b, c, d]) => {
                    call!(cuMemsetD32Async(to, u32::from_ne_bytes([a, b, c, d]), bytes / 4, stream))
                }
                _ => Err(ErrorKind::Unsupported
                    .because("CUDA fills with patterns of at most four bytes")),
            },
            Operation::Launch(launch) => {
                launch.native::<Program>()?.prepare(&launch).launch(stream)
            }
            Operation::Multiply(call) => cublas::enqueue(stream, call),
            Operation::Replay(graph) => {
                graph.downcast_ref::<Graph>().ok_or_else(Operation::foreign)?.launch(stream)
            }
        }
    }
}
