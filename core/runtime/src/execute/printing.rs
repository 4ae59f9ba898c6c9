//! What a stream's kernels print.
//!
//! They append records to a buffer in device memory, whose layout `usm_ir::print` has. The
//! command ends by copying that to the host, and its retirement formats and writes the text. A
//! stream has one such buffer, so its commands that print run one at a time.

use std::io::Write;
use std::sync::{Arc, OnceLock};

use usm_ir::print::{self, Buffer};

use super::arrays::allocate_own;
use super::{Block, Device, Work};
use crate::driver::{Location, Space};
use crate::support::sync::Mutex;
use crate::support::sync::atomic::AtomicBool;
use crate::support::{ErrorKind, Result, log, system};

#[derive(Default)]
pub(crate) struct Printing {
    /// The buffer in the device's memory, and its copy in the host's.
    places: OnceLock<[Location; 2]>,
    pub(crate) blocks: Mutex<Vec<Arc<Block>>>,
    /// Whether a command that prints is in flight.
    pub(crate) is_taken: AtomicBool,
}

impl Printing {
    /// Readies the buffer. It may wait for memory, so it is called before submission.
    pub(crate) fn prepare(&self, device: &Arc<Device>) -> Result<()> {
        // What this thread has printed so far comes first, even if it has not ended the line.
        let _ = std::io::stdout().flush();
        if self.places.get().is_none() {
            let new = [
                allocate_own(device, Space::Device, print::BYTES)?.0,
                allocate_own(device, Space::Host, print::BYTES)?.0,
            ];
            let mut blocks = self.blocks.lock();
            if self.places.set(new.each_ref().map(|block| block.start())).is_ok() {
                blocks.extend(new);
            }
        }
        Ok(())
    }

    pub(crate) fn places(&self) -> Option<[Location; 2]> {
        self.places.get().copied()
    }

    /// Writes what the kernels of `work` printed.
    ///
    /// # Safety
    ///
    /// The work is that of the stream's command that has the buffer, and is complete.
    pub(crate) unsafe fn write(&self, work: &Work) {
        let Some([_, copy]) = self.places() else { return };
        // SAFETY: the caller's promise. The copy is aligned host memory of this length.
        let buffer =
            Buffer(unsafe { std::slice::from_raw_parts(copy.pointer(), print::BYTES / 4) });
        system::write_to_stdout(
            &buffer
                .text(|step, site| work.program(step)?.kernel.prints.get(site as usize).cloned()),
        );
        if let lost @ 1.. = buffer.lost() {
            let (name, most) = (work.name(), print::BYTES >> 20);
            let problem = format!("`{name}` filled the {most} MiB that one command may print");
            log::loss(ErrorKind::Other, format!("{problem}, and lost {lost} lines"));
        }
    }
}
